package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// node adds to the stored record what a restarted scheduler learns again, or can do without.
type node struct {
	Node
	agent    *agent // It is nil while the node is Pending.
	leases   leases
	block    block
	listing  listing
	search   search
	upgrade  upgrade
	podLimit podLimit

	runningSince time.Time
	// unconfirmed is true until the master has said, in this session, that the node lives.
	unconfirmed bool
	// inList is true once the master has named a lease of its that was unknown, as only its whole list does.
	inList bool
	// doubted is true of a node that was confirmed late, for as long as the list that is coming in may yet name a lease of its.
	doubted bool
	// lostAt is when its agent went out of the master's reach, or zero.
	lostAt time.Time
	// killAt and askNameAt are when to repeat a kill, and the request for its address.
	killAt, askNameAt time.Time
	// stoppingAM is true from the order to stop an AM on the node until a lease has ended there.
	stoppingAM bool
	// neededAt is when autoscaling last had a use for the node, and keptAt when the log last
	// said that it stays for its output.
	neededAt, keptAt time.Time
}

// ref names the node's own task, or one of its leases.
func (n *node) ref(id string) TaskRef { return TaskRef{id, n.Launch.Agent} }

// tasks names the node's own task and all its leases.
func (n *node) tasks() []TaskRef {
	tasks := []TaskRef{n.ref(n.ID)}
	for _, le := range n.leases.sorted() {
		tasks = append(tasks, le.TaskRef)
	}
	return tasks
}

// size is what YARN may use on the node.
func (n *node) size() resource.Amount { return n.Launch.Size.Add(n.leases.total) }

// granted is all that the cluster has granted the node.
func (n *node) granted() resource.Pool {
	return n.Launch.Task.With(n.Launch.Executor...).With(n.Launch.cost(n.leases.total).Pool()...)
}

// serving reports whether the node takes new containers.
func (n *node) serving() bool { return n.State == Running && n.Address != "" && !n.Service }

func (n *node) takesLeases() bool {
	return n.serving() && n.Launch.Elastic && n.trouble() == reason.None
}

// autoscaled reports whether autoscaling has added the node, and it does not drain.
func (n *node) autoscaled() bool { return n.Auto && n.State != Stopping }

// leaving reports whether the node drains, and will be gone by a deadline.
func (n *node) leaving() bool { return n.State == Stopping && !n.NoDeadline }

// hostName is that of the node's host or, while that is unknown, its agent's ID.
func (n *node) hostName() string { return cmp.Or(n.Launch.Host.Name, n.Launch.Agent) }

// leases are those of one node.
type leases struct {
	byID  map[string]*lease
	total resource.Amount
	held  int // So many of them are held for an estimate.
	// ungrantedMB is the memory of those that the cluster has yet to give to the node.
	ungrantedMB int64
	// ended are leases whose containers the RM's last list may still count as allocated.
	ended []lease
	// awaited has, for each new lease that the RM does not show yet, since when its container has waited.
	awaited []time.Time
	// renewAt is zero unless some are permitted. See linger.go.
	renewAt time.Time
}

// discount takes a fall of what the RM has allocated on the node, and forgets the ended leases that this accounts for.
func (l *leases) discount(fallMB int64) {
	for fallMB > 0 && len(l.ended) > 0 && l.ended[0].size.MemMB <= fallMB {
		fallMB, l.ended = fallMB-l.ended[0].size.MemMB, l.ended[1:]
	}
}

// forgetEnded drops the leases that had ended by then.
func (l *leases) forgetEnded(by time.Time) {
	for len(l.ended) > 0 && !l.ended[0].at.After(by) {
		l.ended = l.ended[1:]
	}
}

// mostAwaited bounds that on a node whose RM never catches up.
const mostAwaited = 1000

func (l *leases) await(since time.Time) {
	if len(l.awaited) < mostAwaited {
		l.awaited = append(l.awaited, since)
	}
}

type lease struct {
	TaskRef
	size      resource.Amount
	at        time.Time // It is when the lease was first known, or when it ended.
	held      bool
	ungranted bool
	permitted bool // It lingers for as long as its permit is renewed.
	// unconfirmed is true until the master has spoken of the lease in this session. Its launch
	// may have been lost with the last one, and then the master tells only if it is asked.
	unconfirmed bool
	// letGoAt is when the lease was last told that it is held no more.
	letGoAt time.Time
}

// add ignores a lease that is known already.
func (l *leases) add(now time.Time, ref TaskRef, named task.Lease) {
	if _, known := l.byID[ref.ID]; !known {
		l.byID[ref.ID], l.total = &lease{TaskRef: ref, size: named.Size, at: now, held: named.Held}, l.total.Add(named.Size)
		if named.Held {
			l.held++
		}
	}
}

func (l *leases) setUngranted(le *lease, ungranted bool) {
	if le.ungranted {
		l.ungrantedMB -= le.size.MemMB
	}
	if le.ungranted = ungranted; ungranted {
		l.ungrantedMB += le.size.MemMB
	}
}

func (l *leases) remove(le *lease) {
	l.setUngranted(le, false)
	delete(l.byID, le.ID)
	if l.total = l.total.Sub(le.size); le.held {
		l.held--
	}
}

func (l *leases) sorted() []*lease { return slices.SortedFunc(maps.Values(l.byID), byLeaseID) }

// unconfirmed names those of which the master has yet to speak, by ID. Mostly there are none.
func (l *leases) unconfirmed() (tasks []TaskRef) {
	for _, le := range l.byID {
		if le.unconfirmed {
			tasks = append(tasks, le.TaskRef)
		}
	}
	slices.SortFunc(tasks, func(a, b TaskRef) int { return cmp.Compare(a.ID, b.ID) })
	return tasks
}

func byLeaseID(a, b *lease) int { return cmp.Compare(a.ID, b.ID) }
