//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

func TestLeasesEndWithTheSchedulerAndTheRMDown(t *testing.T) {
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA, agentB},
		Hadoop: localhadoop.Options{Recovery: true},
		Config: "nmInstances: {zero: 2}\nelastic: {linger: 0s}", // A lease that lingers would serve the next map.
	}).up(2)
	nodes := r.nodes()
	wait := r.submit(localhadoop.WordCount{Maps: 12, Reducers: 2})

	r.awaitNewMaps()
	r.Scheduler.Kill()
	r.requireMapsFreeTheirLeases()
	require.NoError(t, r.StartScheduler(r.ctx))

	r.awaitNewMaps()
	r.Scheduler.Kill()
	r.RM.Kill()
	r.requireMapsFreeTheirLeases()
	require.NoError(t, r.StartScheduler(r.ctx))
	require.NoError(t, r.StartRM(r.ctx))

	wait()
	r.awaitOverheadOnly(2)
	assert.Equal(t, nodes, r.nodes())
	assert.Len(t, r.SandboxFiles("stdout"), 2, "no other node was ever launched")
	r.requireEveryContainerNamed()
}

// requireMapsFreeTheirLeases follows the containers that end from now on, until no
// lease is left but those of containers that wait for others. Then another user
// must be able to use all the rest.
func (r *rig) requireMapsFreeTheirLeases() {
	r.t.Helper()
	down := time.Now()
	freed := map[string]time.Time{} // when the master was first seen to have each lease back
	var live []localcluster.Task
	r.await("the maps' leases to end", func(t *assert.CollectT) {
		live = nil
		for _, lease := range r.tasks(t, isLease) {
			if _, seen := freed[lease.ID]; !lease.Ended {
				live = append(live, lease)
			} else if !seen {
				freed[lease.ID] = time.Now()
			}
		}
		assert.LessOrEqual(t, len(live), 1+r.runningReducers())
	})

	ends, followed := r.ends(r.t), 0
	for id, run := range r.history() {
		if run.ended.After(down) {
			require.Contains(r.t, freed, ends[id].lease, id)
			delay := freed[ends[id].lease].Sub(run.ended)
			r.t.Logf("%s: its lease was seen free %v after its end", id, delay.Round(time.Millisecond))
			limit := time.Second
			if r.OnKubernetes() { // It takes two writes there, and either may meet a conflict.
				limit = 3 * time.Second
			}
			assert.Less(r.t, delay, limit, id)
			followed++
		}
	}
	require.GreaterOrEqual(r.t, followed, 2)

	agents, err := r.Agents(r.ctx)
	require.NoError(r.t, err)
	rest := map[string]resource.Amount{}
	for _, agent := range agents {
		free := agent.Total.Beyond(nodeOverhead)
		for _, lease := range live {
			if lease.Agent == agent.ID {
				free = free.Sub(lease.Size)
			}
		}
		rest[agent.Host] = free
	}
	r.occupy(rest)()
}

// runningReducers counts the processes of reducers, which wait for every map.
func (r *rig) runningReducers() (count int) {
	for _, args := range r.Processes() {
		if !strings.Contains(args, "bash") && strings.Contains(args, "YarnChild") && strings.Contains(args, "_r_0") {
			count++
		}
	}
	return count
}

func TestAbsentMasterAndRMGetOneLogLineEach(t *testing.T) {
	breaksMesos(t)
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA}, Config: "nmInstances: {zero: 1}"})
	require.NoError(t, r.StartScheduler(r.ctx))
	require.NoError(t, r.StartRM(r.ctx)) // many retries pass while it starts
	r.startManager()
	require.NoError(t, r.AwaitNodes(r.ctx, 1))

	log := r.read(r.Path("scheduler.log"))
	assert.Equal(t, 2, strings.Count(log, "level=warning")+strings.Count(log, "level=error"), log)
	assert.Regexp(t, "waiting for the Mesos master.*"+r.Master+".*refused", log)
	assert.Regexp(t, "waiting for the ResourceManager.*127.0.0.1:.*refused", log)
	assert.Contains(t, log, "reached the ResourceManager")
}
