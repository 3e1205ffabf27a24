package history

import (
	"bytes"
	"fmt"
	"math"
	"strings"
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

// Applications returns the page that follows a cursor. Those that run come first, and then those that have ended, the last first.
func (v *View) Applications(filter Filter, after string, limit int) (page apiv1.Page[apiv1.Application], err error) {
	matches, last, beforeKey := filter.matcher(), "", int64(math.MaxInt64)
	if _, err := fmt.Sscanf(after, "c%x", &beforeKey); err == nil {
		beforeKey = math.MaxInt64 - beforeKey
	}
	page.Items = []apiv1.Application{}
	failed := v.file.view(func(tx *bolt.Tx) error {
		v.scan(tx, time.Time{}, func(r *row, a *app) bool {
			if a == nil && filter.State == Active {
				return false
			}
			if !matches(r) {
				return true
			}
			switch page.Total++; {
			case a != nil && a.cursor() <= after, a == nil && r.key >= beforeKey:
			case len(page.Items) == limit:
				page.Next = last
			case a != nil:
				page.Items, last = append(page.Items, v.export(a)), a.cursor()
			default:
				if a, err = r.detailed(tx); err == nil {
					page.Items, last = append(page.Items, v.export(a)), r.cursor()
				}
			}
			return err == nil
		})
		return err
	})
	return page, failed
}

// Application reports false if the history has none with that ID.
func (v *View) Application(id string) (found apiv1.Application, ok bool, err error) {
	failed := v.file.view(func(tx *bolt.Tx) error {
		v.scan(tx, time.Time{}, func(r *row, a *app) bool {
			if ok = string(r.id) == id; ok && a == nil {
				a, err = r.detailed(tx)
			}
			if ok && err == nil {
				found = v.export(a)
			}
			return !ok
		})
		return err
	})
	return found, ok, failed
}

func (v *View) export(a *app) apiv1.Application {
	out := a.export(v.now)
	out.Leases = int(math.Round(float64(a.containers) * v.leases))
	return out
}
