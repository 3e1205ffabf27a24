//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/apiv1"
	"github.com/bobbin-project/bobbin/internal/localcluster"
	"github.com/bobbin-project/bobbin/internal/localhadoop"
	"github.com/bobbin-project/bobbin/internal/localmesos"
	"github.com/bobbin-project/bobbin/internal/task"
)

func TestJobStartsNodesFromNoneInSpiteOfBadEstimators(t *testing.T) {
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA, agentB}, Config: `
autoscale: {profile: zero, max: 5, idleTimeout: 3s}
estimators:
  blocked: {command: [sleep, infinity], timeout: 5s}
  flood: {command: ["yes", '{"capacity": []}']}
`}).up(0)
	r.awaitOverheadOnly(0)
	wait := r.submit(localhadoop.WordCount{Maps: 5, Reducers: 1})
	r.awaitReason("node-starting")
	before := r.schedulerMB()

	wait()

	r.awaitNodes()
	r.awaitOverheadOnly(0)
	r.requireEveryContainerNamed()
	assert.Len(t, r.tasks(t, func(t localcluster.Task) bool { return task.IsNode(t.ID) }), 2, "one agent is too small for the job, and there are two")
	states := map[string]string{}
	for _, estimate := range list[apiv1.Estimate](r, t, "estimates") {
		states[estimate.Source] = estimate.State
	}
	assert.Equal(t, map[string]string{"yarn": "ok", "blocked": "hung", "flood": "flooding"}, states)
	t.Logf("the scheduler had %d MB before the job, and %d MB after it", before, r.schedulerMB())
	assert.Less(t, r.schedulerMB(), before+16)
}

func (r *rig) schedulerMB() int {
	status := r.read(fmt.Sprintf("/proc/%d/status", r.Scheduler.Pid()))
	kB, err := strconv.Atoi(regexp.MustCompile(`RssAnon:\s+(\d+)`).FindStringSubmatch(status)[1])
	require.NoError(r.t, err)
	return kB / 1024
}

func TestFixedNodesAreAddedForAJobAndLeaveThoseOfTheOperator(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA, agentB},
		Config: "nmInstances: {small: 1}\nautoscale: {profile: medium, max: 1, idleTimeout: 3s}",
	}).up(1)
	byHand := r.nodes()

	r.wordCount(4, 1) // its AM fills the small node

	r.awaitNodes("small:running")
	assert.Equal(t, byHand, r.nodes())
	assert.Empty(t, r.tasks(t, isLease))
}

func TestEstimateHoldsRoomThroughAJobAndARestart(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{Agents: fourGB, Config: "autoscale: {profile: zero, max: 1, idleTimeout: 3s}"}).up(0)
	call[apiv1.Estimate](r, t, http.MethodPut, "estimates/night", `{"ttl": "1h", "capacity": [{"containers": 4, "cpu": 1, "mem": 1024}]}`)
	var held []localcluster.Task
	r.await("the held leases", func(t *assert.CollectT) {
		held = r.tasks(t, isLiveLease)
		assert.Len(t, held, 4)
	})

	r.restartScheduler(1)
	r.wordCount(3, 1)

	leases := r.tasks(t, isLease)
	require.Len(t, leases, 4, "the job needed no other")
	for _, lease := range leases {
		assert.False(t, lease.Ended)
		assert.True(t, strings.HasPrefix(lease.ID, "lease.held-"))
	}
	assert.Regexp(t, `^20`, r.request(t, http.MethodDelete, "/api/v1/estimates/night", ""))
	r.awaitOverheadOnly(0)
	r.requireEveryContainerNamed()
}
