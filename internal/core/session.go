package core

import (
	"maps"
	"slices"
	"time"
)

const (
	// settleTime is how long after a subscription nothing is launched. Reconciliation
	// has no last answer, and until it is over some leases are unknown.
	settleTime = time.Second

	reconcileInterval = 5 * time.Minute
)

// session is one subscription to the master.
type session struct {
	subscribed  bool
	since       time.Time
	reconcileAt time.Time
	notices     []InverseOffer
	suppressed  bool
	revive      bool // something has happened that offers may now help with
}

// Subscribed begins a subscription.
func (c *Core) Subscribed(now time.Time) {
	c.Disconnected()
	c.session = session{subscribed: true, since: now, revive: true}
}

// Disconnected ends a subscription, and with it every offer.
func (c *Core) Disconnected() {
	c.session = session{}
	for _, a := range c.agents {
		a.offers, a.pool = nil, nil
	}
}

// Removed takes the master's word that the framework, and so each of its tasks, is gone.
func (c *Core) Removed(now time.Time) {
	c.Disconnected()
	for _, n := range slices.Clone(c.nodes) {
		if n.State != Pending {
			c.end(now, n, "the master has removed the framework")
		}
	}
}

func (c *Core) settled(now time.Time) bool { return now.Sub(c.session.since) >= settleTime }

func (c *Core) reconcile(now time.Time) {
	if now.Before(c.session.reconcileAt) {
		return
	}
	c.session.reconcileAt = now.Add(reconcileInterval)
	c.plan.Reconcile = true
	for _, n := range c.nodes {
		if n.State == Pending {
			continue
		}
		c.plan.Verify = append(c.plan.Verify, TaskRef{n.ID, n.Launch.Agent})
		for _, id := range slices.Sorted(maps.Keys(n.leases)) {
			c.plan.Verify = append(c.plan.Verify, TaskRef{id, n.Launch.Agent})
		}
	}
}
