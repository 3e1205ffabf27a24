package history

import (
	"encoding/json"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// level is the cluster's totals at one time or, in a span, their sums over time.
type level struct {
	Leased   tally `json:"leased,omitzero"`
	Fixed    tally `json:"fixed,omitzero"`
	Overhead tally `json:"overhead,omitzero"`
	Services tally `json:"services,omitzero"`
	// These three are zero while the RM is away.
	Demand tally `json:"demand,omitzero"`
	Used   tally `json:"used,omitzero"`
	Idle   tally `json:"idle,omitzero"`
}

func levelOf(t core.Totals) level {
	return level{tallyOf(t.Leased), tallyOf(t.Fixed), tallyOf(t.Overhead), tallyOf(t.Services), tallyOf(t.Demand), tallyOf(t.Used), tallyOf(t.Idle)}
}

// with combines each total with the same one of another level.
func (l level) with(m level, f func(a, b tally) tally) level {
	return level{f(l.Leased, m.Leased), f(l.Fixed, m.Fixed), f(l.Overhead, m.Overhead), f(l.Services, m.Services), f(l.Demand, m.Demand), f(l.Used, m.Used), f(l.Idle, m.Idle)}
}

// plus adds so many seconds at another level.
func (l level) plus(m level, seconds float64) level {
	return l.with(m, func(a, b tally) tally { return a.plus(b.times(seconds)) })
}

// span is what the cluster has had for a stretch of time. Each begins where the last has ended.
type span struct {
	key  int64
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	Sum  level     `json:"sum"`
	Peak level     `json:"peak"`
	// Other has the most of the other resource types in the demand, the leases, the fixed sizes and the use.
	Other [4]resource.Counts `json:"other,omitzero"`
	// The RM was in sight for SeenRM of its seconds. Gap of them are filled in.
	SeenRM float64 `json:"seenRM,omitempty"`
	Gap    float64 `json:"gap,omitempty"`
}

func (s *span) seconds() float64 { return s.To.Sub(s.From).Seconds() }

// extend makes the span last until a later time, up to which the totals have stood so.
func (s *span) extend(to time.Time, t core.Totals) {
	next := span{From: s.To, To: to, Peak: levelOf(t), Other: [4]resource.Counts{t.Demand.Other, t.Leased.Other, t.Fixed.Other, t.Used.Other}}
	if next.Sum = next.Sum.plus(next.Peak, next.seconds()); t.SeesRM {
		next.SeenRM = next.seconds()
	}
	s.join(next)
}

func (s *span) join(next span) {
	s.key, s.To, s.SeenRM, s.Gap = next.key, next.To, s.SeenRM+next.SeenRM, s.Gap+next.Gap
	s.Sum, s.Peak = s.Sum.plus(next.Sum, 1), s.Peak.with(next.Peak, tally.max)
	for i, counts := range next.Other {
		s.Other[i] = s.Other[i].Max(counts)
	}
}

// coarsen joins the spans that lie in the same slot of the width that is given for each. A width of 0 joins none.
func coarsen(spans []span, width func(span) time.Duration) (joined []span) {
	for _, s := range spans {
		last, slot := len(joined)-1, width(s)
		if last >= 0 && slot > 0 && joined[last].From.Truncate(slot).Equal(s.From.Truncate(slot)) && s.To.Sub(s.From) <= slot {
			joined[last].join(s)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// thin leaves the last hour as it is, two days by the minute, and the rest by the hour.
func thin(spans []span, now time.Time) []span {
	return coarsen(spans, func(s span) time.Duration {
		switch age := now.Sub(s.To); {
		case age > 2*day:
			return time.Hour
		case age > time.Hour:
			return time.Minute
		}
		return 0
	})
}

func loadSpans(tx *bolt.Tx) (spans []span, err error) {
	err = spanTable.in(tx).ForEach(func(key, value []byte) error {
		s := span{key: microsOf(key)}
		err := json.Unmarshal(value, &s)
		// A copy may have got some of a joined span's parts before.
		for len(spans) > 0 && !spans[len(spans)-1].From.Before(s.From) {
			spans = spans[:len(spans)-1]
		}
		spans = append(spans, s)
		return err
	})
	return spans, err
}

func thinStored(tx *bolt.Tx, now time.Time) error {
	before, err := loadSpans(tx)
	if err != nil {
		return err
	}
	after := int64(0)
	for _, s := range thin(before, now) {
		i, _ := slices.BinarySearchFunc(before, s.key, func(s span, key int64) int { return int(s.key - key) })
		if !before[i].From.Equal(s.From) {
			if err := spanTable.cut(tx, after, s.key); err != nil {
				return err
			}
			if err := putJSON(tx, spanTable, s.key, s); err != nil {
				return err
			}
		}
		after = s.key
	}
	return nil
}

func putJSON[T any](tx *bolt.Tx, t table, key int64, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return t.put(tx, key, text)
}

func loadJSON[T any](tx *bolt.Tx, t table) (all []T, err error) {
	err = t.in(tx).ForEach(func(_, text []byte) error {
		all = append(all, *new(T))
		return json.Unmarshal(text, &all[len(all)-1])
	})
	return all, err
}

// sample has the span's means. Those that only the RM knows are over the time in which it was seen.
func (s span) sample() apiv1.Sample {
	mean := func(sum tally, seconds float64, other resource.Counts) apiv1.Size {
		size := sum.times(1 / max(seconds, 1e-9)).size()
		size.Other = other
		return size
	}
	return apiv1.Sample{
		Time: s.To, Seconds: thousandths(s.seconds()), Unknown: s.SeenRM < s.seconds()/2, Gap: s.Gap >= s.seconds()/2,
		Demand: mean(s.Sum.Demand, s.SeenRM, s.Other[0]), Leased: mean(s.Sum.Leased, s.seconds(), s.Other[1]),
		Fixed: mean(s.Sum.Fixed, s.seconds(), s.Other[2]), Used: mean(s.Sum.Used, s.SeenRM, s.Other[3]),
	}
}
