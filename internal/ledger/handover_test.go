package ledger

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/test/kit/fields"
	"github.com/bobbin-project/bobbin/test/kit/scenario"
)

// successor returns the ledger that takes over from l, and whose clock shows another time.
func successor(t require.TestingT, l *Ledger, now, later time.Time) *Ledger {
	encoded, err := json.Marshal(l.Handover(now))
	require.NoError(t, err)
	var handover Handover
	require.NoError(t, json.Unmarshal(encoded, &handover))
	next := New(later, l.profile, l.rm.minimum)
	next.Resume(later, handover)
	again, err := json.Marshal(next.Handover(later))
	require.NoError(t, err)
	require.JSONEq(t, string(encoded), string(again))
	for i, le := range l.leases {
		require.Equal(t, le.load, next.leases[i].load)
	}
	return next
}

// upgrade is an action of TestAnyOrderOfEventsKeepsThePromises.
func (w *world) upgrade(t *rapid.T) {
	if w.Unrest(w.now) == nil {
		w.Ledger = successor(t, w.Ledger, w.now, w.now)
	}
}

// rested returns a ledger whose one lease has the container "c" of the application "job".
func rested(t *testing.T, now time.Time) (*Ledger, Container) {
	c := Container{ID: "c", App: "job", Size: resource.Of(1, 1024)}
	l := New(now, resource.Amount{}, resource.Amount{})
	l.Enroll(now, nil, false)
	require.ErrorContains(t, l.Unrest(now), "not registered")
	l.Next(now)
	l.Registered()
	l.Next(now)
	l.Answered(Answer{})
	l.Grant(now, "lease", c.Size, task.LeaseData{IdleTimeout: time.Second})
	l.Reply()
	l.Observe(now, nil, 0)
	l.Next(now)
	require.ErrorContains(t, l.Unrest(now), "has not answered")
	l.Resized(now)
	require.ErrorContains(t, l.Unrest(now), "does not show its last resize")
	l.Observe(now, []Container{c}, 0)
	require.NoError(t, l.Unrest(now))
	return l, c
}

func TestSuccessorGoesOnWithAHeartbeatAndEndsTheOldLease(t *testing.T) {
	old, c := rested(t, scenario.Start)
	began := scenario.Start.Add(time.Hour)
	l, now := successor(t, old, scenario.Start, began), began.Add(time.Millisecond)

	step, _ := l.Next(now)
	assert.Equal(t, Step{Call: Beat, Containers: []Container{c}}, step, "the RM must see no registration, resize or lost container")
	l.Observe(now, []Container{c}, 0)
	assert.Equal(t, Reply{Limit: c.Size}, l.Reply())
	assert.False(t, l.InTouch(began))
	l.Answered(Answer{})
	assert.True(t, l.InTouch(began))

	c.Complete, c.ExitStatus = true, 3
	l.Observe(now, []Container{c}, 0)
	l.Reply()
	l.Observe(now, nil, 0)
	assert.Equal(t, []Release{{Lease: "lease", Containers: []Container{c}}}, l.Released())
}

func TestSuccessorKnowsWhatHasEndedAndWhoseOutputIsThere(t *testing.T) {
	now := scenario.Start
	old, c := rested(t, now)
	c.Complete = true
	old.Observe(now, []Container{c}, 0)
	l := successor(t, old, now, now)

	l.Grant(now, "unused", c.Size, task.LeaseData{IdleTimeout: time.Hour})
	l.Observe(now, []Container{c}, 0)
	assert.False(t, l.find("unused").spent, "a repeated end has used a new lease up")
	assert.Equal(t, []Container{c}, l.rm.untold)
	assert.Contains(t, l.drain.apps, "job")
}

func TestNodeThatDrainsOrHasLostItsNMIsNotHandedOver(t *testing.T) {
	l, _ := rested(t, scenario.Start)
	assert.ErrorContains(t, l.Unrest(scenario.Start.Add(time.Minute)), "silent")
	l.Drain(scenario.Start, time.Hour)
	assert.ErrorContains(t, l.Unrest(scenario.Start), "drains")
}

func TestHandoverKnowsOfEveryField(t *testing.T) {
	const advice = "put a new field into Handover, unless a successor can do without it, and then list it here"
	assert.Equal(t, "profile leases live released memoryOnly nm rm resizes drain", fields.Of[Ledger](), advice)
	assert.Equal(t, "id size idleUntil linger lingerUntil revoked held phase told heard load spent ran", fields.Of[lease](), advice)
	assert.Equal(t, "Container leases bound onProfile aborted promotion", fields.Of[container](), advice)
	assert.Equal(t, "heardAt limit stop retypes retypedAt queuedSince finished sweptAt", fields.Of[nodeManager](), advice)
	assert.Equal(t, "minimum link hidden known enrolled empty step retryAt interval beatAt news beatNext burst lostBeat untold", fields.Of[resourceManager](), advice)
	assert.Equal(t, "size state maxAtRM before triesLeft doubted lag override", fields.Of[resizeTracker](), advice)
	assert.Equal(t, "begun deadline apps servesLogsUntil measure bare vacant", fields.Of[drain](), advice)
}
