package core

import (
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// localityWait is how long a container waits for the offer of a better-placed agent
// that had room when last seen.
const localityWait = 500 * time.Millisecond

// findRoom finds room for the requester's next container: a vacancy if there is one anywhere,
// since YARN would use it, or else a lease. It returns OnItsWay, or what stood in the way
// on the node that came nearest.
func (r *round) findRoom(rq *requester, probe bool) (why reason.Reason, near *worker) {
	request := rq.next()
	forTasks := r.roomForTasks(request)
	r.prune(request)
	r.discountTags(rq)
	vacant := func(w *worker) bool {
		return r.hasRoom(w, request.Size) && !forTasks.bars(w, request.Size) && !r.index.behind(rq, w)
	}
	if w := find(r.index.candidates(rq, vacantWorkers), vacant); w != nil {
		if w.Free.Covers(request.Size) {
			rq.vacancies[w.Address] = w.Used.MemMB
		}
		r.take(rq, w)
		return reason.OnItsWay, nil
	}
	if w := r.leaseFor(rq, probe, forTasks); w != nil {
		r.demand.leasedAt = r.now
		w.node.leases.await(rq.waitingSince)
		if rq.unmetSince, rq.waitingSince = (time.Time{}), r.now; probe {
			rq.ceiling.state = probed
		}
		r.take(rq, w)
		return reason.OnItsWay, nil
	}

	return r.whyNoRoom(rq, forTasks)
}

// take plans the requester's next container into the worker's vacancy.
func (r *round) take(rq *requester, w *worker) {
	request := rq.next()
	w.vacant = w.vacant.Sub(request.Size)
	rq.useHints(w)
	for _, tag := range request.Tags {
		r.index.tags.add(tag, w, tagCount{planned: 1})
	}
	if request.AM {
		w.addAM(request.Size)
	}
}

// leaseFor launches a lease for the requester's next container, and returns its node, or nil.
func (r *round) leaseFor(rq *requester, probe bool, forTasks *reservation) *worker {
	request := rq.next()
	if !slices.ContainsFunc(r.index.rankingsFor(request), func(ranked *ranking) bool { return len(ranked.offered) > 0 }) {
		return nil
	}
	terms := r.leaseTerms()
	if probe && rq.ceiling.state == probing {
		terms.IdleTimeout = 3 * rq.ceiling.patience(terms.IdleTimeout)
	}
	awaited := anywhere // It is the best locality at which an offer is still to be expected.
	mayWait := rq.unmetSince.IsZero() || r.now.Sub(rq.unmetSince) < localityWait
	for w := range r.index.candidates(rq, leasableWorkers) {
		// Only what the node lacks is leased, so that a fragment is used and not stranded.
		switch need := w.lacks(request.Size); {
		case request.locality(w) > awaited, w.agent == nil, r.hurdle(rq, w, need, forTasks) != reason.None:
		case r.lease(w, r.withShare(w, need), terms):
			return w
		case mayWait && w.expects(need):
			awaited = request.locality(w)
		}
	}
	return nil
}

// whyNoLease returns why a lease of need has not been launched on the node.
func (r *round) whyNoLease(rq *requester, w *worker, need resource.Amount, forTasks *reservation) reason.Reason {
	if why := r.hurdle(rq, w, need, forTasks); why != reason.None {
		return why
	}
	return w.whyShort(need)
}

// hurdle returns what forbids a lease of need on the node for the requester's next container, if anything does.
func (r *round) hurdle(rq *requester, w *worker, need resource.Amount, forTasks *reservation) reason.Reason {
	switch size := rq.next().Size; {
	case !size.Other.IsZero() && !rq.potential(w).Other.Covers(size.Other):
		return reason.OtherResource
	case !rq.potential(w).Covers(size):
		return reason.TooLarge
	case r.whyClosed(w.node) != reason.None:
		return r.whyClosed(w.node)
	case r.index.behind(rq, w):
		return reason.Behind
	case forTasks.bars(w, size):
		return forTasks.reason
	case rq.kind == ForContainers && w.reservedAgainst(size):
		return reason.LargeFirst
	}
	return r.limit(w, need)
}

// limit returns the hurdles that are the same for all applications, and only grow in a round.
func (r *round) limit(w *worker, need resource.Amount) reason.Reason {
	switch {
	case !r.config.mayLease(w, need.Other):
		return reason.ResourceTaken
	case !r.config.mayGrow(w.node).Covers(need):
		return r.config.whyCapped(w.node, need)
	case !r.leasable.Covers(need):
		return reason.ClusterMax
	case r.agents.quota.limited && !r.agents.quota.allows(w.node.Launch.cost(need)):
		return reason.Quota
	case r.gathering.bars(w, need):
		return r.gathering.reason
	}
	return w.block
}

// hasRoom reports whether the container fits on the node without a lease.
func (r *round) hasRoom(w *worker, size resource.Amount) bool {
	return w.vacant.Covers(size) && !w.reservedAgainst(size) && !r.gathering.bars(w, size)
}

// prune moves the rankings past the nodes that are of no more use to such a container.
func (r *round) prune(request *Request) {
	barred := func(w *worker) bool {
		return w.agent == nil || r.whyClosed(w.node) != reason.None || r.limit(w, w.lacks(request.Size)) != reason.None
	}
	dry := func(w *worker) bool { return barred(w) || !w.offers(w.lacks(request.Size)) }
	for _, ranked := range r.index.rankingsFor(request) {
		ranked.vacant = dropWhile(ranked.vacant, func(w *worker) bool { return !r.hasRoom(w, request.Size) })
		ranked.offered = dropWhile(ranked.offered, dry)
		if len(request.Racks) > 0 {
			ranked.expected = dropWhile(ranked.expected, func(w *worker) bool {
				return dry(w) && (barred(w) || !w.expects(w.lacks(request.Size)))
			})
		}
	}
}

// lease launches a lease on the node, if its agent offers enough.
func (r *round) lease(w *worker, size resource.Amount, terms task.LeaseData) bool {
	if !size.Other.IsZero() {
		return r.leaseByType(w, size, terms)
	}
	return r.launchLease(w, size, terms)
}

func (r *round) launchLease(w *worker, size resource.Amount, terms task.LeaseData) bool {
	a, n := w.agent, w.node
	taken, left, ok := a.pool.Take(n.Launch.cost(size))
	if !ok {
		return false
	}
	nonce, _, _ := strings.Cut(r.config.NewID(), "-")
	named := task.Lease{Node: n.ID, Size: size, Nonce: nonce, Held: terms.Held}
	id := named.ID()
	r.agents.launch(a, Task{ID: id, Resources: taken, Node: new(n.Node), Data: task.Data{Lease: new(terms)}}, left)
	n.leases.add(r.now, n.ref(id), named)
	if terms.Linger != r.config.Lease.Linger {
		n.leases.permit(r.now, id)
	}
	w.vacant, r.leasable = w.vacant.Add(size), r.leasable.Sub(size)
	w.partition.leasable = w.partition.leasable.Sub(size)
	return true
}
