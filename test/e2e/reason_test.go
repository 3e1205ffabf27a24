//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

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

func (w *witness) sees(kind, reason string) {
	w.t.Helper()
	w.keepsSeeing(kind, reason, func() {})
}

// keepsSeeing is for a reason that passes by itself, and that again brings back.
func (w *witness) keepsSeeing(kind, reason string, again func()) {
	w.t.Helper()
	w.seen[reason] = assert.EventuallyWithT(w.t, func(t *assert.CollectT) {
		waits := list[apiv1.Wait](w.rig, t, "waits")
		i := slices.IndexFunc(waits, func(wait apiv1.Wait) bool { return wait.Kind == kind && wait.Reason == reason })
		if i < 0 {
			again()
		}
		require.GreaterOrEqual(t, i, 0, "%+v", waits)
		why := w.bobbin(t, "why")
		require.Contains(t, why, reason)
		require.Contains(t, strings.Join(strings.Fields(why), " "), waits[i].Message)
		shown := w.page.Text(fmt.Sprintf("#waits [data-kind=%s][data-reason=%s]", kind, reason))
		require.Contains(t, shown, waits[i].Message[1:], "but for a capital")
	}, patience/8, poll, "%s that waits as %s", kind, reason)
}

// seesNode has one more node wait, and removes it.
func (w *witness) seesNode(reason, constraint string) {
	w.t.Helper()
	id := w.add("profiles/zero", constraint)
	w.sees("node", reason)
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
	w := &witness{r, browser.Open(t, r.Dashboard()), map[string]bool{}}

	r.submit(localhadoop.WordCount{Maps: 1, Reducers: 1, Properties: map[string]string{"yarn.app.mapreduce.am.resource.licence": "1"}})
	w.sees("containers", "other-resource")
	r.killApp(list[apiv1.Wait](r, t, "demand")[0].Subject)

	withdrawFirst := r.estimate("first", 2048)
	w.sees("estimate", "no-node")
	r.reload("# autoscale", "autoscale: {profile: small, max: 1, constraints: rack LIKE none}")
	w.sees("estimate", "node-starting")
	w.sees("node", "constraints")
	withdrawSecond := r.estimate("second", 2048)
	w.sees("estimate", "autoscale-max")
	withdrawFirst()
	withdrawSecond()
	r.reload("autoscale: ", "# ")

	node := r.add("profiles/zero", onA)
	r.awaitNodes("zero:running")
	w.seesNode("host-taken", onA)
	w.seesNode("static-host", "hostname LIKE "+static)
	w.seesNode("spread", "rack UNIQUE")
	doomed := r.add("profiles/doomed", onA)
	r.reload("doomed:", "spared:")
	w.sees("node", "not-configured")
	r.bobbin(t, "drain", doomed)

	r.add("services/deaf", onB)
	w.sees("service", "starting")
	r.add("services/broken", onB)
	w.sees("service", "backoff")
	w.keepsSeeing("service", "better-host", func() {
		r.bobbin(t, "scale", "idle", "0")
		r.bobbin(t, "flexup", "idle", "1", "--constraint", onB, "--prefer", "elsewhere")
	})
	for _, service := range []string{"idle", "deaf", "broken"} {
		r.bobbin(t, "scale", service, "0")
	}
	r.scheduleMaintenance(b)
	w.seesNode("maintenance", onB)

	r.sleeper("default", 2048)
	w.sees("containers", "cluster-max")
	r.reload("{max:", "{maxPerNode:")
	w.sees("containers", "node-max")
	r.bobbin(t, "cordon", a)
	w.sees("containers", "cordoned")
	r.bobbin(t, "pause")
	w.sees("containers", "paused")
	r.reload("elastic: {", "elastic: {idleTimeout: 20s} # ")
	r.bobbin(t, "uncordon", a)
	r.signal(executorProcess, syscall.SIGSTOP)
	r.bobbin(t, "resume")
	w.sees("containers", "unresponsive")
	r.signal(executorProcess, syscall.SIGCONT)

	for reason, mem := range map[string]int{"too-large": 8192, "mesos-full": 3072} {
		withdraw := r.estimate("large", mem)
		w.sees("estimate", reason)
		withdraw()
	}
	killFirst, killSecond := r.sleeper("tiny", 1024), r.sleeper("tiny", 1024)
	w.sees("containers", "on-its-way")
	w.sees("containers", "refused")
	w.sees("containers", "am-limit")
	killSecond()
	killFirst()
	r.sleeper("default", 2048)
	w.sees("containers", "task-room")

	r.bobbin(t, "teardown", "--yes")
	w.sees("containers", "teardown")
	r.bobbin(t, "teardown", "cancel")

	r.add("profiles/vip", onA)
	w.sees("node", "evicting")
	w.sees("node", "draining")
	w.sees("node", "behind")
	r.add("services/idle", onA)
	w.sees("service", "kept")

	require.NoError(t, r.faults().MarkUnreachable(r.ctx, a))
	w.sees("node", "unreachable")
	assert.Contains(t, r.bobbin(t, "why", node), "unreachable")
	require.NoError(t, r.faults().StopMaster(r.ctx))
	w.sees("containers", "no-master")

	// These pass within seconds, or need a cluster of their own.
	for _, reason := range []string{"resource-taken", "reconciling", "am-stopped", "lease-rejected", "large-first", "am-deadlock", "excluded", "unhealthy", "adopted"} {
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
