//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/test/kit/browser"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// witness looks for reasons in the API, the CLI and the dashboard.
type witness struct {
	*rig
	page *browser.Page
	seen map[string]bool
}

func (r *rig) witness() *witness {
	return &witness{r, browser.Open(r.t, r.Dashboard()), map[string]bool{}}
}

// sees takes a regexp for the figures in the message.
func (w *witness) sees(kind, reason, figures string) {
	w.t.Helper()
	w.keepsSeeing(kind, reason, figures, func() {})
}

// keepsSeeing is for a reason that passes by itself, and that again brings back.
func (w *witness) keepsSeeing(kind, reason, figures string, again func()) {
	w.t.Helper()
	w.seen[reason] = assert.EventuallyWithT(w.t, func(t *assert.CollectT) {
		waits := list[apiv1.Wait](w.rig, t, "waits")
		i := slices.IndexFunc(waits, func(wait apiv1.Wait) bool { return wait.Kind == kind && wait.Reason == reason })
		if i < 0 {
			again()
		}
		require.GreaterOrEqual(t, i, 0, "%+v", waits)
		require.Regexp(t, figures, waits[i].Message)

		why := w.bobbin(t, "why")
		require.Contains(t, why, reason)
		require.Contains(t, strings.Join(strings.Fields(why), " "), waits[i].Message)
		shown := w.page.Text(fmt.Sprintf("#waits [data-kind=%s][data-reason=%s]", kind, reason))
		require.Contains(t, shown, waits[i].Message[1:], "but for a capital")
	}, patience/8, poll, "%s that waits as %s", kind, reason)
}

// seesNode has one more node wait, and removes it.
func (w *witness) seesNode(reason, constraint, figures string) {
	w.t.Helper()
	id := w.add("profiles/zero", constraint)
	w.sees("node", reason, figures)
	w.bobbin(w.t, "drain", id)
}

func (r *rig) add(what, constraint string) (id string) {
	return call[apiv1.Change](r, r.t, http.MethodPost, what+"/flex", fmt.Sprintf(`{"by": 1, "constraints": [%q]}`, constraint)).Added[0].ID
}

func (r *rig) estimate(source string, mem int) (withdraw func()) {
	call[apiv1.Estimate](r, r.t, http.MethodPut, "estimates/"+source, fmt.Sprintf(`{"ttl": "1h", "capacity": [{"containers": 1, "cpu": 1, "mem": %d}]}`, mem))
	return func() { require.Regexp(r.t, `^20`, r.request(r.t, http.MethodDelete, "/api/v1/estimates/"+source, "")) }
}

func (r *rig) reload(oldNew ...string) {
	r.t.Helper()
	r.rewrite(r.ConfigFile, oldNew...)
	r.bobbin(r.t, "reload")
}

// sleeper submits an application whose AM only sleeps.
func (r *rig) sleeper(queue string, mem int) (kill func()) {
	apps := r.Hadoop.WebURL() + "/ws/v1/cluster/apps"
	id := ask[map[string]any](r, r.t, http.MethodPost, apps+"/new-application?user.name=ada", "")["application-id"]
	ask[any](r, r.t, http.MethodPost, apps+"?user.name=ada", fmt.Sprintf(`{
		"application-id": %q, "queue": %q, "am-container-spec": {"commands": {"command": "sleep 600"}},
		"resource": {"memory": %d, "vCores": 1}
	}`, id, queue, mem))
	return func() { r.killApp(id.(string)) }
}

func (r *rig) killApp(id string) {
	ask[any](r, r.t, http.MethodPut, r.Hadoop.WebURL()+"/ws/v1/cluster/apps/"+id+"/state?user.name=ada", `{"state": "KILLED"}`)
}

func TestReasonsAreSeenInTheAPITheCLIAndTheDashboard(t *testing.T) {
	long(t)
	breaksMesos(t)
	const a, b, static = "127.0.0.2", "127.0.0.3", "127.0.0.4"
	const onA, onB = "hostname LIKE " + a, "hostname LIKE " + b
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{
			{Hostname: a, Attributes: "rack:a", Resources: "cpus:4.3;mem:4672"},
			{Hostname: b, Attributes: "rack:a", Resources: "cpus:4;mem:4096"},
			{Hostname: static, Attributes: "rack:a", Resources: "cpus:4;mem:4096"},
		},
		Config: `  vip: {cpu: 1, mem: 3072, priority: 1}
  doomed: {cpu: 1, mem: 1024}
elastic: {max: {mem: 1g}}
services:
  idle: {command: sleep 600, maxInstances: 0}
  deaf: {command: sleep 600, maxInstances: 0, ports: {web.port: 0}}
  broken: {command: "false", maxInstances: 0}
# autoscale
`,
		Hadoop: localhadoop.Options{
			Properties: map[string]string{"yarn.resource-types": "licence", "yarn.nodemanager.resource-type.licence": "1"},
			Capacity: map[string]string{
				queues + "queues":           "default,tiny",
				queues + "default.capacity": "99", queues + "default.user-limit-factor": "-1", queues + "default.maximum-am-resource-percent": "1",
				queues + "tiny.capacity": "1", queues + "tiny.maximum-capacity": "1",
			},
		},
	}).up(0)
	_, err := testhadoop.StartNM(r.ctx, r.Hadoop, static, 1024, 1)
	require.NoError(t, err)
	w := r.witness()

	r.submit(localhadoop.WordCount{Maps: 1, Reducers: 1, Properties: map[string]string{"yarn.app.mapreduce.am.resource.licence": "1"}})
	w.sees("containers", "other-resource", `^needs 2 GB, 1 vcore and 1 licence;`)
	r.killApp(list[apiv1.Wait](r, t, "demand")[0].Subject)

	withdrawFirst := r.estimate("first", 2048)
	w.sees("estimate", "no-node", `^needs 2 GB and 1 vcore; .* is 1 GB and 1 vcore, on 127.0.0.4:`)
	r.reload("# autoscale", "autoscale: {profile: small, max: 1, constraints: rack LIKE none}")
	w.sees("estimate", "node-starting", `^needs 2 GB and 1 vcore;`)
	w.sees("node", "constraints", `meets \[rack LIKE none\], and finds none among 3 machines`)
	withdrawSecond := r.estimate("second", 2048)
	w.sees("estimate", "autoscale-max", `autoscale.max allows, which is 1:`)
	withdrawFirst()
	withdrawSecond()
	r.reload("autoscale: ", "# ")

	node := r.add("profiles/zero", onA)
	r.awaitNodes("zero:running")
	w.seesNode("host-taken", onA, `no node yet, and finds none among 3 machines`)
	w.seesNode("static-host", "hostname LIKE "+static, `no static NodeManager, and finds none among 3 machines`)
	w.seesNode("spread", "rack UNIQUE", `\[rack UNIQUE\] beside the others of zero`)
	doomed := r.add("profiles/doomed", onA)
	r.reload("doomed:", "spared:")
	w.sees("node", "not-configured", `^the profile doomed has left the config`)
	r.bobbin(t, "drain", doomed)

	r.add("services/deaf", onB)
	w.sees("service", "starting", `health check`)
	r.add("services/broken", onB)
	w.sees("service", "backoff", `follows \d+ failures? in a row, so it pauses until 20`)
	w.keepsSeeing("service", "better-host", `a host that it prefers`, func() {
		r.bobbin(t, "scale", "idle", "0")
		r.bobbin(t, "flexup", "idle", "1", "--constraint", onB, "--prefer", "elsewhere")
	})
	for _, service := range []string{"idle", "deaf", "broken"} {
		r.bobbin(t, "scale", service, "0")
	}
	r.scheduleMaintenance(b)
	w.seesNode("maintenance", onB, `maintenance, and finds none among 3 machines`)

	r.sleeper("default", 2048)
	w.sees("containers", "cluster-max", `^needs 2 GB and 1 vcore; the leases have 0 MB and 0 vcores, and elastic.max allows 1 GB:`)
	r.reload("{max:", "{maxPerNode:")
	w.sees("containers", "node-max", `the node on 127.0.0.2 has leased 0 MB and 0 vcores, and elastic.maxPerNode allows 1 GB:`)
	r.bobbin(t, "cordon", a)
	w.sees("containers", "cordoned", `as on 127.0.0.2:`)
	r.bobbin(t, "pause")
	w.sees("containers", "paused", `^needs 2 GB and 1 vcore; Bobbin is paused: resume it$`)
	r.reload("elastic: {", "elastic: {idleTimeout: 20s} # ")
	r.bobbin(t, "uncordon", a)
	r.signal(executorProcess, syscall.SIGSTOP)
	r.bobbin(t, "resume")
	w.sees("containers", "unresponsive", `as on 127.0.0.2:`)
	r.signal(executorProcess, syscall.SIGCONT)

	withdraw := r.estimate("large", 8192)
	w.sees("estimate", "too-large", `^needs 8 GB and 1 vcore; the most that one machine could give is 4 GB and 4 vcores, on 127.0.0.2:`)
	r.estimate("large", 3072)
	w.sees("estimate", "mesos-full", `^needs 3 GB and 1 vcore; the most that is free on one machine is 2 GB and 3 vcores, on 127.0.0.2:`)
	withdraw()
	killFirst, killSecond := r.sleeper("tiny", 1024), r.sleeper("tiny", 1024)
	w.sees("containers", "on-its-way", `^needs 1 GB and 1 vcore;`)
	w.sees("containers", "queue-max", `the queue root.tiny has 0 MB and 0 vcores, and may have 51 MB`)
	w.sees("containers", "am-limit", `the queue root.tiny have 1 GB and 1 vcore, and may have`)
	killSecond()
	killFirst()
	r.sleeper("default", 2048)
	w.sees("containers", "task-room", `ApplicationMasters have 2 GB and 1 vcore of the 5 GB and 5 vcores that is to be had`)

	r.bobbin(t, "teardown", "--yes")
	w.sees("containers", "teardown", `^needs 2 GB and 1 vcore;`)
	r.bobbin(t, "teardown", "cancel")

	r.add("profiles/vip", onA)
	w.sees("node", "evicting", `drain on 127.0.0.2:`)
	w.sees("node", "draining", `until 20`)
	w.sees("node", "behind", `the host of one that drains`)
	r.add("services/idle", onA)
	w.sees("service", "kept", `being kept for nm.vip`)

	require.NoError(t, r.faults().MarkUnreachable(r.ctx, a))
	w.sees("node", "unreachable", `cannot reach 127.0.0.2`)
	assert.Contains(t, r.bobbin(t, "why", node), "unreachable")
	require.NoError(t, r.faults().StopMaster(r.ctx))
	w.sees("containers", "no-master", `^needs 2 GB and 1 vcore;`)

	// These pass within seconds, or need a cluster of their own.
	for _, reason := range []string{"resource-taken", "reconciling", "am-stopped", "lease-rejected", "large-first", "am-deadlock", "excluded", "unhealthy", "adopted", "user-limit", "parallel-apps", "refused"} {
		w.seen[reason] = false
	}
	// Only Kubernetes has these.
	for _, reason := range []string{"tainted", "selector", "unschedulable", "quota", "pod-limit", "outranked", "not-admitted"} {
		w.seen[reason] = false
	}
	var reasons []string
	for _, r := range reason.All() {
		reasons = append(reasons, r.String())
	}
	assert.ElementsMatch(t, reasons, slices.Collect(maps.Keys(w.seen)))
}

func TestLimitsOfYARNAreNamedWithTheirFigures(t *testing.T) {
	long(t)
	const allocations = `<queue name="capped"><maxResources>2048 mb, 8 vcores</maxResources></queue>
		<queue name="serial"><maxRunningApps>1</maxRunningApps></queue><queue name="masters"><maxAMShare>0.15</maxAMShare></queue></allocations>`
	for name, fair := range map[string]bool{"Capacity": false, "Fair": true} {
		t.Run(name, func(t *testing.T) {
			capacity := map[string]string{
				queues + "queues": "default,capped,serial,masters", queues + "capped.maximum-capacity": "25", queues + "serial.max-parallel-apps": "1",
				queues + "serial.maximum-am-resource-percent": "1",
			}
			for queue := range strings.SplitSeq(capacity[queues+"queues"], ",") {
				capacity[queues+queue+".capacity"] = "25"
			}
			r := newRig(t, localcluster.Options{
				Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:8.3;mem:8768"}}, Config: "nmInstances: {zero: 1}",
				Hadoop: localhadoop.Options{Fair: fair, Capacity: capacity},
			})
			if fair {
				r.rewrite(filepath.Join(r.Hadoop.ConfDir, "fair-scheduler.xml"), "</allocations>", allocations)
			}
			w := r.up(1).witness()
			masters, err := testhadoop.StartMasters(r.Hadoop)
			require.NoError(t, err)
			t.Cleanup(masters.Kill)
			asks := func(queue, reason, figures string, blacklist ...string) {
				app, err := masters.Submit(r.ctx, testhadoop.AppOptions{Queue: queue, User: "ada"})
				require.NoError(t, err)
				if blacklist != nil {
					require.NoError(t, app.Blacklist(r.ctx, blacklist...))
				}
				require.NoError(t, app.Ask(r.ctx, testhadoop.Request{Count: 6, MemoryMB: 1024}))
				w.sees("containers", reason, figures)
				assert.Contains(t, r.bobbin(t, "why", "ada"), app.ID)
				assert.Contains(t, r.bobbin(t, "why", queue), app.ID)
				require.NoError(t, app.Finish(r.ctx))
			}
			sleep := func(queue, reason, figures string) {
				killFirst, killSecond := r.sleeper(queue, 1024), r.sleeper(queue, 1024)
				w.sees("containers", reason, figures)
				killSecond()
				killFirst()
			}

			asks("capped", "queue-max", `^needs 1 GB and 1 vcore; the queue root.capped has 2 GB and 2 vcores, and may have 2 GB and [28] vcores:`)
			asks("default", "refused", `^needs 1 GB and 1 vcore; YARN has left room unused`, "127.0.0.2")
			if !fair { // YARN lets a user go one container beyond the limit.
				asks("default", "user-limit", `the user ada in the queue root.default has 3 GB and 3 vcores, and may have 2 GB and 2 vcores:`)
			}
			sleep("serial", "parallel-apps", `the queue root.serial runs 1 application, and may run 1 at once:`)
			sleep("masters", "am-limit", `the ApplicationMasters of the queue root.masters have 1 GB and 1 vcore, and may have 1\d* [GM]B`)
		})
	}
}

func TestPassingReasonsNameTheirNode(t *testing.T) {
	long(t)
	breaksMesos(t)
	script, sick := healthScript(t)
	r := newRig(t, localcluster.Options{Agents: fourGB, Config: "nmInstances: {zero: 1}", Hadoop: localhadoop.Options{
		Capacity:   map[string]string{queues + "default.maximum-am-resource-percent": "1"},
		Properties: map[string]string{"yarn.nodemanager.health-checker.script.path": script, "yarn.nodemanager.health-checker.interval-ms": "500"},
	}}).up(1)
	w, small, large := r.witness(), r.startApp(), r.startApp()

	held := r.startContainers(small, 2, 1024)
	require.NoError(t, large.Ask(r.ctx, testhadoop.Request{Count: 1, MemoryMB: 3072}))
	r.await("the large one to have waited for long enough to get the node kept", func(t *assert.CollectT) {
		assert.Greater(t, call[apiv1.Application](r, t, http.MethodGet, "applications/"+large.ID, "").Waited.Cluster, 13.0)
	})
	require.NoError(t, small.Ask(r.ctx, testhadoop.Request{Count: 1, MemoryMB: 1024, Life: time.Second}))
	w.sees("containers", "large-first", `^needs 1 GB and 1 vcore; .* as on 127.0.0.2:`)
	require.NoError(t, large.Finish(r.ctx))
	r.finishContainers(small, held...)

	require.NoError(t, os.WriteFile(sick, nil, 0o644))
	w.sees("node", "unhealthy", `a fan has stopped`)
	require.NoError(t, small.Ask(r.ctx, testhadoop.Request{Count: 8, MemoryMB: 1024}))
	w.sees("containers", "unhealthy", `^needs 1 GB and 1 vcore; the node on 127.0.0.2 would do, but is unhealthy .*a fan has stopped`)
	require.NoError(t, os.Remove(sick))
	w.sees("containers", "mesos-full", `the most that is free on one machine is 0 MB and 0 vcores, on 127.0.0.2:`)

	require.NoError(t, r.faults().StopAgent(r.ctx, fourGB[0].Hostname))
	require.NoError(t, r.faults().StopMaster(r.ctx))
	require.NoError(t, r.faults().StartMaster(r.ctx))
	w.sees("containers", "reconciling", `as on 127.0.0.2:`)
}
