package history

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// Active is the state of a Filter that stands for accepted and running.
const Active = "active"

// Filter chooses applications. An empty field chooses all.
type Filter struct {
	User, State string
	Queue       string // It is a queue's path, or the end of that.
	Text        string // It is any part of the ID, the name, the user or the queue, in any case.
}

func (f Filter) matcher() func(*row) bool {
	text, queue := []byte(strings.ToLower(f.Text)), []byte("."+f.Queue)
	return func(r *row) bool {
		state := f.State == "" || string(r.state) == f.State || f.State == Active && (string(r.state) == "accepted" || string(r.state) == "running")
		return state && (f.User == "" || string(r.user) == f.User) &&
			(f.Queue == "" || string(r.queue) == f.Queue || bytes.HasSuffix(r.queue, queue)) &&
			(bytes.Contains(r.folded, text) || bytes.Contains(r.id, text))
	}
}

// A cursor orders a list as a text. It begins with "a" for an application that runs, with "b" for one that has just ended, and with "c" for a stored one.
func (a *app) cursor() string {
	if a.Ended.IsZero() {
		return fmt.Sprintf("a%016x.%s", math.MaxInt64-a.Started.UnixMicro(), a.ID)
	}
	return fmt.Sprintf("b%016x.%s", math.MaxInt64-a.Ended.UnixMicro(), a.ID)
}

func (r *row) cursor() string { return fmt.Sprintf("c%016x", math.MaxInt64-r.key) }

// listing is what one part of a scan has found.
type listing struct {
	total   int
	apps    []*app
	cursors []string
	err     error
}

func (l *listing) add(tx *bolt.Tx, r *row, live *app) {
	if live != nil {
		l.apps, l.cursors = append(l.apps, live), append(l.cursors, live.cursor())
		return
	}
	stored, err := r.detailed(tx)
	l.apps, l.cursors, l.err = append(l.apps, stored), append(l.cursors, r.cursor()), cmp.Or(l.err, err)
}

// find joins the listings of all parts.
func (v *View) find(visit func(*listing, *bolt.Tx, *row, *app) (more bool)) (all listing) {
	var parts []*listing
	all.err = v.scan(time.Time{}, usualParts(), func() visitor {
		l := &listing{}
		parts = append(parts, l)
		return func(tx *bolt.Tx, r *row, live *app) bool { return visit(l, tx, r, live) }
	})
	for _, l := range parts {
		all = listing{all.total + l.total, append(all.apps, l.apps...), append(all.cursors, l.cursors...), cmp.Or(all.err, l.err)}
	}
	return all
}

// Applications returns the page that follows a cursor. Those that run come first, and then those that have ended, the last first.
func (v *View) Applications(filter Filter, after string, limit int) (apiv1.Page[apiv1.Application], error) {
	matches, beforeKey := filter.matcher(), int64(math.MaxInt64)
	if _, err := fmt.Sscanf(after, "c%x", &beforeKey); err == nil {
		beforeKey = math.MaxInt64 - beforeKey
	}
	found := v.find(func(l *listing, tx *bolt.Tx, r *row, live *app) bool {
		if matches(r) {
			if l.total++; len(l.apps) <= limit && (live == nil && r.key < beforeKey || live != nil && live.cursor() > after) {
				l.add(tx, r, live)
			}
		}
		return live != nil || filter.State != Active
	})
	page := apiv1.Page[apiv1.Application]{Items: []apiv1.Application{}, Total: found.total}
	if found.err != nil {
		return page, found.err
	}
	if len(found.apps) > limit {
		found.apps, page.Next = found.apps[:limit], found.cursors[limit-1]
	}
	for _, a := range found.apps {
		page.Items = append(page.Items, v.export(a))
	}
	return page, nil
}

// Application reports false if the history has none with that ID.
func (v *View) Application(id string) (none apiv1.Application, ok bool, err error) {
	var seen atomic.Bool
	found := v.find(func(l *listing, tx *bolt.Tx, r *row, live *app) bool {
		if string(r.id) == id {
			l.add(tx, r, live)
			seen.Store(true)
		}
		return !seen.Load()
	})
	if found.err != nil || len(found.apps) == 0 {
		return none, false, found.err
	}
	return v.export(found.apps[0]), true, nil
}

func (v *View) export(a *app) apiv1.Application {
	out := a.export(v.now)
	out.Leases = int(math.Round(float64(a.containers) * v.leases))
	return out
}
