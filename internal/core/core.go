// Package core is the scheduler's state machine. Events go in through its methods,
// and Plan returns what to do about them. It has no I/O, clock, goroutine or
// protobuf, and the same events always give the same plans.
package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/placement"
)

// Core is not safe for concurrent use.
type Core struct {
	config   Config
	settings Settings
	nodes    []*node // and services, oldest first
	byID     map[string]*node
	agents   map[string]*agent
	strays   map[string]time.Time // tasks that the store does not know: when to send each its next KILL
	started  time.Time            // of its first round
	surveyed bool                 // a census has listed the agents

	offered map[string]*agent // by the ID of each offer that is held
	// These are made when they are asked for, and set to nil when they are out of date.
	byAddress map[string]*node
	ordered   []*agent
	cordons   placement.Hosts

	session session
	demand  demand
	plan    Plan // so far
}

// New returns a core that has what was stored and is not yet subscribed.
func New(config Config, stored []Node, settings Settings) *Core {
	c := &Core{
		settings: settings,
		byID:     map[string]*node{},
		agents:   map[string]*agent{},
		offered:  map[string]*agent{},
		strays:   map[string]time.Time{},
		demand:   demand{estimates: map[string]Estimate{}},
	}
	for _, record := range slices.SortedFunc(slices.Values(stored), func(a, b Node) int { return cmp.Compare(a.Serial, b.Serial) }) {
		if n := c.insert(record); n.Launch != nil {
			n.agent = c.agent(n.Launch.Agent)
			n.agent.host = n.Launch.Host
		}
	}
	for _, posted := range settings.Posted {
		c.Estimate(posted.estimate())
	}
	c.Reconfigure(config)
	return c
}

// Plan runs one round for all agents, and returns all that there is to do since the
// last one. Call it after a batch of events, and a few times a second besides.
func (c *Core) Plan(now time.Time) Plan {
	c.demand.expire(now)
	view := c.demand.view()
	c.noteMissing(now, view)
	if c.session.subscribed {
		c.reconcile(now)
		c.giveUpLost(now)
		c.drainForMaintenance(now)
		c.roll(now, view)
		c.tearDown(now, view)
	}
	if c.session.subscribed && c.settled(now) {
		c.started = cmp.Or(c.started, now)
		sites := c.sites(now, view)
		nodesWait := sites.launchNodes()
		sites.serveDemand(view)
		c.answerOffers(now)
		c.steerOffers(nodesWait)
		c.plan.Room = new(sites.room())
	} else {
		c.demand.stallAll(NoMaster)
	}
	if c.session.subscribed {
		c.repeatKills(now, view)
	}
	plan := c.plan
	c.plan = Plan{}
	return plan
}
