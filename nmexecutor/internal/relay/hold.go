package relay

import (
	"context"
	"time"

	"github.com/bobbin-project/bobbin/internal/ledger"
)

// An NM hears only in the reply to a heartbeat, and speaks only while it waits for none. So the
// relay holds each reply back until either side has news, and has the NM call again at once. A
// new lease then reaches the NM without delay. That the NM has news, it shows by a line in its log.

// calmHold is the longest that a reply is held. It is also how late the relay can hear of news that leaves no line.
const calmHold = 500 * time.Millisecond

// Stir says that the NM has written to its log. Until the first call the relay holds no reply, and
// the NM pauses between its heartbeats instead.
func (r *Relay) Stir() {
	r.holds.Store(true)
	r.stirred.Ring()
}

// Wake says that a turn has changed the ledger.
func (r *Relay) Wake() {
	r.forRM.Ring()
	r.forNM.Ring()
}

// hold returns when it is time to answer a heartbeat, or false if the NM has hung up.
func (r *Relay) hold(ctx context.Context) bool {
	for began := time.Now(); ; {
		var longest time.Duration
		r.turn(func(_ time.Time, l *ledger.Ledger) {
			switch {
			case l.HasNews(), r.toNM.resync, r.toNM.pending != nil:
			case l.Calm():
				longest = calmHold
			default:
				longest = nmInterval
			}
		})
		select {
		case <-r.forNM:
			continue
		case <-r.stirred:
		case <-time.After(longest - time.Since(began)):
		case <-ctx.Done():
		}
		return ctx.Err() == nil
	}
}
