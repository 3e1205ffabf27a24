package ledger

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// target is the size that the node should have at the RM.
func (l *Ledger) target() resource.Amount {
	if l.resizes.override.decommissioning {
		return l.resizes.size
	}
	return l.desiredSize()
}

// desiredSize is the size to report, unless the RM is decommissioning the node.
func (l *Ledger) desiredSize() resource.Amount {
	if l.drain.begun {
		return resource.Amount{}
	}
	return l.room()
}

func (l *Ledger) resize(size resource.Amount) Step {
	step := l.resizes.send(size, l.load())
	step.Bare = l.bare()
	l.drain.vacant, l.drain.bare = false, step.Bare
	return step
}

// bare is false on a decommissioning node, where the RM would kill the containers that use the NM's own types.
func (l *Ledger) bare() bool { return l.drain.begun && !l.resizes.override.decommissioning }

// mustBare reports whether the RM still shows the own types of a node that had size 0 before its drain.
func (l *Ledger) mustBare() bool { return l.bare() && !l.drain.bare && l.resizes.state == applied }

// awaitSize measures the node when that is due, and only keeps it alive until then.
func (l *Ledger) awaitSize(now time.Time) Step {
	rm := &l.rm
	l.resizes.state = accepted
	switch pause := l.resizes.lag.look(now); {
	case pause < eagerInterval:
		return Step{Call: Measure, Pause: pause}
	case now.Sub(rm.beatAt) < rm.interval, l.resizes.unmeasured() && l.resizes.override.decommissioning:
		return Step{}
	case l.resizes.unmeasured():
		return Step{Call: Measure, Pause: leastLag}
	}
	return l.beat(now)
}

// asks reports whether the node needs to know what the RM has allocated on it.
func (l *Ledger) asks() bool {
	return l.drain.measure || l.hasLease(func(le *lease) bool { return le.phase == withdrawing })
}

// Resized takes the RM's consent to a Resize, which it applies some time later.
func (l *Ledger) Resized(now time.Time) {
	grows := l.resizes.accept(now, l.rm.finish().Size)
	// The RM takes a resize and a heartbeat in order, so it can fill a node that has grown at once.
	l.rm.hidden, l.rm.news = false, l.rm.news || grows
}

// Measured takes the node's size in the RM's scheduler, and how much of it is
// allocated, whether started or not.
func (l *Ledger) Measured(now time.Time, size, allocated resource.Amount) {
	rm, awaited := &l.rm, l.resizes.state == accepted
	rm.finish()
	rm.beatNext = now.Sub(rm.beatAt) >= rm.interval // No wait for a size may silence the node.
	if !l.resizes.measured(now, size) {
		return
	}
	rm.news = rm.news || awaited
	rm.beatNext = rm.beatNext || l.tellable() > 0 // Otherwise one resize would follow another on a busy node.
	allocated = rm.withoutEnded(allocated)
	l.drain.measure, l.drain.vacant = false, size.IsZero() && allocated.IsZero()
	if l.room().Covers(size) {
		l.keepFor(now, allocated)
	}
}

// withoutEnded takes from what the RM has allocated the containers whose ends it has yet to hear of.
func (rm *resourceManager) withoutEnded(allocated resource.Amount) resource.Amount {
	for _, c := range rm.untold {
		if !c.freedByRM() {
			allocated = allocated.Beyond(c.Size)
		}
	}
	return allocated
}

// keepFor closes the withdrawing leases, but for those that must cover what the
// RM has allocated. They are asked about again after a while.
func (l *Ledger) keepFor(now time.Time, allocated resource.Amount) {
	for _, le := range l.leases {
		switch {
		case le.phase != withdrawing:
		case l.backing().Covers(allocated):
			le.enter(closing)
		default:
			le.enter(open)
			le.idleUntil = now.Add(retryInterval)
		}
	}
}
