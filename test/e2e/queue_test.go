//go:build e2e

package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

const queues = "yarn.scheduler.capacity.root."

func TestCappedQueueHoldsThreeLeasesUntilTheCapRises(t *testing.T) {
	long(t)
	limit := func(size string) map[string]string {
		return map[string]string{queues + "default.capacity": size, queues + "default.maximum-capacity": size}
	}
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:8.3;mem:8768"}}, Config: "nmInstances: {zero: 1}",
		Hadoop: localhadoop.Options{Capacity: limit("[memory=3072,vcores=2]")},
	}).metered().up(1)
	r.submit(localhadoop.WordCount{Maps: 100, Reducers: 1, Properties: map[string]string{slowstart: "1"}})

	r.awaitReason("queue-max", `the queue root.default has 3 GB and 2 vcores, and may have 3 GB and 2 vcores`)
	r.await("tasks to come and go", func(t *assert.CollectT) { assert.GreaterOrEqual(t, len(r.ends(t)), 8) })
	assert.LessOrEqual(t, r.checker.mostLeases(), 3)
	r.awaitClusterMB(8192)

	require.NoError(t, r.Hadoop.SetCapacity(r.ctx, limit("[memory=6144,vcores=5]")))
	raised := time.Now()
	r.await("more leases", func(t *assert.CollectT) { assert.Greater(t, len(r.tasks(t, isLiveLease)), 3) })
	t.Logf("more leases came after %v", time.Since(raised).Round(time.Millisecond))
	assert.Less(t, time.Since(raised), 15*time.Second)
}

func TestQueuesGetTheirSharesBesideAStaticNM(t *testing.T) {
	long(t)
	const preemption = "yarn.resourcemanager.monitor.capacity.preemption."
	const staticHost = "127.0.0.4"
	r := newRig(t, localcluster.Options{
		// The larger agent would get the node, but for the static NM on its host.
		Agents: append(slices.Clone(fourGB), localmesos.Agent{Hostname: staticHost, Resources: "cpus:8;mem:8192"}),
		Config: "nmInstances: {zero: 1}",
		Hadoop: localhadoop.Options{
			Properties: map[string]string{
				"yarn.resourcemanager.scheduler.monitor.enable": "true",
				preemption + "monitoring_interval":              "1000",
				preemption + "max_wait_before_kill":             "1000",
				preemption + "natural_termination_factor":       "1",
				preemption + "total_preemption_per_round":       "1",
			},
			Capacity: map[string]string{
				queues + "queues":           "default,other",
				queues + "default.capacity": "50", queues + "default.user-limit-factor": "2",
				queues + "other.capacity": "50", queues + "other.user-limit-factor": "2",
			},
		},
	}).metered()
	r.startManager()
	require.NoError(t, r.StartRM(r.ctx))
	_, err := testhadoop.StartNM(r.ctx, r.Hadoop, staticHost, 2048, 2)
	require.NoError(t, err)
	require.NoError(t, r.StartScheduler(r.ctx))
	require.NoError(t, r.AwaitNodes(r.ctx, 1))
	require.Contains(t, r.task(r.nodes()[0]).Address, fourGB[0].Hostname)

	// These maps wait for a debugger, so they hold their containers and use no cpu.
	endless := func(queue string) localhadoop.WordCount {
		return localhadoop.WordCount{Maps: 8, Reducers: 1, Properties: map[string]string{
			"mapreduce.job.queuename": queue, amMB: "1024",
			"mapreduce.map.java.opts": "-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,address=127.0.0.1:0",
		}}
	}
	awaitShares := func(want ...int64) {
		r.await("the applications' shares", func(t *assert.CollectT) {
			apps, err := r.rm.Apps(r.ctx)
			require.NoError(t, err)
			var have []int64
			for _, app := range apps {
				have = append(have, app.Allocated.MemoryMB)
			}
			assert.Equal(t, want, have)
		})
	}
	r.submit(endless("default"))
	awaitShares(6144)
	assert.Len(t, r.tasks(t, isLease), 4, "only the overflow was leased")

	r.submit(endless("other"))
	awaitShares(3072, 3072)

	nodes, err := r.rm.Nodes(r.ctx)
	require.NoError(t, err)
	static := nodes[slices.IndexFunc(nodes, func(n yarnproto.Node) bool { return n.Address[:len(staticHost)+1] == staticHost+":" })]
	assert.Equal(t, "RUNNING", static.State)
	assert.NotContains(t, r.read(r.Path("hadoop/logs/resourcemanager.log")), "Update resource on node("+static.Address)
}

func TestLabelledJobRunsOnLingeringLeasesOfItsPartition(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA, {Hostname: "127.0.0.3", Attributes: "rack:b", Resources: "cpus:4.3;mem:8192"}},
		Config: "  fast: {cpu: 0, mem: 0, label: ssd}\ncpusPerVcore: 2\nelastic: {linger: 3s}\n",
		Hadoop: localhadoop.Options{
			Properties: map[string]string{"yarn.node-labels.enabled": "true"},
			Capacity: map[string]string{
				queues + "accessible-node-labels.ssd.capacity":         "100",
				queues + "default.accessible-node-labels":              "ssd",
				queues + "default.accessible-node-labels.ssd.capacity": "100",
			},
		},
	}).up(0)
	r.addLabel("ssd")
	r.flex("up", `{"profile": "zero", "instances": 1, "constraints": ["rack LIKE a"]}`)
	require.NoError(t, r.AwaitNodes(r.ctx, 1))

	wait := r.submit(localhadoop.WordCount{Maps: 3, Reducers: 1, Properties: map[string]string{"mapreduce.job.node-label-expression": "ssd", slowstart: "1"}})
	r.awaitReason("no-node")
	r.flex("up", `{"profile": "fast", "instances": 1}`)
	wait()

	r.awaitOverheadOnly(2)
	containers, leases := r.requireEveryContainerNamed(), r.tasks(t, isLease)
	assert.Less(t, len(leases), containers, "a lingering lease takes the next container")
	for _, lease := range leases {
		assert.Contains(t, lease.Node, "nm.fast.")
		assert.Equal(t, 2.0, lease.Size.CPUs())
	}
}

// A static cluster of 40 nodes runs YARN's locality delay down in a second. Here only one node has room.
func TestLocalityDelayDoesNotOutlastALease(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA}, Config: "nmInstances: {zero: 1}",
		Hadoop: localhadoop.Options{Capacity: map[string]string{"yarn.scheduler.capacity.schedule-asynchronously.enable": "false"}},
	}).up(1)
	for i := range int32(40) {
		idle := &yarnpb.NodeIdProto{Host: new("127.0.0.9"), Port: new(2000 + i)}
		_, err := r.rm.RegisterNodeManager(r.ctx, &yarnpb.RegisterNodeManagerRequestProto{NodeId: idle, Resource: yarnpb.NewResource(1024, 1), NmVersion: new("3.5.0")})
		require.NoError(t, err)
		require.NoError(t, r.rm.UpdateNodeResource(r.ctx, idle, yarnpb.NewResource(0, 0)))
	}

	app := r.startApp()
	require.NoError(t, app.Ask(r.ctx, testhadoop.Request{Count: 1, MemoryMB: 1024, OwnHosts: true}))
	_, err := app.AwaitStarted(r.ctx, 1)
	require.NoError(t, err)
	assert.NotContains(t, r.read(r.Path("scheduler.log")), reason.Refused.Meaning())
}
