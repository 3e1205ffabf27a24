package core

import (
	"cmp"
	"fmt"
	"maps"
	"time"
)

const (
	// maxBackoff bounds the wait of a node whose forerunners keep failing.
	maxBackoff = time.Minute
	// provenAfter is how long a node must have run for its forerunners' failures to be forgotten.
	provenAfter = 10 * time.Minute
	// sickAfter leaves a node the time to find an RM that has restarted.
	sickAfter = time.Minute
)

// end forgets a node, and replaces it unless it was being removed. The new one has a
// new ID, so that no late update can be taken for its own. An end that is nobody's fault
// counts against neither the host nor a rollout.
func (c *Core) end(now time.Time, n *node, why string, fault bool) {
	c.forget(n)
	c.free(now, n, n.holds())
	if n.Address != "" && !n.Service { // its executor has done so, unless that died first
		c.plan.Unregister = append(c.plan.Unregister, n.Address)
	}
	if n.State == Stopping {
		c.infof("%s is gone", n.ID)
		return
	}

	next := c.successor(n)
	next.FailedOn = map[string]int{}
	if n.State != Running || now.Sub(n.runningSince) < provenAfter {
		next.Failures = n.Failures
		maps.Copy(next.FailedOn, n.FailedOn)
	}
	wait := min(time.Second<<min(next.Failures, 10), maxBackoff)
	next.Failures, next.NotBefore = next.Failures+1, now.Add(wait)
	if fault {
		next.FailedOn[n.Launch.Host.Key()]++
	}
	c.warnf("%s on %s has ended, and %s replaces it in %v: %s", n.ID, n.Launch.Host.Name, c.create(next).ID, wait, why)
	if fault && n.Replaces != "" {
		c.endRollout(RolloutFailed, fmt.Sprintf("%s has ended: %s", n.ID, why))
	}
}

// suspicion is how many of the node's forerunners have failed on the agent, beyond the
// one that may be chance.
func (n *node) suspicion(a *agent) int {
	if len(n.FailedOn) == 0 {
		return 0
	}
	return max(0, n.FailedOn[a.host.Key()]-1)
}

// lose takes the master's word that a node's agent is out of reach. The node may well be
// alive, and its containers with it.
func (c *Core) lose(now time.Time, n *node) {
	if n.lostAt.IsZero() {
		n.lostAt = now
		c.warnf("the master cannot reach %s, and %s is given up unless it returns within %v", n.Launch.Host.Name, n.ID, c.config.UnreachableTimeout)
	}
	n.unconfirmed = true
}

// giveUpLost ends the nodes that have been out of reach for too long. One that returns
// after all is a stray.
func (c *Core) giveUpLost(now time.Time) {
	for _, n := range c.nodesWhere(func(n *node) bool { return !n.lostAt.IsZero() && now.Sub(n.lostAt) >= c.config.UnreachableTimeout }) {
		c.end(now, n, fmt.Sprintf("its agent has been unreachable for %v", c.config.UnreachableTimeout), true)
		n.agent.spare = nil
	}
}

// noteMissing holds the nodes against the RM's list. Mesos takes an unhealthy one for running.
func (c *Core) noteMissing(now time.Time, view Estimate) {
	for _, n := range c.nodes {
		n.listed = false
	}
	for _, usage := range view.Nodes {
		if n := c.nodeAt(usage.Address); n != nil {
			n.listed = true
		}
	}
	for _, n := range c.nodes {
		if n.listed || view.Taken.IsZero() || !n.serving() {
			n.missedSince = time.Time{}
		} else {
			n.missedSince = cmp.Or(n.missedSince, now)
		}
	}
}

// sick reports whether the node runs, but has long been of no use to the RM.
func (n *node) sick(now time.Time) bool {
	return !n.missedSince.IsZero() && now.Sub(n.missedSince) >= sickAfter
}
