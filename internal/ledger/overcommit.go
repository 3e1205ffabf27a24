package ledger

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// A node that shrinks is overcommitted for a while: it is smaller than what the RM has
// allocated on it. That is harmless until somebody resizes it with an overcommit timeout,
// as the RM itself does with a timeout of 0 when it decommissions or recommissions the
// node. From then on the RM kills containers at each heartbeat that finds the node
// overcommitted. No resize can remove a timeout, but one can replace it with a longer one.
const (
	// overcommitTimeout is about the longest that Hadoop's protocol can express.
	overcommitTimeout = 24 * 24 * time.Hour

	// overcommitRenewal is how often a node that stays overcommitted starts that time anew.
	overcommitRenewal = 24 * time.Hour
)

// override is what the ledger knows of resizes that are not its own.
type override struct {
	// seen is true once there has been one, so that a timeout may be in force. Only then do
	// the ledger's resizes carry one, since it makes the RM warn AMs of a preemption.
	seen bool

	// decommissioning is true while the RM keeps the node as large as what it has
	// allocated there. The ledger then leaves the size to the RM.
	decommissioning bool

	// undoing is true until the RM shows the resize that undoes a shrink of a decommissioning node.
	undoing bool

	// measure is true while a Measure must find out whether the node is decommissioning.
	measure bool
}

// timeout is the overcommit timeout for the next resize, or 0 for none.
func (o override) timeout() time.Duration {
	if o.seen {
		return overcommitTimeout
	}
	return 0
}

// mustRenewTimeout reports whether a long drain has kept the node overcommitted for a day.
func (l *Ledger) mustRenewTimeout(now time.Time) bool {
	return l.resizes.override.seen && !l.resizes.override.decommissioning && now.Sub(l.resizes.lag.acceptedAt) >= overcommitRenewal && !l.resizes.size.Covers(l.load())
}

// nudged differs from the size by too little for any container.
func nudged(size resource.Amount) resource.Amount { return size.Add(resource.Of(0, 1)) }

// renewTimeout changes the size, because the RM ignores the timeout of a resize that changes nothing.
func (l *Ledger) renewTimeout() Step { return l.resize(nudged(l.resizes.size)) }

// Decommissioning takes the place of Measured for a node that the RM is decommissioning.
func (l *Ledger) Decommissioning(now time.Time, size, allocated resource.Amount) {
	rm := &l.rm
	rm.finish()
	allocated = rm.withoutEnded(allocated)
	l.resizes.decommissioned(now, size, allocated)
	l.drain.measure, l.drain.vacant = false, size.IsZero() && allocated.IsZero()
	l.keepFor(now, allocated)
}

// decommissioned takes a Measure of a node that the RM is decommissioning. A shrink that has
// left it overcommitted must be undone, and show so, before the next heartbeat. The RM may have
// yet to apply that shrink, so the size that undoes it must differ from the RM's own.
func (t *resizeTracker) decommissioned(now time.Time, size, allocated resource.Amount) {
	t.override, t.triesLeft = override{seen: true, decommissioning: true, undoing: t.override.undoing && size != t.size}, 0
	switch {
	case !t.size.Covers(allocated):
		t.size, t.state, t.override.undoing = nudged(allocated), unsure, true
		t.lag.forget()
	case t.override.undoing, !size.Covers(allocated):
		if t.state, t.triesLeft = accepted, measureTries; t.lag.miss(now) {
			t.state = unsure
		}
	default:
		t.state = applied
		t.lag.forget()
	}
}
