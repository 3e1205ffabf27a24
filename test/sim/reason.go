package sim

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// lookLag is the most by which the scheduler's picture of the RM lags.
	lookLag = 3 * time.Second
	// noticeTime is how long a reason may be false before the scheduler must have noticed.
	noticeTime = 12 * time.Second
	// memoryTime is how long a node may be distrusted after its trouble has passed.
	memoryTime = 45 * time.Second
)

// claim is a reason that the scheduler gives for one subject.
type claim struct {
	subject string
	reason  reason.Reason
}

// checkReasons holds each wait against the world, which the scheduler sees only late and in
// part. That is the second half of promise 5.
func (w *world) checkReasons(waits []core.Wait) {
	falseFor := map[claim]time.Duration{}
	for _, wait := range waits {
		if c := (claim{wait.Subject, wait.Reason}); !w.bearsOut(wait) {
			if falseFor[c] = w.falseFor[c]; !w.manager.lags() {
				falseFor[c] += w.manager.pace()
			}
			w.require(falseFor[c] < noticeTime, "promise 5: %s is not why %s waits", c.reason, c.subject)
		}
	}
	w.falseFor = falseFor
}

// bearsOut reports whether the world is as the wait's reason says. It takes those on trust
// that speak only of the scheduler's own state.
func (w *world) bearsOut(wait core.Wait) bool {
	settings, containers := w.scheduler.core.Settings(), wait.Kind == core.ForContainers
	subject := func(n *node) bool { return containers || n.id == wait.Subject }
	switch wait.Reason {
	case reason.OnItsWay:
		return !containers || w.anyNode(func(n *node) bool { return n.awake() && n.vacancy().Covers(wait.Size) })
	case reason.ClusterFull:
		return !containers || w.anyNode(func(n *node) bool {
			return !n.machine.connected || !w.manager.free(n.machine).Add(n.vacancy()).Covers(wait.Size) || w.claimedBeyond(n, wait.Size)
		})
	case reason.NoNode:
		return !containers || !w.anyNode(func(n *node) bool { return n.usable() })
	case reason.Unresponsive:
		return w.anyNode(func(n *node) bool { return subject(n) && !w.due(n.troubledAt.Add(memoryTime)) })
	case reason.Draining:
		return w.scheduler.store[wait.Subject].State == core.Stopping || w.anyNode(func(n *node) bool { return subject(n) && n.draining() })
	case reason.Excluded:
		return slices.ContainsFunc(w.machines, func(m *machine) bool { return !w.due(w.rm.excludedTo[m.id].Add(memoryTime)) })
	case reason.Unreachable:
		return w.anyMachineCutOff()
	case reason.ClusterMax:
		if wait.Kind == core.ForEstimate && w.containersWait(reason.ClusterMax) {
			return true // What is left under the limit is kept for them.
		}
		// The leases on an agent that is cut off count toward the limit, and nobody can tell when they end.
		return !w.scheduler.config.MaxLeased.Covers(w.manager.leased().Add(wait.Size)) || w.anyMachineCutOff() || w.scheduler.config.Autoscale.Profile != ""
	case reason.AMLimit:
		return w.rm.oneAM
	case reason.AMDeadlock:
		return len(w.rm.containers) > 1 && !slices.ContainsFunc(w.rm.containers, func(c *container) bool { return !c.am })
	case reason.Paused:
		return settings.Paused
	case reason.Cordoned:
		return len(settings.Cordoned) > 0
	case reason.Adopted:
		return w.rolledBack
	}
	return w.manager.bearsOut(wait)
}

// claimedBeyond reports whether the containers that have room on their way leave too little
// of the node's agent for one more of that size.
func (w *world) claimedBeyond(n *node, size resource.Amount) bool {
	return !w.manager.free(n.machine).Covers(size) && slices.ContainsFunc(w.scheduler.core.Waits(), func(other core.Wait) bool { return other.Reason == reason.OnItsWay })
}

func (w *world) containersWait(why reason.Reason) bool {
	return slices.ContainsFunc(w.scheduler.core.Waits(), func(wait core.Wait) bool { return wait.Kind == core.ForContainers && wait.Reason == why })
}

func (w *world) anyMachineCutOff() bool {
	return slices.ContainsFunc(w.machines, func(m *machine) bool { return !m.connected })
}

func (w *world) anyNode(is func(*node) bool) bool {
	return slices.ContainsFunc(w.machines, func(m *machine) bool { return slices.ContainsFunc(m.nodes, is) })
}

// vacancy is what the cluster has granted the node, or is about to, and the RM has not allocated.
func (n *node) vacancy() resource.Amount {
	granted, _ := n.host.granted(n)
	granted = granted.Add(n.host.coming())
	if atRM := n.w.rm.node(n.address); atRM != nil {
		return granted.Beyond(n.w.rm.allocated(atRM))
	}
	return granted
}

// noteTrouble keeps the node's history, for the checks.
func (n *node) noteTrouble() {
	w, atRM := n.w, n.w.rm.node(n.address)
	if granted, _ := n.host.granted(n); atRM == nil || atRM.size.Covers(granted) {
		n.inStepAt = w.now
	}
	if !n.awake() || !n.reachesRM() || !n.machine.connected || w.due(n.inStepAt.Add(lookLag)) {
		n.troubledAt = w.now
	}
	if !n.awake() {
		n.busyAt = w.now
	}
	if atRM != nil {
		n.longestSilence = max(n.longestSilence, w.now.Sub(atRM.stamp))
	}
}

// draining reports whether Bobbin or the RM is emptying the node.
func (n *node) draining() bool {
	atRM := n.w.rm.node(n.address)
	return n.killing || n.w.scheduler.store[n.id].State == core.Stopping || atRM != nil && atRM.decommission != nil
}

// usable reports whether nothing at all is wrong with the node.
func (n *node) usable() bool {
	stored, atRM := n.w.scheduler.store[n.id], n.w.rm.node(n.address)
	return stored.State == core.Running && stored.Address != "" && !stored.Adopted && !n.draining() && atRM != nil && atRM.healthy && n.w.due(n.troubledAt.Add(step))
}
