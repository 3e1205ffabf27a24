package core

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/placement"
	"github.com/bobbin-project/bobbin/internal/resource"
	"github.com/bobbin-project/bobbin/internal/task"
)

// State is where a node is in its life. It only moves forward.
type State string

// The states of a node.
const (
	Pending  State = "pending"  // waits for an offer
	Staging  State = "staging"  // launched; the RM does not know it yet
	Running  State = "running"  // registered with the RM
	Stopping State = "stopping" // flexed down; drains until its deadline
)

// Node is what is stored of a node. Its JSON is part of the store's format.
type Node struct {
	ID          string                `json:"id"`
	Serial      int64                 `json:"serial"` // orders the nodes by age
	Profile     string                `json:"profile"`
	Constraints placement.Constraints `json:"constraints,omitempty"`
	State       State                 `json:"state"`
	Failures    int                   `json:"failures,omitempty"` // of the nodes that it replaces, in a row
	FailedOn    map[string]int        `json:"failedOn,omitempty"` // those failures, by host
	NotBefore   time.Time             `json:"notBefore,omitzero"`
	Launch      *Launch               `json:"launch,omitempty"`  // nil while Pending
	Address     string                `json:"address,omitempty"` // its name at the RM
	Deadline    time.Time             `json:"deadline,omitzero"`
}

// Launch is what a node was launched with. It never changes: Mesos refuses a lease
// whose ExecutorInfo differs from the node's in any way.
type Launch struct {
	Agent            string          `json:"agent"`
	Host             placement.Host  `json:"host"`
	Size             resource.Amount `json:"size"` // the profile's
	Elastic          bool            `json:"elastic,omitempty"`
	Label            string          `json:"label,omitempty"`
	MilliCPUPerVCore int64           `json:"milliCPUPerVCore"`
	Task             resource.Pool   `json:"task"`
	Executor         resource.Pool   `json:"executor"`
	Ports            map[string]int  `json:"ports"`
	Template         []byte          `json:"template"`
}

// cost is what Mesos must grant for a size in YARN.
func (l *Launch) cost(size resource.Amount) resource.Amount {
	return resource.Amount{MilliCPU: size.MilliCPU / 1000 * l.MilliCPUPerVCore, MemMB: size.MemMB}
}

// worth is the reverse of cost, in whole vcores.
func (l *Launch) worth(granted resource.Amount) resource.Amount {
	return resource.Amount{MilliCPU: granted.MilliCPU / max(l.MilliCPUPerVCore, 1) * 1000, MemMB: granted.MemMB}
}

// node adds what a restarted scheduler learns again, or can do without.
type node struct {
	Node
	leases       map[string]lease
	leased       resource.Amount // their sum
	ended        []lease         // whose containers an estimate may still count as allocated
	leaseAfter   time.Time
	runningSince time.Time
	unconfirmed  bool      // the master has yet to say that it lives
	lostAt       time.Time // since when its agent is out of reach, if it is
	killing      bool      // its executor drains, whoever asked for that
	killAt       time.Time // when to send the next KILL
	soughtAt     time.Time // when offers were revived for it
	reasons      []string  // why it has waited, each noted once
}

type lease struct {
	size resource.Amount
	at   time.Time // when it was first known, or when it ended
}

func (n *node) size() resource.Amount { return n.Launch.Size.Add(n.leased) }

// serving reports whether the node takes new containers.
func (n *node) serving() bool { return n.State == Running && n.Address != "" && !n.killing }

func (n *node) takesLeases() bool { return n.serving() && n.Launch.Elastic && n.lostAt.IsZero() }

func (n *node) addLease(now time.Time, id string, size resource.Amount) {
	if _, known := n.leases[id]; !known {
		n.leases[id], n.leased = lease{size, now}, n.leased.Add(size)
	}
}

// Nodes returns every node, oldest first.
func (c *Core) Nodes() []Node {
	nodes := make([]Node, len(c.nodes))
	for i, n := range c.nodes {
		nodes[i] = n.Node
	}
	return nodes
}

func (c *Core) insert(record Node) *node {
	n := &node{Node: record, leases: map[string]lease{}}
	c.nodes, c.byID[n.ID] = append(c.nodes, n), n
	return n
}

// create adds a pending node like the one given.
func (c *Core) create(like Node) *node {
	like.ID, like.State = task.NodeID(like.Profile, c.config.NewID()), Pending
	if len(c.nodes) > 0 {
		like.Serial = c.nodes[len(c.nodes)-1].Serial + 1
	}
	n := c.insert(like)
	c.save(n)
	return n
}

func (c *Core) save(n *node) { c.plan.Save = append(c.plan.Save, n.Node) }

func (c *Core) forget(n *node) {
	c.nodes = slices.DeleteFunc(c.nodes, func(other *node) bool { return other == n })
	delete(c.byID, n.ID)
	c.plan.Forget = append(c.plan.Forget, n.ID)
}
