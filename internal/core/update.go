package core

import (
	"cmp"
	"time"

	"github.com/bobbin-project/bobbin/internal/task"
)

// maxBackoff bounds the wait of a node whose forerunners keep failing.
const maxBackoff = time.Minute

// TaskState is as much of Mesos's task state as matters here.
type TaskState int

// The states of a task.
const (
	TaskStaging TaskState = iota
	TaskRunning
	TaskKilling
	TaskEnded // terminal, or out of the master's sight
)

// Update is a task's status, from its executor or from reconciliation.
type Update struct {
	ID      string
	State   TaskState
	Message string
	Address string // of a node that has registered
	Used    bool   // a container ran under this lease
}

// Update takes a task's status. Repeats do no harm.
func (c *Core) Update(now time.Time, u Update) {
	if lease, ok := task.ParseLease(u.ID); ok {
		c.updateLease(now, u, lease)
		return
	}
	n := c.byID[u.ID]
	switch {
	case n == nil || n.State == Pending:
		if u.State != TaskEnded && u.State != TaskKilling {
			c.warnf("stopping %s, which the store does not know", u.ID)
			c.plan.Kills = append(c.plan.Kills, Kill{u.ID, c.config.DrainTimeout})
		}
	case u.State == TaskEnded:
		c.end(now, n, u.Message)
	case u.State == TaskKilling:
		n.killing = true
	case u.State == TaskRunning:
		c.running(n, u.Address)
	}
}

func (c *Core) running(n *node, address string) {
	before := n.Node
	n.Address = cmp.Or(address, n.Address) // reconciliation returns no labels
	if n.State == Staging {
		n.State, n.Failures = Running, 0
	}
	if n.State != before.State || n.Address != before.Address {
		c.save(n)
	}
	if n.Address != before.Address {
		c.infof("%s is running at %s", n.ID, n.Address)
		c.session.revive = true
	}
}

// end forgets a node, and replaces it unless it was flexed down. The new one has a
// new ID, so that no late update can be taken for its own.
func (c *Core) end(now time.Time, n *node, why string) {
	c.forget(n)
	c.session.revive = true
	if n.Address != "" { // its executor has done so, unless that died first
		c.plan.Unregister = append(c.plan.Unregister, n.Address)
	}
	if n.State == Stopping {
		c.infof("%s is gone", n.ID)
		return
	}
	wait := min(time.Second<<min(n.Failures, 10), maxBackoff)
	next := c.create(Node{Profile: n.Profile, Constraints: n.Constraints, Failures: n.Failures + 1, NotBefore: now.Add(wait)})
	c.warnf("%s on %s has ended, and %s replaces it in %v: %s", n.ID, n.Launch.Host.Name, next.ID, wait, why)
}

// updateLease ignores the leases of unknown nodes, which end with their executors.
func (c *Core) updateLease(now time.Time, u Update, lease task.Lease) {
	n := c.byID[lease.Node]
	if n == nil || n.State == Pending {
		return
	}
	if u.State != TaskEnded {
		n.addLease(u.ID, lease.Size)
		return
	}
	if _, held := n.leases[u.ID]; !held {
		return
	}
	delete(n.leases, u.ID)
	n.leased = n.leased.Sub(lease.Size)
	if u.Used {
		n.ended = append(n.ended, endedLease{lease.Size, now})
	}
	if a := c.agents[n.Launch.Agent]; a != nil {
		a.spare = a.spare.Add(lease.Size)
	}
	c.session.revive = true
}
