package history

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// gapPatience is how long a gap waits for the ends of its leases before it is stored without.
const gapPatience = 10 * time.Second

// A gap is a time in which no scheduler knew what the cluster had granted. Nothing was launched or
// leased in it, so what is there at both its ends was there throughout. Of each lease that has ended
// in it, the cluster tells the next scheduler when.
type gap struct {
	mark // It is where the last span has ended, and so where a gap would begin.
	// kept is the level that the master has confirmed since, before any new lease.
	kept level
	// released has, by ID, the leases whose ends have been told since the last gap was filled or the last span closed.
	released map[string]release
	// unfilled is set while the last gap waits for more of those.
	unfilled *unfilled
}

// mark is the state at one time.
type mark struct {
	Time  time.Time `json:"time"`
	Level level     `json:"level"`
}

type release struct {
	size tally
	at   time.Time
}

type unfilled struct {
	to      time.Time
	missing tally // So much was leased at the gap's start, and not at its end.
}

// Hear takes each status of a task.
func (r *Recorder) Hear(status core.Status) {
	if status.EndedAt.IsZero() {
		return
	}
	if lease, ok := task.ParseLease(status.ID); ok {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.gap.released[status.ID] = release{tallyOf(lease.Size), status.EndedAt}
	}
}

// endGap adds a span for the time since the mark, with what was held at both its ends.
func (r *Recorder) endGap(now time.Time) {
	from := r.gap.mark
	if from.Time.IsZero() {
		return
	}
	both := from.Level.with(r.gap.kept, tally.min)
	both.Demand, both.Used, both.Idle = tally{}, tally{}, tally{}
	s := span{From: from.Time, To: now, Peak: both, Gap: now.Sub(from.Time).Seconds()}
	s.Sum = s.Sum.plus(both, s.Gap)
	r.spans, r.unsaved, r.gap.unfilled = append(r.spans, s), r.unsaved+1, &unfilled{now, from.Level.Leased.beyond(both.Leased)}
}

// fillGap adds the leases that have ended within the last gap. That is filled once all are told, or there is no time left.
func (r *Recorder) fillGap(now time.Time, hurry bool) {
	for i := len(r.spans) - r.unsaved; i < len(r.spans) && r.gap.unfilled != nil; i++ {
		s, untold, held := &r.spans[i], r.gap.unfilled.missing, tally{}
		if !s.To.Equal(r.gap.unfilled.to) {
			continue
		}
		for _, lease := range r.gap.released {
			if !lease.at.Before(s.From) && lease.at.Before(s.To) {
				untold, held = untold.beyond(lease.size), held.plus(lease.size.times(lease.at.Sub(s.From).Seconds()))
			}
		}
		// The last scheduler may have been told of the rest, after its last save.
		s.Sum.Leased = s.Peak.Leased.times(s.Gap).plus(held).plus(untold.times(min(Interval.Seconds(), s.Gap) / 2))
		if untold.MB > 0 && !hurry && now.Sub(s.To) < gapPatience {
			return
		}
	}
	r.gap.unfilled = nil
	clear(r.gap.released)
}
