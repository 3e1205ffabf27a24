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

// breakDeadlock stops one of several AMs that hold the room that their tasks need. Tasks
// may be larger than admits could know, and YARN may put an AM on a task's lease. An AM
// that is stopped so loses none of its attempts.
func (r *round) breakDeadlock() {
	running := slices.DeleteFunc(slices.Clone(r.claimants), func(cl *claimant) bool { return cl.Containers == 0 })
	d := &r.demand
	if len(running) < 2 || slices.ContainsFunc(running, r.proceeds) {
		d.deadlockSince = time.Time{}
		return
	}
	patience := deadlockTime
	if slices.ContainsFunc(running, r.fitsEmptyAgent) {
		patience = stallTime
	}
	if d.deadlockSince = cmp.Or(d.deadlockSince, r.now); r.now.Sub(d.deadlockSince) < patience {
		return
	}
	d.deadlockSince = r.now

	for _, cl := range slices.Backward(running) {
		if cl.home == nil || cl.home.agent == nil || len(cl.home.node.leases) == 0 {
			continue
		}
		// Only the executor knows which lease holds which AM. The newest is the best guess.
		leases := cl.home.node.leases
		newest := slices.MaxFunc(slices.Collect(maps.Keys(leases)), func(a, b string) int {
			return cmp.Or(leases[a].at.Compare(leases[b].at), strings.Compare(a, b))
		})
		r.plan.Kills = append(r.plan.Kills, Kill{ID: newest})
		r.warnf("%d ApplicationMasters leave no room for any of their tasks, so one on %s is stopped, to start again later: lower YARN's limit on them", len(running), cl.home.host)
		return
	}
}

// proceeds reports whether the application has a task, or waits for anything but room
// that another AM may be holding.
func (r *round) proceeds(cl *claimant) bool {
	if cl.Containers > 1 || !slices.Contains([]Reason{MesosFull, ClusterMax, NodeMax}, cl.stopped) || cl.share > cl.Allocated.MemMB {
		return true
	}
	return !r.config.MaxLeased.Min(r.config.MaxLeasedPerNode).Covers(cl.left[0].Size)
}

// fitsEmptyAgent reports whether its next task would get a lease if other frameworks held nothing.
func (r *round) fitsEmptyAgent(cl *claimant) bool {
	want := cl.left[0]
	return slices.ContainsFunc(r.candidates(cl, want), func(s *slot) bool {
		if s.agent == nil {
			return false
		}
		more := s.potential().Beyond(s.node.size()).Min(r.allowed).Min(r.config.MaxLeasedPerNode.Beyond(s.node.leased))
		return s.vacant.Add(more).Covers(want.Size)
	})
}
