package core

import "github.com/bobbin-project/bobbin/internal/model/resource"

// Totals are sums over the cluster, in YARN's units.
type Totals struct {
	// Settled is true if the master has said what runs. Otherwise these may be out of date.
	Settled bool
	// MemoryOnly is that of the config.
	MemoryOnly bool
	// Leased and Fixed are the room of the nodes that the RM knows. Overhead is all else that nodes
	// have from the cluster, and Services is what those have.
	Leased, Fixed, Overhead, Services resource.Amount
	Leases                            int
	Nodes                             map[State]int // It leaves out the services.

	// SeesRM is false while the RM is away. The rest is then unknown, and zero.
	SeesRM bool
	Demand resource.Amount
	// Used is what is allocated on Bobbin's nodes. Idle is what that leaves of their fixed sizes, and Listed is their size at the RM.
	Used, Idle, Listed resource.Amount
	// Static is the size of the NMs that are not Bobbin's, and StaticUsed is what is allocated there.
	Static, StaticUsed resource.Amount
	StaticNodes        int
	Anchor             resource.Amount
}

// Totals returns them as of now.
func (c *Core) Totals() Totals {
	yarn := c.demand.joined()
	t := Totals{Settled: c.session.settled(c.plannedAt), MemoryOnly: c.config.MemoryOnly, SeesRM: yarn.seesRM(), Anchor: yarn.Anchor}
	t.Nodes = map[State]int{Pending: 0, Staging: 0, Running: 0, Stopping: 0}
	for _, n := range c.fleet.nodes {
		if !n.Service {
			t.Nodes[n.State]++
		}
		if n.Launch == nil {
			continue
		}
		switch own := inVCores(n.Launch.Task.Total().Add(n.Launch.Executor.Total()), n.Launch.MilliCPUPerVCore); {
		case n.Service:
			t.Services = t.Services.Add(own)
		case n.Address == "":
			t.Overhead = t.Overhead.Add(own)
		default:
			t.Leased, t.Leases = t.Leased.Add(n.leases.total), t.Leases+len(n.leases.byID)
			t.Fixed, t.Overhead = t.Fixed.Add(n.Launch.Size), t.Overhead.Add(own.Beyond(n.Launch.Size))
		}
	}
	for i := range yarn.Nodes {
		usage := &yarn.Nodes[i]
		if n, size := c.fleet.at(usage.Address), usage.Used.Add(usage.Free); n != nil && !n.Service {
			t.Used, t.Idle, t.Listed = t.Used.Add(usage.Used), t.Idle.Add(n.Launch.Size.Beyond(usage.Used)), t.Listed.Add(size)
		} else {
			t.Static, t.StaticUsed, t.StaticNodes = t.Static.Add(size), t.StaticUsed.Add(usage.Used), t.StaticNodes+1
		}
	}
	for i := range yarn.Apps {
		for _, r := range yarn.Apps[i].Requests {
			t.Demand = t.Demand.Add(r.Size.Times(int64(r.Count)))
		}
	}
	return t
}

// QueueTotals are sums over the applications of one queue.
type QueueTotals struct {
	Name         string
	Used, Demand resource.Amount
	Waiting      [3]int // It counts applications, and its index is a reason.Party.
}

// QueueTotals returns those of each queue that has an application, in the order of their oldest.
func (c *Core) QueueTotals() (queues []QueueTotals) {
	places := map[string]int{}
	for _, app := range c.demand.joined().Apps {
		if _, known := places[app.Queue]; !known {
			places[app.Queue], queues = len(queues), append(queues, QueueTotals{Name: app.Queue})
		}
		q := &queues[places[app.Queue]]
		q.Used = q.Used.Add(app.Allocated)
		for _, r := range app.Requests {
			q.Demand = q.Demand.Add(r.Size.Times(int64(r.Count)))
		}
		if delay, waits := c.demand.delays[app.ID]; waits {
			q.Waiting[delay.Party]++
		}
	}
	return queues
}
