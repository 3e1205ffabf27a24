package ledger

import (
	"maps"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/task"
)

// uploadPatience is how long the NM has to upload an application's logs. An NM that could
// not prepare the upload, as when HDFS was away, never reports on it.
const uploadPatience = 3 * time.Hour

// drain is a node's way out: it takes no new work, and waits for the old.
type drain struct {
	begun    bool
	deadline time.Time // It is zero for a drain that must lose nothing.

	// apps have run here, and may still need their shuffle data or logs. One that is over
	// has the time until which the node waits for the upload of its logs.
	apps map[string]time.Time
	// servesLogsUntil is when the NM deletes the last of the logs that are never uploaded.
	servesLogsUntil time.Time

	measure bool // The RM is to be asked whether the node is vacant.
	bare    bool // The last size that the RM was sent was Bare.
	vacant  bool // The RM has the node at size 0, with nothing allocated, and has been sent no size since.
}

// Drain begins to empty the node, for at most grace. A repeat can only shorten that.
// With task.NoDeadline, or what is left of it, the node stays for as long as it is needed.
func (l *Ledger) Drain(now time.Time, grace time.Duration) {
	d := &l.drain
	if deadline := now.Add(grace); grace < task.NoDeadline/2 && (d.deadline.IsZero() || deadline.Before(d.deadline)) {
		d.deadline = deadline
	}
	for _, le := range l.leases {
		le.expire(now)
	}
	d.begun, d.measure = true, true
	l.settle(now)
}

// Drained reports whether it is time to stop the NM.
func (l *Ledger) Drained(now time.Time) bool {
	d := &l.drain
	if !d.begun {
		return false
	}
	d.giveUpUploads(now)
	unneeded := (d.vacant || !l.rm.known) && len(l.live) == 0 && len(l.rm.untold) == 0 && len(d.apps) == 0
	if d.deadline.IsZero() {
		return unneeded && !now.Before(d.servesLogsUntil)
	}
	return unneeded || !now.Before(d.deadline)
}

// Idle reports whether a drain that must lose nothing would find nothing to wait for.
func (l *Ledger) Idle(now time.Time) bool {
	return len(l.leases)+len(l.live)+len(l.drain.apps) == 0 && !now.Before(l.drain.servesLogsUntil)
}

// AwaitUpload takes an application that is over, and whose logs the NM will now upload.
func (l *Ledger) AwaitUpload(now time.Time, app string) {
	l.drain.giveUpUploads(now)
	if _, ranHere := l.drain.apps[app]; ranHere {
		l.drain.apps[app] = now.Add(uploadPatience)
	}
}

// ServeLogs takes an application that is over, and whose logs only the NM can serve. It
// keeps them until that time.
func (l *Ledger) ServeLogs(app string, until time.Time) {
	if _, ranHere := l.drain.apps[app]; ranHere {
		l.drain.servesLogsUntil = until
		l.Forget(app)
	}
}

// Forget takes an application that needs the node no more: it is over, and its logs
// are where they belong.
func (l *Ledger) Forget(app string) { delete(l.drain.apps, app) }

func (d *drain) giveUpUploads(now time.Time) {
	maps.DeleteFunc(d.apps, func(_ string, until time.Time) bool { return !until.IsZero() && now.After(until) })
}
