package core

import (
	"slices"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Hadoop's default resource calculator counts only memory. It gives each container one vcore in
// name, and fills a node whatever its vcores. So under Config.MemoryOnly the core plans with
// containers that need no cpus, and each lease takes a share of them that follows its memory.

const (
	oneVCore = 1000
	// leastShare is the least of a vcore, in thousandths, that stands behind a container.
	leastShare = 10
)

// asCounted returns the applications with the room that the RM needs for each request.
//
// That is never less than its smallest container, since it does not look at a node with less
// free, not even to enlarge a container by memory alone. A request for several vcores keeps them
// under any calculator, because it shows that the RM counts them after all.
func (c *Config) asCounted(apps []App) []App {
	apps = slices.Clone(apps)
	for i := range apps {
		app := &apps[i]
		if app.Requests = slices.Clone(app.Requests); c.MemoryOnly {
			app.Allocated.MilliCPU = 0
		}
		for j := range app.Requests {
			size := &app.Requests[j].Size
			if *size = size.Max(c.SmallestContainer); c.MemoryOnly && size.MilliCPU <= oneVCore {
				size.MilliCPU = 0
			}
		}
	}
	return apps
}

// leastCPUs is the least that a lease for a container must have on the node. One that was
// launched under another calculator starts no container without a whole vcore.
func (c *Config) leastCPUs(launch *Launch) int64 {
	switch {
	case !c.MemoryOnly:
		return 0
	case launch.MemoryOnly:
		return leastShare
	}
	return oneVCore
}

// withShare adds to a lease as large a part of the cpus that are to be had as it takes of the
// memory, up to one vcore. So the cpus last as long as the memory does.
func (r *round) withShare(w *worker, size resource.Amount) resource.Amount {
	launch := w.node.Launch
	if !launch.MemoryOnly || size.MemMB == 0 {
		return size
	}
	offered := inVCores(r.agents.quota.cut(w.agent.pool).Stock().For(launch.Grade), launch.MilliCPUPerVCore)
	there := offered.Min(r.leasable).Min(r.config.mayGrow(w.node))
	if there.Covers(size.Basic()) {
		size.MilliCPU = max(size.MilliCPU, min(there.MilliCPU*size.MemMB/there.MemMB, oneVCore))
	}
	return size
}
