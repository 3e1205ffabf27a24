package ledger

import "time"

// drain is a node's way out: it takes no new work, and waits for the old.
type drain struct {
	begun    bool
	deadline time.Time
	apps     map[string]bool // that ran here, and may still need their shuffle data or logs
	measure  bool            // ask the RM whether the node is vacant
	vacant   bool            // the RM has the node at size 0, with nothing allocated, and has been sent no size since
}

// Drain begins to empty the node, for at most grace. A repeat can only shorten that.
func (l *Ledger) Drain(now time.Time, grace time.Duration) {
	if deadline := now.Add(grace); !l.drain.begun || deadline.Before(l.drain.deadline) {
		l.drain.begun, l.drain.deadline = true, deadline
	}
	for _, le := range l.leases {
		le.expire(now)
	}
	l.drain.measure = true
	l.settle(now)
}

// Drained reports whether it is time to stop the NM.
func (l *Ledger) Drained(now time.Time) bool {
	d := &l.drain
	unneeded := (d.vacant || !l.rm.known) && len(l.live) == 0 && len(l.rm.untold) == 0 && len(d.apps) == 0
	return d.begun && (unneeded || !now.Before(d.deadline))
}

// Forget takes an application that needs the node no more: it is over, and its logs
// are where they belong.
func (l *Ledger) Forget(app string) { delete(l.drain.apps, app) }
