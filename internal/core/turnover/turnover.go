// Package turnover decides when leases linger though the config does not ask for that.
//
// A lease that ends with its container costs the RM two resizes. Where short containers follow
// each other fast, the RM falls behind with those, and a lease that waits for the next container
// hardly waits at all.
package turnover

import (
	"math"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/task"
)

const (
	// briskRate is how many short leases must end in a second, on average over about memory. An RM
	// with 100 queues and 1,000 applications keeps up with the resizes of about twice as many.
	briskRate = 10
	memory    = 5 * time.Second
	short     = 20 * time.Second
	// linger spans one heartbeat of an AM, by way of which the next container comes.
	linger = 1200 * time.Millisecond
)

// Such a lease lingers only within its Permit, which the scheduler renews after each Renewal. So that
// is the longest that it serves further containers once the scheduler has died, or its room is wanted.
const (
	Permit  = 10 * time.Second
	Renewal = Permit / 2
)

// A Meter follows how fast leases turn over. Its zero value has seen none.
type Meter struct {
	// Each end counts for less, the longer it lies before at.
	short, long float64
	at          time.Time
}

// Ended takes the end of a lease that has had a container, and how long it lasted.
func (m *Meter) Ended(now time.Time, age time.Duration) {
	if *m = m.faded(now); age < short {
		m.short++
	} else {
		m.long++
	}
}

// Terms returns those of a new lease, given the config's.
func (m *Meter) Terms(now time.Time, terms task.LeaseData) task.LeaseData {
	if ends := m.faded(now); terms.Linger == 0 && ends.short >= max(briskRate*memory.Seconds(), ends.long) {
		terms.Linger, terms.MaxAge = linger, min(terms.MaxAge, Permit)
	}
	return terms
}

func (m *Meter) faded(now time.Time) Meter {
	left := math.Exp(-now.Sub(m.at).Seconds() / memory.Seconds())
	return Meter{m.short * left, m.long * left, now}
}
