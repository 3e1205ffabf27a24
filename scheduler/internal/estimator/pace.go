package estimator

import "time"

const (
	// interval is the usual time from one look at the RM to the next. Half of it adds to the wait of a container.
	interval = 150 * time.Millisecond
	// briskInterval takes its place for livelyTime after the demand has changed. An application
	// that has just started, or got or lost a container, is the one that asks next.
	briskInterval = 20 * time.Millisecond
	livelyTime    = 10 * time.Second
	// The looks may take one part in briskShare of the time. Once they have taken more than
	// that for briskCredit, as on a large or a slow RM, they fall back to the usual interval.
	briskShare  = 5
	briskCredit = 5 * time.Second
)

// pace says when to look at the RM next.
type pace struct {
	livelyUntil time.Time
	// paidAt is when the time that has passed will have made up for the looks so far.
	paidAt time.Time
}

// stir takes a change of the demand.
func (p *pace) stir(now time.Time) { p.livelyUntil = now.Add(livelyTime) }

func (p *pace) lively(now time.Time) bool { return now.Before(p.livelyUntil) }

// next takes the times of a look, and returns the pause that is to follow it.
func (p *pace) next(began, ended time.Time, mayBeBrisk bool) time.Duration {
	cost := ended.Sub(began)
	debt := min(max(p.paidAt.Sub(began), 0)+briskShare*cost, briskCredit+cost+interval)
	if p.paidAt = began.Add(debt); p.lively(ended) && debt < briskCredit && mayBeBrisk {
		return briskInterval
	}
	return max(interval-cost, briskInterval)
}
