package core

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// unlimited is more than any cluster has.
var unlimited = resource.Amount{MilliCPU: math.MaxInt32, MemMB: math.MaxInt32}

// reservation sets room aside, so that other demand cannot take it. There are three uses:
//
//   - An agent is kept for the node that has evicted others from it. See evict.go.
//   - A node is kept for a large container that has starved, so that the pieces gather there.
//   - Room for a task is kept from AMs, which would otherwise fill the cluster. See admission.go.
type reservation struct {
	// owner is the ID of the node or the application that the room is for. It is empty if
	// the room is for any task.
	owner string
	// on is the node that it concerns. If that is nil, it concerns every node of the agent or
	// the partition that has the reservation.
	on *worker
	// size is how much must stay free there. With unlimited, all that comes free must.
	size resource.Amount
	// until is when it lapses. If that is zero, it lasts for the round that has made it.
	until time.Time
	// reason is what those are told whom it keeps out.
	reason reason.Reason
}

// bars reports whether it keeps a container of that size off the node. A nil one bars nothing.
func (r *reservation) bars(w *worker, size resource.Amount) bool {
	return r != nil && (r.on == nil || r.on == w) && !w.forTasks().Beyond(size).Covers(r.size)
}

// Small containers would take each piece that comes free, so a large one that has waited for
// gatherAfter gets a node to itself. That lasts for gatherFor, and then begins again, because
// what runs on the node may be waiting for those that are kept out.
const (
	gatherAfter = 10 * time.Second
	gatherFor   = 30 * time.Second
)

// starved is how long the cluster has kept the requester waiting, if it has a right to a node now.
func (rq *requester) starved(now time.Time) time.Duration {
	if rq.unmetSince.IsZero() {
		return 0
	}
	waited := now.Sub(rq.unmetSince)
	if waited%(gatherAfter+gatherFor) < gatherAfter {
		return 0
	}
	return waited
}

// gather keeps one node for the requester that has starved longest: of those that its
// container fits once their tasks have ended, the one that YARN has reserved, or else the one with the most free.
func (r *round) gather(rq *requester) {
	if r.gathering != nil || rq.starved(r.now) == 0 {
		return
	}
	workers := slices.DeleteFunc(slices.Collect(r.index.candidates(rq, everyWorker)), func(w *worker) bool {
		return w.agent == nil || r.index.behind(rq, w) || !w.forTasks().Covers(rq.next().Size)
	})
	if len(workers) > 0 {
		roomiest := slices.MaxFunc(workers, func(a, b *worker) int {
			return cmp.Or(cmp.Compare(a.reserved.MemMB, b.reserved.MemMB), cmp.Compare(a.reach.Sub(a.Used).MemMB, b.reach.Sub(b.Used).MemMB))
		})
		r.gathering = &reservation{owner: rq.ID, on: roomiest, size: unlimited, reason: reason.LargeFirst}
	}
}
