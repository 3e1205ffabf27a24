package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// NodeView is a node or a service, with what is known of it besides its record.
type NodeView struct {
	Node
	ExecutorName string
	Priority     int
	Web          string // It is the host:port of its NM's pages.
	Leases       []LeaseView
	Leased, Used resource.Amount
	AMs          int
	Outdated     []string
	Wait         *Wait
}

// LeaseView is a lease.
type LeaseView struct {
	ID, Node string
	Size     resource.Amount
	Since    time.Time
	Held     bool
}

// Nodes returns every node and service, oldest first.
func (c *Core) Nodes() []Node {
	nodes := make([]Node, len(c.fleet.nodes))
	for i, n := range c.fleet.nodes {
		nodes[i] = n.Node
	}
	return nodes
}

// Node returns the node or service with that ID. The error is a *Refusal.
func (c *Core) Node(id string) (Node, error) {
	if n := c.fleet.byID[id]; n != nil {
		return n.Node, nil
	}
	return Node{}, unknownID(id)
}

// Leases returns those of all nodes, in no order.
func (c *Core) Leases() (leases []LeaseView) {
	for _, n := range c.fleet.nodes {
		leases = n.appendLeases(leases)
	}
	return leases
}

func (n *node) appendLeases(leases []LeaseView) []LeaseView {
	for id, le := range n.leases.byID {
		leases = append(leases, LeaseView{id, n.ID, le.size, le.at, le.held})
	}
	return leases
}

// Describe adds to records, which may be of nodes that are gone or were never made.
func (c *Core) Describe(records []Node) []NodeView {
	estimate := c.demand.joined()
	loads, addresses, web := estimate.loads(), c.fleet.addresses(""), map[string]string{}
	for _, usage := range estimate.Nodes {
		web[usage.Address] = usage.Web
	}
	views := make([]NodeView, len(records))
	for i, record := range records {
		terms, on := c.config.terms(record), loads[record.Address]
		v := NodeView{
			Node: record, ExecutorName: terms.ExecutorName, Priority: terms.Priority,
			Web: web[record.Address], Used: on.used, AMs: on.ams, Outdated: c.config.outdated(record.Intent, record.Launch, addresses),
		}
		if n := c.fleet.byID[record.ID]; n != nil {
			v.Leased, v.Wait, v.Leases = n.leases.total, c.waitOf(n), n.appendLeases(nil)
			slices.SortFunc(v.Leases, func(a, b LeaseView) int { return cmp.Compare(a.ID, b.ID) })
		}
		views[i] = v
	}
	return views
}

// AMNodes returns, by application, the address of the node with its AM, as far as the RM has said.
func (c *Core) AMNodes() map[string]string {
	nodes := map[string]string{}
	for _, app := range c.demand.joined().Apps {
		if app.AMNode != "" {
			nodes[app.ID] = app.AMNode
		}
	}
	return nodes
}

// Config returns the present one. The caller must not change it.
func (c *Core) Config() Config { return *c.config }

// Settings returns the present ones.
func (c *Core) Settings() Settings { return c.orders.Settings }

// Addresses returns where the named service listens, by Hadoop property.
func (c *Core) Addresses(service string) map[string]string { return c.fleet.addresses(service) }

// Autoscaled counts the nodes that autoscaling has added, but for those that drain.
func (c *Core) Autoscaled() int { return len(c.fleet.where((*node).autoscaled)) }

// Cost returns what the cluster must grant for one more such node, with its overhead.
func (c *Core) Cost(like Intent) resource.Amount {
	sp, _ := c.config.spec(like)
	return sp.task.Add(sp.executor.Own)
}
