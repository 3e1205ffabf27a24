package core

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/resource"
)

// deadlockTime is how long AMs must have blocked each other before one is stopped.
const deadlockTime = 10 * time.Second

func (r *round) countMasters() {
	for _, cl := range r.claimants {
		if s := r.masterSlot(cl); s != nil {
			s.masters, r.masters = s.masters.Add(cl.master), r.masters+1
		}
	}
}

func (r *round) masterSlot(cl *claimant) *slot {
	if i := slices.IndexFunc(r.slots, func(s *slot) bool { return s.Address == cl.MasterNode }); i >= 0 && cl.Containers > 0 {
		return r.slots[i]
	}
	return nil
}

// admits reports whether the container may go on the slot. An AM may not if no node
// would have room for a task afterwards, unless it is the only one.
func (r *round) admits(want Want, on *slot) bool {
	switch {
	case !want.Master || r.now.Before(r.demand.admitUntil):
		return true
	case r.masterWaits:
		return false
	case r.masters == 0:
		return true
	}

	var total, masters, widest, leasable resource.Amount
	for _, s := range r.slots {
		if s.Label == want.Label {
			total, masters, widest = total.Add(s.reach), masters.Add(s.masters), widest.Max(s.reach)
			if s.agent != nil {
				leasable = leasable.Add(s.reach.Sub(s.node.size()))
			}
		}
	}
	total = total.Sub(leasable.Beyond(r.allowed))

	// The tasks of an application that has not started may be of any allowed size. But
	// keeping more than half for those would leave a small cluster with one AM.
	keep := r.config.LargestContainer.Min(resource.Of(float64(total.YARN().VCores/2), total.MemMB/2))
	for _, cl := range r.claimants {
		keep = keep.Max(cl.largestTask)
	}
	keep = keep.Min(widest)

	return total.Beyond(masters.Add(want.Size)).Covers(keep) && slices.ContainsFunc(r.slots, func(s *slot) bool {
		left := s.reach.Beyond(s.masters)
		if s == on {
			left = left.Beyond(want.Size)
		}
		return s.Label == want.Label && left.Covers(keep)
	})
}

// breakDeadlock stops an AM if AMs are all that runs, and none could get a task even
// with the agents to themselves. Tasks may be larger than admits could know, and YARN may
// put an AM on a task's lease. An AM that is stopped so loses none of its attempts.
func (r *round) breakDeadlock() {
	var stuck []*claimant
	for _, cl := range r.claimants {
		if cl.Containers > 0 {
			stuck = append(stuck, cl)
		}
	}
	d := &r.demand
	if len(stuck) < 2 || slices.ContainsFunc(stuck, r.canProceed) {
		d.deadlockSince = time.Time{}
		return
	}
	if d.deadlockSince = cmp.Or(d.deadlockSince, r.now); r.now.Sub(d.deadlockSince) < deadlockTime {
		return
	}
	d.deadlockSince = r.now

	for _, cl := range slices.Backward(stuck) {
		s := r.masterSlot(cl)
		if s == nil || s.agent == nil || len(s.node.leases) == 0 {
			continue
		}
		// Only the executor knows which lease holds which AM. The newest is the best guess.
		leases := s.node.leases
		newest := slices.MaxFunc(slices.Collect(maps.Keys(leases)), func(a, b string) int {
			return cmp.Or(leases[a].at.Compare(leases[b].at), strings.Compare(a, b))
		})
		r.plan.Kills = append(r.plan.Kills, Kill{ID: newest})
		r.warnf("%d ApplicationMasters leave no room for any of their tasks, so one on %s is stopped, to start again later: lower YARN's limit on them", len(stuck), s.host)
		return
	}
}

func (r *round) canProceed(cl *claimant) bool {
	if cl.Containers > 1 || len(cl.waits) == 0 || !slices.Contains([]Reason{MesosFull, ClusterMax, NodeMax}, cl.waits[0].Reason) {
		return true
	}
	size := cl.waits[0].Size
	if !r.config.MaxLeased.Min(r.config.MaxLeasedPerNode).Covers(size) {
		return true // no other AM is to blame
	}
	return slices.ContainsFunc(r.slots, func(s *slot) bool {
		if s.agent == nil {
			return false
		}
		more := s.potential().Beyond(s.node.size()).Min(r.allowed).Min(r.config.MaxLeasedPerNode.Beyond(s.node.leased))
		return s.vacant.Add(more).Covers(size)
	})
}
