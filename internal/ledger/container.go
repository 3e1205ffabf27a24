package ledger

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Aborted is YARN's exit status for a container that the cluster took away. An
// application does not count it as a failure of the task.
const Aborted = -100

// These are the exit statuses of a container that the NM has stopped on the RM's order.
const (
	killedByRM     = -106
	killedAfterApp = -107
)

// Container is a container as the NM reports it.
type Container struct {
	ID, App string
	Size    resource.Amount
	Waiting bool // It has not started yet: it fetches its files, or the guard keeps it waiting.
	// Opportunistic is the type that the RM knows. In a report of the NM's it is the type that the NM has.
	Opportunistic bool
	Complete      bool
	ExitStatus    int32
}

// freedByRM reports whether the container was off the RM's books before it ended, as after a
// release or a preemption. The RM may then have given its place to another.
func (c Container) freedByRM() bool {
	return c.Opportunistic || c.ExitStatus == killedByRM || c.ExitStatus == killedAfterApp
}

type container struct {
	Container
	leases    []*lease        // The first of them will name it in its release.
	bound     resource.Amount // It is the size with which it was bound.
	onProfile bool
	aborted   bool
	promotion promotion
}

// adds reports whether the container has a part in an excess. Each has cpus and memory.
func (c *container) adds(excess resource.Amount) bool {
	return !excess.Basic().IsZero() || !excess.Other.Min(c.Size.Other).IsZero()
}

// load is what the live containers use.
func (l *Ledger) load() resource.Amount {
	return l.use(func(*container) bool { return true })
}

// wanted is the load without the containers that are being stopped.
func (l *Ledger) wanted() resource.Amount {
	return l.use(func(c *container) bool { return !c.aborted })
}

func (l *Ledger) use(counts func(*container) bool) (total resource.Amount) {
	for _, c := range l.live {
		if counts(c) {
			total = total.Add(c.Size)
		}
	}
	return total
}

// bind finds leases for the containers that have none. YARN puts any container
// on any free capacity, so this only decides which lease ends with which
// container. Safety rests on the sums alone.
func (l *Ledger) bind() {
	for _, c := range l.live {
		if c.Size != c.bound {
			c.unbind()
		}
		if len(c.leases) > 0 || c.onProfile {
			continue
		}
		c.bound = c.Size
		need := c.Size.Basic()
		best, fit := l.bestLease(need)
		if (fit != exact || best.held) && l.profile.Sub(l.use(func(c *container) bool { return c.onProfile })).Basic().Covers(need) {
			c.onProfile = true
		} else if fit < taken || !c.Waiting || !l.hasOpportunistic() { // Otherwise its lease is still to come.
			l.stand(c, need, best)
		}
		// The scheduler leases each other type apart. One that has no lease is the profile's.
		for name, n := range c.Size.Other.All() {
			need := resource.Amount{Other: resource.Count(name, n)}
			if best, fit := l.bestLease(need); fit <= leaving {
				l.stand(c, need, best)
			}
		}
	}
}

// unbind lets a container whose size has changed find the leases that suit it now.
func (c *container) unbind() {
	for _, le := range c.leases {
		if le.load = le.load.Sub(le.partOf(c.bound)); !le.held {
			le.idleUntil = time.Time{} // It has had its container, and waits for no other.
		}
	}
	c.leases, c.onProfile = nil, false
}

// stand binds the container to the best lease, and to more until they have what it needs.
func (l *Ledger) stand(c *container, need resource.Amount, best *lease) {
	for fit := exact; best != nil && !need.IsZero() && fit <= partial; best, fit = l.bestLease(need) {
		c.leases = append(c.leases, best)
		best.load = best.load.Add(best.partOf(c.Size))
		if best.phase == withdrawing {
			best.enter(open)
		}
		need = need.Beyond(best.size)
	}
}

// fit says how well a lease suits a container, from best to worst.
type fit int

const (
	exact fit = iota
	shared
	roomy
	partial
	leaving
	taken // It has no room, or none of the kind that is needed.
	none
)

// bestLease prefers an ordinary lease to a held one of the same fit, so that it ends
// with its container.
func (l *Ledger) bestLease(need resource.Amount) (best *lease, bestFit fit) {
	bestFit = none
	for _, le := range l.leases {
		if f := le.fit(need); f < bestFit || f == bestFit && f != none && best.held && !le.held {
			best, bestFit = le, f
		}
	}
	return best, bestFit
}

func (le *lease) fit(need resource.Amount) fit {
	switch {
	case le.partOf(need).IsZero():
		return none
	case !le.load.IsZero() && le.phase == open && le.size.Covers(le.load.Add(need)):
		return shared
	case !le.load.IsZero(), le.size.Min(need).IsZero():
		return taken
	case le.phase == closing:
		return leaving
	case le.size == need:
		return exact
	case le.size.Covers(need):
		return roomy
	}
	return partial
}

// abort has the NM stop a container, through no fault of its own.
func (l *Ledger) abort(c *container) {
	if !c.aborted {
		c.aborted = true
		l.nm.stop = append(l.nm.stop, c.ID)
	}
}

func (l *Ledger) finish(now time.Time, c *container, exitStatus int32) {
	// The NM's own status for a container that it was told to stop would count
	// against the job.
	if c.aborted && exitStatus != 0 {
		exitStatus = Aborted
	}
	c.Waiting, c.Complete, c.ExitStatus = false, true, exitStatus

	rest := c.Size
	for i, le := range c.leases {
		le.vacate(now, c.bound, rest.Covers(le.size) && !c.freedByRM())
		rest = rest.Beyond(le.size)
		if i == 0 {
			le.name(c.Container)
		}
	}
	l.live = without(l.live, c)
	l.nm.remember(now, c.Container)
	l.rm.untold = append(l.rm.untold, c.Container)
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
