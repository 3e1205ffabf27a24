//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/mutant"
	"github.com/bobbin-project/bobbin/test/kit/program"
)

func TestWordCountRunsOnLeasesAlone(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA, agentB}, Config: "nmInstances: {zero: 2}"}).up(2)
	r.awaitOverheadOnly(2)

	r.wordCount(12, 2)

	r.awaitOverheadOnly(2)
	r.requireContainersSeen(1 + 12 + 2)
}

func TestCheckerCatchesAnExecutorThatReleasesEarly(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, program.Build(t.Context(), dir+"/bobbin", mutant.Overlay(t, "../../internal/ledger/nodemanager.go",
		"return le.phase == closing && le.heard",
		"return slices.ContainsFunc(l.live, func(c *container) bool { return !c.Waiting })")))

	r := newRig(t, localcluster.Options{Binary: dir + "/bobbin", Agents: []localmesos.Agent{agentA}, Config: "nmInstances: {zero: 1}"}).up(1)
	r.submit(localhadoop.WordCount{Maps: 1, Reducers: 1})

	r.await("a violation", func(t *assert.CollectT) {
		violations := r.checker.claim()
		require.NotEmpty(t, violations)
		assert.Contains(t, violations[0], "runs cpus=1 mem=2048 on cpus=0 mem=0")
	})
	r.checker.stop()
}

func TestResourcesOfDifferentKindsAndOffersCombine(t *testing.T) {
	long(t)
	needsMesos(t)
	reserving := agentA
	reserving.Resources += ";cpus(yarn):0.8;mem(yarn):1024"
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{reserving, agentB}}).up(0)

	// The AM's lease is larger than what the node leaves of the reservation.
	r.flex("up", `{"profile": "zero", "instances": 1, "constraints": ["rack LIKE a"]}`)
	require.NoError(t, r.AwaitNodes(r.ctx, 1))
	r.wordCount(1, 1)
	am := r.tasks(t, func(t localcluster.Task) bool { return t.Lease && t.Size.MemMB == 2048 })
	require.NotEmpty(t, am)
	parts := map[string]float64{}
	for _, part := range am[0].Proto.GetResources() {
		role := "*"
		for _, reservation := range part.GetReservations() {
			role = reservation.GetRole()
		}
		parts[part.GetName()+"("+role+")"] = part.GetScalar().GetValue()
	}
	assert.Equal(t, map[string]float64{"cpus(yarn)": 0.5, "mem(yarn)": 448, "cpus(*)": 0.5, "mem(*)": 1600}, parts)
	r.awaitOverheadOnly(1)

	// Half of the other agent is offered first, and the rest once a rival has left.
	half := resource.Of(2, 2048)
	rival := r.startRival(once(map[string]resource.Amount{agentB.Hostname: half}))
	rival.awaitHolding(half)
	r.flex("up", `{"profile": "small", "instances": "1", "constraints": ["rack LIKE b"]}`)
	r.await("the first offer", func(t *assert.CollectT) {
		agents, err := r.Agents(r.ctx)
		require.NoError(t, err)
		assert.True(t, slices.ContainsFunc(agents, func(a localcluster.Agent) bool { return a.Host == agentB.Hostname && a.Offered == half }))
	})
	rival.leave()
	require.NoError(t, r.AwaitNodes(r.ctx, 2))
	assert.Contains(t, r.read(r.Path("scheduler.log")), "on 127.0.0.3 (pieces of free room: 2)")
}
