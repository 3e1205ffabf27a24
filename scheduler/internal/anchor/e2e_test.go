//go:build e2e

package anchor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

var (
	none   = yarnproto.Resource{}
	little = yarnproto.Resource{MemoryMB: 3072, VCores: 2}
	plenty = yarnproto.Resource{MemoryMB: 65536, VCores: 64}
)

// A rig is a real ResourceManager with no NodeManager.
type rig struct {
	cluster *localhadoop.Cluster
	process *child.Process
	rm      *yarnproto.Client
	rmLog   string
	opts    Options
	lines   *logtest.Hook
}

func newRig(t *testing.T) *rig {
	dir := t.TempDir()
	home, err := localhadoop.Install(t.Context(), logrus.New())
	require.NoError(t, err)
	r := &rig{rmLog: filepath.Join(dir, "logs", "resourcemanager.log"), opts: Options{Name: "bobbin"}}
	r.opts.Log, r.lines = logtest.NewNullLogger()
	r.opts.Away = outage.New(r.opts.Log, "the ResourceManager")
	r.cluster, err = home.NewCluster(dir, localhadoop.Options{Recovery: true, Properties: map[string]string{
		// While it waits, a new RM allocates nothing and reports the configured maximum, anchor or not.
		"yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "0",
		"yarn.scheduler.capacity.schedule-asynchronously.enable":           "true",
		// Two failures would end the job. With a limit of one, any end of a master does.
		"yarn.resourcemanager.am.max-attempts":        "2",
		"yarn.resourcemanager.am.global.max-attempts": "2",
	}})
	require.NoError(t, err)
	t.Cleanup(r.cluster.Close)

	r.opts.Site, err = site.Load(r.cluster.ConfDir)
	require.NoError(t, err)
	r.opts.Largest, err = yarnproto.MaximumContainer(r.opts.Site)
	require.NoError(t, err)
	r.rm, err = yarnproto.NewClient(r.opts.Site)
	require.NoError(t, err)
	t.Cleanup(func() { r.rm.Close() })
	return r
}

func (r *rig) startRM(t *testing.T) {
	var err error
	r.process, err = r.cluster.StartRM(t.Context())
	require.NoError(t, err)
}

// logged counts the lines of the RM's log that hold all the words.
func (r *rig) logged(t *testing.T, words ...string) (count int) {
	text, err := os.ReadFile(r.rmLog)
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) }) {
			count++
		}
	}
	return count
}

// shows waits until the anchor stands and the cluster is as large as room.
func (r *rig) shows(t *testing.T, a *Anchor, room yarnproto.Resource) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, a.Ready())
		metrics, err := r.rm.Metrics(t.Context())
		require.NoError(c, err)
		assert.Equal(c, room, metrics.Total)
	})
	maximum, err := r.rm.MaximumAllocation(t.Context())
	require.NoError(t, err)
	assert.Equal(t, r.opts.Largest, maximum)
}

// jobWaits waits until the job asks for its master, and checks that it never had one.
func (r *rig) jobWaits(t *testing.T, diagnostics string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		apps, err := r.rm.Apps(t.Context())
		require.NoError(c, err)
		require.Len(c, apps, 1)
		assert.NotEmpty(c, apps[0].Requests)
		assert.Contains(c, apps[0].Diagnostics, diagnostics)
	})
	require.Zero(t, r.logged(t, "to ALLOCATED"))
}

// watch repeats a check until stop or the test's end.
func watch(t *testing.T, check func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for ; ctx.Err() == nil; sleep.For(ctx, 5*time.Millisecond) {
			check(ctx)
		}
	})
	t.Cleanup(watcher.Wait)
	return func() {
		cancel()
		watcher.Wait()
	}
}

// watchTotal fails the test if the cluster ever has more than room free.
func (r *rig) watchTotal(t *testing.T, room yarnproto.Resource) (stop func()) {
	return watch(t, func(ctx context.Context) {
		if metrics, err := r.rm.Metrics(ctx); err == nil {
			free := resource.FromYARN(metrics.Total).Sub(resource.FromYARN(metrics.Allocated))
			assert.Equal(t, free, free.Min(resource.FromYARN(room)), "false room")
		}
	})
}

// watchMaximum fails the test if the largest container is ever refused.
func (r *rig) watchMaximum(t *testing.T) (stop func()) {
	return watch(t, func(ctx context.Context) {
		if maximum, err := r.rm.MaximumAllocation(ctx); err == nil {
			assert.Equal(t, r.opts.Largest, maximum)
		}
	})
}

func TestRealResourceManager(t *testing.T) {
	ctx, r := t.Context(), newRig(t)
	a := New(r.rm, r.opts)
	stop := run(t, a)
	r.startRM(t)

	t.Log("With no room the cluster is empty, but takes a job.")
	r.shows(t, a, none)
	job, endJob := context.WithCancel(ctx)
	var client sync.WaitGroup
	client.Go(func() { _ = r.cluster.WordCount(job, localhadoop.WordCount{Maps: 1, Reducers: 1}) })
	t.Cleanup(client.Wait)
	r.jobWaits(t, "not yet activated")
	endJob()
	assert.Zero(t, r.logged(t, "duplicate heartbeat"))

	t.Log("A burst of changes is coalesced. The job gets room, but no container.")
	resizes := r.logged(t, "Update resource on node")
	for memory := range plenty.MemoryMB + 1 {
		a.SetRoom(resource.FromYARN(yarnproto.Resource{MemoryMB: memory, VCores: plenty.VCores}), resource.FromYARN(r.opts.Largest))
	}
	r.shows(t, a, plenty)
	assert.LessOrEqual(t, r.logged(t, "Update resource on node")-resizes, 4)
	r.jobWaits(t, "Activated")

	t.Log("A new scheduler adopts the nodes.")
	stop()
	a = New(r.rm, r.opts)
	a.SetRoom(resource.FromYARN(little), resource.FromYARN(r.opts.Largest))
	stop = run(t, a)
	r.shows(t, a, little)
	assert.Equal(t, 2, r.logged(t, "registered with capability"))

	t.Log("After a restart of the RM the nodes come back, and never show false room.")
	stopWatching := r.watchTotal(t, little)
	r.lines.Reset()
	r.process.Kill()
	eventually(t, func(c *assert.CollectT) { assert.Error(c, a.Ready()) })
	r.startRM(t)
	answered := time.Now()
	r.shows(t, a, little)
	t.Logf("Rebuilt %s after the RM answered.", time.Since(answered))
	stopWatching()
	r.jobWaits(t, "Activated")
	assert.Len(t, r.lines.AllEntries(), 3, "away, back, standing")

	t.Log("A scheduler goes on from any step of its predecessor.")
	r.resumeEachStep(t)
	r.jobWaits(t, "Activated")

	t.Log("It was silence that kept the job off: one fresh heartbeat brings its master, which is aborted.")
	stopWatching = r.watchTotal(t, little)
	stopAsking := r.watchMaximum(t)
	r.lands(t, a, a.large, little)
	stopWatching()

	t.Log("Nor does one stay on the balancing node, and no aborted master counts as a failure.")
	a.SetRoom(resource.FromYARN(plenty), resource.FromYARN(r.opts.Largest))
	r.shows(t, a, plenty)
	stopWatching = r.watchTotal(t, plenty)
	r.lands(t, a, a.balance, plenty)
	stopWatching()

	t.Log("A scheduler takes over from one that stopped with the spare in place.")
	a.SetRoom(resource.FromYARN(little), resource.FromYARN(r.opts.Largest))
	r.shows(t, a, little)
	stopWatching = r.watchTotal(t, little)
	stop()
	require.NoError(t, errors.Join(a.both(ctx, (*node).look), a.spare.stand(ctx), a.arrange(ctx, a.spare, a.balance, a.large)))
	a = New(r.rm, r.opts)
	a.SetRoom(resource.FromYARN(little), resource.FromYARN(r.opts.Largest))
	stop = run(t, a)
	r.shows(t, a, little)
	assert.ElementsMatch(t, []string{a.large.id.Address(), a.balance.id.Address()}, r.present(t))
	stopWatching()
	stopAsking()

	t.Log("Removal leaves nothing, and may be repeated.")
	stop()
	require.NoError(t, a.Remove(ctx))
	assert.Error(t, a.Ready())
	assert.Empty(t, r.present(t))
	assert.NoError(t, New(r.rm, r.opts).Remove(ctx))
}

// present returns the addresses of the nodes that have not left.
func (r *rig) present(t require.TestingT) (addresses []string) {
	nodes, err := r.rm.Nodes(context.Background())
	require.NoError(t, err)
	for _, node := range nodes {
		if present(node) {
			addresses = append(addresses, node.Address)
		}
	}
	return addresses
}

// lands brings the waiting job's master to a node, and sees it aborted.
func (r *rig) lands(t *testing.T, a *Anchor, n *node, room yarnproto.Resource) {
	t.Helper()
	r.lines.Reset()
	aborted := func() int { return r.logged(t, "Updating application attempt", "exit status: -100") }
	before := aborted()
	status := n.status(true)
	status.ResponseId = new(int32(1))
	_, err := r.rm.NodeHeartbeat(t.Context(), &yarnpb.NodeHeartbeatRequestProto{NodeStatus: status})
	require.NoError(t, err)
	heard := time.Now()

	app := func(c *assert.CollectT) yarnproto.App {
		apps, err := r.rm.Apps(t.Context())
		require.NoError(c, err)
		require.Len(c, apps, 1)
		return apps[0]
	}
	eventually(t, func(c *assert.CollectT) {
		landed := app(c)
		assert.Equal(c, n.id.Address(), landed.MasterNode)
		assert.Equal(c, 1, landed.Containers)
		assert.Positive(c, landed.Allocated.MemoryMB)
	})
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, before+1, aborted()) })
	t.Logf("Aborted after %s.", time.Since(heard))

	eventually(t, func(c *assert.CollectT) {
		assert.ElementsMatch(c, []string{a.large.id.Address(), a.balance.id.Address()}, r.present(c))
		waiting := app(c)
		assert.NotEmpty(c, waiting.Requests)
		assert.Empty(c, waiting.MasterNode)
		assert.Zero(c, waiting.Containers)
	})
	r.shows(t, a, room)
	assert.Equal(t, before+1, r.logged(t, "Container Transitioned from NEW to ALLOCATED"))
	require.Len(t, r.lines.AllEntries(), 1)
	assert.Equal(t, logrus.WarnLevel, r.lines.LastEntry().Level)
	assert.Contains(t, r.lines.LastEntry().Message, n.id.Address())
}

func (r *rig) resumeEachStep(t *testing.T) {
	steps := []func(*node, context.Context) error{
		(*node).register,
		func(n *node, ctx context.Context) error {
			return errors.Join(n.await(ctx, "unhealthy", func(seen yarnproto.Node) bool { return seen.State == "UNHEALTHY" }), n.resize(ctx, resource.Amount{}))
		},
		(*node).beat,
	}
	var successors []*Anchor
	var stops []func()
	for last := range steps {
		opts := r.opts
		opts.Name = "stopped at step " + strconv.Itoa(last)
		predecessor := New(r.rm, opts)
		for _, step := range steps[:last+1] {
			require.NoError(t, step(predecessor.large, t.Context()))
		}
		successor := New(r.rm, opts)
		stops = append(stops, run(t, successor))
		successors = append(successors, successor)
	}
	for i, a := range successors {
		eventually(t, func(c *assert.CollectT) { assert.NoError(c, a.Ready()) })
		assert.Equal(t, 1, r.logged(t, "registered with capability", a.large.id.Address()))
		stops[i]()
		require.NoError(t, a.Remove(t.Context()))
	}
}
