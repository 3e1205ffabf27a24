package core

import (
	"cmp"
	"slices"

	"github.com/bobbin-project/bobbin/internal/resource"
)

func (r *round) countMasters() {
	homes := make(map[string]*slot, len(r.slots))
	r.partitions = map[string][]*slot{}
	for _, s := range r.slots {
		homes[s.Address], r.partitions[s.Label] = s, append(r.partitions[s.Label], s)
	}
	for _, cl := range r.claimants {
		if home := homes[cl.MasterNode]; home != nil && cl.Containers > 0 {
			cl.home, home.masters = home, home.masters.Add(cl.master)
		}
	}
}

func anySlot(*slot) bool { return true }
func noSlot(*slot) bool  { return false }

// admission returns a test of whether the container may go on a slot. An AM may not if no node
// of its partition would have room for a task afterwards, unless it is the only one there.
func (r *round) admission(want Want) (admits func(*slot) bool) {
	if !want.Master || r.now.Before(r.demand.admitUntil) {
		return anySlot
	}
	if r.masterWaits[want.Label] {
		return noSlot
	}

	partition := r.partitions[want.Label]
	var total, masters, leasable resource.Amount
	for _, s := range partition {
		total, masters = total.Add(s.reach), masters.Add(s.masters)
		if s.agent != nil {
			leasable = leasable.Add(s.reach.Sub(s.node.size()))
		}
	}
	if masters.IsZero() {
		return anySlot
	}
	total = total.Sub(leasable.Beyond(r.allowed))

	keep := r.taskRoom(partition, total)
	roomy := func(s *slot) bool { return s.forTasks().Covers(keep) }
	i := slices.IndexFunc(partition, roomy)
	switch {
	case i < 0 || !total.Beyond(masters.Add(want.Size)).Covers(keep):
		return noSlot
	case slices.ContainsFunc(partition[i+1:], roomy):
		return anySlot
	}
	return func(s *slot) bool { return s != partition[i] || s.forTasks().Beyond(want.Size).Covers(keep) }
}

// taskRoom is how much AMs must leave on one node of a partition of that total size.
func (r *round) taskRoom(partition []*slot, total resource.Amount) resource.Amount {
	// The tasks of an application that has not started may be of any allowed size. But
	// keeping more than half for those would leave a small cluster with one AM.
	keep := r.config.LargestContainer.Min(resource.Of(float64(total.YARN().VCores/2), total.MemMB/2))
	for _, cl := range r.claimants {
		task := cl.largestTask[partition[0].Label]
		if !keep.Covers(task) && slices.ContainsFunc(partition, func(s *slot) bool { return cl.potential(s).Covers(task) }) {
			keep = keep.Max(task)
		}
	}
	roomiest := slices.MaxFunc(partition, func(a, b *slot) int { return cmp.Compare(a.forTasks().MemMB, b.forTasks().MemMB) })
	return keep.Min(roomiest.forTasks())
}
