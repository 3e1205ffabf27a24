package core

import (
	"cmp"
	"slices"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// locateAMs notes on each worker how much of it AMs take.
func (r *round) locateAMs() {
	byAddress := map[string][]*requester{}
	for _, rq := range r.apps {
		if rq.Containers > 0 {
			byAddress[rq.AMNode] = append(byAddress[rq.AMNode], rq)
		}
	}
	for _, w := range r.index.workers {
		for _, rq := range byAddress[w.Address] {
			rq.home = w
			w.addAM(rq.amSize)
		}
	}
}

// roomForTasks returns the room that the container must leave free, or nil. AMs that fill the
// cluster wait for each other for ever. So an AM must leave some node of its partition with
// room for a task, unless it is the only AM there.
func (r *round) roomForTasks(request *Request) *reservation {
	if !request.AM || r.now.Before(r.demand.admitUntil) {
		return nil
	}
	everything := &reservation{size: unlimited, reason: reason.TaskRoom}
	if r.amWaits[request.Label] {
		return everything
	}
	p := r.index.partition(request.Label)
	if p.ams.IsZero() {
		return nil
	}
	total := p.reach.Sub(p.leasable.Beyond(r.withinQuota(r.leasable)))
	size := r.taskSize(p, total)
	roomy := func(w *worker) bool { return w.forTasks().Covers(size) }
	switch i := slices.IndexFunc(p.workers, roomy); {
	case i < 0 || !total.Beyond(p.ams.Add(request.Size)).Covers(size):
		return everything
	case slices.ContainsFunc(p.workers[i+1:], roomy):
		return nil
	default:
		return &reservation{on: p.workers[i], size: size, reason: reason.TaskRoom}
	}
}

// taskSize is how much AMs must leave on one node of a partition of that total size.
func (r *round) taskSize(p *partition, total resource.Amount) resource.Amount {
	if p.largestTask == nil {
		p.largestTask = new(p.largestTaskOf(r.apps))
	}
	if p.roomiest == nil {
		// This compares the memory of forTasks, without the cost of its other parts.
		p.roomiest = slices.MaxFunc(p.workers, func(a, b *worker) int { return cmp.Compare(a.reach.MemMB-a.ams.MemMB, b.reach.MemMB-b.ams.MemMB) })
	}
	// The tasks of an application that has not started may be of any allowed size. But
	// keeping more than half for those would leave a small cluster with one AM.
	unseen := r.config.LargestContainer.Min(resource.Of(float64(total.YARN().VCores/2), total.MemMB/2))
	if r.config.MemoryOnly {
		unseen.MilliCPU = 0
	}
	return unseen.Max(*p.largestTask).Min(p.roomiest.forTasks())
}

func (p *partition) largestTaskOf(apps []*requester) (largest resource.Amount) {
	for _, rq := range apps {
		task := rq.largestTask[p.label]
		if !largest.Covers(task) && slices.ContainsFunc(p.workers, func(w *worker) bool { return rq.potential(w).Covers(task) }) {
			largest = largest.Max(task)
		}
	}
	return largest
}
