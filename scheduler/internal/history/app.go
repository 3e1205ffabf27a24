package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// These bound what one application can make the history keep.
const (
	mostSteps          = 60
	mostAsked          = 10
	longestName        = 120
	longestDiagnostics = 500
)

// briefest is the least time in seconds for which a reason is worth naming.
const briefest = 0.05

// app is all that is known of an application.
type app struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	User        string    `json:"user"`
	Queue       string    `json:"queue"`
	Type        string    `json:"type"`
	State       string    `json:"state"`
	Diagnostics string    `json:"diagnostics,omitempty"`
	Started     time.Time `json:"started"`
	Ended       time.Time `json:"ended,omitzero"`

	Asked   []apiv1.Capacity   `json:"asked,omitempty"`
	Reasons map[string]float64 `json:"reasons,omitempty"`
	// Steps are its life from the start on. When there would be too many, each two become one of twice the Width.
	Steps []step        `json:"steps"`
	Width time.Duration `json:"width"`

	// Total is what the steps have. The RM's count last rose at CountedAt.
	Total     consumption `json:"total"`
	CountedAt time.Time   `json:"countedAt"`

	containers int
	holds      resource.Amount
	listedAt   time.Time
	// The steps have what it did until watchedAt, which is zero while nobody watches. It has had that delay since.
	watchedAt time.Time
	delay     core.Delay
}

// step counts its times in seconds.
type step struct {
	consumption
	Watched float64    `json:"s,omitempty"`
	Waited  [3]float64 `json:"w,omitzero"` // Its index is a reason.Party.
}

func (s *step) add(other step, share float64) {
	s.consumption, s.Watched = s.plus(other.times(share)), s.Watched+other.Watched*share
	for party, seconds := range other.Waited {
		s.Waited[party] += seconds * share
	}
}

func (s step) waited(of float64) apiv1.Waited {
	return apiv1.Waited{
		Bobbin: thousandths(s.Waited[reason.Bobbin]), Cluster: thousandths(s.Waited[reason.Cluster]), YARN: thousandths(s.Waited[reason.YARN]),
		Unwatched: thousandths(max(of-s.Watched, 0)),
	}
}

func millis(t time.Time) float64 { return float64(t.UnixMicro()) / 1000 }

func clip(text string, most int) string { return fmt.Sprintf("%.*s", most, text) }

func newApp(id string, started, now time.Time) *app {
	started = earliest(cmp.Or(started, now), now).Truncate(time.Millisecond) // The RM's clock may be ahead.
	return &app{ID: id, Started: started, CountedAt: started, Width: 250 * time.Millisecond, Reasons: map[string]float64{}}
}

func earliest(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func latest(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

func (a *app) clone() *app {
	c := *a
	c.Asked, c.Reasons, c.Steps = slices.Clone(a.Asked), maps.Clone(a.Reasons), slices.Clone(a.Steps)
	return &c
}

// spread shares something out among the steps between two times. What comes after the end counts for the last moment.
func (a *app) spread(from, to time.Time, what step) {
	to = latest(earliest(to, cmp.Or(a.Ended, to)), a.Started.Add(time.Millisecond))
	from = latest(earliest(from, to.Add(-time.Millisecond)), a.Started)
	for to.Sub(a.Started) > mostSteps*a.Width {
		a.Steps, a.Width = pairs(a.Steps), 2*a.Width
	}
	missing := int(math.Ceil(float64(to.Sub(a.Started))/float64(a.Width))) - len(a.Steps)
	a.Steps = append(a.Steps, make([]step, max(missing, 0))...)
	grid{millis(a.Started), float64(a.Width.Milliseconds()), len(a.Steps)}.share(millis(from), millis(to), func(i int, share float64) { a.Steps[i].add(what, share) })
}

func pairs(steps []step) []step {
	joined := make([]step, (len(steps)+1)/2)
	for i, s := range steps {
		joined[i/2].add(s, 1)
	}
	return joined
}

// see takes what the RM has said at that time. Of what it has used since, that share stood on Bobbin's room.
func (a *app) see(now time.Time, listed core.App, share tally) {
	a.Name, a.User, a.Queue, a.Type = clip(listed.Name, longestName), clip(listed.User, longestName), clip(listed.Queue, longestName), clip(listed.Type, longestName)
	a.State, a.Diagnostics = listed.State, clip(listed.Diagnostics, longestDiagnostics)
	a.containers, a.holds, a.listedAt = listed.Containers, listed.Allocated, now
	for _, r := range listed.Requests {
		asked := apiv1.Capacity{Containers: r.Count, Size: apiv1.SizeOf(r.Size), Label: clip(r.Label, longestName)}
		if i := slices.IndexFunc(a.Asked, func(c apiv1.Capacity) bool { return c.Size == asked.Size && c.Label == asked.Label }); i >= 0 {
			a.Asked[i].Containers = max(a.Asked[i].Containers, r.Count)
		} else if len(a.Asked) < mostAsked {
			a.Asked = append(a.Asked, asked)
		}
	}
	if more := counted(listed).beyond(a.Total.Used); more != (tally{}) || a.containers == 0 {
		a.count(now, more, share)
	}
}

func counted(listed core.App) tally {
	return tally{float64(listed.MBSeconds), float64(listed.VCoreSeconds)}
}

func (a *app) count(now time.Time, used, share tally) {
	more := consumption{used.by(share), used}
	a.spread(a.CountedAt, now, step{consumption: more})
	a.Total, a.CountedAt = a.Total.plus(more), now
}

// uncounted is what it has used since the RM's last count, if it has held the same.
func (a *app) uncounted(now time.Time) tally {
	return tallyOf(a.holds).times(max(now.Sub(a.CountedAt).Seconds(), 0))
}

// watch brings the steps up to now. From then on it has that delay, unless watching is false.
func (a *app) watch(now time.Time, watching bool, delay core.Delay, manager string) {
	if until := earliest(now, cmp.Or(a.Ended, now)); !a.watchedAt.IsZero() && until.After(a.watchedAt) {
		s := step{Watched: until.Sub(a.watchedAt).Seconds()}
		if a.delay.Reason != reason.None {
			s.Waited[a.delay.Party] = s.Watched
			a.Reasons[a.delay.Reason.On(manager)] += s.Watched
		}
		a.spread(a.watchedAt, until, s)
	}
	if a.watchedAt, a.delay = now, delay; !watching {
		a.watchedAt = time.Time{}
	}
}

// settle makes an ended application's steps add up to the RM's last word, which may be below an earlier count.
// The RM counts its last containers twice for a moment, so the excess comes off the last steps.
func (a *app) settle(used tally) {
	excess, kept := a.Total.Used.beyond(used), int(math.Ceil(float64(a.Ended.Sub(a.Started))/float64(a.Width)))
	for ; len(a.Steps) > max(kept, 1); a.Steps = a.Steps[:len(a.Steps)-1] {
		a.Steps[len(a.Steps)-2].add(step{consumption: a.Steps[len(a.Steps)-1].consumption}, 1)
	}
	for i := range slices.Backward(a.Steps) {
		s := &a.Steps[i]
		factor := s.Used.beyond(excess).over(s.Used, whole)
		a.Total.Leased, excess = a.Total.Leased.beyond(s.Leased.beyond(s.Leased.by(factor))), excess.beyond(s.Used)
		s.Leased, s.Used, s.Watched = s.Leased.by(factor).rounded(), s.Used.by(factor).rounded(), thousandths(s.Watched)
		for party, seconds := range s.Waited {
			s.Waited[party] = thousandths(seconds)
		}
	}
	a.Total.Used, a.containers, a.holds = used, 0, resource.Amount{}
}

// sum is all steps as one.
func (a *app) sum() (all step) {
	for _, s := range a.Steps {
		all.add(s, 1)
	}
	return all
}

// export takes an application that runs to have lasted until now.
func (a *app) export(now time.Time) apiv1.Application {
	end := cmp.Or(a.Ended, now)
	out := apiv1.Application{
		ID: a.ID, Name: a.Name, User: a.User, Queue: a.Queue, Type: a.Type, State: a.State, Diagnostics: a.Diagnostics, Started: a.Started, Ended: a.Ended,
		Asked: append([]apiv1.Capacity{}, a.Asked...), Containers: a.containers, Holds: apiv1.SizeOf(a.holds), Waits: []apiv1.Wait{},
		Consumption: a.Total.export(), Waited: a.sum().waited(end.Sub(a.Started).Seconds()), Reasons: map[string]float64{}, Timeline: []apiv1.Step{},
	}
	for why, seconds := range a.Reasons {
		if seconds >= briefest {
			out.Reasons[why] = thousandths(seconds)
		}
	}
	for i, s := range a.Steps {
		begin := a.Started.Add(time.Duration(i) * a.Width)
		if seconds := min(a.Width, end.Sub(begin)).Seconds(); seconds > 0 {
			out.Timeline = append(out.Timeline, apiv1.Step{Time: begin, Seconds: thousandths(seconds), Holds: s.Used.times(1 / seconds).size(), Waited: s.waited(seconds)})
		}
	}
	return out
}
