package history

import (
	"cmp"
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

const (
	// Interval is how often Save is to be called, and so how long the newest spans are.
	Interval = 2 * time.Second
	// runningInterval is how often the running applications are saved. The RM remembers their use, so a crash loses only what they have waited for.
	runningInterval = 20 * time.Second
	// PruneInterval is how often File.Prune is to be called.
	PruneInterval = 10 * time.Minute
	// mostUnsaved bounds the applications and the nodes that wait for a file which takes nothing.
	mostUnsaved = 20_000
)

// saved is how far the file has got.
type saved struct {
	row       int64 // It is the key of the last row that is not in Recorder.ended too.
	event     int64 // It is the ID of the last event.
	runningAt time.Time
	thinnedAt time.Time
}

// running is the one entry of its table.
type running struct {
	Apps      []*app    `json:"apps"`
	EndsSince time.Time `json:"endsSince"`
}

// Load goes on from what the file has. It must be called once. If that fails, the recorder begins with nothing.
func (r *Recorder) Load() error {
	r.file.terms.Add(1)
	_ = r.file.update(func(*bolt.Tx) error { return nil }) // That waits for a part of a copy that is being written.
	var (
		spans []span
		marks []mark
		state running
		last  saved
		done  = map[string]time.Time{}
	)
	failed := r.file.view(func(tx *bolt.Tx) (err error) {
		if _, packed := runningTable.in(tx).Cursor().Last(); packed != nil {
			state, err = unpack[running](packed)
		}
		events, errEvents := loadJSON[apiv1.Event](tx, eventTable)
		if len(events) > 0 {
			last.event = events[len(events)-1].ID
		}
		last.row = r.file.newest.Load()
		scanRows(tx, state.EndsSince.UnixMicro(), last.row, func(row *row) bool {
			done[string(row.id)] = time.UnixMilli(int64(row.started + row.length))
			return true
		})
		var errSpans, errMarks error
		spans, errSpans = loadSpans(tx)
		marks, errMarks = loadJSON[mark](tx, markTable)
		return errors.Join(err, errEvents, errSpans, errMarks)
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	defer close(r.loaded)
	if r.ready = true; failed != nil {
		return failed
	}
	r.spans, r.saved, r.done, r.endsSince = spans, last, done, state.EndsSince
	if len(marks) > 0 {
		r.gap.mark = marks[0]
	}
	for _, a := range state.Apps {
		if _, over := done[a.ID]; !over {
			if a.listedAt = a.CountedAt; a.Reasons == nil {
				a.Reasons = map[string]float64{}
			}
			r.apps[a.ID] = a
		}
	}
	return nil
}

// batch is what one Save writes.
type batch struct {
	spans   []span
	mark    *mark
	ended   []*app
	running *running
	nodes   []apiv1.Node
	events  []apiv1.Event
}

// Save writes what is new, in one transaction. The events are all that the caller has, the oldest
// first. With last it leaves nothing for later. What it cannot write, the next call tries again.
func (r *Recorder) Save(now time.Time, events []apiv1.Event, last bool) error {
	b := r.take(now, events, last)
	var lastRow int64
	err := r.file.update(func(tx *bolt.Tx) (err error) {
		lastRow, err = b.write(tx, now, r.file.stamp)
		return err
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.ended, r.buried = r.ended[max(len(r.ended)-mostUnsaved, 0):], r.buried[max(len(r.buried)-mostUnsaved, 0):]
	} else {
		r.unsaved, r.ended, r.buried = r.unsaved-len(b.spans), r.ended[len(b.ended):], r.buried[len(b.nodes):]
		if r.saved.row = cmp.Or(lastRow, r.saved.row); len(b.events) > 0 {
			r.saved.event = b.events[len(b.events)-1].ID
		}
	}
	if now.Sub(r.saved.thinnedAt) >= PruneInterval {
		kept := len(r.spans) - r.unsaved
		old, fresh := thin(r.spans[:kept], now), thin(r.spans[kept:], now)
		old = slices.DeleteFunc(old, func(s span) bool { return now.Sub(s.To) > spanTable.age })
		r.spans, r.unsaved, r.saved.thinnedAt = slices.Concat(old, fresh), len(fresh), now
	}
	return err
}

func (r *Recorder) take(now time.Time, events []apiv1.Event, last bool) batch {
	r.mu.Lock()
	defer r.mu.Unlock()
	first, _ := slices.BinarySearchFunc(events, r.saved.event+1, func(e apiv1.Event, id int64) int { return cmp.Compare(e.ID, id) })
	b := batch{nodes: slices.Clone(r.buried), events: events[first:]}
	if r.open != nil {
		r.closeSpan()
	}
	if r.open != nil || last {
		r.fillGap(now, last)
	}
	if r.gap.unfilled != nil { // The file stays as at the gap's start, for the case of another.
		return b
	}
	b.spans, b.ended = slices.Clone(r.spans[len(r.spans)-r.unsaved:]), slices.Clone(r.ended)
	if len(b.spans) > 0 {
		b.mark = new(r.gap.mark)
	}
	if last || now.Sub(r.saved.runningAt) >= runningInterval {
		b.running, r.saved.runningAt = &running{EndsSince: r.endsSince}, now
		for _, a := range r.apps {
			a.watch(r.at, !a.watchedAt.IsZero(), a.delay, r.manager)
			b.running.Apps = append(b.running.Apps, a.clone())
		}
	}
	return b
}

// write returns the key of its last row, or 0.
func (b batch) write(tx *bolt.Tx, now time.Time, stamp func(time.Time) int64) (lastRow int64, err error) {
	put := func(t table, key int64, value []byte, failure error) {
		if err = cmp.Or(err, failure); err == nil {
			err = t.put(tx, key, value)
		}
	}
	for _, a := range b.ended {
		lastRow = stamp(now)
		packed, failure := pack(a)
		put(rowTable, lastRow, a.row(now), nil)
		put(detailTable, lastRow, packed, failure)
	}
	if b.running != nil {
		packed, failure := pack(b.running)
		put(runningTable, stamp(now), packed, failure)
	}
	for _, n := range b.nodes {
		err = cmp.Or(err, putJSON(tx, nodeTable, stamp(now), n))
	}
	for _, e := range b.events {
		if err = cmp.Or(err, putJSON(tx, eventTable, stamp(now), e)); e.Level != "info" {
			err = cmp.Or(err, putJSON(tx, warningTable, stamp(now), e))
		}
	}
	for _, s := range b.spans {
		err = cmp.Or(err, putJSON(tx, spanTable, stamp(now), s))
	}
	if b.mark != nil {
		err = cmp.Or(err, putJSON(tx, markTable, stamp(now), b.mark))
	}
	return lastRow, err
}
