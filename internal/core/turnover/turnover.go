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
	// briskRate is how many short leases must end in a second, on average over about memory.
	briskRate = 20
	memory    = 5 * time.Second
	// linger spans one heartbeat of an AM, by way of which the next container comes.
	linger = 1200 * time.Millisecond
	// maxAge bounds how long such a lease keeps its room from a neighbour who has come to want it, and
	// how long it goes on being used after the scheduler's death.
	maxAge = 10 * time.Second
)

// A Meter follows how fast leases turn over. Its zero value has seen none.
type Meter struct {
	ends float64 // Each counts for less, the longer it lies before at.
	at   time.Time
}

// Ended takes the end of a lease that has had a container, and how long it lasted.
func (m *Meter) Ended(now time.Time, age time.Duration) {
	if age < 2*maxAge { // It would have served another, or has done so until it was too old.
		m.ends, m.at = m.faded(now)+1, now
	}
}

// Terms returns those of a new lease, given the config's.
func (m *Meter) Terms(now time.Time, terms task.LeaseData) task.LeaseData {
	if terms.Linger == 0 && m.faded(now)/memory.Seconds() >= briskRate {
		terms.Linger, terms.MaxAge = linger, min(terms.MaxAge, maxAge)
	}
	return terms
}

func (m *Meter) faded(now time.Time) float64 {
	return m.ends * math.Exp(-now.Sub(m.at).Seconds()/memory.Seconds())
}
