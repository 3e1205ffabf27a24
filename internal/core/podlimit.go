package core

import (
	"bytes"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// podLimitMemory is how long a node's limit is expected of new ones after the node has gone. A new
// node must then find out again, since an operator may have raised the limit.
const podLimitMemory = 10 * time.Minute

// podLimit is the most that the cluster lets one node's leases take together, in YARN's units. It
// works as elastic.maxPerNode does. The zero value is no limit.
type podLimit struct {
	limited bool
	most    resource.Amount
}

func podLimitOf(launch *Launch, granted *resource.Amount) podLimit {
	switch {
	case granted == nil:
		return podLimit{}
	case launch.MemoryOnly: // Its leases take fractions of a vcore.
		return podLimit{true, inVCores(*granted, launch.MilliCPUPerVCore)}
	}
	return podLimit{true, launch.worth(*granted)}
}

// mostLeased is the most that the leases of a node with that limit may take together.
func (c *Config) mostLeased(limit podLimit) resource.Amount {
	if limit.limited {
		return c.MaxLeasedPerNode.Min(limit.most.With(c.MaxLeasedPerNode.Other))
	}
	return c.MaxLeasedPerNode
}

// mayGrow is how much more the node may lease, whatever its agent has free.
func (c *Config) mayGrow(n *node) resource.Amount {
	return c.mostLeased(n.podLimit).Beyond(n.leases.total)
}

// whyCapped names the limit that keeps the node from growing by so much.
func (c *Config) whyCapped(n *node, need resource.Amount) reason.Reason {
	if c.mostLeased(podLimit{}).Beyond(n.leases.total).Covers(need) {
		return reason.PodLimit
	}
	return reason.NodeMax
}

// seenLimit is the limit that a node of that profile and template had at that time.
type seenLimit struct {
	podLimit
	profile  string
	template []byte
	at       time.Time
}

// expectedLimit is the limit that a new autoscaled node would have. Only a node that runs can tell,
// so it is that of the newest one of the same kind.
func (l *layout) expectedLimit(sp spec) podLimit {
	seen, profile := &l.fleet.seenLimit, l.config.Autoscale.Profile
	if profile == "" {
		return podLimit{}
	}
	for _, n := range slices.Backward(l.fleet.nodes) {
		if n.serving() && !n.unconfirmed && n.Profile == profile && bytes.Equal(n.Launch.Template, sp.terms.Template) {
			*seen = seenLimit{n.podLimit, profile, sp.terms.Template, l.now}
			return n.podLimit
		}
	}
	if seen.profile == profile && bytes.Equal(seen.template, sp.terms.Template) && l.now.Sub(seen.at) < podLimitMemory {
		return seen.podLimit
	}
	return podLimit{}
}

// refusesFirstLease reports whether the cluster has just refused a node even one lease for its
// limits. A new node would fare no better.
func (r *round) refusesFirstLease() bool {
	return slices.ContainsFunc(r.index.workers, func(w *worker) bool { return w.block == reason.PodLimit && w.leased.IsZero() })
}
