package core

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
)

// block closes a node to leases for a while, whatever its agent offers. Its reason is what
// the containers that wait for the node are told.
type block struct {
	reason reason.Reason
	until  time.Time
}

// extend replaces the block, unless it lasts longer already.
func (b *block) extend(why reason.Reason, until time.Time) {
	if until.After(b.until) {
		*b = block{why, until}
	}
}

// blocked returns why a node that serves takes no lease now, if that is so.
func (n *node) blocked(now time.Time) reason.Reason {
	switch trouble := n.trouble(); {
	case trouble != reason.None:
		return trouble
	case n.unconfirmed, n.doubted:
		return reason.Reconciling
	case now.Before(n.block.until):
		return n.block.reason
	}
	return reason.None
}

// trouble returns what keeps a node from taking leases for longer than a few seconds. Unlike
// a brief block it is no use waiting for, so the node counts for no room meanwhile.
func (n *node) trouble() reason.Reason {
	switch {
	case !n.lostAt.IsZero():
		return reason.Unreachable
	case n.listing.decommissioning:
		return reason.Draining
	case n.listing.unresponsive:
		return reason.Unresponsive
	}
	return reason.None
}

// whyClosed returns why the node's agent is closed to its leases, if that is so.
func (s *state) whyClosed(n *node) reason.Reason {
	switch a := n.agent; {
	case s.orders.Paused:
		return reason.Paused
	case s.orders.cordoned(a.host):
		return reason.Cordoned
	case a.bars.against(n.Launch.Template) != reason.None:
		return a.bars.against(n.Launch.Template)
	case a.reserved != nil:
		return a.reserved.reason
	}
	return reason.None
}
