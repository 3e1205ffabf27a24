package core

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
)

const (
	// settleTime is how long the master has to list its tasks. The list has no last entry,
	// and until it is over some leases are unknown, so nothing is launched meanwhile.
	settleTime = time.Second
	// listInterval is how often the master is asked for all its tasks, in case a status was lost.
	listInterval = 5 * time.Minute
	// askAgain is how often the master is asked about tasks of which it has said nothing. A
	// new master is silent about an agent's tasks until that agent has found it.
	askAgain = 3 * time.Second

	// The master answers for each task on its one thread, so they are named in batches.
	batchSize     = 1000
	batchInterval = 200 * time.Millisecond
)

// session is one connection to the master. Any status may have been lost before it began,
// so it keeps asking the master about the tasks, which is called reconciling.
type session struct {
	connected  bool
	since      time.Time
	notices    []Maintenance
	suppressed bool // The master has been asked to send no offers.

	listingAt time.Time // It is when a list of the master's last brought news.
	listAt    time.Time // It is when next to ask for all that the master knows.
	askAt     time.Time // It is when to name the unconfirmed nodes and leases again.
	unasked   []TaskRef // These are to be named in the next batches.
	batchAt   time.Time
}

// settled reports whether the master has had the time to say what runs.
func (s *session) settled(now time.Time) bool { return s.connected && now.Sub(s.since) >= settleTime }

func (s *session) reconcile(now time.Time, f *fleet, out *outbox) {
	for _, n := range f.nodes {
		if n.doubted && now.Sub(s.listingAt) >= settleTime {
			n.doubted = false
			n.block.extend(reason.Reconciling, s.relist(now))
		}
	}
	all := !now.Before(s.listAt)
	if all {
		out.ListTasks, s.listAt, s.unasked = true, now.Add(listInterval), nil
	}
	if all || len(s.unasked) == 0 && !now.Before(s.askAt) {
		s.askAt = now.Add(askAgain)
		for _, n := range f.nodes {
			if n.State != Pending && (all || n.unconfirmed) {
				s.unasked = append(s.unasked, n.tasks()...)
			} else {
				s.unasked = append(s.unasked, n.leases.unconfirmed()...)
			}
		}
	}
	if len(s.unasked) > 0 && !now.Before(s.batchAt) {
		size := min(len(s.unasked), batchSize)
		out.Verify, s.unasked, s.batchAt = s.unasked[:size], s.unasked[size:], now.Add(batchInterval)
	}
}

// relist has the master asked for all that it knows, and returns when it will have answered.
// It waits a little, which leaves other nodes the time to need the same.
func (s *session) relist(now time.Time) (answered time.Time) {
	if soon := now.Add(askAgain); soon.Before(s.listAt) {
		s.listAt = soon
	}
	if s.listAt.Before(now) { // This round asks.
		return now.Add(settleTime)
	}
	return s.listAt.Add(settleTime)
}
