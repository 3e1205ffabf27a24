package core

import (
	"cmp"
	"slices"

	"github.com/bobbin-project/bobbin/internal/resource"
)

func (r *round) countMasters() {
	for _, cl := range r.claimants {
		if i := slices.IndexFunc(r.slots, func(s *slot) bool { return s.Address == cl.MasterNode }); i >= 0 && cl.Containers > 0 {
			cl.home = r.slots[i]
			cl.home.masters = cl.home.masters.Add(cl.master)
		}
	}
}

// admits reports whether the container may go on the slot. An AM may not if no node of
// its partition would have room for a task afterwards, unless it is the only one there.
func (r *round) admits(want Want, on *slot) bool {
	if !want.Master || r.now.Before(r.demand.admitUntil) {
		return true
	}
	if r.masterWaits[want.Label] {
		return false
	}

	partition := slices.DeleteFunc(slices.Clone(r.slots), func(s *slot) bool { return s.Label != want.Label })
	var total, masters, leasable resource.Amount
	for _, s := range partition {
		total, masters = total.Add(s.reach), masters.Add(s.masters)
		if s.agent != nil {
			leasable = leasable.Add(s.reach.Sub(s.node.size()))
		}
	}
	if masters.IsZero() {
		return true
	}
	total = total.Sub(leasable.Beyond(r.allowed))

	keep := r.taskRoom(partition, total)
	return total.Beyond(masters.Add(want.Size)).Covers(keep) && slices.ContainsFunc(partition, func(s *slot) bool {
		if s == on {
			return s.forTasks().Beyond(want.Size).Covers(keep)
		}
		return s.forTasks().Covers(keep)
	})
}

// taskRoom is how much AMs must leave on one node of a partition of that total size.
func (r *round) taskRoom(partition []*slot, total resource.Amount) resource.Amount {
	// The tasks of an application that has not started may be of any allowed size. But
	// keeping more than half for those would leave a small cluster with one AM.
	keep := r.config.LargestContainer.Min(resource.Of(float64(total.YARN().VCores/2), total.MemMB/2))
	for _, cl := range r.claimants {
		task := cl.largestTask[partition[0].Label]
		if slices.ContainsFunc(partition, func(s *slot) bool { return cl.potential(s).Covers(task) }) {
			keep = keep.Max(task)
		}
	}
	roomiest := slices.MaxFunc(partition, func(a, b *slot) int { return cmp.Compare(a.forTasks().MemMB, b.forTasks().MemMB) })
	return keep.Min(roomiest.forTasks())
}
