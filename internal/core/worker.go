package core

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// reportLag is about the longest that the RM takes to hear of a container's end
	// after its lease has ended.
	reportLag = 250 * time.Millisecond
	// promptLag takes its place while the RM keeps up with the node's size.
	promptLag = 50 * time.Millisecond
)

// worker is an NM that can take containers, Bobbin's or a static one, as one round sees it.
// All its amounts are in YARN's units.
type worker struct {
	*Usage
	host      string
	node      *node  // It is nil for a static NM.
	agent     *agent // It is nil unless the node takes leases.
	partition *partition
	place     int // It is the worker's place in the round's order.

	leased resource.Amount // It had so much at the round's start.
	vacant resource.Amount // This is unallocated or on its way, and not planned for yet.
	reach  resource.Amount // It could have this size now.
	ams    resource.Amount // AMs take so much of that.
	// reserved is the container that YARN keeps it for, if any. See reserved.go.
	reserved resource.Amount
	// leastCPUs is the least that a lease for a container has. See calculator.go.
	leastCPUs int64
	block     reason.Reason // It is why the node takes no lease, whatever its agent offers.
}

// workers lists the RM's nodes, those with the most leases first, so that leases pack and
// other nodes empty.
func (l *layout) workers(yarn Estimate) []*worker {
	// If there is no list of nodes yet, the one that is being read is taken to be reportLag old.
	looked := cmp.Or(yarn.Taken, l.now.Add(-reportLag))
	for _, n := range l.fleet.nodes {
		n.leases.forgetEnded(looked.Add(-reportLag))
	}

	store, workers := make([]worker, len(yarn.Nodes)), make([]*worker, 0, len(yarn.Nodes))
	for i := range yarn.Nodes {
		w, usage := &store[i], &yarn.Nodes[i]
		*w = worker{Usage: usage, host: usage.host(), node: l.fleet.at(usage.Address), vacant: usage.Free, reach: usage.Used.Add(usage.Free)}
		switch {
		case w.node == nil && !usage.Decommissioning && l.fleet.departures[usage.Address] == nil:
			workers = append(workers, w)
		case w.node != nil && w.node.serving():
			l.addLeases(w)
			workers = append(workers, w)
		}
	}
	slices.SortFunc(workers, func(a, b *worker) int {
		if a.leased.MemMB != b.leased.MemMB {
			return cmp.Compare(b.leased.MemMB, a.leased.MemMB)
		}
		return strings.Compare(a.Address, b.Address)
	})
	for i, w := range workers {
		w.place = i
	}
	return workers
}

// addLeases corrects the RM's figures for one of Bobbin's nodes, whose leases the core knows sooner.
func (l *layout) addLeases(w *worker) {
	n, used := w.node, w.withoutEnded(w.Used)
	if !n.Adopted && n.lostAt.IsZero() { // Otherwise only the RM knows its size.
		w.leased, w.vacant, w.reach = n.leases.total, w.size().Beyond(used), w.size()
	}
	if w.block = n.blocked(l.now); n.listing.decommissioning || n.listing.unresponsive {
		w.vacant, w.reach = resource.Amount{}, used
	}
	if n.takesLeases() {
		w.agent, w.leastCPUs = n.agent, l.config.leastCPUs(n.Launch)
	}
	if w.agent != nil && l.whyClosed(w.node) == reason.None {
		w.reach = w.reach.Add(n.Launch.growth(l.config.mayGrow(n), w.agent.spare))
	}
}

// withoutEnded takes from a figure of the RM's the containers whose leases have ended since it was reported.
func (w *worker) withoutEnded(used resource.Amount) resource.Amount {
	for _, e := range w.node.leases.ended {
		used = used.Beyond(e.size)
	}
	return used
}

func (w *worker) addAM(size resource.Amount) {
	p := w.partition
	if w.ams, p.ams = w.ams.Add(size), p.ams.Add(size); w == p.roomiest {
		p.roomiest = nil
	}
}

// lacks is how large a lease the container needs here.
func (w *worker) lacks(size resource.Amount) resource.Amount {
	return w.withLeastCPUs(size.Beyond(w.vacant))
}

func (w *worker) withLeastCPUs(need resource.Amount) resource.Amount {
	if need.MemMB > 0 {
		need.MilliCPU = max(need.MilliCPU, w.leastCPUs)
	}
	return need
}

// trouble returns why a node that takes no lease is of no use to the container.
func (w *worker) trouble(size resource.Amount) reason.Reason {
	if n := w.node; n != nil && n.trouble() != reason.None && (n.Launch.Elastic || n.Launch.Size.Covers(size.Basic())) {
		return n.trouble()
	}
	return w.whyFull(size)
}

// offers reports whether the agent offers enough for a lease of that size.
func (w *worker) offers(size resource.Amount) bool {
	return w.agent.pool.Stock().Covers(w.node.Launch.cost(size))
}

// whyShort returns why it does not.
func (w *worker) whyShort(size resource.Amount) reason.Reason {
	return w.agent.whyShort(w.node.Launch.cost(size))
}

// expects reports whether it offers nothing, but had enough when it was last seen.
func (w *worker) expects(size resource.Amount) bool {
	return len(w.agent.offers) == 0 && w.agent.spare.Stock().Covers(w.node.Launch.cost(size))
}

// forTasks is what AMs leave of the size that the node could have now.
func (w *worker) forTasks() resource.Amount { return w.reach.Beyond(w.ams) }

// potential is the size that the node could have with its agent to itself.
func (w *worker) potential() resource.Amount {
	switch {
	case w.agent == nil:
		return w.reach
	case w.agent.total == nil:
		return unlimited.With(w.reach.Other.Max(plenty(w.node.Launch.Leasable)))
	}
	launch := w.node.Launch
	return launch.Size.With(w.size().Other.Without(launch.Leasable)).Add(launch.worth(w.agent.total.For(launch.Grade).Beyond(launch.Task.Total().Add(launch.Executor.Total()))))
}
