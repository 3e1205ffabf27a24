//go:build e2e

package e2e

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesosapi"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
)

func TestFlexDownInMidJobLosesNoMapAndNoLog(t *testing.T) {
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA, agentB}, Config: "nmInstances: {zero: 2}",
		Hadoop: localhadoop.Options{Properties: map[string]string{"yarn.log-aggregation-enable": "true"}},
	}).metered().up(2)
	wait := r.submit(localhadoop.WordCount{Maps: 7, Reducers: 1, Properties: map[string]string{slowstart: "1"}})

	var other string // the node without the AM
	r.await("a map to finish away from the AM", func(t *assert.CollectT) {
		am := r.tasks(t, func(t localcluster.Task) bool { return t.Lease && t.Size.MemMB == 2048 })
		require.NotEmpty(t, am)
		done := r.tasks(t, func(t localcluster.Task) bool {
			return t.Lease && t.Node != am[0].Node && strings.Contains(t.Message, "status 0")
		})
		require.NotEmpty(t, done)
		other = done[0].Node
	})
	r.flex("down", `{"profile": "zero", "instances": 1}`)
	state, err := r.State(r.ctx)
	require.NoError(t, err)
	require.Equal(t, []string{other}, state.KillableTasks)

	report := wait()
	assert.EqualValues(t, 7, report.Counters["TOTAL_LAUNCHED_MAPS"])
	r.awaitOverheadOnly(1)
	r.requireEveryContainerNamed()
	r.await("the logs of every container", func(t *assert.CollectT) {
		logs, err := r.Hadoop.Command("logs", "-applicationId", report.App, "-log_files", "syslog").Output()
		require.NoError(t, err)
		for container := range r.history() {
			assert.Equal(t, 1, strings.Count(string(logs), "Container: "+container), container)
		}
		assert.Equal(t, 7+1, strings.Count(string(logs), "' done."), "each task's log is whole")
	})
}

func TestMaintenanceMovesANodeAndTeardownLeavesNothing(t *testing.T) {
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA, agentB}, Config: "nmInstances: {zero: 1}"}).up(1)
	first := r.nodes()[0]
	host, _, _ := strings.Cut(r.task(first).Address, ":")

	r.scheduleMaintenance(host)
	r.await("the node to drain", func(t *assert.CollectT) { assert.True(t, r.task(first).Ended) })
	require.NoError(t, r.AwaitNodes(r.ctx, 1))
	assert.NotContains(t, r.task(r.nodes()[0]).Address, host)

	require.Equal(t, "200 OK", r.request(t, http.MethodPost, "/api/framework/shutdown/framework", ""))
	<-r.Scheduler.Done()
	require.NoError(t, r.Scheduler.Err())
	r.awaitOverheadOnly(0)
	r.await("the RM to list no node, and no process to be left", func(t *assert.CollectT) {
		nodes, err := r.rm.Nodes(r.ctx)
		require.NoError(t, err)
		var states []string
		for _, node := range nodes {
			states = append(states, node.State)
		}
		assert.Equal(t, slices.Repeat([]string{"SHUTDOWN"}, 2+2), states)
		assert.Empty(t, localcluster.ProcessesIn(r.FrameworkDirs()...))
	})
}

// scheduleMaintenance sets a window that is near enough for a drain to begin, or cordons the machine.
func (r *rig) scheduleMaintenance(host string) {
	if r.OnKubernetes() {
		r.kubectl("cordon", host)
		return
	}
	schedule := func(windows ...*masterpb.Window) {
		_, err := mesosapi.Operate(context.WithoutCancel(r.ctx), r.Master, &masterpb.Call{
			Type:                      masterpb.Call_UPDATE_MAINTENANCE_SCHEDULE.Enum(),
			UpdateMaintenanceSchedule: &masterpb.Call_UpdateMaintenanceSchedule{Schedule: &masterpb.Schedule{Windows: windows}},
		})
		require.NoError(r.t, err)
	}
	schedule(&masterpb.Window{
		MachineIds:     []*mesospb.MachineID{{Hostname: &host, Ip: &host}},
		Unavailability: &mesospb.Unavailability{Start: &mesospb.TimeInfo{Nanoseconds: new(time.Now().Add(5 * time.Minute).UnixNano())}},
	})
	if borrowedMesos != "" {
		r.t.Cleanup(func() { schedule() })
	}
}
