package core

import (
	"fmt"
	"slices"
)

// maxGivenUp is how many of the nodes that were given up are remembered.
const maxGivenUp = 1000

// lose takes the master's word that a node's agent is out of reach. The node may well be
// alive, and its containers with it.
func (t tracker) lose(n *node) {
	if n.lostAt.IsZero() {
		n.lostAt = t.now
		t.out.warnf("the cluster cannot reach %s, and %s is given up unless it returns within %v", n.hostName(), n.ID, t.config.UnreachableTimeout)
	}
	n.unconfirmed, n.inList = true, false
}

// giveUpLost replaces the nodes that have been out of the master's reach for too long. Each
// stays on record while the RM hears from it, since to unregister it would end its containers.
func (t tracker) giveUpLost(yarn Estimate) {
	timeout := t.config.UnreachableTimeout
	for _, n := range t.fleet.where(func(n *node) bool { return !n.lostAt.IsZero() && t.now.Sub(n.lostAt) >= timeout }) {
		if n.State != Stopping {
			t.fleet.retry(t.now, n, "is given up", fmt.Sprintf("its machine has been unreachable for %v", timeout), true)
			t.fleet.drain(n, CauseUnreachable, noDeadline)
			n.agent.spare = nil
		}
		switch {
		case n.Service, n.Address == "":
		case n.leaving() && !t.now.Before(n.Deadline), n.listing.silence >= timeout:
			t.depart(n)
		case n.listing.listed, !yarn.seesRM():
			continue
		}
		t.fleet.forget(n)
		given := t.orders.GivenUp
		t.orders.GivenUp = append(slices.Clone(given[max(0, len(given)+1-maxGivenUp):]), n.ID)
		t.orders.save()
	}
}
