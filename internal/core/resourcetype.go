package core

import (
	"math"
	"slices"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// YARN's resource types besides memory and vcores are the Other part of an amount. A node has
// such a type in one of two ways. It leases those that its launch lists as Leasable, just as it
// leases memory. Any other is its own for life, whether from its NM's settings or from its
// profile, and the RM's list tells how much of that it has.

// plenty is more of each type than any cluster has.
func plenty(types []string) resource.Counts { return resource.Each(types, math.MaxInt32) }

// withLeasable returns the config with limits on leases that leave the leasable types free.
func (c Config) withLeasable() Config {
	c.MaxLeased.Other, c.MaxLeasedPerNode.Other = plenty(c.Leasable), plenty(c.Leasable)
	return c
}

// size is what YARN may use on one of Bobbin's nodes, with its own types.
func (w *worker) size() resource.Amount {
	size := w.node.size()
	size.Other = w.Used.Other.Add(w.Free.Other).Without(w.node.Launch.Leasable).Add(w.node.leases.total.Other)
	return size
}

// mayLease reports whether a lease on the node can have those types.
func (c *Config) mayLease(w *worker, need resource.Counts) bool {
	return need.IsZero() || need.Only(w.node.Launch.Leasable).Only(c.Leasable) == need
}

// leaseByType launches one lease for the cpus and the memory, and one for each other type. YARN
// may give the cpus to a container that needs no licence, which must not keep one from the cluster.
func (r *round) leaseByType(w *worker, size resource.Amount, terms task.LeaseData) bool {
	if !w.offers(size) {
		return false
	}
	for _, part := range size.Parts() {
		r.launchLease(w, part, terms)
	}
	return true
}

// whyFull returns why a container does not fit on a node that cannot grow.
func (w *worker) whyFull(size resource.Amount) reason.Reason {
	switch {
	case size.Other.IsZero():
		return reason.NoNode
	case w.reach.Covers(size):
		return reason.ResourceTaken
	}
	return reason.OtherResource
}

// wastesGPUs reports whether the agent has GPUs free, and the node or the service needs none.
func (s spec) wastesGPUs(a *agent) bool {
	return s.Size.Other.IsZero() && slices.ContainsFunc(a.spare, func(share resource.Share) bool {
		return !share.Amount.Other.IsZero() && share.Amount.Other.Get(resource.GPU) > 0
	})
}

// ownTypes is what a new node is expected to have from its NM's settings.
func (c *Config) ownTypes() resource.Amount { return resource.Amount{Other: c.NodeManagerTypes} }

// largestTypes is the most of each type that one node has or could have. YARN refuses a request
// for more than its largest node has, so the anchor shows that much.
func (l *layout) largestTypes(yarn Estimate) resource.Counts {
	largest := l.config.NodeManagerTypes
	for _, profile := range l.config.Profiles {
		largest = largest.Max(profile.Size.Other)
	}
	for i := range yarn.Nodes {
		usage := &yarn.Nodes[i]
		if has := usage.Used.Other.Add(usage.Free.Other); !largest.Covers(has) && l.fleet.at(usage.Address) != nil {
			largest = largest.Max(has)
		}
	}
	if len(l.config.Leasable) == 0 {
		return largest
	}
	for _, a := range l.agents.all() {
		has := a.spare.Stock().Firm.Other
		if a.total != nil {
			has = a.total.Firm.Other
		}
		largest = largest.Max(has.Only(l.config.Leasable))
	}
	return largest
}
