//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// keepLogs says how long NMs serve the logs of a finished job. Autoscaling waits for that.
func keepLogs(d time.Duration) localhadoop.Options {
	return localhadoop.Options{Properties: map[string]string{"yarn.nodemanager.log.retain-seconds": fmt.Sprint(d.Seconds())}}
}

func TestIdleNodeStaysForItsMapOutputAndThenForItsLogs(t *testing.T) {
	long(t)
	const retention = 20 * time.Second
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA, agentB}, Hadoop: keepLogs(retention),
		Config: "autoscale: {profile: zero, max: 2, idleTimeout: 1s}\nelastic: {maxPerNode: {mem: 2g}}",
	}).up(0)
	wait := r.submit(localhadoop.WordCount{Maps: 1, Reducers: 1, Properties: map[string]string{
		amMB: "1024", "mapreduce.map.memory.mb": "2048", "mapreduce.reduce.memory.mb": "2048", slowstart: "1",
	}})

	// The map needs a node of its own. Once that is cordoned, the reducer fits nowhere.
	var mapper apiv1.Node
	r.await("the map", func(t *assert.CollectT) {
		nodes := list[apiv1.Node](r, t, "nodes")
		require.Len(t, nodes, 2)
		mapper = nodes[1]
		require.NotEmpty(t, r.tasks(t, func(t localcluster.Task) bool { return isLiveLease(t) && t.Node == mapper.ID }))
	})
	r.bobbin(t, "cordon", mapper.Host)
	r.awaitLog(mapper.ID + " is idle, but stays")
	r.awaitNodes("zero:running", "zero:running")
	r.bobbin(t, "uncordon", mapper.Host)

	assert.EqualValues(t, 1, wait().Counters["TOTAL_LAUNCHED_MAPS"])
	finished := time.Now()
	r.awaitLog("removing nm.")
	assert.Greater(t, time.Since(finished), retention/2, "a node went while YARN still served its logs")
	r.awaitNodes()
}

func (r *rig) awaitLog(text string) {
	r.t.Helper()
	r.await("the scheduler to log "+text, func(t *assert.CollectT) {
		assert.Contains(t, r.read(r.Path("scheduler.log")), text)
	})
}

func TestJobStartsNodesFromNoneInSpiteOfBadEstimators(t *testing.T) {
	longOnMesos(t)
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA, agentB}, Hadoop: keepLogs(0), Config: `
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
		Agents: []localmesos.Agent{agentA, agentB}, Hadoop: keepLogs(0),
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
	r := newRig(t, localcluster.Options{Agents: fourGB, Hadoop: keepLogs(0), Config: "autoscale: {profile: zero, max: 1, idleTimeout: 3s}"}).up(0)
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
