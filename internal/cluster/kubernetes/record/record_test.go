package record

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// The files in testdata are what running pods have on them. Add to them, but never change them.
func pinned[T Orders | Report](t *testing.T, file string, want T) {
	text, err := os.ReadFile("testdata/" + file)
	require.NoError(t, err)
	var read T
	require.NoError(t, json.Unmarshal(text, &read))
	assert.Equal(t, want, read)
	written, err := json.Marshal(want)
	require.NoError(t, err)
	assert.JSONEq(t, string(text), string(written))
}

func TestOrdersKeepTheirJSON(t *testing.T) {
	terms := task.LeaseData{IdleTimeout: 5 * time.Second, Linger: 2 * time.Second, MaxAge: time.Minute, Held: true}
	upgrade := &task.Upgrade{URL: "u", SHA256: "s", Mark: "m", Attempt: "a"}
	pinned(t, "orders.json", Orders{
		ID: "nm.zero.1", Base: resource.Of(0.5, 512),
		Leases:   []Lease{{ID: "lease.2.1x1024.nm.zero.1", Cost: resource.Of(1, 1024), Terms: terms, LetGo: true}},
		Drain:    &Drain{Deadline: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)},
		Messages: []Message{{Serial: 7, Message: task.Message{Abort: "container_1", Announce: true, Hasten: true, Upgrade: upgrade}}},
	})
}

func TestReportKeepsItsJSON(t *testing.T) {
	pinned(t, "report.json", Report{
		State: Running, Message: "the digest differs", Address: "a:28000", HeartbeatInterval: time.Second,
		Upgradable: true, Binary: "m", FailedUpgrade: "a", Excluded: true,
		Ended: []End{{ID: "lease.2.1x1024.nm.zero.1", Used: true, Rejected: true, Message: "unused"}},
	})
	assert.Equal(t, []State{"running", "stopping", "stopped", "failed"}, []State{Running, Stopping, Stopped, Failed})
}

func TestASmallLeaseDoesNotPassALargeOne(t *testing.T) {
	large, small := Lease{ID: "large", Cost: resource.Of(1, 4096)}, Lease{ID: "small", Cost: resource.Of(1, 1024)}
	pod := Pod{Orders: Orders{Base: resource.Of(1, 512), Leases: []Lease{large, small}}}
	within, _, beyond := pod.Split(resource.Of(4, 2048))
	assert.Empty(t, within)
	assert.Equal(t, []Lease{large, small}, beyond)

	pod.Report.Ended = []End{{ID: "large"}, {ID: "never ordered"}}
	within, takes, _ := pod.Split(resource.Of(4, 2048))
	assert.Equal(t, []Lease{small}, within)
	assert.Equal(t, resource.Of(2, 1536), takes)
}
