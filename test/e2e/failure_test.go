//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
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
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// haRig has two of all that can be doubled: schedulers, RMs, agents. The store is in HDFS.
type haRig struct {
	*rig
	hdfs   *testhadoop.HDFS
	second *contender // beside the rig's own scheduler
	sick   string     // while this file exists, the NMs are unhealthy
}

func TestJobSurvivesEachFailure(t *testing.T) {
	cluster := newHARig(t)
	for _, failure := range []struct {
		name    string
		strike  func(haRig)
		always  bool
		mesos   bool // is what fails
		replace int  // nodes
	}{
		{name: "SIGKILL of the leader", strike: haRig.killLeader, always: true},
		{name: "SIGKILL of every scheduler", strike: haRig.killSchedulers},
		{name: "SIGKILL of the active RM", strike: haRig.killActiveRM},
		{name: "SIGKILL of every RM", strike: haRig.killRMs},
		{name: "SIGKILL of the RM at its RESYNC", strike: haRig.killRMAtResync},
		{name: "SIGKILL of an NM", strike: func(r haRig) { r.killOne(nmProcess) }, replace: 1},
		{name: "SIGKILL of an executor", strike: func(r haRig) { r.killOne(executorProcess) }, replace: 1},
		{name: "unhealthy NMs", strike: haRig.sicken},
		{name: "the agents' restart", strike: haRig.restartAgents, mesos: true},
		{name: "an unreachable agent", strike: haRig.partition, mesos: true},
		{name: "the master's failover", strike: haRig.failMasterOver, mesos: true},
		{name: "the store away for 30 s", strike: haRig.pauseStore},
	} {
		t.Run(failure.name, func(t *testing.T) {
			if !failure.always {
				long(t)
			}
			if failure.mesos {
				breaksMesos(t)
			}
			r := cluster.within(t)
			before := r.nodes()
			wait := r.submit(localhadoop.WordCount{Maps: 9, Reducers: 1, Properties: map[string]string{slowstart: "1"}})
			r.awaitNewMaps()

			failure.strike(r)

			wait()
			require.NoError(t, r.AwaitNodes(r.ctx, 2))
			r.awaitOverheadOnly(2)
			assert.Len(t, slices.DeleteFunc(r.nodes(), func(id string) bool { return slices.Contains(before, id) }), failure.replace, "new nodes")
			r.await("only the nodes' own processes to be left", func(t *assert.CollectT) {
				assert.Len(t, r.processes(nmProcess), 2)
				assert.Len(t, r.processes(executorProcess), 2)
				assert.Empty(t, r.processes("container_"))
			})
		})
	}
}

// healthScript returns one that makes NMs unhealthy while the file sick exists.
func healthScript(t *testing.T) (script, sick string) {
	script, sick = filepath.Join(t.TempDir(), "health"), filepath.Join(t.TempDir(), "sick")
	require.NoError(t, os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\n! test -e %q || echo ERROR a fan has stopped\n", sick), 0o755))
	return script, sick
}

func newHARig(t *testing.T) haRig {
	z, fs := startStores(t)

	script, sick := healthScript(t)
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA, agentB}, Store: fs.URL + "/bobbin",
		Config: "nmInstances: {zero: 2}\nhaEnabled: true\nzkServers: " + z.Address,
		Hadoop: localhadoop.Options{ZooKeeper: z.Address, Properties: map[string]string{
			"yarn.nodemanager.health-checker.script.path": script,
			"yarn.nodemanager.health-checker.interval-ms": "1000",
		}},
	})
	r.up(2)

	port, err := freeport.Reserve(1)
	require.NoError(t, err)
	t.Cleanup(port.Release)
	second := &contender{t: t, token: r.Token, api: fmt.Sprint("http://127.0.0.1:", port.First), config: r.Path("second.yml"), log: r.Path("second.log")}
	config := regexp.MustCompile(`restApiPort: \d+`).ReplaceAllString(r.read(r.ConfigFile), fmt.Sprint("restApiPort: ", port.First))
	require.NoError(t, os.WriteFile(second.config, []byte(config), 0o644))
	second.start().ready()
	t.Cleanup(func() { second.Kill() })
	return haRig{r, fs, second, sick}
}

// within returns the same cluster for a subtest.
func (r haRig) within(t *testing.T) haRig {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	r.rig = &rig{Cluster: r.Cluster, t: t, ctx: ctx, rm: r.rm, checker: r.checker}
	return r
}

// awaitNewLease returns, and logs, how long it is since then.
func (r haRig) awaitNewLease(since time.Time) time.Duration {
	r.t.Helper()
	old := map[string]bool{}
	for _, lease := range r.tasks(r.t, isLease) {
		old[lease.ID] = true
	}
	r.await("a new lease", func(t *assert.CollectT) {
		assert.NotEmpty(t, r.tasks(t, func(t localcluster.Task) bool { return t.Lease && !old[t.ID] }))
	})
	took := time.Since(since)
	r.t.Logf("a new lease after %v", took.Round(poll))
	return took
}

func (r haRig) killLeader() {
	require.Contains(r.t, r.request(r.t, http.MethodGet, "/api/v1/role", ""), `"role":"leader"`)
	r.Scheduler.Kill()
	assert.Less(r.t, r.awaitNewLease(time.Now()), 15*time.Second)
	require.NoError(r.t, r.StartScheduler(r.ctx))
	r.await("the new leader to have the old one's history", func(t *assert.CollectT) {
		assert.Contains(t, r.bobbin(t, "events"), "launching nm.")
		assert.Positive(t, call[apiv1.Report](r.rig, t, http.MethodGet, "usage", "").GapSeconds)
	})
}

func (r haRig) killSchedulers() {
	r.Scheduler.Kill()
	r.second.Kill()
	killed := time.Now()
	require.NoError(r.t, r.StartScheduler(r.ctx))
	r.awaitNewLease(killed)
	r.second.start()
}

func (r haRig) awaitActiveRM() (active *localhadoop.Daemon) {
	r.await("an active RM", func(t *assert.CollectT) {
		var err error
		active, err = r.Hadoop.ActiveRM(r.ctx)
		assert.NoError(t, err)
	})
	return active
}

// awaitAnchor logs how long the anchor takes to stand once an RM is active.
func (r haRig) awaitAnchor() {
	r.awaitActiveRM()
	active := time.Now()
	r.await("the nodes and the anchor to be back", func(t *assert.CollectT) {
		nodes, err := r.rm.Nodes(r.ctx)
		require.NoError(t, err)
		running := 0
		for _, node := range nodes {
			if node.State == "RUNNING" {
				running++
			}
		}
		assert.Equal(t, 2+2, running)
		assert.Contains(t, r.request(t, http.MethodGet, "/readyz", ""), "200 OK")
	})
	r.t.Logf("nodes and anchor were back %v after the RM", time.Since(active).Round(poll))
}

func (r haRig) killActiveRM() {
	active := r.awaitActiveRM()
	active.Kill()
	r.awaitAnchor()
	require.NoError(r.t, active.Start(r.ctx))
}

func (r haRig) killRMs() {
	for _, rm := range r.Hadoop.Pair {
		rm.Kill()
	}
	require.NoError(r.t, r.Hadoop.Pair[0].Start(r.ctx))
	r.awaitAnchor()
	require.NoError(r.t, r.Hadoop.Pair[1].Start(r.ctx))
}

// killRMAtResync leaves NMs that are told to register with no RM to do so. They are
// paused meanwhile, since they would otherwise need only milliseconds.
func (r haRig) killRMAtResync() {
	awaitMore := func(text string, logs ...string) (wait func()) {
		count := func() (n int) {
			for _, log := range logs {
				n += strings.Count(r.read(log), text)
			}
			return n
		}
		before := count()
		return func() { require.Eventually(r.t, func() bool { return count() > before }, patience, poll/5, text) }
	}
	rmLogs := []string{r.Path("hadoop/logs/rm0.log"), r.Path("hadoop/logs/rm1.log")}
	elected, resynced := awaitMore("Transitioning to active state", rmLogs...), awaitMore("Node not found resyncing 127.0.0.", rmLogs...)
	answered := awaitMore("Registered with ResourceManager", r.SandboxFiles("stdout")...)

	r.awaitActiveRM().Kill()
	elected()
	r.signal(nmProcess, syscall.SIGSTOP)
	resynced()
	// The RM logs a RESYNC before it sends it. One that is asked for later gives that time.
	nobody := &yarnpb.NodeIdProto{Host: new("localhost"), Port: new(int32(0))}
	r.await("the RM to answer a heartbeat", func(t *assert.CollectT) {
		_, err := r.rm.NodeHeartbeat(r.ctx, &yarnpb.NodeHeartbeatRequestProto{NodeStatus: &yarnpb.NodeStatusProto{NodeId: nobody}})
		assert.NoError(t, err)
	})
	for _, rm := range r.Hadoop.Pair {
		rm.Kill()
	}
	r.signal(nmProcess, syscall.SIGCONT)
	answered() // by its relay alone
	r.killRMs()
}

func (r haRig) killOne(process string) {
	require.NoError(r.t, syscall.Kill(r.processes(process)[0], syscall.SIGKILL))
	killed, before := time.Now(), r.nodes()
	r.await("a new node", func(t *assert.CollectT) {
		state, err := r.State(r.ctx)
		require.NoError(t, err)
		require.Len(t, state.ActiveTasks, 2)
		assert.NotSubset(t, before, state.ActiveTasks)
	})
	r.t.Logf("a new node after %v", time.Since(killed).Round(poll))
}

func (r haRig) sicken() {
	require.NoError(r.t, os.WriteFile(r.sick, nil, 0o644))
	r.awaitReason("unhealthy")
	r.awaitOverheadOnly(2)
	require.NoError(r.t, os.Remove(r.sick))
	r.awaitNewLease(time.Now())
}

func (r haRig) restartAgents() {
	for _, agent := range []string{agentA.Hostname, agentB.Hostname} {
		require.NoError(r.t, r.faults().StopAgent(r.ctx, agent))
	}
	r.awaitContainerEnd()
	started := time.Now()
	for _, agent := range []string{agentA.Hostname, agentB.Hostname} {
		require.NoError(r.t, r.faults().StartAgent(r.ctx, agent))
	}
	r.awaitNewLease(started)
}

func (r haRig) partition() {
	require.NoError(r.t, r.faults().MarkUnreachable(r.ctx, agentA.Hostname))
	r.awaitContainerEnd()
	require.NoError(r.t, r.faults().Heal(r.ctx, agentA.Hostname))
}

// failMasterOver lets one agent find the new master only after the scheduler has.
func (r haRig) failMasterOver() {
	require.NoError(r.t, r.faults().StopMaster(r.ctx))
	require.NoError(r.t, r.faults().Partition(r.ctx, agentA.Hostname))
	r.awaitContainerEnd()
	require.NoError(r.t, r.faults().StartMaster(r.ctx))
	r.awaitNewLease(time.Now())
	require.NoError(r.t, r.faults().Heal(r.ctx, agentA.Hostname))
}

func (r haRig) awaitContainerEnd() {
	since := time.Now()
	r.await("a container to end meanwhile", func(t *assert.CollectT) {
		for _, run := range r.history() {
			if run.ended.After(since) {
				return
			}
		}
		t.Errorf("none has")
	})
}

// pauseStore has the scheduler wait with a write: that of a node for which there is no host.
func (r haRig) pauseStore() {
	nameNode := r.hdfs.NameNodes[0]
	require.NoError(r.t, testhadoop.Pause(r.ctx, nameNode.Process))
	defer testhadoop.Resume(nameNode.Process) //nolint:errcheck // for the cleanup, if this test fails
	back := time.After(30 * time.Second)
	assert.Contains(r.t, r.request(r.t, http.MethodPut, "/api/cluster/flexup", `{"profile": "small", "instances": 1}`), "503")
	<-back
	require.NoError(r.t, testhadoop.Resume(nameNode.Process))
	r.awaitNewLease(time.Now())
	r.flex("down", `{"profile": "small", "instances": 1}`)
}
