package history

import (
	"sync"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

const (
	// longestPause is far above the time between two rounds. After a longer one the process has been frozen.
	longestPause = 10 * time.Second
	// lostAfter is how long an application may be in none of the RM's lists before it counts as forgotten there.
	lostAfter = time.Minute
	// endsOverlap is how far each reading of the ended applications reaches back before the last.
	endsOverlap = time.Minute
	// endsInterval is how often they are read in case one has come and gone unseen.
	endsInterval = 20 * time.Second
)

// Recorder keeps the history for one term as the leader. It is safe for concurrent use. The
// methods that the scheduler's loop calls, which are Observe, See, Hear and Bury, never wait for the disk.
type Recorder struct {
	file    *File
	manager string
	loaded  chan struct{}

	mu    sync.Mutex
	ready bool // The file is read. Nothing is recorded before.

	// totals have held since at, which is zero before the first round.
	totals core.Totals
	at     time.Time
	// open is the span that is being measured, and is nil during a gap. The last unsaved of spans are not in the file yet.
	open    *span
	spans   []span
	unsaved int
	gap     gap

	// apps has those that run, and those that have ended but may still use more. ended has the next that the file is to get.
	apps  map[string]*app
	ended []*app
	// share is how much of all that is used stands on room that Bobbin holds.
	share    tally
	listedAt time.Time
	// The ended applications were last read at endsAt, and are next to be read from endsSince. done has, by ID, when those ended that such a reading may repeat.
	endsAt, endsSince time.Time
	done              map[string]time.Time

	buried []apiv1.Node
	saved  saved
}

// NewRecorder returns one that records nothing until it has been loaded. The cluster's manager is named in lower case.
func NewRecorder(file *File, manager string) *Recorder {
	return &Recorder{file: file, manager: manager, loaded: make(chan struct{}), apps: map[string]*app{}, done: map[string]time.Time{}, share: whole, gap: gap{released: map[string]release{}}}
}

// File returns the one that it writes to.
func (r *Recorder) File() *File { return r.file }

// Observe takes the result of a round, which holds until the next.
func (r *Recorder) Observe(now time.Time, totals core.Totals, delays map[string]core.Delay) {
	r.mu.Lock()
	defer r.mu.Unlock()
	frozen := now.Sub(r.at) > longestPause
	if r.open != nil && !frozen && now.After(r.open.To) {
		r.open.extend(now, r.totals)
	}
	switch {
	case r.open != nil && (frozen || !totals.Settled):
		r.closeSpan()
		r.open, r.gap.kept = nil, levelOf(totals)
	case r.open == nil && (!totals.Settled || !r.ready):
		r.gap.kept = levelOf(totals)
	case r.open == nil && now.After(r.gap.Time):
		r.endGap(now)
		r.open = &span{From: now, To: now}
	}
	for id, a := range r.apps {
		if frozen {
			a.watchedAt = time.Time{}
		}
		if watching := totals.SeesRM && a.listedAt.Equal(r.listedAt); watching == a.watchedAt.IsZero() || a.delay != delays[id] {
			a.watch(now, watching, delays[id], r.manager)
		}
	}
	if used := tallyOf(totals.Used); totals.SeesRM && totals.Settled {
		if totals.MemoryOnly { // A container counts as one vcore, whatever its lease has.
			used.VCores = min(used.VCores, totals.Leased.Add(totals.Fixed).CPUs())
		}
		r.share = used.over(tallyOf(totals.Used.Add(totals.StaticUsed)), r.share)
	}
	r.totals, r.at = totals, now
}

// closeSpan ends the open span, and begins the next.
func (r *Recorder) closeSpan() {
	if r.open.To.After(r.open.From) {
		r.spans, r.unsaved = append(r.spans, *r.open), r.unsaved+1
	}
	r.gap.mark = mark{r.open.To, levelOf(r.totals)}
	r.open = &span{From: r.open.To, To: r.open.To}
}

// See takes the RM's list of the applications that run.
func (r *Recorder) See(yarn core.Estimate) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.ready || !yarn.Taken.After(r.listedAt) {
		return
	}
	r.listedAt = yarn.Taken
	for _, listed := range yarn.Apps {
		if a := r.appOf(listed, yarn.Taken); a != nil && a.Ended.IsZero() {
			a.see(yarn.Taken, listed, r.share)
		}
	}
}

// appOf returns nil for an application that is over.
func (r *Recorder) appOf(listed core.App, now time.Time) *app {
	if _, over := r.done[listed.ID]; !over && r.apps[listed.ID] == nil {
		r.apps[listed.ID] = newApp(listed.ID, listed.Started, now)
	}
	return r.apps[listed.ID]
}

// An End is an application that the RM lists as ended.
type End struct {
	core.App
	At    time.Time
	Final bool // It will use no more.
}

// EndsWanted reports whether the applications that have ended since some time should be read now.
func (r *Recorder) EndsWanted(now time.Time) (since time.Time, wanted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	wanted = now.Sub(r.endsAt) >= endsInterval
	for _, a := range r.apps {
		wanted = wanted || a.listedAt.Before(r.listedAt) || !a.Ended.IsZero()
	}
	return r.endsSince, wanted && r.ready && r.totals.SeesRM
}

// End takes such a reading, with the time at which it was begun.
func (r *Recorder) End(now time.Time, ends []End) {
	r.mu.Lock()
	defer r.mu.Unlock()
	since := now
	for _, end := range ends {
		a := r.appOf(end.App, now)
		if a == nil {
			continue
		}
		a.Ended = latest(earliest(end.At, now), a.Started)
		a.watch(now, false, core.Delay{}, r.manager)
		if a.see(now, end.App, r.share); end.Final {
			r.retire(a, end.At, counted(end.App))
		} else {
			since = earliest(since, end.At)
		}
	}
	for _, a := range r.apps {
		if r.listedAt.Sub(a.listedAt) > lostAfter && now.Sub(a.listedAt) > lostAfter && r.endsAt.After(a.listedAt) && now.Sub(r.endsAt) < lostAfter {
			a.State, a.Ended = "ended", latest(a.CountedAt, a.Started)
			r.retire(a, now, a.Total.Used)
		}
	}
	r.endsAt, r.endsSince = now, latest(r.endsSince, since.Add(-endsOverlap))
	for id, at := range r.done {
		if at.Before(r.endsSince) {
			delete(r.done, id)
		}
	}
}

func (r *Recorder) retire(a *app, at time.Time, used tally) {
	a.settle(used)
	delete(r.apps, a.ID)
	r.ended, r.done[a.ID] = append(r.ended, a), at
}

// Bury takes nodes that have ended.
func (r *Recorder) Bury(nodes ...apiv1.Node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.buried = append(r.buried, nodes...)
}
