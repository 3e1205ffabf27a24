package ledger

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// growthPatience is how long to wait for a container to prove that the node has grown, before
// the RM is asked. A container comes by way of its AM, which asks the RM about once a second.
const growthPatience = 2 * time.Second

// measureTries is how many Measures may fail after a shrink before a heartbeat goes without
// one. An RM that has restarted fails them all, and only a heartbeat brings its RESYNC.
const measureTries = 3

// resizeState is how far the RM is with the last size that it was sent.
type resizeState int

const (
	// unsure means that the RM may have any size, so the resize must be sent again.
	unsure resizeState = iota
	// accepted means that the RM has taken the resize, and will apply it some time later.
	accepted
	// growing means that it has taken one that is larger than the last, so nothing has to wait for it.
	growing
	// applied means that its scheduler is known to have the size.
	applied
)

// resizeTracker follows what the RM has applied of the sizes that it was sent. It knows
// nothing of leases or containers: the ledger chooses the sizes, in size.go.
type resizeTracker struct {
	size  resource.Amount // It is the last that was sent.
	state resizeState
	// maxAtRM is the most that the RM may believe the node to have.
	maxAtRM resource.Amount
	// before is the most that the node could run without the last resize.
	before resource.Amount
	// triesLeft is positive from a shrink until a Measure succeeds, or too many have failed. A
	// heartbeat in that time would have the RM kill containers if it has just begun to
	// decommission the node.
	triesLeft int

	// doubted is true if the RM has named another size since the last was sent.
	doubted bool

	lag      lag
	override override
}

// reset takes a size that the RM is known or taken to have.
func (t *resizeTracker) reset(size resource.Amount) {
	t.size, t.maxAtRM, t.state, t.triesLeft = size, size, applied, 0
	t.lag.forget()
}

// due reports whether the node is to be resized to the target now.
func (t *resizeTracker) due(now time.Time, target resource.Amount) bool {
	return t.state == unsure || t.state == applied && t.size != target && !t.lag.resting(now)
}

// send returns the step for a resize of a node whose containers use load.
func (t *resizeTracker) send(size, load resource.Amount) Step {
	t.before, t.size, t.maxAtRM, t.doubted = t.size.Max(load), size, t.maxAtRM.Max(size), false
	return Step{Call: Resize, Size: size, Timeout: t.override.timeout()}
}

// accept takes the RM's consent to a resize, and reports whether that only adds to the node.
func (t *resizeTracker) accept(now time.Time, size resource.Amount) (grows bool) {
	t.lag.accept(now)
	if t.state == applied && size == t.maxAtRM {
		t.state = growing
		return true
	}
	t.state, t.triesLeft = accepted, measureTries
	return false
}

// resizeFailed takes a resize without an answer, which the RM may have taken all the same.
// A hidden node has no container to lose.
func (t *resizeTracker) resizeFailed(hidden bool) {
	if t.state = unsure; t.size != t.maxAtRM && !hidden {
		t.override.measure, t.triesLeft = true, measureTries
	}
}

// unmeasured reports whether a heartbeat must wait for a Measure.
func (t *resizeTracker) unmeasured() bool { return t.triesLeft > 0 }

// inferGrowth takes containers beyond the old size for proof of the new one.
func (t *resizeTracker) inferGrowth(load resource.Amount) {
	if t.state == growing && !t.before.Covers(load) {
		t.state = applied
	}
}

// mustMeasure reports whether it is time to look at the node's size. A growth can wait for a
// container's proof, unless it is pressing: the RM gets no resize until it has applied the last.
func (t *resizeTracker) mustMeasure(now time.Time, pressing bool) bool {
	return t.state == accepted || t.state == growing && !t.lag.resting(now) && (pressing || now.Sub(t.lag.acceptedAt) >= growthPatience)
}

// measured takes the node's size in the RM's scheduler, and reports whether that is the last one sent.
func (t *resizeTracker) measured(now time.Time, size resource.Amount) (shows bool) {
	overridden := t.override.decommissioning || t.override.measure && size != t.size
	t.override, t.triesLeft = override{seen: t.override.seen}, 0
	switch {
	case overridden:
		t.state, t.maxAtRM = unsure, t.maxAtRM.Max(size)
	case size != t.size:
		if t.state = accepted; t.lag.miss(now) {
			t.state = unsure
		}
	default:
		if t.state == accepted {
			t.lag.end(now)
		}
		t.state, t.maxAtRM = applied, size
	}
	return t.state == applied
}

// measureFailed believes the RM after a while, since it cannot be asked. If it has named
// another size meanwhile, it gets the resize again.
func (t *resizeTracker) measureFailed(now time.Time) {
	t.triesLeft = max(0, t.triesLeft-1)
	t.override.measure = t.unmeasured()
	switch {
	case t.state != accepted, now.Sub(t.lag.acceptedAt) < resizePatience:
	case t.doubted:
		t.state = unsure
	default:
		t.reset(t.size)
	}
}

// doubt takes word of a size that is not the last one sent. While a resize is under way,
// or in the answer to a repeated heartbeat, that may be the size before. One that is larger than
// any before is somebody else's in any case.
func (t *resizeTracker) doubt(size resource.Amount, repeated bool) {
	t.override.seen = t.override.seen || !repeated && !t.maxAtRM.Covers(size)
	t.maxAtRM, t.doubted = t.maxAtRM.Max(size), true
	switch {
	case t.override.decommissioning:
	case t.state == applied:
		t.state, t.override.measure = unsure, true
		t.override.seen = t.override.seen || !repeated
	case t.state == growing:
		t.state = accepted
	}
}
