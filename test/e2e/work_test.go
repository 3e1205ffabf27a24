//go:build e2e

package e2e

import (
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

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// awaitWait waits until the API gives that reason for a node or an application.
func (r *rig) awaitWait(subject, reason string) {
	r.t.Helper()
	r.await(subject+" to wait as "+reason, func(t *assert.CollectT) {
		waits := list[apiv1.Wait](r, t, "waits")
		assert.True(t, slices.ContainsFunc(waits, func(w apiv1.Wait) bool { return w.Subject == subject && w.Reason == reason }), "%+v", waits)
	})
}

func (r *rig) awaitLeases(count int) {
	r.t.Helper()
	r.await("the leases", func(t *assert.CollectT) { assert.Len(t, r.tasks(t, isLiveLease), count) })
}

// awaitAtRM waits until the RM has the node in that state and at that size, and then for two
// more heartbeats. Those are what makes it kill the containers of a node that is too small.
func (r *rig) awaitAtRM(address, state string, memoryMB int64) {
	r.t.Helper()
	stamps := map[int64]bool{}
	r.await("the RM to show "+address+" as "+state, func(t *assert.CollectT) {
		node, err := r.rm.Node(r.ctx, address)
		require.NoError(t, err)
		require.Equal(t, state, node.State)
		require.Equal(t, memoryMB, node.Size().MemoryMB)
		stamps[node.LastHealthUpdate] = true
		assert.Greater(t, len(stamps), 2)
	})
}

func (r *rig) setHosts(hosts localhadoop.Hosts) {
	r.t.Helper()
	require.NoError(r.t, r.Hadoop.SetHosts(r.ctx, hosts))
}

func (r *rig) hostOf(node string) string {
	r.t.Helper()
	return call[apiv1.Node](r, r.t, http.MethodGet, "nodes/"+node, "").Host
}

func (r *rig) awaitEnd(node string) {
	r.t.Helper()
	r.await(node+" to end", func(t *assert.CollectT) {
		assert.Len(t, r.tasks(t, func(t localcluster.Task) bool { return t.ID == node && t.Ended }), 1)
	})
}

func TestDecommissionAndRecommissionStopNoContainer(t *testing.T) {
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA}, Config: "nmInstances: {zero: 1}"}).up(1)
	node, app := r.nodes()[0], r.startApp()
	c := r.startContainers(app, 2, 1024)
	withdraw := r.estimate("spare", 1024)
	r.awaitAtRM(c[0].Node, "RUNNING", 3072)

	r.setHosts(localhadoop.Hosts{Exclude: []string{agentA.Hostname}, Grace: 10 * time.Minute})
	r.awaitWait(node, "draining")
	withdraw()
	r.awaitLeases(2)
	r.awaitAtRM(c[0].Node, "DECOMMISSIONING", 2048)
	r.finishContainers(app, c[0])
	r.awaitLeases(1)

	// The RM restores the old size, and leaves its overcommit timeout of 0 in force.
	r.setHosts(localhadoop.Hosts{})
	r.awaitAtRM(c[0].Node, "RUNNING", 1024)
	c = append(c[1:], r.startContainers(app, 1, 1024)...)
	r.bobbin(t, "drain", node)
	r.awaitAtRM(c[0].Node, "RUNNING", 0)
	r.finishContainers(app, c...)
	require.NoError(t, app.Finish(r.ctx))
	r.awaitOverheadOnly(0)
}

func TestDecommissionedNodeEndsAfterItsWorkAndMoves(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA, agentB}, Config: "nmInstances: {zero: 1}"}).up(1)
	node, app := r.nodes()[0], r.startApp()
	c := r.startContainers(app, 1, 1024)[0]

	r.setHosts(localhadoop.Hosts{Exclude: []string{c.Host()}, Grace: 10 * time.Minute})
	require.NoError(t, app.Ask(r.ctx, testhadoop.Request{Count: 1, MemoryMB: 1024}))
	r.awaitWait(app.ID, "draining")
	r.finishContainers(app, c)
	r.awaitAtRM(c.Node, "DECOMMISSIONING", 0)

	require.NoError(t, app.Finish(r.ctx))
	r.awaitEnd(node)
	require.NoError(t, r.AwaitNodes(r.ctx, 1))
	assert.NotEqual(t, c.Host(), r.hostOf(r.nodes()[0]))
}

func TestNodeOfAnExcludedHostGoesElsewhere(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA, agentB}, Config: "nmInstances: {zero: 1}"}).up(1)
	first := r.nodes()[0]
	host := r.hostOf(first)
	requireShutOut := func(count int) {
		ended := r.tasks(t, func(t localcluster.Task) bool { return t.Ended })
		require.Len(t, ended, count)
		for _, node := range ended {
			assert.Contains(t, node.Message, "lists of hosts shut out "+host)
			assert.True(t, r.OnKubernetes() || slices.ContainsFunc(node.Status().GetLabels().GetLabels(), func(l *mesospb.Label) bool { return l.GetKey() == task.ExcludedLabel }))
		}
	}
	awaitExcluded := func() {
		r.await("a node to wait as excluded", func(t *assert.CollectT) {
			assert.Regexp(t, `"reason":"excluded","message":"[^"]*finds none among \d machine`, r.request(t, http.MethodGet, "/api/v1/waits", ""))
		})
	}

	r.setHosts(localhadoop.Hosts{Exclude: []string{host}})
	r.awaitEnd(first)
	require.NoError(t, r.AwaitNodes(r.ctx, 1))
	assert.NotEqual(t, host, r.hostOf(r.nodes()[0]))
	r.add("profiles/zero", "hostname LIKE "+host)
	awaitExcluded()
	requireShutOut(1)

	// A new scheduler tries the host once, and the RM refuses that node's registration.
	r.restartScheduler(1)
	awaitExcluded()
	requireShutOut(2)

	r.setHosts(localhadoop.Hosts{})
	require.NoError(t, r.AwaitNodes(r.ctx, 2))
}

func TestDrainOfAnAgentLetsContainersFinishWithinItsGracePeriod(t *testing.T) {
	long(t)
	breaksMesos(t)
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA, agentB}, Config: "nmInstances: {zero: 1}"}).up(1)
	node, app := r.nodes()[0], r.startApp()
	c := r.startContainers(app, 2, 1024)

	require.NoError(t, r.faults().Drain(r.ctx, c[0].Host(), time.Hour))
	r.awaitWait(node, "draining")
	r.awaitAtRM(c[0].Node, "RUNNING", 0)
	r.finishContainers(app, c[0])
	r.awaitLeases(1)

	require.NoError(t, r.faults().Drain(r.ctx, c[0].Host(), time.Second))
	statuses, err := app.AwaitEnded(r.ctx, c[1])
	require.NoError(t, err)
	assert.Equal(t, []int{ledger.Aborted}, statuses)
	r.awaitEnd(node)
	assert.NotEqual(t, c[0].Host(), r.startContainers(app, 1, 1024)[0].Host())
}

func TestFrozenNodesGetNoLeasesAndRecover(t *testing.T) {
	long(t)
	// A node that has never heard from its NM gives up sooner than this, and so does the NM's RPC.
	const freeze = 3*time.Minute + 5*time.Second
	agents := []localmesos.Agent{agentA, agentB, {Hostname: "127.0.0.4"}}
	for i := range agents {
		agents[i].Resources = "cpus:2.3;mem:2624" // Each has room for two containers.
	}
	r := newRig(t, localcluster.Options{Agents: agents, Config: "nmInstances: {zero: 2}"}).up(2)
	nodes, app := r.nodes(), r.startApp()
	c := r.startContainers(app, 4, 1024)
	slices.SortFunc(c, func(a, b testhadoop.AppContainer) int { return strings.Compare(a.Node, b.Node) })
	r.finishContainers(app, c[0], c[3])
	r.awaitLeases(2)
	r.flex("up", `{"profile": "zero", "instances": 1}`)
	require.NoError(t, r.AwaitNodes(r.ctx, 3))

	frozen, frozenAt := []int{r.processOf(nodes[0], executorProcess), r.processOf(nodes[1], nmProcess)}, time.Now()
	signal := func(s syscall.Signal) {
		for _, pid := range frozen {
			require.NoError(t, syscall.Kill(pid, s))
		}
	}
	signal(syscall.SIGSTOP)
	elsewhere := r.startContainers(app, 1, 1024)[0]
	t.Logf("a container started elsewhere %v after the freeze", time.Since(frozenAt).Round(time.Second))
	assert.NotContains(t, []string{c[1].Node, c[2].Node}, elsewhere.Node)
	r.awaitWait(nodes[0], "unresponsive")
	r.awaitWait(nodes[1], "unresponsive")

	time.Sleep(time.Until(frozenAt.Add(freeze)))
	signal(syscall.SIGCONT)
	r.finishContainers(app, c[1], c[2], elsewhere)
	r.finishContainers(app, r.startContainers(app, 6, 1024)...)
	assert.Subset(t, r.nodes(), nodes)
}

// processOf returns the process in a node's sandbox whose command line has that text.
func (r *rig) processOf(node, text string) int {
	r.t.Helper()
	for _, dir := range r.FrameworkDirs() {
		for pid, args := range localcluster.ProcessesIn(filepath.Join(dir, "executors", node), filepath.Join(dir, localcluster.Namespace+"_"+r.task(node).Pod)) {
			if strings.Contains(args, text) {
				return pid
			}
		}
	}
	require.FailNow(r.t, "no such process", "%s of %s", text, node)
	return 0
}

func TestDrainWithoutADeadlineKeepsOutputAndLogs(t *testing.T) {
	long(t)
	breaksMesos(t)
	const retention = 20 * time.Second
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA}, Config: "nmInstances: {zero: 1}\ndrainTimeout: 1s\nunreachableTimeout: 1s",
		Hadoop: localhadoop.Options{Properties: map[string]string{"yarn.nodemanager.log.retain-seconds": "20"}},
	}).up(1)
	node, app := r.nodes()[0], r.startApp()
	c := r.startContainers(app, 1, 1024)[0]
	atRM, err := r.rm.Node(r.ctx, c.Node)
	require.NoError(t, err)

	// Bobbin gives an unreachable node up by itself, so that drain has no deadline.
	require.NoError(t, r.faults().MarkUnreachable(r.ctx, c.Host()))
	r.awaitNodes("zero:stopping", "zero:pending")
	require.NoError(t, r.faults().Heal(r.ctx, c.Host()))
	r.awaitAtRM(c.Node, "RUNNING", 0)
	r.finishContainers(app, c)
	r.awaitAtRM(c.Node, "RUNNING", 0) // The application may still need its output.

	finishedAt := time.Now()
	require.NoError(t, app.Finish(r.ctx))
	r.awaitAtRM(c.Node, "RUNNING", 0)
	_, log := r.fetch(t, http.MethodGet, "http://"+atRM.HTTPAddress+"/ws/v1/node/containerlogs/"+c.ID+"/stdout", "")
	assert.Contains(t, log, "running "+c.ID)
	r.awaitEnd(node)
	assert.Greater(t, time.Since(finishedAt), retention)
}

func TestNodeManagersLogIsRotated(t *testing.T) {
	needsMesos(t)
	long(t)
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA}, Config: "nmInstances: {zero: 1}"}).up(1)
	path := r.SandboxFiles("stdout")[0]
	require.NoError(t, os.Truncate(path, 33<<20)) // This stands in for months of lines.
	r.await("the log to start anew", func(t *assert.CollectT) {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Less(t, info.Size(), int64(1<<20))
	})
	assert.Contains(t, strings.TrimRight(r.read(path+".1"), "\x00"), "Registered with ResourceManager", "the older part is kept")

	c := r.startContainers(r.startApp(), 1, 1024)[0]
	assert.Contains(t, r.bobbin(t, "logs", r.nodes()[0]), c.ID)
	assert.Less(t, len(r.read(path)), 1<<20)
}
