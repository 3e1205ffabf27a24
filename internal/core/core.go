// Package core is the scheduler's state machine. Events go in through its methods, and Plan
// returns what to do about them. It has no I/O, clock, goroutine or protobuf, it does not
// know which cluster manager it runs on, and the same events always give the same plans.
//
// Core.Plan is the place to start reading. These files answer the usual questions:
//
//   - status.go: what a task's status does, such as the end of a lease.
//   - launch.go and layout.go: on which agent a node starts.
//   - round.go and grant.go: which container gets a lease, and where. The package ledger ends it.
//   - bar.go, quota.go and podlimit.go: what the cluster forbids. want.go: how it is asked for machines.
//   - anchor.go: how large YARN takes the cluster to be.
//   - removal.go and drain.go: which node is removed, and how it ends.
//
// An AM is an ApplicationMaster, an NM a NodeManager and the RM the ResourceManager. "The
// master" is always the cluster's, and an agent is one of its machines.
package core

import (
	"cmp"
	"slices"
	"time"
)

// state is all that the core knows. Each part guards its own data through its methods. The
// steps that need several parts, such as a round of leasing, embed the state.
type state struct {
	config     *Config
	orders     *orders
	fleet      *fleet
	agents     *agents
	session    *session
	demand     *demand
	questions  *questions
	exclusions *exclusions
	out        *outbox
}

// Core is not safe for concurrent use.
type Core struct {
	*state
	plannedAt time.Time
}

// New returns a core that has what was stored, and is not yet connected to the master.
func New(config Config, stored []Node, settings Settings) *Core {
	out := &outbox{}
	s := &state{config: &config, agents: newAgents(), session: &session{}, demand: &demand{estimates: map[string]Estimate{}}, out: out}
	s.orders = newOrders(settings, len(stored) > 0, out)
	s.fleet = newFleet(s.config, s.orders, out)
	s.questions = &questions{open: map[Question]*inquiry{}, out: out}
	s.exclusions = &exclusions{hosts: map[string]string{}, questions: s.questions, out: out}
	for _, record := range slices.SortedFunc(slices.Values(stored), func(a, b Node) int { return cmp.Compare(a.Serial, b.Serial) }) {
		if n := s.fleet.insert(record); n.Launch != nil {
			if n.agent = s.agents.get(n.Launch.Agent); n.Launch.Host.Name != "" {
				n.agent.host = n.Launch.Host
			}
		}
	}
	c := &Core{state: s}
	for _, posted := range settings.Posted {
		c.Estimate(posted.estimate())
	}
	c.Reconfigure(config)
	return c
}

// Plan runs one round for all agents, and returns all that there is to do since the last
// one. Call it after a batch of events, and a few times a second besides.
func (c *Core) Plan(now time.Time) Plan {
	c.plannedAt = now
	c.demand.expire(now)
	yarn, t := c.demand.joined(), tracker{c.state, now}

	// First the core brings its picture of the nodes up to date.
	t.review(yarn)
	t.locateAdopted()
	c.exclusions.review(now, c.fleet)
	if c.session.connected {
		c.session.reconcile(now, c.fleet, c.out)
		t.reportDeaths()
		t.giveUpLost(yarn)
		t.drainForMaintenance()
		t.drainUnschedulable()
	}

	// It launches and leases only once the master has said what runs already.
	if c.session.settled(now) {
		c.roll(now, yarn)
		c.tearDown(now, yarn)
		l := c.layout(now, yarn)
		nodesWait := launchNodes(l)
		serveDemand(l, yarn)
		c.answerOffers(now)
		c.steerOffers(nodesWait)
		l.sizeAnchor()
		c.out.LargestTypes = l.largestTypes(yarn)
	} else {
		c.demand.stallAll(c.session.connected)
	}

	// Last come the calls that are repeated until they have had their effect.
	if c.session.connected {
		c.fleet.repeatKills(now)
		t.askNames()
	}
	c.fleet.unregisterDeparted(now, yarn)
	c.questions.dropUnwanted()
	return c.out.take()
}
