package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// The RM's exclude list, its graceful decommissioning, and the overcommit timeout that this leaves behind.

const (
	// keepTimeout is the overcommit timeout of a resize that leaves the last one in force.
	keepTimeout time.Duration = -1

	// beatsToNotice is how many heartbeats after the RM's resize a node may take to learn
	// that it is decommissioning. The first can cross a resize of its own.
	beatsToNotice = 2
)

// decommission is the RM's own drain of a node.
type decommission struct {
	original resource.Amount // A recommission restores this size.
	beats    int             // These are the heartbeats that have found the node resized.
}

func hostOf(address string) string {
	host, _, _ := strings.Cut(address, ":")
	return host
}

func (rm *resourceManager) excludes(host string) bool { return !rm.w.due(rm.excludedTo[host]) }

// exclude puts a host in the exclude list for a while, and refreshes the nodes.
func (rm *resourceManager) exclude(host string, until time.Time, gracefully bool) {
	rm.excludedTo[host] = until
	for _, n := range slices.Clone(rm.nodes) {
		switch {
		case hostOf(n.address) != host:
		case !gracefully:
			rm.unregister(n.address)
		case n.decommission == nil:
			n.decommission = &decommission{original: n.size}
		}
	}
}

// recommission takes back the nodes whose hosts have left the list.
func (rm *resourceManager) recommission() {
	for _, n := range rm.nodes {
		if d := n.decommission; d != nil && !rm.excludes(hostOf(n.address)) {
			rm.w.logf("RM recommissions %s", n.address)
			n.decommission, n.misled = nil, n.misled || d.beats < beatsToNotice
			rm.resizes.send(func() {
				if n.setSize(rm.w.now, d.original, 0) {
					rm.shed(n) // No executor can prevent this, if the node was overcommitted when the decommissioning began.
				}
			})
		}
	}
}

// shutsOut reports whether the RM answers the node with SHUTDOWN. It keeps one that is
// decommissioning until its containers and their applications are over.
func (rm *resourceManager) shutsOut(caller *node, call ledger.Call) bool {
	n := rm.node(caller.address)
	if n == nil || n.decommission == nil || call == ledger.Register {
		return rm.excludes(caller.machine.id)
	}
	return rm.allocated(n).IsZero() && !slices.ContainsFunc(caller.apps, func(a *app) bool { return !a.over })
}

// setSize reports whether the size is new. If not, the RM ignores the timeout too.
func (n *rmNode) setSize(now time.Time, size resource.Amount, timeout time.Duration) bool {
	changed := size != n.size
	n.shrunkByRM = n.shrunkByRM && !changed
	if n.size, n.resized = size, true; changed && timeout != keepTimeout {
		n.killFrom = now.Add(timeout)
	}
	return changed
}

// enforceSize is what the RM does at a heartbeat, once it has taken the containers' ends.
func (rm *resourceManager) enforceSize(n *rmNode) {
	if d := n.decommission; d != nil {
		if !n.killFrom.IsZero() {
			d.beats++
		}
		if allocated := rm.allocated(n); n.size != allocated {
			rm.resizes.send(func() { n.shrunkByRM = n.setSize(rm.w.now, allocated, 0) || n.shrunkByRM })
		}
	}
	if !n.killFrom.IsZero() && rm.w.due(n.killFrom) && !n.size.Covers(rm.allocated(n)) {
		rm.w.require(n.misled || n.shrunkByRM, "promise 6: the RM kills containers on %s, which has shrunk to %v under an overcommit timeout of 0", n.address, n.size)
		rm.shed(n)
	}
}

// shed kills the newest containers until the rest fit.
func (rm *resourceManager) shed(n *rmNode) {
	for _, c := range slices.Backward(slices.Clone(rm.containers)) {
		if c.address == n.address && !n.size.Covers(rm.allocated(n)) && rm.knows(c.id) {
			rm.complete(c, ledger.Aborted)
		}
	}
}
