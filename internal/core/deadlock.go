package core

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// How long AMs must have been all that runs, with no room for any task, before one is stopped.
const (
	deadlockTime = 10 * time.Second // if they would block each other on empty agents too
	stallTime    = 5 * time.Minute  // if a neighbour may be to blame, or a quota that we cannot see
)

// evictionLag is how long after an AM's end its requests may still be in the estimate.
const evictionLag = time.Second

// awaitEviction keeps leases off the node for a moment. YARN would put new AMs on those for
// the tasks of one that has just been stopped, and the deadlock would be back.
func (n *node) awaitEviction(now time.Time) {
	if until := now.Add(evictionLag); until.After(n.leaseAfter) {
		n.leaseAfter = until
	}
}

// breakDeadlock stops AMs that hold the room that their tasks need. Tasks may be larger
// than admission could know, and YARN may put an AM on a task's lease. An AM that is stopped
// so loses none of its attempts.
//
// That some application has room is no sign of progress: YARN lets none pass an earlier
// one that lacks headroom.
func (r *round) breakDeadlock() {
	running := slices.DeleteFunc(slices.Clone(r.claimants), func(cl *claimant) bool { return cl.Containers == 0 })
	hasTask := func(cl *claimant) bool { return cl.Containers > 1 }
	content := func(cl *claimant) bool { return hasTask(cl) || len(cl.Wants) == 0 }
	d := &r.demand
	d.evicted = d.evicted && len(r.claimants) > 1 && !slices.ContainsFunc(running, hasTask)
	if len(running) < 2 || slices.ContainsFunc(running, content) {
		d.deadlockSince = time.Time{}
		return
	}
	d.deadlockSince = cmp.Or(d.deadlockSince, r.now)
	stalled := r.now.Sub(d.deadlockSince)
	certain := stalled >= deadlockTime && slices.ContainsFunc(running, r.lacksRoom) && !slices.ContainsFunc(running, r.blamesNeighbours)
	suspected := stalled >= stallTime && slices.ContainsFunc(running, func(cl *claimant) bool {
		return cl.stopped == MesosFull && !cl.unmetSince.IsZero() && r.now.Sub(cl.unmetSince) >= stallTime
	})
	if !certain && !suspected {
		return
	}

	// Only the executors know which lease holds which AM, so the newest is a guess. If it
	// was an older application's, YARN gives that one the next room again. Then all must
	// go, so that the oldest starts alone.
	leases := leasesUnder(running)
	victims := slices.SortedFunc(maps.Keys(leases), func(a, b string) int {
		return cmp.Or(leases[b].at.Compare(leases[a].at), strings.Compare(b, a))
	})
	if !d.evicted || !certain {
		victims = slices.DeleteFunc(victims, func(id string) bool { return leases[id].at.After(d.deadlockSince) }) // those are idle
		victims = victims[:min(1, len(victims))]
	}
	for _, id := range victims {
		leases[id].revoked = true
		r.plan.Kills = append(r.plan.Kills, Kill{ID: id})
	}
	if d.deadlockSince = r.now; len(victims) > 0 {
		d.evicted = true
		r.warnf("%d ApplicationMasters leave no room for any of their tasks, so some are stopped, to start again later: lower YARN's limit on them", len(running))
	}
}

// leasesUnder returns the leases of the nodes on which the applications have their AMs.
func leasesUnder(running []*claimant) map[string]*lease {
	leases := map[string]*lease{}
	for _, cl := range running {
		if cl.home != nil && cl.home.agent != nil {
			maps.Copy(leases, cl.home.node.leases)
		}
	}
	return leases
}

// lacksRoom reports whether the application waits for room that another AM may be holding.
func (r *round) lacksRoom(cl *claimant) bool {
	return slices.Contains([]Reason{MesosFull, ClusterMax, NodeMax}, cl.stopped) &&
		r.config.MaxLeased.Min(r.config.MaxLeasedPerNode).Covers(cl.left[0].Size)
}

// blamesNeighbours reports whether it lacks only room that other frameworks hold.
func (r *round) blamesNeighbours(cl *claimant) bool {
	if !r.lacksRoom(cl) {
		return false
	}
	want := cl.left[0]
	return find(r.candidates(cl, everySlot), func(s *slot) bool {
		if s.agent == nil {
			return false
		}
		more := s.potential().Beyond(s.node.size()).Min(r.allowed).Min(r.config.MaxLeasedPerNode.Beyond(s.node.leased))
		return s.vacant.Add(more).Covers(want.Size)
	}) != nil
}
