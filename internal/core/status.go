package core

import (
	"cmp"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/rollout"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// rejectionPause keeps a lease that cannot be launched from being tried every few milliseconds.
const rejectionPause = 5 * time.Second

// TaskState is as much of a task's state as matters here.
type TaskState int

// The states of a task.
const (
	TaskStaging TaskState = iota
	TaskRunning
	TaskKilling
	TaskUnreachable
	TaskEnded // It is over, or the master does not know it.
)

// Status is the state of a node, a service or a lease, from its executor or from the master.
// Repeats do no harm.
type Status struct {
	ID, Agent string
	State     TaskState
	Message   string // It says why the task has ended, or its upgrade has failed.

	// Address and HeartbeatInterval come with a node's first word that it runs. The master's
	// own answers lack them.
	Address           string
	HeartbeatInterval time.Duration
	// These three are those of a cluster.Status, and the master's own answers lack them too.
	Upgradable            bool
	Binary, FailedUpgrade string

	Excluded bool // The node has ended because the RM refuses its host.
	Revoked  bool // The node has ended because its agent took its revocable resources back.
	Rejected bool // The lease has ended without ever counting on its node.
	Used     bool // The lease has ended, and a container ran under it.
	// EndedAt is when a lease has ended, by its machine's clock, or zero if that is not known. Only the history reads it.
	EndedAt time.Time
	// Ungranted is true of a lease that the cluster has yet to give to its node, which is then not to blame that the RM lacks it.
	Ungranted bool

	// Refusal comes with the end of a lease or a node that the cluster has not admitted. It is
	// Quota, PodLimit or NotAdmitted, and Message has the cluster's own words.
	Refusal reason.Reason
	// MostLeased comes with each status of a node that lives. It is the most that the node's leases
	// may take together, in the cluster's units, or nil if there is no limit. A resource without a
	// limit has a huge value.
	MostLeased *resource.Amount
}

func (s Status) applyTo(t tracker) {
	if named, ok := task.ParseLease(s.ID); ok {
		t.updateLease(s, named)
	} else {
		t.updateNode(s)
	}
}

// updateLease only keeps the books. It is the executor that ends a lease, in the package
// ledger. The leases of unknown nodes are ignored, since they end with their executors.
func (t tracker) updateLease(s Status, named task.Lease) {
	n := t.fleet.byID[named.Node]
	if n == nil || n.State == Pending || s.State == TaskUnreachable {
		return
	}
	if s.State != TaskEnded {
		if n.leases.byID[s.ID] == nil {
			n.inList, n.doubted, t.session.listingAt = true, false, t.now
		}
		n.leases.add(t.now, n.ref(s.ID), named)
		n.leases.byID[s.ID].unconfirmed = false
		n.leases.setUngranted(n.leases.byID[s.ID], s.Ungranted)
		return
	}
	le := n.leases.byID[s.ID]
	if le == nil {
		return
	}
	n.leases.remove(le)
	t.out.Releases = append(t.out.Releases, Release{t.now.Sub(le.at), s.Used})
	if s.Used {
		t.demand.turnover.Ended(t.now, t.now.Sub(le.at))
	}
	t.free(n, n.Launch.cost(named.Size).Pool())
	if (s.Rejected || s.Refusal != reason.None) && !t.now.Before(n.block.until) {
		n.block.extend(cmp.Or(s.Refusal, reason.Rejected), t.now.Add(rejectionPause))
		t.out.warnf("%s gets no lease for %v, because one was rejected: %s", n.ID, rejectionPause, s.Message)
	}
	switch {
	case s.Used && n.stoppingAM:
		n.stoppingAM = false
		n.block.extend(reason.AMStopped, t.now.Add(stoppedAMLag))
	case s.Used:
		n.leases.ended = append(n.leases.ended, lease{size: named.Size, at: t.now})
	}
}

func (t tracker) updateNode(s Status) {
	n, alive := t.fleet.byID[s.ID], s.State != TaskEnded && s.State != TaskUnreachable
	if n == nil || n.State == Pending {
		if !alive {
			return
		}
		n = t.adopt(s)
	}
	if alive && n.unconfirmed {
		t.confirm(n)
	}
	if alive {
		n.podLimit = podLimitOf(n.Launch, s.MostLeased)
	}
	switch {
	case s.State == TaskRunning:
		t.markRunning(n, s)
		t.noteBinary(n, s)
	case s.State == TaskKilling && n.Adopted && !n.Service:
		t.fleet.drain(n, CauseExternal, noDeadline)
	case s.State == TaskKilling && !n.Service:
		// Unless Bobbin has asked for this drain, somebody else has. The successor cannot wait
		// for its end, since what runs on the node may need more room to finish.
		t.fleet.replace(n, CauseExternal, noDeadline)
	case s.State == TaskUnreachable:
		t.lose(n)
	case s.State == TaskEnded && s.Refusal != reason.None:
		t.endRefused(n, s)
	case s.State == TaskEnded:
		if s.Excluded {
			t.exclusions.add(n.Launch.Host)
		}
		t.end(n, s.Message, !s.Revoked && !s.Excluded)
	}
}

// confirm takes the first word of a node in a session, or since it was out of reach. If that
// comes late, the master's last list may have lacked its leases, so it gets no new ones
// before the next list. On a large cluster, though, the list itself takes that long.
func (t tracker) confirm(n *node) {
	n.doubted = t.now.Sub(t.session.since) >= askAgain && !n.inList
	n.unconfirmed, n.lostAt, t.out.offersMayHelp = false, time.Time{}, true
}

func (t tracker) markRunning(n *node, s Status) {
	before := n.Node
	n.Address, n.HeartbeatInterval = cmp.Or(s.Address, n.Address), cmp.Or(s.HeartbeatInterval, n.HeartbeatInterval)
	n.runningSince = cmp.Or(n.runningSince, t.now)
	if n.State == Staging {
		n.State = Running
	}
	if n.State != before.State || n.Address != before.Address {
		t.fleet.save(n)
	}
	if n.Address != before.Address {
		t.out.infof("%s is running at %s", n.ID, n.Address)
		t.fleet.byAddress, t.out.offersMayHelp = nil, true
	}
}

// end forgets a node, and replaces it unless it was being removed. An end that is nobody's
// fault counts against neither the host nor a rollout. It returns the successor, or nil.
func (t tracker) end(n *node, why string, fault bool) *node {
	t.fleet.forget(n)
	t.free(n, n.granted())
	if n.Address != "" && !n.Service { // Its executor has told the RM, unless that died first.
		t.depart(n)
	}
	if n.State == Stopping {
		if n.Cause == CauseExternal { // Only the cluster knows who has ended it.
			t.out.infof("%s is gone: %s", n.ID, why)
		} else {
			t.out.infof("%s is gone", n.ID)
		}
		return nil
	}
	return t.fleet.retry(t.now, n, "has ended", why, fault)
}

// endRefused ends a node that the cluster has not admitted, which is no fault of its host. A quota
// may come free by itself, but any other refusal would meet each node of a rollout.
func (t tracker) endRefused(n *node, s Status) {
	next := t.end(n, s.Message, false)
	if next == nil {
		return
	}
	next.search.refusal, next.search.refusalText = s.Refusal, "the one that it replaces was refused, so it pauses: "+s.Message
	if s.Refusal != reason.Quota && n.onTrial() {
		t.fleet.endRollout(rollout.Failed, n.ID+" was refused: "+s.Message)
	}
}

// free takes what has ended on a node's agent.
func (t tracker) free(n *node, freed resource.Pool) {
	a := n.agent
	t.agents.quota.refund(freed)
	a.spare, a.changedAt, t.out.offersMayHelp = a.spare.With(freed...), t.now, true
}
