package core

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// YARN reserves a node for a container that is within the node's size but not within its free
// room, and then puts no other there. On static NMs that blocks one node, and the rest serve
// everybody else. Here the node with the newest lease is the only one with room, so each lease
// for a small container would be the one that is blocked. So the round works out where the
// reservation is, leaves it there, and leases elsewhere.

// reservedAfter is how long room must have been free to count as reserved. YARN fills any other sooner.
const reservedAfter = 200 * time.Millisecond

// locateReserved notes on each worker the container that YARN keeps it for. The RM says how much
// an application has reserved but not where, so those are taken that have had room for longest.
func (r *round) locateReserved(taken time.Time) {
	holds := func(rq *requester) bool { return rq.ReservedMB > 0 && len(rq.Requests) > 0 }
	before := r.demand.freeSince
	if r.demand.freeSince = nil; !slices.ContainsFunc(r.apps, holds) {
		return
	}
	since := map[string]time.Time{}
	var idle []*worker
	for _, w := range r.index.workers {
		if w.Free.MemMB < max(r.config.SmallestContainer.MemMB, 1) {
			continue
		}
		if since[w.Address] = before[w.Address]; since[w.Address].IsZero() {
			since[w.Address] = taken
		} else if taken.Sub(since[w.Address]) >= reservedAfter {
			idle = append(idle, w)
		}
	}
	r.demand.freeSince = since
	slices.SortStableFunc(idle, func(a, b *worker) int { return since[a.Address].Compare(since[b.Address]) })

	var reserved []*worker
	for _, rq := range r.apps {
		for i, left := 0, rq.ReservedMB; holds(rq) && left > 0 && i < len(idle); i++ {
			request, w := &rq.Requests[0], idle[i]
			if w.reserved.IsZero() && w.Label == request.Label && w.Used.Add(w.Free).Covers(request.Size) && !w.Free.Covers(request.Size) {
				w.reserved, left, reserved = request.Size, left-request.Size.MemMB, append(reserved, w)
			}
		}
	}
	if len(reserved) > 1 && len(idle) > len(reserved) {
		r.dissolve(reserved[1:])
	}
}

// dissolve ends YARN's reservations on those workers, by letting their unused leases go. YARN counts
// each reservation as used, so several can bring a queue to its limit and leave other room idle.
func (r *round) dissolve(reserved []*worker) {
	for _, w := range reserved {
		if w.node == nil {
			continue
		}
		for _, le := range w.node.leases.sorted() {
			if !le.held {
				r.letGo(le)
			}
		}
	}
}

// reservedAgainst reports whether room for such a container would be too little for the one that YARN keeps the worker for.
func (w *worker) reservedAgainst(size resource.Amount) bool { return !size.Covers(w.reserved) }
