package broker

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// These tests have what the simulation in test/sim does not look at.

const (
	nodeID  = "nm.zero.1"
	leaseID = "lease.2.1x1024.nm.zero.1"
)

var size = resource.Of(1, 1024)

// rig is a broker with one machine, and on that one node with one lease.
type rig struct {
	*Broker
	now     time.Time
	pod     Pod
	version int
	events  []core.Event
	writes  []Write
}

func newRig() *rig {
	r := &rig{Broker: New("s", true), now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), pod: Pod{Machine: "a", Started: true, Ports: []int{100}}}
	r.SeeMachine(Machine{Name: "a", Ready: true, Total: size.Times(8), Slots: 110, Ports: resource.PortRange{First: 100, Last: 103}}, false)
	r.pod.Orders = record.Orders{ID: nodeID, Base: size, Leases: []record.Lease{{ID: leaseID, Cost: size}}}
	r.pod.Requests, r.pod.Allocated, r.pod.Counted = size.Times(2), size.Times(2), size.Times(2)
	r.show()
	return r
}

// step answers each write at once, and changes no pod.
func (r *rig) step(after time.Duration) {
	r.now = r.now.Add(after)
	r.events, r.writes = r.Step(r.now)
	for _, w := range r.writes {
		r.Done(r.now, w, nil)
	}
}

func (r *rig) show() {
	r.version++
	r.pod.Version = strconv.Itoa(r.version)
	r.SeeNode(r.now, r.pod, false)
	r.step(0)
}

func (r *rig) apply(calls core.Calls) {
	r.Apply(r.now, calls)
	r.step(0)
}

func only[T, Item any](items []Item) (found []T) {
	for _, item := range items {
		if it, is := any(item).(T); is {
			found = append(found, it)
		}
	}
	return found
}

// noted requires one Note, and shows the pod with it.
func (r *rig) noted(t *testing.T) record.Orders {
	notes := only[Note](r.writes)
	require.Len(t, notes, 1)
	r.pod.Orders = notes[0].Orders
	r.show()
	require.Empty(t, r.writes)
	return r.pod.Orders
}

func TestAMessageIsRepeatedUntilThePodHasIt(t *testing.T) {
	r := newRig()
	for serial := 1; serial <= keptMessages+1; serial++ {
		r.apply(core.Calls{Messages: []core.Message{{To: core.TaskRef{ID: nodeID}, Message: task.Message{Hasten: true}}}})
		r.step(time.Second)
		messages := r.noted(t).Messages
		require.Len(t, messages, min(serial, keptMessages))
		assert.Equal(t, record.Message{Serial: serial, Message: task.Message{Hasten: true}}, messages[len(messages)-1])
	}
}

func TestALeaseIsLetGoOnce(t *testing.T) {
	r, kill := newRig(), core.Calls{Kills: []core.Kill{{TaskRef: core.TaskRef{ID: leaseID}, Grace: task.NoDeadline}}}
	r.apply(kill)
	assert.Equal(t, []record.Lease{{ID: leaseID, Cost: size, LetGo: true}}, r.noted(t).Leases)
	r.apply(kill)
	assert.Empty(t, r.writes)
}

func TestADeadlineOnlyComesForward(t *testing.T) {
	r := newRig()
	drain := func(grace time.Duration) {
		r.apply(core.Calls{Kills: []core.Kill{{TaskRef: core.TaskRef{ID: nodeID}, Grace: grace}}})
	}
	drain(task.NoDeadline)
	assert.Equal(t, &record.Drain{}, r.noted(t).Drain)
	drain(time.Minute)
	assert.Equal(t, &record.Drain{Deadline: r.now.Add(time.Minute)}, r.noted(t).Drain)
	drain(time.Hour)
	assert.Empty(t, r.writes)

	r.step(time.Minute + overstay + time.Second)
	assert.Equal(t, []Write{Delete{nodeID, r.pod.Version, partingGrace}}, r.writes)
}

func TestAnAskStaysUntilItIsBound(t *testing.T) {
	r, want := newRig(), core.Want{Size: size, Apart: true}
	r.apply(core.Calls{Want: &want})
	asks := only[Ask](r.writes)
	require.Len(t, asks, 1)
	assert.Equal(t, want, asks[0].Want)

	r.SeeBlank(Blank{Name: asks[0].Name, Trouble: "no machine fits"}, false)
	r.step(time.Hour)
	assert.Empty(t, r.writes)

	r.SeeBlank(Blank{Name: asks[0].Name, Machine: "new"}, false)
	r.step(0)
	assert.Empty(t, r.writes, "it keeps the room for the core to take")
	r.step(askHold)
	assert.Equal(t, []Write{Remove{asks[0].Name}}, r.writes)

	r.SeeBlank(Blank{Name: asks[0].Name, Machine: "new"}, true)
	r.step(askPause / 2)
	assert.Empty(t, r.writes)
	r.step(askPause / 2)
	assert.Len(t, only[Ask](r.writes), 1)
}

func TestAnOfferLacksThePortsInUse(t *testing.T) {
	r := newRig()
	ports := func() []resource.PortRange {
		r.step(time.Second)
		offers := only[core.Offer](r.events)
		require.Len(t, offers, 1)
		return offers[0].Pool[0].Ports
	}
	r.SeeNeighbour("n", &Neighbour{Machine: "a", Size: size, Ports: []int{102}})
	assert.Equal(t, []resource.PortRange{{First: 101, Last: 101}, {First: 103, Last: 103}}, ports())
	r.SeeNeighbour("n", nil)
	assert.Equal(t, []resource.PortRange{{First: 101, Last: 103}}, ports())
}

func TestTheCoreHearsThatANodeRanBeforeItDrainsAndThenOfItsLeases(t *testing.T) {
	r := newRig()
	r.pod.Report = record.Report{State: record.Stopping, Address: "a:100", Ended: []record.End{{ID: leaseID, Used: true}}}
	r.show()
	assert.Equal(t, []core.Status{
		{ID: nodeID, Agent: "a", State: core.TaskRunning, Address: "a:100"},
		{ID: nodeID, Agent: "a", State: core.TaskKilling, Address: "a:100"},
		{ID: leaseID, Agent: "a", State: core.TaskEnded, Used: true},
	}, only[core.Status](r.events))
}

func TestAFailedNodeEndsWithItsOwnWordsAndDoesNotDrain(t *testing.T) {
	r := newRig()
	r.pod.Report = record.Report{State: record.Failed, Message: "shut out", Excluded: true}
	r.show()
	assert.Empty(t, only[core.Status](r.events))
	r.pod.Ended = "status 1"
	r.show()
	assert.Equal(t, []core.Status{{ID: nodeID, Agent: "a", State: core.TaskEnded, Message: "shut out: status 1", Excluded: true}}, only[core.Status](r.events))
}

func TestALeaseIsUngrantedUntilTheKubeletHasAllocatedIt(t *testing.T) {
	r, next := newRig(), "lease.3.1x1024.nm.zero.1"
	r.pod.Orders.Leases = append(r.pod.Orders.Leases, record.Lease{ID: next, Cost: size})
	r.pod.Requests, r.pod.Counted = size.Times(3), size.Times(3)
	r.show()
	assert.Equal(t, []core.Status{{ID: next, Agent: "a", Ungranted: true}}, only[core.Status](r.events))
	r.pod.Allocated = size.Times(3)
	r.show()
	assert.Equal(t, []core.Status{{ID: next, Agent: "a"}}, only[core.Status](r.events))
}
