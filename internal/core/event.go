package core

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Event is news from the cluster: Connected, Disconnected, Removed, Offer, Rescind,
// Maintenance, Census or Status.
type Event interface{ applyTo(tracker) }

// Handle takes an event. What follows from it is in the next Plan.
func (c *Core) Handle(now time.Time, event Event) { event.applyTo(tracker{c.state, now}) }

// tracker keeps the core's picture in line with what the cluster and the RM say at one moment.
type tracker struct {
	*state
	now time.Time
}

// Connected begins a session with the master. The core then takes nothing about its tasks
// for granted, until the master has confirmed it.
type Connected struct{}

func (Connected) applyTo(t tracker) {
	Disconnected{}.applyTo(t)
	*t.session = session{connected: true, since: t.now}
	t.out.offersMayHelp = true
	for _, n := range t.fleet.nodes {
		// A node that was out of reach may have come back unseen.
		n.unconfirmed, n.inList, n.lostAt, n.killAt = n.State != Pending, false, time.Time{}, time.Time{}
		for _, le := range n.leases.byID {
			le.unconfirmed = true
		}
	}
}

// Disconnected ends a session, and with it every offer.
type Disconnected struct{}

func (Disconnected) applyTo(t tracker) {
	*t.session = session{}
	t.agents.returnOffers()
}

// Removed means that the master has removed Bobbin from the cluster, and so ended each of its tasks.
type Removed struct{}

func (Removed) applyTo(t tracker) {
	Disconnected{}.applyTo(t)
	for _, n := range t.fleet.where(func(n *node) bool { return n.State != Pending }) {
		t.end(n, "the master has removed the framework", false)
	}
}

// Offer is room that an agent has free. It is Bobbin's until a plan accepts or declines it,
// or the master rescinds it.
type Offer struct {
	ID     string
	Agent  string
	Host   placement.Host
	Pool   resource.Pool
	Window Window
}

func (o Offer) applyTo(t tracker) { t.agents.offer(t.now, o) }

// Rescind takes back the Offer or the Maintenance with that ID.
type Rescind struct{ ID string }

func (r Rescind) applyTo(t tracker) {
	t.session.notices = slices.DeleteFunc(t.session.notices, func(notice Maintenance) bool { return notice.ID == r.ID })
	t.agents.rescind(r.ID)
}

// Window is when an agent is to be down. With a zero End it stays down, and a zero Start means no window.
type Window struct{ Start, End time.Time }

// Maintenance is the master's notice that an agent will go down. The core keeps it until its
// time has come, because the master tells of a cancelled window only by rescinding open notices.
type Maintenance struct {
	ID, Agent string
	Window    Window
}

func (m Maintenance) applyTo(t tracker) { t.session.notices = append(t.session.notices, m) }

// Census lists all agents that the master may offer. The core can do without one, but then
// it knows of an agent only what its offers show.
type Census struct {
	Asked  time.Time // It is when the master was asked for it.
	Agents []AgentRoom
	// Quota is how much more Bobbin may take on all agents together, in the cluster's units, or nil
	// if there is no limit. A resource without a limit has a huge value, which is safe to add and to
	// multiply by 1000. It says nothing about other resource types. Each offer is cut to it.
	Quota *resource.Amount
}

// AgentRoom is an agent, with those of its resources that Bobbin may use.
type AgentRoom struct {
	ID    string
	Host  placement.Host
	Total resource.Stock
	Free  resource.Pool
	Away  bool // The master has lost its connection to the agent, as when its process is down.
	// Promised is room that looks free, but is kept for a pending pod of higher priority. It is
	// not in Free, and is not offered.
	Promised resource.Amount
	// Bars says why the agent admits nothing that is made from that template of an Executor or a
	// Launch: Tainted, Selector or Unschedulable. If it is nil or returns None, the agent admits it.
	// It must be pure and cheap.
	Bars func(template []byte) reason.Reason
}

func (c Census) applyTo(t tracker) {
	inUse := map[string]bool{}
	for _, n := range t.fleet.nodes {
		if inUse[n.ReservedOn] = true; n.Launch != nil {
			inUse[n.Launch.Agent] = true
		}
	}
	// While demand goes unmet, what looks free is not to be had: a quota may withhold it.
	if t.agents.count(c, inUse, t.demand.starvingSince.IsZero()) {
		t.out.offersMayHelp = true
	}
}
