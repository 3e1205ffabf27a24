package tenant

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

const id = "nm.zero.1"

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// podWith returns a pod whose kubelet has granted all of the leases.
func podWith(leases ...string) record.Pod {
	pod := record.Pod{Version: "1", Orders: record.Orders{ID: id}}
	for _, lease := range leases {
		pod.Orders.Leases = append(pod.Orders.Leases, record.Lease{ID: lease, Cost: resource.Of(1, 1024)})
	}
	pod.Requests, pod.Allocated = pod.Needs(), pod.Needs()
	return pod
}

func launch(lease string) cluster.Order {
	return cluster.Launch{ID: lease, Data: task.Data{Lease: &task.LeaseData{}}}
}

// The file is what a released executor hands over. Add to it, but never change it.
func TestAHandoverRepeatsNothing(t *testing.T) {
	text, err := os.ReadFile("testdata/handover.json")
	require.NoError(t, err)
	var tenant Tenant
	require.NoError(t, json.Unmarshal(text, &tenant))
	written, err := json.Marshal(tenant)
	require.NoError(t, err)
	assert.JSONEq(t, string(text), string(written))

	pod := podWith("ended", "taken", "new")
	pod.Orders.Messages = []record.Message{{Serial: 7, Message: task.Message{Abort: "old"}}, {Serial: 8, Message: task.Message{Abort: "new"}}}
	tenant.See(pod)
	assert.Equal(t, []cluster.Order{launch("new"), cluster.Message{Message: task.Message{Abort: "new"}}}, tenant.Orders(now))
	assert.Empty(t, tenant.Orders(now))
}

func TestEachKillIsToldOnce(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*record.Pod)
		want cluster.Kill
	}{
		"a lease is let go":    {func(p *record.Pod) { p.Orders.Leases[0].LetGo = true }, cluster.Kill{ID: "a", Grace: task.NoDeadline}},
		"a lease is taken off": {func(p *record.Pod) { p.Orders.Leases = nil }, cluster.Kill{ID: "a"}},
		"a drain":              {func(p *record.Pod) { p.Orders.Drain = &record.Drain{} }, cluster.Kill{ID: id, Grace: task.NoDeadline}},
		"a deadline":           {func(p *record.Pod) { p.Orders.Drain = &record.Drain{Deadline: now.Add(time.Hour)} }, cluster.Kill{ID: id, Grace: time.Hour}},
		"a past deadline":      {func(p *record.Pod) { p.Orders.Drain = &record.Drain{Deadline: now.Add(-time.Hour)} }, cluster.Kill{ID: id}},
		"a deletion":           {func(p *record.Pod) { p.Deleted, p.Grace = true, time.Hour }, cluster.Kill{ID: id, Grace: time.Hour - task.StopGrace}},
	} {
		tenant, pod := Tenant{ID: id, Taken: []string{"a"}}, podWith("a")
		c.edit(&pod)
		tenant.See(pod)
		assert.Equal(t, []cluster.Order{c.want}, tenant.Orders(now), name)
		assert.Empty(t, tenant.Orders(now.Add(time.Second)), name)
	}
}

func TestTheReportGoesBeforeTheShrink(t *testing.T) {
	tenant, pod := Tenant{ID: id, Taken: []string{"a"}}, podWith("a")
	tenant.See(pod)
	tenant.Release(ledger.Release{Lease: "a"})
	tenant.SetIdle(true)
	write, _ := tenant.Write(now)
	require.Equal(t, Write{Version: "1", Report: &record.Report{Ended: []record.End{{ID: "a", Message: "unused", At: now.UnixMilli()}}}, Idle: true}, write)
	tenant.Done(now)

	pod.Version, pod.Report, pod.Idle = "2", *write.Report, true
	tenant.See(pod)
	write, due := tenant.Write(now)
	assert.True(t, due)
	assert.Equal(t, Write{Version: "2"}, write)
}

func TestALaterStatusKeepsTheAddressAndIsBounded(t *testing.T) {
	tenant := Tenant{ID: id}
	tenant.Report(cluster.Status{ID: id, State: cluster.Running, Address: "a:1", Upgradable: true, Binary: "m", FailedUpgrade: "x"})
	tenant.Report(cluster.Status{ID: id, State: cluster.Failed, Message: strings.Repeat("x", 1<<20)})
	assert.Equal(t, record.Report{State: record.Failed, Address: "a:1", Upgradable: true, Binary: "m", Message: strings.Repeat("x", longestMessage)}, tenant.Notes)
}
