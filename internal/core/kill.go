package core

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// killInterval is how often a KILL is repeated. Mesos may drop any one of them.
	killInterval = 10 * time.Second
	// forever is a grace period that only a later KILL ends.
	forever = 365 * 24 * time.Hour
)

// stop drains a node. A repeat can only bring the deadline forward, or end its patience,
// under which the executor has had no deadline.
func (c *Core) stop(n *node, deadline time.Time, patient bool) {
	if n.State == Stopping && !n.Patient && n.Deadline.Before(deadline) {
		deadline = n.Deadline
	}
	if n.State != Stopping || !deadline.Equal(n.Deadline) || patient != n.Patient {
		n.State, n.Deadline, n.Patient, n.killAt = Stopping, deadline, patient, time.Time{}
		c.save(n)
	}
}

// remove drains a node, or forgets one that was never launched.
func (c *Core) remove(n *node, deadline time.Time) {
	if n.State == Pending {
		c.forget(n)
	} else {
		c.stop(n, deadline, false)
	}
}

// replace drains a launched node, and adds another unless it was being removed.
func (c *Core) replace(n *node, deadline time.Time) {
	if n.State != Stopping {
		c.infof("%s drains, and %s replaces it", n.ID, c.create(c.successor(n)).ID)
	}
	c.stop(n, deadline, false)
}

// updateStray takes the status of a task that the store does not know.
func (c *Core) updateStray(u Update) {
	_, known := c.strays[u.ID]
	switch {
	case u.State == TaskEnded, u.State == TaskUnreachable:
		delete(c.strays, u.ID)
	case !known: // even if it drains already, since that may have no deadline
		c.strays[u.ID] = time.Time{}
		c.warnf("stopping %s, which the store does not know", u.ID)
	}
}

func (c *Core) repeatKills(now time.Time, view Estimate) {
	loads := sync.OnceValue(view.load)
	for _, n := range c.nodes {
		if n.State != Stopping || now.Before(n.killAt) {
			continue
		}
		if n.Patient && !now.Before(n.Deadline) && !view.Taken.IsZero() && loads()[n.Address].masters == 0 {
			c.stop(n, n.Deadline, false)
		}
		kill := Kill{n.ID, max(0, n.Deadline.Sub(now))}
		if n.Patient {
			kill.Grace = forever
		}
		n.killAt, c.plan.Kills = now.Add(killInterval), append(c.plan.Kills, kill)
	}
	for _, id := range slices.Sorted(maps.Keys(c.strays)) {
		if !now.Before(c.strays[id]) {
			c.strays[id] = now.Add(killInterval)
			c.plan.Kills = append(c.plan.Kills, Kill{id, c.config.DrainTimeout})
		}
	}
}
