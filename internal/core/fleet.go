package core

import (
	"slices"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// fleet is all nodes and services. Each change to one goes into the plan, to be stored.
type fleet struct {
	nodes      []*node // The oldest is first.
	byID       map[string]*node
	byAddress  map[string]*node      // It is nil while it is out of date.
	departures map[string]*departure // Its keys are addresses.
	seenLimit  seenLimit
	unhealthy  []*node // The RM's last list has these as such.

	config *Config
	orders *orders
	out    *outbox
}

func newFleet(config *Config, orders *orders, out *outbox) *fleet {
	return &fleet{byID: map[string]*node{}, departures: map[string]*departure{}, config: config, orders: orders, out: out}
}

// at returns the newest node with that name at the RM, or nil.
func (f *fleet) at(address string) *node {
	if f.byAddress == nil {
		f.byAddress = make(map[string]*node, len(f.nodes))
		for _, n := range f.nodes {
			f.byAddress[n.Address] = n
		}
	}
	return f.byAddress[address]
}

// where returns a new list, so the caller may add and forget nodes while it goes through it.
func (f *fleet) where(keep func(*node) bool) (nodes []*node) {
	for _, n := range f.nodes {
		if keep(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (f *fleet) has(such func(*node) bool) bool { return slices.ContainsFunc(f.nodes, such) }

// standing returns the nodes of that profile or service that an operator has asked for and not removed.
func (f *fleet) standing(like Intent) []*node {
	return f.where(func(n *node) bool { return n.like(like) && !n.Auto && n.State != Stopping })
}

// leasable is how much more all nodes together may lease.
func (f *fleet) leasable() resource.Amount {
	left := f.config.MaxLeased
	for _, n := range f.nodes {
		left = left.Beyond(n.leases.total)
	}
	return left
}

func (f *fleet) insert(record Node) *node {
	n := &node{Node: record, leases: leases{byID: map[string]*lease{}}}
	f.nodes, f.byID[n.ID] = append(f.nodes, n), n
	return n
}

// create adds a pending node with that record, and gives it its ID.
func (f *fleet) create(record Node) *node {
	id := f.config.NewID()
	record.ID, record.State, record.Serial = task.NodeID(record.Profile, id), Pending, f.nextSerial()
	if record.Service {
		record.ID = task.ServiceID(record.Profile, id)
	}
	n := f.insert(record)
	f.save(n)
	return n
}

func (f *fleet) nextSerial() int64 {
	if len(f.nodes) == 0 {
		return 0
	}
	return f.nodes[len(f.nodes)-1].Serial + 1
}

// successor returns the record of a node that is to replace n. A service tries to keep its addresses.
func (f *fleet) successor(n *node) Node {
	next := Node{Intent: n.Intent, Replaces: n.Replaces}
	if n.Service && n.Launch != nil {
		last := n.Launch.Host.Name
		next.LastPorts = n.Launch.Ports
		next.Prefer = slices.Insert(slices.DeleteFunc(slices.Clone(n.Prefer), func(host string) bool { return host == last }), 0, last)
	}
	if n.Restart {
		next.Replaces, next.Intent = n.ID, f.config.moved(next.Intent, f.orders.Rollout.Executor)
	}
	return next
}

func (f *fleet) save(n *node) {
	if last := len(f.out.Save) - 1; last >= 0 && f.out.Save[last].ID == n.ID {
		f.out.Save = f.out.Save[:last]
	}
	f.out.Save = append(f.out.Save, n.Node)
}

func (f *fleet) forget(n *node) {
	if i := slices.Index(f.nodes, n); i >= 0 {
		f.nodes, f.byAddress = slices.Delete(f.nodes, i, i+1), nil
	}
	delete(f.byID, n.ID)
	if f.out.Forget = append(f.out.Forget, n.ID); n.Launch != nil {
		f.out.Ended = append(f.out.Ended, n.Node)
	}
}
