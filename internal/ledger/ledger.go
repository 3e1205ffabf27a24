// Package ledger is the executor's state machine. It has no I/O, clock or goroutine.
//
// Three amounts describe a node, and the ledger keeps them in this order:
//
//	what the RM may allocate  <=  what the NM may start  <=  what the cluster has granted
//
// To grow, it raises them from right to left; to shrink, it lowers the first two
// and only then releases. The NM's limit is the one that binds. The RM's size
// only keeps containers from running into it.
//
// A lease ends in four steps, none of which needs the scheduler or the RM:
//
//  1. A heartbeat of the NM shows that its container has ended: Observe, in nodemanager.go.
//  2. The lease is closed if the others cover all that still runs: retire, in this file.
//  3. The NM is told the lower limit: Reply.
//  4. The NM's next heartbeat shows that all fits within that limit, and the lease is released: Observe again.
//
// A lease that no container has used first leaves the RM's size, and is closed once the RM
// shows that it had not allocated that room: keepFor, in size.go.
package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// Ledger pairs a node's leases with its containers. It releases a lease only
// when the NM can start nothing on it, and the others cover every live container.
type Ledger struct {
	profile  resource.Amount
	leases   []*lease     // The oldest is first.
	live     []*container // They are in the order in which they last came, stopped waiting or grew.
	released []Release
	// memoryOnly is true if the RM ignores vcores.
	memoryOnly bool

	nm      nodeManager
	rm      resourceManager
	resizes resizeTracker
	drain   drain
}

// New returns the ledger of a node with that fixed size, under an RM that
// registers no node below minimum.
func New(now time.Time, profile, minimum resource.Amount) *Ledger {
	return &Ledger{
		profile: profile,
		nm:      nodeManager{heardAt: now, finished: map[string]ending{}},
		rm:      resourceManager{minimum: minimum, interval: time.Second},
		drain:   drain{apps: map[string]time.Time{}},
	}
}

// IgnoreVCores has a new ledger count no cpus, as the RM's default calculator does. The caller
// must leave them out of the sizes of containers and of what the RM shows.
func (l *Ledger) IgnoreVCores() { l.memoryOnly, l.profile.MilliCPU, l.rm.minimum.MilliCPU = true, 0, 0 }

// Release is a lease that the cluster may have back.
type Release struct {
	Lease   string
	Revoked bool
	// Containers ran under this lease, in the order of their ends, the newest
	// 100 at most. No container is named by two leases.
	Containers []Container
}

// String says how each container has ended, or that the lease was unused.
func (r Release) String() string {
	var ends []string
	for _, c := range r.Containers {
		ends = append(ends, fmt.Sprintf("%s exited with status %d", c.ID, c.ExitStatus))
	}
	return cmp.Or(strings.Join(ends, "; "), "unused")
}

// Grant adds a lease.
func (l *Ledger) Grant(now time.Time, id string, size resource.Amount, terms task.LeaseData) {
	if l.memoryOnly {
		size.MilliCPU = 0
	}
	le := &lease{id: id, size: size, idleUntil: now.Add(terms.IdleTimeout), linger: terms.Linger, lingerUntil: now.Add(terms.MaxAge)}
	if terms.Held {
		le.held, le.linger = true, terms.IdleTimeout
	}
	if l.drain.begun {
		le.expire(now)
	}
	for _, other := range l.leases {
		other.waitWith(le)
	}
	l.leases = append(l.leases, le)
	l.settle(now)
}

// Permit has the leases that are not too old to linger stay so for at least that long.
func (l *Ledger) Permit(now time.Time, length time.Duration) {
	for _, le := range l.leases {
		if until := now.Add(length); le.linger > 0 && now.Before(le.lingerUntil) && until.After(le.lingerUntil) {
			le.lingerUntil = until
		}
	}
}

// LetGo has a lease end as soon as no container needs it. It stops no container, and
// ignores a lease that has ended.
func (l *Ledger) LetGo(now time.Time, id string) {
	if le := l.find(id); le != nil {
		le.expire(now)
		l.settle(now)
	}
}

// Revoke ends a lease early, and stops whatever the others do not cover. It
// ignores a lease that has ended.
func (l *Ledger) Revoke(now time.Time, id string) {
	if le := l.find(id); le != nil {
		le.revoked = true
		le.enter(closing)
		l.settle(now)
	}
}

func (l *Ledger) find(id string) *lease {
	if i := slices.IndexFunc(l.leases, func(le *lease) bool { return le.id == id }); i >= 0 {
		return l.leases[i]
	}
	return nil
}

// Close releases every lease. The caller has seen to it that the NM and all its
// containers are gone.
func (l *Ledger) Close(now time.Time) {
	for _, c := range slices.Clone(l.live) {
		l.finish(now, c, Aborted)
	}
	l.release(func(*lease) bool { return true })
}

// Released returns the leases that have ended since the last call.
func (l *Ledger) Released() []Release {
	released := l.released
	l.released = nil
	return released
}

// settle brings the leases in line with the containers.
func (l *Ledger) settle(now time.Time) {
	l.reopen()
	l.abortExcess()
	l.bind()
	l.retire(now)
}

// reopen takes back leases that are on their way out, until the open ones cover
// the containers.
func (l *Ledger) reopen() {
	for _, le := range l.leases {
		if le.phase != open && !le.revoked && !l.backing().Covers(l.wanted()) {
			le.enter(open)
		}
	}
}

// abortExcess stops containers that run beyond the limit: a lease was revoked, or the RM has
// enlarged one, which the guard does not check. It stops the containers of revoked leases
// first, and then those that have most recently started or grown. The order matters because a
// container that is killed in the guard's queue seems to run until it has ended. Any other
// container that waits is left to the guard.
func (l *Ledger) abortExcess() {
	if l.limit().Covers(l.wanted()) {
		return
	}
	doomed := func(c *container) bool {
		return slices.ContainsFunc(c.leases, func(le *lease) bool { return le.revoked })
	}
	counts := func(c *container) bool { return !c.aborted && (!c.Waiting || doomed(c)) }
	for _, eligible := range []func(*container) bool{doomed, counts} {
		for _, c := range slices.Backward(l.live) {
			if eligible(c) && c.adds(l.use(counts).Beyond(l.limit())) {
				l.abort(c)
			}
		}
	}
	// The guard checks only cpus and memory, so it would start one that lacks another type.
	for _, c := range slices.Backward(l.live) {
		if c.adds(resource.Amount{Other: l.wanted().Beyond(l.limit()).Other}) {
			l.abort(c)
		}
	}
}

// retire starts the way out for each lease that has done its work or waited in
// vain, and that no container needs.
func (l *Ledger) retire(now time.Time) {
	spare := l.backing().Sub(l.wanted())
	for _, le := range l.leases {
		if le.phase != open || le.held || !le.load.IsZero() || !spare.Covers(le.size) {
			continue
		}
		switch {
		case le.spent:
			le.enter(closing)
		case !now.Before(le.idleUntil):
			le.enter(withdrawing)
		default:
			continue
		}
		spare = spare.Sub(le.size)
	}
}

func (l *Ledger) release(ended func(*lease) bool) {
	l.leases = slices.DeleteFunc(l.leases, func(le *lease) bool {
		if !ended(le) {
			return false
		}
		l.released = append(l.released, Release{Lease: le.id, Revoked: le.revoked, Containers: le.ran})
		for _, c := range l.live {
			c.leases = without(c.leases, le)
		}
		return true
	})
}
