//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
)

// A service that nothing may evict leaves 4096 MB of the agent to the nodes.
func TestVictimFreesWhatItWasLaunchedWith(t *testing.T) {
	long(t)
	const low, high = "executor: {cpus: 0.1, jvmMaxMemoryMB: 64}", "executor: {cpus: 0.1, jvmMaxMemoryMB: 576}"
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:8;mem:8192"}},
		Config: `
  tooLarge: {cpu: 1, mem: 3072, priority: 2, maxPerHost: 2}
  fits: {cpu: 1, mem: 3008, priority: 1, maxPerHost: 2}
  last: {cpu: 1, mem: 3520, priority: 3, maxPerHost: 2}
nmInstances: {zero: 1}
services: {ballast: {command: sleep infinity, jvmMaxMemoryMB: 4032, priority: 9}}
`}).up(2)
	a := r.nodes()[slices.IndexFunc(r.nodes(), func(id string) bool { return strings.HasPrefix(id, "nm.") })]

	// Mesos refuses a lease whose executor differs from the running one.
	r.rewrite(r.ConfigFile, low, high)
	r.restartScheduler(2)
	r.wordCount(1, 1)
	r.await("the leases to end", func(t *assert.CollectT) { assert.Empty(t, r.tasks(t, isLiveLease)) })

	// It needs 4160 MB, and would have 4608 if the first node freed the new overhead. It
	// has its turn first, and the other's eviction shows that its time has passed.
	r.flex("up", `{"profile": "tooLarge", "instances": 1}`)
	r.flex("up", `{"profile": "fits", "instances": 1}`)
	r.awaitNodes("tooLarge:pending", "fits:running", "zero:pending")
	assert.Regexp(t, "evicting "+a+" .* for nm.fits", r.read(r.Path("scheduler.log")))

	// It needs all 4096 MB, and would have 3584 if its victim freed only the lowered overhead.
	r.flex("down", `{"profile": "tooLarge", "instances": 1}`)
	r.rewrite(r.ConfigFile, high, low)
	r.restartScheduler(2)
	r.flex("up", `{"profile": "last", "instances": 1}`)
	r.awaitNodes("last:running", "fits:pending", "zero:pending")
	assert.Equal(t, 2, strings.Count(r.read(r.Path("scheduler.log")), "evicting "))
}

func TestRevocationInMidJobLeavesTheOutputRight(t *testing.T) {
	long(t)
	breaksMesos(t)
	spare := localmesos.Agent{Hostname: "127.0.0.3", Resources: "cpus:0.01;mem:32", Revocable: "cpus:4;mem:4096"}
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA, spare},
		Config: "  spot: {cpu: 0, mem: 0, revocable: true, label: spot}\nnmInstances: {zero: 1}\n",
		Hadoop: localhadoop.Options{Properties: map[string]string{"yarn.node-labels.enabled": "true"}},
	}).up(1)
	r.addLabel("spot(exclusive=false)")
	r.flex("up", `{"profile": "spot", "instances": 1}`)
	require.NoError(t, r.AwaitNodes(r.ctx, 2))

	wait := r.submit(localhadoop.WordCount{Maps: 8, Reducers: 1, Properties: map[string]string{slowstart: "1"}})
	onSpot := func(t localcluster.Task) bool { return strings.HasPrefix(t.Node, "nm.spot.") }
	r.await("one map to have finished on the revocable node, and one to run there", func(t *assert.CollectT) {
		assert.NotEmpty(t, r.tasks(t, func(t localcluster.Task) bool {
			return onSpot(t) && strings.Contains(t.Message, "status 0")
		}))
		running, _ := r.checker.containers()
		assert.Contains(t, fmt.Sprint(running), "nm.spot.")
	})
	require.NoError(t, r.faults().Revoke(r.ctx, spare.Hostname))

	assert.Greater(t, wait().Counters["TOTAL_LAUNCHED_MAPS"], int64(8))
	r.awaitNodes("zero:running", "spot:running")
	for _, task := range r.tasks(t, onSpot) {
		assert.Less(t, task.Size.MemMB, int64(2048), "the AM stays off")
		for _, resource := range task.Proto.GetResources() {
			assert.Equal(t, resource.GetName() != "ports", resource.GetRevocable() != nil, "%s of %s", resource.GetName(), task.ID)
		}
	}
}
