package core

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// AMs must have been all that runs, with no room for any task, for one of these times before one is stopped.
const (
	deadlockTime = 10 * time.Second // This holds if they would block each other on empty agents too.
	stallTime    = 5 * time.Minute  // This holds if a neighbour may be to blame, or a quota that Bobbin cannot see.
)

// stoppedAMLag is how long after an AM's end its requests may still be in the estimate. YARN
// would put a new AM on a lease for those, and the deadlock would be back.
const stoppedAMLag = time.Second

// mostStops is how many AMs of one application are stopped before that counts as no use.
const mostStops = 3

// standstill is a time in which only AMs run, and each of them waits for room.
type standstill struct {
	since time.Time
	ams   int
	// stopAt is the time before which no AM is told to stop, since one has just been.
	stopAt time.Time
}

// breakDeadlock stops an AM that has the room that another's tasks need. Tasks may be
// larger than admission could know, and YARN may put an AM on a task's lease.
//
// It stops the youngest that is known to have an attempt left. The oldest would be no use,
// since YARN gives that application the next room again. To stop an AM on a node without
// leases would not help either.
func (r *round) breakDeadlock() {
	running := slices.DeleteFunc(slices.Clone(r.apps), func(rq *requester) bool { return rq.Containers == 0 })
	if !r.deadlocked(running) {
		return
	}
	for _, rq := range slices.Backward(running[1:]) {
		if rq.home == nil || rq.home.agent == nil || rq.home.node.leases.total.IsZero() {
			continue
		}
		switch answer := r.questions.ask(r.now, Question{HasAttemptLeft, rq.ID}, askInterval); {
		case answer.Verdict == unanswered:
			return
		case answer.Verdict == Yes && (len(rq.stoppedAMs) < mostStops || slices.Contains(rq.stoppedAMs, answer.Container)):
			r.stopAM(rq, answer.Container, len(running))
			return
		}
	}
	for _, rq := range running {
		if i := slices.IndexFunc(rq.waits, func(w Wait) bool { return w.Reason == rq.stopped }); i >= 0 && r.lacksRoom(rq) {
			rq.waits[i].Reason = reason.AMDeadlock
		}
	}
}

func (r *round) stopAM(rq *requester, container string, among int) {
	still, n := &r.demand.standstill, rq.home.node
	if r.now.Before(still.stopAt) {
		return
	}
	if !slices.Contains(rq.stoppedAMs, container) {
		rq.stoppedAMs = append(rq.stoppedAMs, container)
	}
	still.stopAt, n.stoppingAM = r.now.Add(repeatInterval), true
	r.out.tell(n, task.Message{Abort: container})
	r.out.warnf("%d ApplicationMasters leave no room for any of their tasks, so that of %s is stopped, to start again later: lower YARN's limit on them", among, rq.ID)
}

// deadlocked reports whether the applications' AMs have been in each other's way for long
// enough. That some application has room is no sign of progress: YARN lets none pass an
// earlier one that lacks headroom.
func (r *round) deadlocked(running []*requester) bool {
	still := &r.demand.standstill
	progress := slices.ContainsFunc(running, func(rq *requester) bool { return rq.Containers > 1 })
	if progress {
		for _, rq := range r.apps {
			rq.stoppedAMs = nil
		}
	}
	if progress || len(running) < 2 || slices.ContainsFunc(running, func(rq *requester) bool { return len(rq.Requests) == 0 }) {
		*still = standstill{}
		return false
	}
	if len(running) != still.ams {
		*still = standstill{since: r.now, ams: len(running)}
	}
	stalled := r.now.Sub(still.since)
	if stalled >= deadlockTime && slices.ContainsFunc(running, r.lacksRoom) && !slices.ContainsFunc(running, r.blamesNeighbours) {
		return true
	}
	var ams resource.Amount
	for _, rq := range running {
		ams = ams.Add(rq.amSize)
	}
	return stalled >= stallTime && slices.ContainsFunc(running, func(rq *requester) bool {
		fitsWithoutOthers := func(w *worker) bool { return w.forTasks().Add(ams.Sub(rq.amSize)).Covers(rq.next().Size) }
		return !rq.unmetSince.IsZero() && r.now.Sub(rq.unmetSince) >= stallTime && r.lacksRoom(rq) &&
			find(r.index.candidates(rq, everyWorker), fitsWithoutOthers) != nil
	})
}

// lacksRoom reports whether the application waits for room that another AM may have.
func (r *round) lacksRoom(rq *requester) bool {
	most := r.config.MaxLeased.Min(r.config.mostLeased(podLimit{}))
	switch rq.stopped {
	case reason.ClusterMax, reason.NodeMax:
	case reason.Quota:
		leased := r.config.MaxLeased.Sub(r.leasable)
		most = most.Min(leased.Add(r.withinQuota(r.leasable)))
	case reason.PodLimit:
		couldHold := func(w *worker) bool {
			return w.agent != nil && r.config.mostLeased(w.node.podLimit).Covers(rq.next().Size.Basic())
		}
		if find(r.index.candidates(rq, everyWorker), couldHold) == nil {
			return false
		}
	default:
		if !rq.stopped.OfferHelps() {
			return false
		}
	}
	return most.Covers(rq.next().Size.Basic())
}

// blamesNeighbours reports whether it lacks only room that the cluster's other users have.
func (r *round) blamesNeighbours(rq *requester) bool {
	return r.lacksRoom(rq) && find(r.index.candidates(rq, everyWorker), func(w *worker) bool {
		if w.agent == nil {
			return false
		}
		more := w.potential().Beyond(w.node.size()).Min(r.withinQuota(r.leasable)).Min(r.config.mayGrow(w.node))
		return w.vacant.Add(more).Covers(rq.next().Size)
	}) != nil
}
