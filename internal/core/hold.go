package core

import (
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// estimatorsStart is how long a new scheduler keeps held leases that no estimate has claimed yet.
const estimatorsStart = 30 * time.Second

// unmatched is the room that no hold has been matched with yet.
type unmatched struct {
	// leases has the held ones by their size and label. The Count of a key is 0.
	leases map[Hold][]*lease
	// fixed has the nodes that were flexed up by hand first, so that the autoscaled ones can idle.
	fixed []*fixedRoom
}

// fixedRoom is what is left of a node's profile.
type fixedRoom struct {
	*node
	left resource.Amount
}

// keepHolds finds room for each estimate: fixed sizes, held leases, and then new held
// leases. It lets go of those that are left over.
func (r *round) keepHolds() {
	room, giveWay := r.unmatched(), r.orders.closing() || r.scattered()
	if giveWay { // Nothing is matched, so all is let go, and nothing is leased in its place.
		r.leasable = resource.Amount{}
	}
	for _, source := range slices.Sorted(maps.Keys(r.demand.estimates)) {
		for _, hold := range r.demand.estimates[source].Holds {
			if !giveWay {
				hold.Count = room.match(r.now, hold)
			}
			if hold.Count > 0 && !r.orders.closing() {
				r.leaseHold(source, hold)
			}
		}
	}
	if r.now.Sub(r.demand.firstRound) < estimatorsStart {
		return
	}
	for _, le := range slices.SortedFunc(slices.Values(slices.Concat(slices.Collect(maps.Values(room.leases))...)), byLeaseID) {
		r.letGo(le)
	}
}

// unmatched lists all room that could meet a hold. It lets go of the held leases on nodes
// that are of no use to YARN.
func (r *round) unmatched() unmatched {
	room := unmatched{leases: map[Hold][]*lease{}}
	nodes := r.fleet.where(func(n *node) bool { return n.serving() && (n.leases.held > 0 || !n.Launch.Size.IsZero()) })
	slices.SortStableFunc(nodes, func(a, b *node) int { return trueFirst(!a.Auto, !b.Auto) })
	for _, n := range nodes {
		useless := n.listing.sick(r.now) || n.listing.decommissioning
		if !useless {
			room.fixed = append(room.fixed, &fixedRoom{n, n.Launch.Size})
		}
		if n.leases.held == 0 {
			continue
		}
		for _, le := range n.leases.sorted() {
			switch {
			case !le.letGoAt.IsZero(), le.held && useless:
				r.letGo(le)
			case le.held && n.lostAt.IsZero():
				shape := Hold{Size: le.size, Label: n.Launch.Label}
				room.leases[shape] = append(room.leases[shape], le)
			}
		}
	}
	return room
}

// match takes what it can for the hold, and returns for how many containers it has no room.
func (u unmatched) match(now time.Time, hold Hold) (missing int) {
	missing = hold.Count
	for _, room := range u.fixed {
		for ; missing > 0 && room.Launch.Label == hold.Label && room.left.Covers(hold.Size); missing-- {
			room.left, room.neededAt = room.left.Sub(hold.Size), now
		}
	}
	shape := Hold{Size: hold.Size, Label: hold.Label}
	held := min(missing, len(u.leases[shape]))
	u.leases[shape] = u.leases[shape][held:]
	return missing - held
}

// scattered reports whether elastic.max or the quota stops a container for which there would be
// room, if the leases that lie unused on several nodes were on one.
func (r *round) scattered() bool {
	room := r.withinQuota(r.leasable)
	for _, w := range r.index.workers {
		if w.node != nil {
			room = room.Add(w.vacant.Min(w.node.leases.total))
		}
	}
	return slices.ContainsFunc(r.apps, func(rq *requester) bool {
		limited := rq.stopped == reason.ClusterMax || rq.stopped == reason.Quota && r.agents.quota.limited
		return limited && room.Covers(rq.next().Size.Basic())
	})
}

// leaseHold launches held leases for as much of the hold as it can, and gives the rest a reason.
func (r *round) leaseHold(source string, hold Hold) {
	rq := &requester{App: App{ID: source}, history: &history{}, kind: ForEstimate, left: []Request{{Size: hold.Size, Count: hold.Count, Label: hold.Label}}}
	request, s, terms := rq.next(), stall{left: rq.left, why: reason.NoNode}, r.config.Lease
	terms.Held = true
	for _, w := range r.index.workers {
		if w.agent == nil || w.Label != hold.Label {
			continue
		}
		for request.Count > 0 && r.hurdle(rq, w, hold.Size, nil) == reason.None && r.lease(w, hold.Size, terms) {
			request.Count--
		}
		if why := r.whyNoLease(rq, w, hold.Size, nil); why > s.why {
			s.why, s.near = why, w
		}
	}
	if request.Count > 0 {
		r.estimates, rq.budget = append(r.estimates, rq), request.Count
		r.stall(rq, s)
	}
}

// letGo tells a held lease to end when no container needs it, and repeats that in case it is lost.
func (r *round) letGo(le *lease) {
	if r.now.Sub(le.letGoAt) >= repeatInterval {
		le.letGoAt = r.now
		r.out.Kills = append(r.out.Kills, Kill{le.TaskRef, task.NoDeadline})
	}
}
