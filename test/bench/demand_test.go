package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/test/kit/measure"
)

const demandWindow = 6 * time.Second

// BenchmarkDemand measures what the scheduler's looks cost the RM. The cluster has no
// node, so that applications stay pending and the RM has no other work.
func BenchmarkDemand(b *testing.B) {
	home, err := localhadoop.Install(b.Context(), logrus.StandardLogger())
	require.NoError(b, err)
	cluster, err := localcluster.New(localcluster.Options{
		Binary: binary(b), Dir: folder(b), Home: home,
		Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:4;mem:4096"}},
	})
	require.NoError(b, err)
	defer func() { require.NoError(b, cluster.Close()) }()
	s := &site{Cluster: cluster, b: b, ctx: b.Context()}
	require.NoError(b, s.StartManager(s.ctx))
	require.NoError(b, s.StartRM(s.ctx))
	time.Sleep(10 * time.Second) // the JVM compiles on for a while

	s.compareLooks("An idle RM that has just started")
	for range 4000 { // as many as the scheduler's looks of ten minutes
		s.askRM(http.MethodGet, "/metrics", "")
	}
	s.compareLooks("An idle RM that is warm")
	for range 1000 {
		s.submit("true")
	}
	s.compareLooks("An RM with 1,000 pending applications")
}

// activity is what a process does in a second.
type activity struct{ cpu, lines measure.Sample }

func (a activity) show(who string) {
	measure.Show(who+": % of a core", a.cpu)
	measure.Show(who+": log lines a second", a.lines)
}

func (s *site) compareLooks(title string) {
	var alone, watched, scheduler activity
	measure.Alternate(func() {
		defer s.gauge(&alone, s.RM)()
		time.Sleep(demandWindow)
	}, func() {
		require.NoError(s.b, s.StartScheduler(s.ctx))
		defer s.Scheduler.Stop(time.Minute)
		require.NoError(s.b, s.AwaitNodes(s.ctx, 0))
		time.Sleep(3 * time.Second) // for the work of a start to end
		defer s.gauge(&watched, s.RM)()
		defer s.gauge(&scheduler, s.Scheduler)()
		time.Sleep(demandWindow)
	})

	fmt.Println("\n" + title)
	alone.show("the RM alone")
	watched.show("the RM with the scheduler")
	scheduler.show("the scheduler")
}

// gauge adds to a what a process does from now until stop.
func (s *site) gauge(a *activity, process *child.Process) (stop func()) {
	read := func() (cpu time.Duration, lines int) {
		text, err := os.ReadFile(process.Log())
		require.NoError(s.b, err)
		return costOf(s.b, process.Pid()).CPU, bytes.Count(text, []byte("\n"))
	}
	cpuBefore, linesBefore := read()
	begin := time.Now()
	return func() {
		cpu, lines := read()
		seconds := time.Since(begin).Seconds()
		a.cpu.Add(100 * (cpu - cpuBefore).Seconds() / seconds)
		a.lines.Add(float64(lines-linesBefore) / seconds)
	}
}
