// Package core is the scheduler's state machine. Events go in through its methods,
// and Plan returns what to do about them. It has no I/O, clock, goroutine or
// protobuf, and the same events always give the same plans.
package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/resource"
)

// Config describes future launches. What runs already is described by its Launch.
type Config struct {
	Profiles    map[string]Profile
	NodeManager resource.Amount // what a node's task takes beyond its profile
	Executor    resource.Amount
	Ports       map[string]int // by Hadoop property; 0 is any
	// Template is the rest of how to start an executor. The core only records it.
	Template []byte

	MilliCPUPerVCore int64
	// These three count vcores, as do profiles, leases and the demand.
	MaxLeased        resource.Amount // of all leases together
	MaxLeasedPerNode resource.Amount
	LargestContainer resource.Amount

	IdleTimeout        time.Duration // of a lease
	DrainTimeout       time.Duration
	UnreachableTimeout time.Duration

	NewID func() string // a UUID
}

// Profile is a node's fixed size, and whether it takes leases on top.
type Profile struct {
	Size    resource.Amount
	Elastic bool
	Label   string
}

// Core is not safe for concurrent use.
type Core struct {
	config Config
	nodes  []*node // oldest first
	byID   map[string]*node
	agents map[string]*agent
	strays map[string]time.Time // tasks that the store does not know: when to send each its next KILL

	session session
	demand  demand
	plan    Plan // so far
}

// New returns a core that has the stored nodes and is not yet subscribed.
func New(config Config, stored []Node) *Core {
	c := &Core{
		config: config,
		byID:   map[string]*node{},
		agents: map[string]*agent{},
		strays: map[string]time.Time{},
		demand: demand{estimates: map[string]Estimate{}},
	}
	for _, record := range slices.SortedFunc(slices.Values(stored), func(a, b Node) int { return cmp.Compare(a.Serial, b.Serial) }) {
		c.insert(record)
	}
	return c
}

// Plan runs one round for all agents, and returns all that there is to do since the
// last one. Call it after a batch of events, and a few times a second besides.
func (c *Core) Plan(now time.Time) Plan {
	c.demand.expire(now)
	if c.session.subscribed {
		c.reconcile(now)
		c.giveUpLost(now)
		c.drainForMaintenance(now)
		c.repeatKills(now)
		if c.settled(now) {
			view := c.demand.view()
			slots := c.slots(now, view)
			waiting := c.launchNodes(now, staticHosts(slots))
			c.serveDemand(now, view.Apps, slots)
			c.answerOffers(now, waiting)
			c.steerOffers(len(waiting) > 0)
			c.plan.Room = new(c.room(now))
		}
	}
	plan := c.plan
	c.plan = Plan{}
	return plan
}
