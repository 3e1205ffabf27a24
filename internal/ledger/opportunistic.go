package ledger

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// The RM grants an opportunistic container without room, and never counts it. On a node without
// room it waits in the NM's queue, and the Backlog tells the scheduler to lease for it.
//
// A higher limit does not start what waits there, but a change of a container's execution type
// does. So the ledger has the NM promote the container once its lease has come. That also keeps
// the NM from killing it when the RM, which takes the lease for free, sends a guaranteed one.
// The newcomer then waits in the backlog in its turn. Only if it gets no lease does the
// opportunistic container give way, as it would on a static NM.

// wakeInterval is how long the NM gets to act on a change of type before another is tried.
const wakeInterval = 500 * time.Millisecond

// Retype changes a container's execution type at the NM. The RM and the AM are not told.
type Retype struct {
	ID         string
	Guaranteed bool
	Version    int32 // The NM takes only a higher one than the container has.
}

// promotion is what the ledger has done to a container that came as an opportunistic one.
type promotion struct {
	arrived    time.Time // It is zero for any other container.
	guaranteed bool      // It is the type that the NM was last told.
	version    int32
}

// promoted reports whether the ledger has ever changed the container's type.
func (c *container) promoted() bool { return c.promotion.version > 0 }

// queued reports whether it is an opportunistic container that waits for the node to have room.
func (c *container) queued() bool { return c.Opportunistic && c.Waiting && !c.promoted() && !c.aborted }

func (l *Ledger) hasOpportunistic() bool {
	return slices.ContainsFunc(l.live, func(c *container) bool { return c.Opportunistic })
}

// Backlog returns the containers that wait for more than the node has, because of opportunistic ones.
func (l *Ledger) Backlog() (b task.Backlog) {
	if !l.hasOpportunistic() || l.backing().Covers(l.wanted()) || l.drain.begun {
		return b
	}
	b.Running = l.use(func(c *container) bool { return !c.Waiting && !c.aborted }).Basic()
	for _, opportunistic := range []bool{false, true} {
		for _, c := range l.live {
			if c.Waiting && !c.aborted && c.queued() == opportunistic {
				b.Waiting = append(b.Waiting, task.Arrival{App: c.App, Size: c.Size.Basic()})
			}
		}
	}
	return b
}

// promote has the NM start the opportunistic containers that leases cover now. If the guard
// keeps guaranteed ones waiting though the node has room, it wakes the queue.
func (l *Ledger) promote(now time.Time, guarded int) {
	free := l.room().Sub(l.use(func(c *container) bool { return !c.queued() }))
	for _, c := range l.live {
		if c.queued() {
			free = free.Sub(c.Size)
		}
		eligible := c.Opportunistic && !c.promotion.arrived.IsZero() && !c.aborted && len(l.leases) > 0
		if eligible && !c.promotion.guaranteed && (c.promoted() || !c.Waiting || free.Covers(resource.Amount{})) {
			l.retype(now, c, true)
		}
	}

	first := slices.IndexFunc(l.live, func(c *container) bool { return c.Waiting && !c.queued() && !c.aborted })
	if guarded == 0 || first < 0 || now.Sub(l.nm.retypedAt) < wakeInterval ||
		!l.room().Covers(l.use(func(c *container) bool { return !c.Waiting }).Add(l.live[first].Size)) {
		return
	}
	if i := slices.IndexFunc(l.live, func(c *container) bool { return c.promoted() && !c.Waiting && !c.aborted }); i >= 0 {
		l.retype(now, l.live[i], false) // The next heartbeat promotes it again.
	}
}

func (l *Ledger) retype(now time.Time, c *container, guaranteed bool) {
	c.promotion.guaranteed, c.promotion.version = guaranteed, c.promotion.version+1
	l.nm.retypes, l.nm.retypedAt = append(l.nm.retypes, Retype{c.ID, guaranteed, c.promotion.version}), now
}

// giveWay stops promoted containers, the newest first, until the guaranteed ones fit. It reports whether it has stopped any.
func (l *Ledger) giveWay() (stopped bool) {
	for _, c := range slices.Backward(l.live) {
		if c.promoted() && !c.aborted && !l.limit().Covers(l.use(func(c *container) bool { return !c.queued() && !c.aborted })) {
			l.abort(c)
			stopped = true
		}
	}
	return stopped
}

// dropHopeless stops the opportunistic containers that would wait even if the node ran nothing
// else, so that their applications try another. A revoked lease waits for none.
func (l *Ledger) dropHopeless(now time.Time) {
	revoking := l.hasLease(func(le *lease) bool { return le.revoked })
	for _, c := range l.live {
		if c.queued() && (revoking || !l.limit().Covers(c.Size) && now.Sub(c.promotion.arrived) >= queuePatience) {
			l.abort(c)
		}
	}
}
