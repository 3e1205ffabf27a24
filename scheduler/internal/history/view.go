package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// A View is the history as of one moment. It answers each question from its own copy and the file, and holds nothing up.
type View struct {
	file  *File
	now   time.Time
	spans []span
	// live are the applications that the file lacks up to lastRow, in the order of a list.
	live    []*app
	lastRow int64
	// leases is the share of all containers that stand on leases.
	leases float64
	buried []apiv1.Node
}

// View waits until the recorder is loaded.
func (r *Recorder) View(ctx context.Context) (*View, error) {
	select {
	case <-r.loaded:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	v := r.copy()
	cursors := map[*app]string{}
	for _, a := range v.live {
		cursors[a] = a.cursor()
	}
	slices.SortFunc(v.live, func(a, b *app) int { return cmp.Compare(cursors[a], cursors[b]) })
	return v, nil
}

func (r *Recorder) copy() *View {
	r.mu.Lock()
	defer r.mu.Unlock()
	v := &View{file: r.file, now: r.at, spans: slices.Clone(r.spans), live: slices.Clone(r.ended), lastRow: r.saved.row, buried: slices.Clone(r.buried)}
	if r.open != nil && r.open.To.After(r.open.From) {
		v.spans = append(v.spans, *r.open)
	}
	used := tallyOf(r.totals.Used)
	v.leases = used.beyond(tallyOf(r.totals.Fixed.Beyond(r.totals.Idle))).over(used.plus(tallyOf(r.totals.StaticUsed)), tally{}).MB
	for _, a := range r.apps {
		a = a.clone()
		if a.watch(r.at, false, core.Delay{}, r.manager); r.totals.SeesRM && r.at.After(a.CountedAt) {
			a.count(r.at, a.uncounted(r.at), r.share)
		}
		v.live = append(v.live, a)
	}
	return v
}

// mostSamples is what a chart can show, and fits on one page.
const mostSamples = 1800

// Samples returns the totals since a time, the oldest first. The longer ago that is, the more each sample covers.
func (v *View) Samples(since time.Time) []apiv1.Sample {
	first, _ := slices.BinarySearchFunc(v.spans, since, func(s span, t time.Time) int { return s.To.Compare(t) })
	spans, width := v.spans[first:], v.now.Sub(since)/mostSamples
	if len(spans) > mostSamples+mostSamples/20 {
		spans = coarsen(spans, func(span) time.Duration { return width })
	}
	samples := make([]apiv1.Sample, len(spans))
	for i, s := range spans {
		samples[i] = s.sample()
	}
	return samples
}

// Events returns those that the file has, the oldest first. Of the older ones it has only warnings and errors.
func (f *File) Events() (events []apiv1.Event, err error) {
	err = f.view(func(tx *bolt.Tx) error {
		warnings, err := loadJSON[apiv1.Event](tx, warningTable)
		if err == nil {
			events, err = loadJSON[apiv1.Event](tx, eventTable)
		}
		events = append(slices.DeleteFunc(warnings, func(e apiv1.Event) bool { return len(events) > 0 && e.ID >= events[0].ID }), events...)
		return err
	})
	return events, err
}

// EndedNodes returns the last nodes and services that have ended, in that order.
func (v *View) EndedNodes() (nodes []apiv1.Node, err error) {
	err = v.file.view(func(tx *bolt.Tx) (err error) {
		nodes, err = loadJSON[apiv1.Node](tx, nodeTable)
		return err
	})
	// One may have been saved meanwhile, or have come back and ended again.
	seen := map[string]bool{}
	nodes = append(nodes, v.buried...)
	slices.Reverse(nodes)
	nodes = slices.DeleteFunc(nodes, func(n apiv1.Node) (again bool) {
		again, seen[n.ID] = seen[n.ID], true
		return again
	})
	slices.Reverse(nodes)
	return nodes, err
}
