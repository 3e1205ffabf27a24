package core

import (
	"cmp"
	"time"

	"github.com/bobbin-project/bobbin/internal/task"
)

const (
	// maxBackoff bounds the wait of a node whose forerunners keep failing.
	maxBackoff = time.Minute
	// rejectionPause keeps a lease that cannot be launched from being tried every few milliseconds.
	rejectionPause = 5 * time.Second
)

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
	ID       string
	State    TaskState
	Message  string
	Address  string // of a node that has registered
	Rejected bool   // this lease never counted on its node
	Used     bool   // a container ran under this lease
}

// Update takes a task's status. Repeats do no harm.
func (c *Core) Update(now time.Time, u Update) {
	if named, ok := task.ParseLease(u.ID); ok {
		c.updateLease(now, u, named)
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
func (c *Core) updateLease(now time.Time, u Update, named task.Lease) {
	n := c.byID[named.Node]
	if n == nil || n.State == Pending {
		return
	}
	if u.State != TaskEnded {
		n.addLease(now, u.ID, named.Size)
		return
	}
	if _, held := n.leases[u.ID]; !held {
		return
	}
	delete(n.leases, u.ID)
	n.leased = n.leased.Sub(named.Size)
	if u.Rejected && !now.Before(n.leaseAfter) {
		n.leaseAfter = now.Add(rejectionPause)
		c.warnf("%s gets no lease for %v, because one was rejected: %s", n.ID, rejectionPause, u.Message)
	}
	if u.Used {
		n.ended = append(n.ended, lease{named.Size, now})
	}
	a := c.agent(n.Launch.Agent)
	a.spare, a.changedAt = a.spare.Add(n.Launch.cost(named.Size)), now
	c.session.revive = true
}
