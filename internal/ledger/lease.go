package ledger

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// phase is how far a lease is on its way out.
type phase int

const (
	// open counts at the NM and, once the NM has heard of it, at the RM.
	open phase = iota
	// withdrawing counts at the NM only. The lease looks idle, but the RM may
	// have given it to a container that has not come yet, and must be asked.
	withdrawing
	// closing counts nowhere, and waits for the NM to show that it is not needed.
	closing
)

// maxNamed bounds the containers that a lease remembers for its last status.
const maxNamed = 100

type lease struct {
	id   string
	size resource.Amount
	// idleUntil is how long the lease waits for a container, and linger is how long it will
	// wait after each container's end.
	idleUntil time.Time
	linger    time.Duration
	// lingerUntil is when the lease becomes too old to wait for another container.
	lingerUntil time.Time
	revoked     bool

	// held is true of an estimate's lease until it is let go. For such a lease, idleUntil only
	// ends the faster heartbeats to the RM.
	held bool

	phase phase
	told  bool // A reply to the NM has carried the limit that goes with the phase.
	heard bool // The NM has sent a heartbeat since that reply.

	load  resource.Amount // The live containers that are bound to it use so much.
	spent bool            // A container that filled it has ended, and it is not to wait for another.
	ran   []Container     // Its release will name these.
}

func (le *lease) enter(p phase) {
	if (le.phase == closing) != (p == closing) {
		le.told, le.heard = false, false
	}
	le.phase = p
}

// partOf returns what a container of that size uses of the kind that the lease has: cpus and
// memory, or one other type.
func (le *lease) partOf(size resource.Amount) resource.Amount {
	for name := range le.size.Other.All() {
		return resource.Amount{Other: resource.Count(name, size.Other.Get(name))}
	}
	return size.Basic()
}

// vacate takes the end of a container that was bound to the lease. Unless that filled
// the lease to the last, the RM may have allocated the rest, and must be asked.
func (le *lease) vacate(now time.Time, bound resource.Amount, filled bool) {
	le.load = le.load.Sub(le.partOf(bound))
	le.idleUntil = now.Add(le.linger)
	if le.held {
		return
	}
	if le.idleUntil.After(le.lingerUntil) {
		le.idleUntil = le.lingerUntil
	}
	le.spent = filled && !le.idleUntil.After(now)
}

// waitWith lets a lease that is still unused wait as long as a new one. The scheduler leases
// only what a node lacks, so a container may need both. If they ran out in turn, and each were
// replaced in turn, its room might never be complete.
func (le *lease) waitWith(newer *lease) {
	unused := le.phase == open && !le.held && le.load.IsZero() && len(le.ran) == 0
	if unused && !newer.held && newer.idleUntil.After(le.idleUntil) && newer.idleUntil.Before(le.lingerUntil) {
		le.idleUntil = newer.idleUntil
	}
}

func (le *lease) name(c Container) {
	le.ran = append(le.ran, c)
	le.ran = le.ran[max(0, len(le.ran)-maxNamed):]
}

// expire leaves the lease no reason to stay but a container.
func (le *lease) expire(now time.Time) { le.held, le.idleUntil, le.linger = false, now, 0 }

// eager reports whether the lease expects a container soon.
func (le *lease) eager(now time.Time) bool {
	return le.phase == open && le.load.IsZero() && (!le.held || now.Before(le.idleUntil))
}

// limit is what the NM may start.
func (l *Ledger) limit() resource.Amount {
	return l.sum(func(le *lease) bool { return le.phase != closing })
}

// backing is what the node means to keep.
func (l *Ledger) backing() resource.Amount {
	return l.sum(func(le *lease) bool { return le.phase == open })
}

// room is what the RM may allocate. The NM must know of it first, because a
// container that its guard keeps waiting is not started by a later rise of the limit.
func (l *Ledger) room() resource.Amount {
	return l.sum(func(le *lease) bool { return le.phase == open && le.heard })
}

func (l *Ledger) sum(counts func(*lease) bool) resource.Amount {
	total := l.profile
	for _, le := range l.leases {
		if counts(le) {
			total = total.Add(le.size)
		}
	}
	return total
}
