// Package broker is the scheduler's side of Kubernetes, as a state machine with no I/O. What the
// API server shows and the core's calls go in. Events for the core and writes to the API server
// come out. The simulation runs it as it is.
//
// Kubernetes makes no offers, so the broker makes them up from each machine's free room. It
// knows nothing that it could not learn again, and lasts for one connection.
//
//   - room.go and offer.go: what is free, and how the core hears of it.
//   - node.go: the life of a node's pod.
//   - lease.go: how a lease gets onto the pod, and how the core hears of its end.
//   - growth.go: how a pod grows without harm to its neighbours.
//   - ask.go: how demand that fits nowhere asks for machines.
package broker

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// Broker is not safe for concurrent use. The caller must show it all that there is before the first Step.
type Broker struct {
	session string
	claims  bool
	serial  int

	machines   ordered[machine]
	neighbours map[string]Neighbour
	nodes      ordered[node]
	blanks     ordered[blank]

	quota *resource.Amount // It is the namespace's limit, or nil.
	// charged is what the neighbours in the namespace take of the quota, and own is what the nodes do.
	charged, own resource.Amount

	offers     map[string]*machine
	suppressed bool
	censusAt   time.Time
	ask        ask

	events []core.Event
	writes []Write
}

// New returns a broker whose names for things begin with session, which no other may have had.
// Without claims, a pod grows with no regard for what kube-scheduler is doing at that moment.
func New(session string, claims bool) *Broker {
	return &Broker{session: session, claims: claims, neighbours: map[string]Neighbour{}, offers: map[string]*machine{}}
}

func (b *Broker) name() string {
	b.serial++
	return fmt.Sprint(b.session, "-", b.serial)
}

// Step returns all that is due. Call it after a batch of news, and a few times a second besides.
func (b *Broker) Step(now time.Time) ([]core.Event, []Write) {
	b.count()
	for _, n := range b.nodes.all() {
		b.tendNode(now, n)
	}
	b.tendAsk(now)
	b.sweepBlanks(now)
	b.count()
	b.takeCensus(now)
	b.makeOffers(now)

	events, writes := b.events, b.writes
	b.events, b.writes = nil, nil
	return events, writes
}

// Apply takes a plan's calls. What follows from them is in the next Step.
func (b *Broker) Apply(now time.Time, calls core.Calls) {
	b.count()
	for _, accept := range calls.Accepts {
		for _, t := range accept.Tasks {
			b.accept(now, b.machine(accept.Agent), t)
		}
		b.answer(now, accept.Offers)
	}
	b.answer(now, calls.Declines)
	for _, kill := range calls.Kills {
		b.kill(now, kill)
	}
	for _, message := range calls.Messages {
		b.pass(message)
	}
	if calls.ListTasks {
		for _, n := range b.nodes.all() {
			n.retell()
		}
	}
	for _, ref := range calls.Verify {
		b.verify(ref)
	}
	if calls.Revive || calls.Suppress {
		b.steer(calls.Suppress)
	}
	b.ask.want = calls.Want
}

// owner returns the node that a task is, or is a lease on, or nil.
func (b *Broker) owner(id string) *node {
	if lease, isLease := task.ParseLease(id); isLease {
		id = lease.Node
	}
	return b.nodes.byName[id]
}

func (b *Broker) verify(ref core.TaskRef) {
	switch n := b.owner(ref.ID); {
	case n != nil && n.id == ref.ID:
		n.told = nil
	case n != nil && n.has(ref.ID):
		delete(n.toldOf, ref.ID)
	default:
		b.tell(core.Status{ID: ref.ID, Agent: ref.Agent, State: core.TaskEnded, Message: "no pod has it"})
	}
}

func (b *Broker) tell(event core.Event) { b.events = append(b.events, event) }
func (b *Broker) write(w Write)         { b.writes = append(b.writes, w) }

// ordered is a map that is walked by name, so that the same news always has the same effects.
type ordered[T any] struct {
	byName map[string]*T
	sorted []*T // It is nil while it is out of date.
}

func (o *ordered[T]) put(name string, value *T) *T {
	if o.byName == nil {
		o.byName = map[string]*T{}
	}
	o.byName[name], o.sorted = value, nil
	return value
}

func (o *ordered[T]) remove(name string) {
	delete(o.byName, name)
	o.sorted = nil
}

// all returns a list that later changes leave as it is.
func (o *ordered[T]) all() []*T {
	if o.sorted == nil {
		for _, name := range slices.Sorted(maps.Keys(o.byName)) {
			o.sorted = append(o.sorted, o.byName[name])
		}
	}
	return o.sorted
}
