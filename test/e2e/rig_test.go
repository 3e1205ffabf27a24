//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/logtail"
	"github.com/bobbin-project/bobbin/test/kit/mesosfault"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const (
	// patience only bounds a test that has gone wrong.
	patience = 4 * time.Minute
	poll     = 100 * time.Millisecond

	// These tell processes by their command lines.
	nmProcess       = "nodemanager.NodeManager"
	executorProcess = "bobbin executor"
)

var (
	agentA = localmesos.Agent{Hostname: "127.0.0.2", Attributes: "rack:a", Resources: "cpus:4;mem:4096"}
	agentB = localmesos.Agent{Hostname: "127.0.0.3", Attributes: "rack:b", Resources: "cpus:4;mem:4096"}

	// fourGB leaves YARN just that, beside a node's overhead.
	fourGB = []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:4.3;mem:4672"}}

	// As localcluster configures them.
	nmOverhead   = resource.Of(0.2, 512)
	nodeOverhead = nmOverhead.Add(resource.Of(0.1, 64))
)

// rig is a cluster under the checker's eye.
type rig struct {
	*localcluster.Cluster
	t       testing.TB
	ctx     context.Context
	rm      *yarnproto.Client
	checker *checker
}

// newRig starts nothing but the checker. A test that fails keeps its folder.
func newRig(t testing.TB, options localcluster.Options) *rig {
	dir, err := os.MkdirTemp("", "bobbin-e2e-") //nolint:usetesting // t.TempDir would go on failure too
	require.NoError(t, err)
	options.Dir, options.Binary, options.Home = dir, cmp.Or(options.Binary, binary), cmp.Or(options.Home, hadoop)
	options.Master, options.Kubernetes = borrowedMesos, options.Kubernetes || *onKubernetes
	cluster, err := localcluster.New(options)
	require.NoError(t, err)
	conf, err := site.Load(cluster.Hadoop.ConfDir)
	require.NoError(t, err)
	rm, err := yarnproto.NewClient(conf)
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	r := &rig{Cluster: cluster, t: t, ctx: ctx, rm: rm, checker: startChecker(cluster, rm)}
	t.Cleanup(func() {
		cancel()
		assert.Empty(t, r.checker.stop(), "containers ran without the cluster's resources behind them")
		assert.NoError(t, cluster.Close())
		assert.NoError(t, rm.Close())
		assert.Empty(t, cluster.Processes(), "processes outlived the cluster")
		if !t.Failed() {
			assert.NoError(t, os.RemoveAll(dir))
			return
		}
		for _, log := range append(r.SandboxFiles("stderr"), cluster.Path("scheduler.log")) {
			t.Log(logtail.Of(log))
		}
	})
	return r
}

// metered adds the rig's memory-seconds to those that TestMain holds against the target.
func (r *rig) metered() *rig {
	r.checker.metered.Store(true)
	r.t.Cleanup(func() {
		r.checker.cancel()
		r.checker.running.Wait()
		if u := r.checker.use; !r.t.Skipped() {
			r.t.Log(u)
			total = use{total.leased + u.leased, total.used + u.used, total.allocated + u.allocated}
		}
	})
	return r
}

func (r *rig) startManager() { startManager(r.t, r.Cluster) }

// up starts the cluster and waits for that many nodes.
func (r *rig) up(nodes int) *rig {
	r.t.Helper()
	r.startManager()
	for _, rm := range r.Hadoop.Pair {
		require.NoError(r.t, rm.Start(r.ctx))
	}
	if r.Hadoop.Pair == nil {
		require.NoError(r.t, r.StartRM(r.ctx))
	}
	require.NoError(r.t, r.StartScheduler(r.ctx))
	require.NoError(r.t, r.AwaitNodes(r.ctx, nodes))
	return r
}

func (r *rig) restartScheduler(nodes int) {
	r.t.Helper()
	r.Scheduler.Stop(patience)
	require.NoError(r.t, r.StartScheduler(r.ctx))
	require.NoError(r.t, r.AwaitNodes(r.ctx, nodes))
}

// await waits until none of the assertions in check fails.
func (r *rig) await(what string, check func(t *assert.CollectT)) {
	r.t.Helper()
	require.EventuallyWithT(r.t, check, patience, poll, "waiting for %s", what)
}

// submit starts a word count, and returns a function that waits for its right output.
// Nothing that Bobbin does may count as the failure of a task.
func (r *rig) submit(job localhadoop.WordCount) (wait func() localhadoop.Report) {
	var err error
	ended := make(chan struct{})
	job.Report = &localhadoop.Report{}
	go func() {
		defer close(ended)
		err = r.Hadoop.WordCount(r.ctx, job)
	}()
	r.t.Cleanup(func() { <-ended })
	return func() localhadoop.Report {
		r.t.Helper()
		<-ended
		require.NoError(r.t, err)
		assert.Zero(r.t, job.Report.Counters["NUM_FAILED_MAPS"]+job.Report.Counters["NUM_FAILED_REDUCES"], "failed tasks")
		return *job.Report
	}
}

func (r *rig) wordCount(maps, reducers int) {
	r.t.Helper()
	r.submit(localhadoop.WordCount{Maps: maps, Reducers: reducers})()
}

func (r *rig) addLabel(label string) {
	r.t.Helper()
	out, err := r.Hadoop.Command("rmadmin", "-addToClusterNodeLabels", label).CombinedOutput()
	require.NoError(r.t, err, "%s", out)
}

// awaitClusterMB waits until YARN takes its cluster, the anchor included, for that large.
func (r *rig) awaitClusterMB(want int64) {
	r.t.Helper()
	r.await("YARN's total", func(t *assert.CollectT) {
		metrics, err := r.rm.Metrics(r.ctx)
		require.NoError(t, err)
		assert.Equal(t, want, metrics.Total.MemoryMB)
	})
}

func (r *rig) nodes() []string {
	r.t.Helper()
	state, err := r.State(r.ctx)
	require.NoError(r.t, err)
	return state.ActiveTasks
}

// tasks returns the master's tasks that keep accepts.
func (r *rig) tasks(t require.TestingT, keep func(localcluster.Task) bool) (kept []localcluster.Task) {
	tasks, err := r.Tasks(r.ctx)
	require.NoError(t, err)
	for _, task := range tasks {
		if keep(task) {
			kept = append(kept, task)
		}
	}
	return kept
}

func (r *rig) task(id string) localcluster.Task {
	r.t.Helper()
	found := r.tasks(r.t, func(t localcluster.Task) bool { return t.ID == id })
	require.Len(r.t, found, 1)
	return found[0]
}

func isLease(t localcluster.Task) bool     { return t.Lease }
func isLiveLease(t localcluster.Task) bool { return t.Lease && !t.Ended }

// awaitOverheadOnly waits until the cluster holds nothing but the overhead of that many nodes.
func (r *rig) awaitOverheadOnly(nodes int) {
	r.t.Helper()
	r.await("the cluster to hold only the nodes' overhead", func(t *assert.CollectT) {
		agents, err := r.Agents(r.ctx)
		require.NoError(t, err)
		var held, want resource.Amount
		for _, agent := range agents {
			held = held.Add(agent.Allocated).Add(agent.Offered)
		}
		for range nodes {
			want = want.Add(nodeOverhead)
		}
		assert.Equal(t, want, held)
	})
}

func (r *rig) read(path string) string {
	r.t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(r.t, err)
	return string(text)
}

func (r *rig) rewrite(path string, oldNew ...string) {
	r.t.Helper()
	require.NoError(r.t, os.WriteFile(path, []byte(strings.NewReplacer(oldNew...).Replace(r.read(path))), 0o644))
}

// processes returns those of the cluster whose command lines have that text.
func (r *rig) processes(text string) (pids []int) {
	for pid, args := range r.Processes() {
		if strings.Contains(args, text) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (r *rig) signal(text string, signal syscall.Signal) {
	r.t.Helper()
	for _, pid := range r.processes(text) {
		require.NoError(r.t, syscall.Kill(pid, signal))
	}
}

// faults breaks and mends the rig's Mesos. On Kubernetes the test ends here.
func (r *rig) faults() mesosfault.Faults {
	needsMesos(r.t)
	return mesosfault.Faults{WorkDir: r.Path("mesos")}
}
