package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
	"github.com/bobbin-project/bobbin/internal/security/access"
	"github.com/bobbin-project/bobbin/test/kit/measure"
	hadoopsite "github.com/bobbin-project/bobbin/yarnproto/site"
)

const (
	// A run lets the load settle, and then measures over so many scrapes of the metrics.
	scaleSettle  = 4 * time.Second
	scaleScrapes = 5
	scrapeEvery  = 5 * time.Second

	scalePatience = 5 * time.Minute
	// flexStep is how many nodes are asked for at a time, since only so many may be pending.
	flexStep = 10_000
)

// BenchmarkScale runs the scheduler process on a simulated cluster of 10,000 agents and
// 100,000 leases, and on a tenth of that. An event is the launch or the end of a lease.
func BenchmarkScale(b *testing.B) {
	bobbin := binary(b)
	small, large := newScaleRig(b, bobbin, 1000), newScaleRig(b, bobbin, 10_000)
	measure.Alternate(small.run, large.run)

	small.show()
	large.show()
	fmt.Println("The larger cluster")
	large.cpuPerEvent.Ratio(small.cpuPerEvent).AtMost("CPU per event, over that of the smaller", 1.5)
	large.waitMedian.Mean().AtMost("seconds from a request to its container", 0.5)
	measure.AtMost("peak resident MB, in any run", max(large.peakMB.Quantile(1), large.firstStart.peakMB), 1024)
	measure.AtMost("seconds until in charge again, in any run", large.inCharge.Quantile(1), 30)
}

// BenchmarkLargest is BenchmarkScale on 50,000 agents and 500,000 leases.
func BenchmarkLargest(b *testing.B) {
	r := newScaleRig(b, binary(b), 50_000)
	measure.Alternate(r.run)
	r.show()
	measure.AtMost("peak resident MB, in any run", max(r.peakMB.Quantile(1), r.firstStart.peakMB), 1536)
	r.inCharge.Mean().AtMost("seconds until in charge again", 15)
}

// scaleRig is a scheduler's config and store, with its simulated cluster and its figures.
type scaleRig struct {
	b           *testing.B
	bobbin, dir string
	port        int
	token       string
	cluster     *simCluster

	firstStart                       struct{ seconds, peakMB float64 }
	inCharge, peakMB                 measure.Sample
	cpuPerEvent, cores, eventRate    measure.Sample
	leases, waitMedian, waitQuantile measure.Sample
}

// newScaleRig has a scheduler launch a node on each agent, and then fills the nodes with leases.
func newScaleRig(b *testing.B, bobbin string, agents int) *scaleRig {
	r := bareScaleRig(b, bobbin, agents)
	master := httptest.NewServer(newSimMaster(r.cluster))
	b.Cleanup(master.Close)
	r.configure(fmt.Sprintf(`
mesosMaster: %s
frameworkRole: %s
yarnEnvironment: {YARN_HOME: /opt/hadoop}
profiles: {zero: {cpu: 0, mem: 0}}
nmInstances: {zero: %d}
`, master.Listener.Addr(), simRole, min(agents, flexStep)))

	asked := min(agents, flexStep)
	scheduler, took := r.start("all nodes to run", func(status apiv1.Status) bool {
		running := status.Nodes["running"]
		if running == asked && asked < agents {
			_, err := r.call(http.MethodPut, "/api/cluster/flexup", fmt.Sprintf(`{"profile": "zero", "instances": %d}`, flexStep))
			require.NoError(b, err)
			asked += flexStep
		}
		return running == agents && r.cluster.tally().unacknowledged == 0
	})
	r.firstStart.seconds, r.firstStart.peakMB = took.Seconds(), costOf(r.b, scheduler.Pid()).PeakMB
	scheduler.Kill()
	r.cluster.fill()
	return r
}

// bareScaleRig has a simulated RM, and no config yet.
func bareScaleRig(b *testing.B, bobbin string, agents int) *scaleRig {
	ports, err := freeport.Reserve(1)
	require.NoError(b, err)
	b.Cleanup(ports.Release)
	r := &scaleRig{b: b, bobbin: bobbin, dir: folder(b), port: ports.First, token: access.NewToken(), cluster: newSimCluster(agents)}
	require.NoError(b, os.WriteFile(filepath.Join(r.dir, "api-token"), []byte(r.token), 0o600))

	rm := httptest.NewServer(simRM(r.cluster))
	b.Cleanup(rm.Close)
	properties := map[string]string{}
	for _, service := range []string{"resource-tracker.address", "admin.address", "webapp.address"} {
		properties["yarn.resourcemanager."+service] = rm.Listener.Addr().String()
	}
	clientPort, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(b, err)
	go simClientPort(r.cluster).Serve(b.Context(), clientPort) //nolint:errcheck // It ends with the benchmark.
	properties["yarn.resourcemanager.address"] = clientPort.Addr().String()
	require.NoError(b, hadoopsite.File{Properties: properties}.Write(filepath.Join(r.dir, "yarn-site.xml")))
	return r
}

// configure writes the config, with the keys that depend on the cluster's manager.
func (r *scaleRig) configure(keys string) {
	require.NoError(r.b, os.WriteFile(filepath.Join(r.dir, "bobbin.yml"), fmt.Appendf([]byte(keys), `
restApiPort: %d
restApiTokenFile: api-token
hadoopConfDir: %[2]s
stateStore: file://%[2]s/state
anchor: off
`, r.port, r.dir), 0o600))
}

// run starts a scheduler in place of one that was killed, and measures it under load. It is in
// charge once it knows every lease, and has leased for all that waits.
func (r *scaleRig) run() {
	r.cluster.endContainers(r.cluster.endsPerSecond())
	scheduler, took := r.start("the scheduler to be in charge", func(status apiv1.Status) bool {
		now := r.cluster.tally()
		return status.Leases == now.leases && now.pending == 0
	})
	defer scheduler.Kill()
	r.inCharge.Add(took.Seconds())

	defer r.cluster.churn()()
	time.Sleep(scaleSettle)
	began, costBefore, before := time.Now(), costOf(r.b, scheduler.Pid()), r.cluster.tally()
	for range scaleScrapes {
		time.Sleep(scrapeEvery)
		_, err := r.get("/metrics")
		require.NoError(r.b, err)
	}
	seconds, cost, after := time.Since(began).Seconds(), costOf(r.b, scheduler.Pid()), r.cluster.tally()

	cpu, events, waits := (cost.CPU - costBefore.CPU).Seconds(), float64(after.events-before.events), after.waits[len(before.waits):]
	r.cpuPerEvent.Add(1000 * cpu / events)
	r.cores.Add(cpu / seconds)
	r.eventRate.Add(events / seconds)
	r.peakMB.Add(cost.PeakMB)
	r.leases.Add(float64(after.leases))
	r.waitMedian.Add(waits.Median())
	r.waitQuantile.Add(waits.Quantile(0.99))
}

func (r *scaleRig) show() {
	fmt.Printf("%d agents, whose nodes a first start launched in %.1f s with a peak of %.0f MB\n", len(r.cluster.agents), r.firstStart.seconds, r.firstStart.peakMB)
	measure.Show("leases", r.leases.Mean())
	measure.Show("events a second", r.eventRate.Mean())
	measure.Show("CPU per event, ms", r.cpuPerEvent.Mean())
	measure.Show("cores", r.cores.Mean())
	measure.Show("peak resident MB", r.peakMB.Mean())
	measure.Show("seconds until in charge again", r.inCharge.Mean())
	measure.Show("seconds from a request to its container, median", r.waitMedian.Mean())
	measure.Show("seconds from a request to its container, p99", r.waitQuantile.Mean())
}

// start returns a scheduler once its status is as wanted, and how long that took.
func (r *scaleRig) start(what string, reached func(apiv1.Status) bool) (*child.Process, time.Duration) {
	began := time.Now()
	scheduler, err := child.Start(exec.Command(r.bobbin, "scheduler", "--config", filepath.Join(r.dir, "bobbin.yml")), filepath.Join(r.dir, "scheduler.log"))
	require.NoError(r.b, err)
	r.b.Cleanup(scheduler.Kill)

	ctx, cancel := context.WithTimeout(r.b.Context(), scalePatience)
	defer cancel()
	require.NoError(r.b, scheduler.Await(ctx, what, func() error {
		time.Sleep(time.Duration(len(r.cluster.agents)) * 5 * time.Microsecond) // The status looks at every node, so asking for it is work.
		var status apiv1.Status
		body, err := r.get("/api/v1/status")
		if err == nil {
			err = json.Unmarshal(body, &status)
		}
		if err == nil && !reached(status) {
			err = fmt.Errorf("the status is %s", body)
		}
		return err
	}))
	return scheduler, time.Since(began)
}

func (r *scaleRig) get(path string) ([]byte, error) { return r.call(http.MethodGet, path, "") }

func (r *scaleRig) call(method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(r.b.Context(), method, fmt.Sprint("http://127.0.0.1:", r.port, path), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: scalePatience}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s", method, path, response.Status)
	}
	return io.ReadAll(response.Body)
}
