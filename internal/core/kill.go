package core

import (
	"maps"
	"slices"
	"time"
)

// killInterval is how often a KILL is repeated. Mesos may drop any one of them.
const killInterval = 10 * time.Second

// stop drains a node. A repeat can only bring the deadline forward.
func (c *Core) stop(n *node, deadline time.Time) {
	if n.State != Stopping || deadline.Before(n.Deadline) {
		n.State, n.Deadline, n.killAt = Stopping, deadline, time.Time{}
		c.save(n)
	}
}

// updateStray takes the status of a task that the store does not know.
func (c *Core) updateStray(u Update) {
	_, known := c.strays[u.ID]
	switch {
	case u.State != TaskStaging && u.State != TaskRunning:
		delete(c.strays, u.ID)
	case !known:
		c.strays[u.ID] = time.Time{}
		c.warnf("stopping %s, which the store does not know", u.ID)
	}
}

func (c *Core) repeatKills(now time.Time) {
	for _, n := range c.nodes {
		if n.State == Stopping && !now.Before(n.killAt) {
			n.killAt = now.Add(killInterval)
			c.plan.Kills = append(c.plan.Kills, Kill{n.ID, max(0, n.Deadline.Sub(now))})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.strays)) {
		if !now.Before(c.strays[id]) {
			c.strays[id] = now.Add(killInterval)
			c.plan.Kills = append(c.plan.Kills, Kill{id, c.config.DrainTimeout})
		}
	}
}
