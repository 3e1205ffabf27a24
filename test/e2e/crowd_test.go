//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	amMB      = "yarn.app.mapreduce.am.resource.mb"
	slowstart = "mapreduce.job.reduce.slowstart.completedmaps"
)

func TestReducersDoNotStallMapsOnFourGB(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{Agents: fourGB, Config: "nmInstances: {zero: 1}"}).metered().up(1)

	start := time.Now()
	report := r.submit(localhadoop.WordCount{Maps: 24, Reducers: 6})()

	// With false headroom, MapReduce frees its reducers only after five minutes.
	assert.Less(t, time.Since(start), 5*time.Minute)
	t.Logf("reducers that MapReduce stopped to make room: %d", report.Counters["NUM_KILLED_REDUCES"])
	r.awaitOverheadOnly(1)
	r.requireEveryContainerNamed()
}

// aloneOnFourGB returns a config under which AMs that block each other cannot hope for a
// neighbour to leave. On a borrowed Mesos, one holds the rest of the agent.
func aloneOnFourGB() string {
	if borrowedMesos != "" {
		return "nmInstances: {zero: 1}\nelastic: {max: {cpu: 4, mem: 4096}}"
	}
	return "nmInstances: {zero: 1}"
}

func TestEightJobsOfMixedSizesShareFourGB(t *testing.T) {
	for _, limit := range []string{"0.1", "1.0"} {
		t.Run("AM limit "+limit, func(t *testing.T) {
			long(t)
			r := newRig(t, localcluster.Options{
				Agents: fourGB, Config: aloneOnFourGB(),
				Hadoop: localhadoop.Options{Capacity: map[string]string{"yarn.scheduler.capacity.maximum-am-resource-percent": limit}},
			}).metered().up(1)

			var jobs []func() localhadoop.Report
			for i := range 8 {
				jobs = append(jobs, r.submit(localhadoop.WordCount{Maps: 1 + i%2, Reducers: 1, Properties: map[string]string{
					amMB:                          []string{"1024", "1024", "2048"}[i%3],
					"mapreduce.map.memory.mb":     []string{"1024", "2048"}[i/2%2],
					"mapreduce.reduce.memory.mb":  []string{"2048", "1024"}[i/4],
					"mapreduce.reduce.cpu.vcores": fmt.Sprint(1 + i%2),
				}}))
			}
			for _, wait := range jobs {
				wait()
			}
			r.awaitOverheadOnly(1)
			r.requireEveryContainerNamed()
		})
	}
}

func TestMastersThatBlockEachOthersTasksAreParted(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{
		Agents: fourGB, Config: aloneOnFourGB(),
		Hadoop: localhadoop.Options{Capacity: map[string]string{"yarn.scheduler.capacity.maximum-am-resource-percent": "1.0"}},
	}).up(1)
	job := localhadoop.WordCount{Maps: 1, Reducers: 1, Properties: map[string]string{amMB: "1024", "mapreduce.map.memory.mb": "3072"}}

	first, second := r.submit(job), r.submit(job)
	first()
	second()

	assert.Contains(t, r.read(r.Path("scheduler.log")), "2 ApplicationMasters leave no room")
	assert.True(t, slices.ContainsFunc(list[apiv1.Application](r, t, "applications"), func(app apiv1.Application) bool { return app.Reasons["am-stopped"] > 0 }))
	r.awaitOverheadOnly(1)
	r.requireEveryContainerNamed()
}

func TestMasterOfALastAttemptIsNeverStopped(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:8;mem:8192"}},
		Config: "nmInstances: {zero: 1}\nelastic: {max: {cpu: 4, mem: 4096}}",
		Hadoop: localhadoop.Options{Capacity: map[string]string{"yarn.scheduler.capacity.maximum-am-resource-percent": "1.0"}},
	}).up(1)
	job := localhadoop.WordCount{Maps: 1, Reducers: 1, Properties: map[string]string{
		amMB: "1024", "mapreduce.map.memory.mb": "3072", "mapreduce.am.max-attempts": "1",
	}}
	first, second := r.submit(job), r.submit(job)

	r.awaitReason("am-deadlock", "needs 3 GB and 1 vcore; 2 ApplicationMasters hold")
	r.reload("elastic: {", "# ")

	first()
	second()
	assert.NotContains(t, r.read(r.Path("scheduler.log")), "cannot tell whether", "the limit was read from the AM")
}

func everything(_ string, offered resource.Amount) resource.Amount {
	if offered.MilliCPU == 0 || offered.MemMB == 0 {
		return resource.Amount{}
	}
	return offered
}

func TestGreedyNeighbourGetsWhatYARNHasFinishedWith(t *testing.T) {
	needsMesos(t)
	long(t)
	r := newRig(t, localcluster.Options{Agents: fourGB, Config: "nmInstances: {zero: 1}"}).metered().up(1)
	wait := r.submit(localhadoop.WordCount{Maps: 3, Reducers: 1, Properties: map[string]string{slowstart: "1"}})
	r.awaitNewMaps() // the AM and two maps have all the memory

	rival := r.startRival(everything)
	rival.awaitHolding(resource.Of(1, 1024))
	require.NotEmpty(t, r.tasks(t, isLiveLease), "the job still runs")
	rival.leave()

	wait()
	r.awaitOverheadOnly(1)

	// A job that is submitted while Mesos is full waits. Its reducers are larger than any node.
	r.awaitClusterMB(4096)
	rival = r.startRival(everything)
	rival.awaitHolding(resource.Of(4, 4096))
	r.awaitClusterMB(0)
	wait = r.submit(localhadoop.WordCount{Maps: 1, Reducers: 1, Properties: map[string]string{
		amMB: "1024", "mapreduce.reduce.memory.mb": "2048", "mapreduce.reduce.cpu.vcores": "2",
	}})
	r.awaitReason("mesos-full")
	rival.leave()

	wait()
	r.awaitOverheadOnly(1)
	r.requireEveryContainerNamed()
}

// With the reducer on the second agent, no agent has room for the map. But their pieces add up
// to more, so MapReduce would keep its reducer.
func TestReducerDoesNotStarveMapsBesidePieces(t *testing.T) {
	long(t)
	var agents []localmesos.Agent
	for i, roomMB := range []int64{3328, 3328, 1280} {
		agents = append(agents, localmesos.Agent{Hostname: fmt.Sprint("127.0.0.", 2+i), Resources: fmt.Sprint("cpus:4;mem:", roomMB+nodeOverhead.MemMB)})
	}
	r := newRig(t, localcluster.Options{
		Agents: agents, Config: "nmInstances: {zero: 3}",
		Hadoop: localhadoop.Options{Capacity: manyAMs, Properties: map[string]string{"yarn.scheduler.minimum-allocation-mb": "256"}},
	}).up(3)
	// This container keeps the map out until the reducer has come.
	other := r.startApp()
	inTheWay := r.startContainers(other, 1, 1536)
	wait := r.submit(localhadoop.WordCount{Maps: 1, Reducers: 1, Properties: map[string]string{
		slowstart: "0", "mapreduce.job.reducer.unconditional-preempt.delay.sec": "-1",
		"yarn.app.mapreduce.am.resource.mb": "2048", "mapreduce.reduce.memory.mb": "1536", "mapreduce.map.memory.mb": "2048",
	}})
	r.await("the reducer to run", func(t *assert.CollectT) {
		running, _ := r.checker.containers()
		assert.Len(t, running, 3)
	})
	r.finishContainers(other, inTheWay...)
	assert.Positive(t, wait().Counters["NUM_KILLED_REDUCES"], "the reducer has never been in the way")
}
