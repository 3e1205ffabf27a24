package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/limit"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// round finds room for the demand, one container at a time, each for the application that
// has least. No later round sees any of it but what conclude keeps.
type round struct {
	*state
	now   time.Time
	index *index
	// apps are the applications, the oldest first, and estimates are the sources that lack room.
	apps, estimates []*requester
	// shortfalls are the requests that another node could help.
	shortfalls []shortfall
	// backlog is what waits on nodes, and needs only an offer.
	backlog []unmetRequest
	// leasable is how much more elastic.max allows.
	leasable resource.Amount

	// gathering keeps one node for a container that has starved.
	gathering *reservation
	// amWaits has the labels in which an AM is kept back. YARN would let no later one pass it.
	amWaits map[string]bool
	// probed has the queues in which an application has got a trial lease in this round. See ceiling.go.
	probed map[string]bool
	misses map[missKey]miss

	// queues is the RM's last answer, if blame has asked for it. running is nil until a limit is looked for.
	queues  Answer
	running map[*limit.Queue]int
}

// shortfall is containers that fit on no present node.
type shortfall struct {
	*requester
	request Request // Its Count is as many as the requester's ceiling allows.
	wait    int     // It is the index of their wait.
}

// serveDemand leases what the demand needs beyond the room that the nodes have, and then
// lets autoscaling add nodes for the rest.
func serveDemand(l *layout, yarn Estimate) {
	l.demand.learn(l.now, yarn.Apps)
	r := &round{
		state: l.state, now: l.now, index: newIndex(l.workers(yarn)), leasable: l.fleet.leasable(),
		amWaits: map[string]bool{}, probed: map[string]bool{}, misses: map[missKey]miss{},
	}
	for age, app := range yarn.Apps {
		r.apps = append(r.apps, newRequester(app, l.demand.histories[app.ID], age))
	}
	r.locateAMs()
	r.locateReserved(yarn.Taken)
	for _, rq := range r.apps {
		r.readBlacklist(rq)
		r.hasten(rq)
	}
	for _, w := range r.index.workers {
		if len(w.Backlog.Waiting) > 0 {
			r.serveBacklog(w)
		}
	}

	active := slices.DeleteFunc(slices.Clone(r.apps), (*requester).done)
	for slices.SortFunc(active, r.neediest); len(active) > 0; {
		if r.serve(active[0]); active[0].done() {
			active = active[1:]
		} else {
			sink(active, r.neediest)
		}
	}
	r.breakDeadlock()
	r.keepHolds()
	r.leaseAhead()
	r.renewPermits()
	scale(l, r, yarn)
	r.wantBeside()
	r.conclude(yarn.Lag)
}

// neediest orders those that starve by how long they have, and the rest by their shares.
// Among equals, the one that has gone longest without a probe is first, and then the oldest.
func (r *round) neediest(a, b *requester) int {
	return cmp.Or(
		cmp.Compare(b.starved(r.now), a.starved(r.now)), cmp.Compare(a.shareMB, b.shareMB),
		a.ceiling.backOffUntil.Compare(b.ceiling.backOffUntil), cmp.Compare(a.age, b.age))
}

// serve finds room for the requester's next container, or gives it a reason.
func (r *round) serve(rq *requester) {
	request := rq.next()
	// One limit often holds back all of a queue's applications, and one probe tests it.
	probe := rq.budget == 1 && rq.ceiling.probes()
	var why reason.Reason
	switch {
	case rq.shadowed():
		rq.wait(request, request.Count, reason.Behind, nil)
		rq.advance()
		return
	case request.AM && r.orders.closing():
		why = reason.Teardown
	case rq.Inactive:
		why = reason.AMLimit
	case rq.budget <= 0 && rq.ceiling.state != rising, probe && r.probed[rq.Queue]:
		why = reason.Refused
	case rq.budget <= 0:
		why = reason.Behind
	case rq.sitsOut(r.now):
		r.stall(rq, stall{left: rq.left, why: reason.Refused})
		return
	}
	var near *worker
	whole := why != reason.None
	if !whole {
		why, near = r.findRoom(rq, probe)
	}
	if why != reason.OnItsWay {
		r.stall(rq, stall{rq.left, why, whole, near})
		return
	}

	rq.wait(request, 1, why, nil)
	r.probed[rq.Queue] = r.probed[rq.Queue] || probe
	request.Count, rq.budget, rq.shareMB = request.Count-1, rq.budget-1, rq.shareMB+request.Size.MemMB
	if request.Count <= 0 {
		rq.advance()
	}
}

// stall goes past the requester's next request, as YARN does on the nodes that it cannot use.
func (r *round) stall(rq *requester, s stall) {
	label := rq.next().Label
	r.fallShort(rq, s.why, s.near)
	r.amWaits[label] = r.amWaits[label] || s.why == reason.TaskRoom
	if s.why.OfferHelps() {
		r.gather(rq)
	}
	rq.stalls = append(rq.stalls, s)
	rq.advance()
}

// fallShort gives the rest of the next request its reason, and notes whether another node could help.
func (r *round) fallShort(rq *requester, why reason.Reason, near *worker) {
	request := *rq.next()
	rq.wait(rq.next(), request.Count, why, near)
	starved := why.OfferHelps() && r.starves(rq)
	nodeHelps := why.NodeHelps() && (why != reason.PodLimit || !r.refusesFirstLease())
	needsNoLease := why == reason.ClusterMax && r.config.Profiles[r.config.Autoscale.Profile].Size.Add(r.config.ownTypes()).Covers(request.Size)
	if (nodeHelps || starved || needsNoLease) && r.index.allowsNewNode(&request) {
		request.Count = min(request.Count, rq.budget)
		r.shortfalls = append(r.shortfalls, shortfall{rq, request, len(rq.waits) - 1})
	}
}

// starves reports whether the cluster has kept the requester's next container waiting for starveTime.
func (r *round) starves(rq *requester) bool {
	since, unmet := r.demand.unmet[unmetRequest{rq.ID, rq.next().Size}]
	return unmet && r.now.Sub(since) >= starveTime
}

// conclude keeps what the next round, the offers and the anchor need to know. Room that
// YARN has used may look unused for as long as the estimate lags.
func (r *round) conclude(lag time.Duration) {
	d := r.demand
	unmet, starving, amsWait := map[unmetRequest]time.Time{}, false, false
	awaitOffer := func(key unmetRequest) {
		unmet[key] = cmp.Or(d.unmet[key], r.now)
		r.out.offersMayHelp = r.out.offersMayHelp || d.unmet[key].IsZero()
	}
	for _, key := range r.backlog {
		awaitOffer(key)
	}
	d.waits, d.delays, d.round = slices.Grow(d.waits[:0], len(r.apps)), map[string]Delay{}, r
	for _, rq := range slices.Concat(r.apps, r.estimates) {
		if rq.ceiling.judge(r.now, rq.vacancies, rq.ceiling.patience(r.config.Lease.IdleTimeout)+lag) && d.amsWait {
			// YARN may be keeping the room for an AM that is kept back here.
			d.admitUntil = r.now.Add(firstBackOff)
		}
		amsWait = amsWait || rq.stopped == reason.TaskRoom
		r.watchMaps(rq)

		if rq.unmetSince = cmp.Or(rq.unmetSince, r.now); !rq.stopped.OfferHelps() {
			rq.unmetSince = time.Time{}
		}
		for _, s := range rq.stalls {
			if s.why.OfferHelps() {
				awaitOffer(unmetRequest{rq.ID, s.left[0].Size})
				starving = starving || rq.kind == ForContainers
			}
		}

		if r.blame(rq); rq.kind == ForContainers && len(rq.waits) > 0 {
			d.delays[rq.ID] = rq.delay()
			r.logStuck(rq)
		}
		d.waits = append(d.waits, rq.waits...)
	}

	d.unmet, d.amsWait, d.starvingSince = unmet, amsWait, cmp.Or(d.starvingSince, r.now)
	if !starving {
		d.starvingSince = time.Time{}
	}
}

// logStuck gives the log each reason of an application's once. A refusal waits for the RM's queues, which may explain it.
func (r *round) logStuck(rq *requester) {
	for _, w := range rq.waits {
		if w.Reason.Stuck() && !slices.Contains(rq.logged, w.Reason) && (w.Reason != reason.Refused || r.queues.Verdict != unanswered) {
			rq.logged = append(rq.logged, w.Reason)
			r.out.infof("%s waits for %s: %s", rq.ID, resource.Plural(w.Count, "container"), r.explainer().message(w))
		}
	}
}
