package estimator

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	// requestCost is what one more request costs the RM, counted in applications that it could list for as much.
	requestCost = 25
	// The whole list is read again after wholeFactor times as long as that takes, but at least every wholeLimit.
	wholeFactor = 100
	wholeLimit  = 10 * time.Second
)

// loads are the sums of queues, by path. They are nil if the RM has not given them.
type loads = map[string]yarnproto.Load

// applications is the RM's list of them. To write that list is by far the most that Bobbin
// asks of the RM, so it is read again only where the sums of the queues show a change.
type applications struct {
	watcher *yarnproto.AppWatcher
	byID    map[string]yarnproto.App
	loads   loads // These are from just before the last reading.
	// The last reading of the whole list began at wholeAt, and took wholeCost.
	wholeAt   time.Time
	wholeCost time.Duration
}

// many reports whether it can pay to read single queues.
func (a *applications) many() bool { return len(a.byID) > 4*requestCost }

func (a *applications) list() []yarnproto.App {
	return slices.AppendSeq(make([]yarnproto.App, 0, len(a.byID)), maps.Values(a.byID))
}

// wholeLife is how long the list may go without a reading of the whole. The sums miss changes
// that cancel out, which are rare, and the news that a limit on AMs has let an application start.
func (a *applications) wholeLife() time.Duration {
	life := min(max(time.Second, wholeFactor*restAfter(a.wholeCost, len(a.byID))), wholeLimit)
	for _, app := range a.byID {
		if inactive(app) {
			return min(life, stillLimit)
		}
	}
	return life
}

// renew brings the list up to those loads, and reads all of it if they are nil.
func (a *applications) renew(ctx context.Context, now loads) error {
	if began := time.Now(); now == nil || began.Sub(a.wholeAt) >= a.wholeLife() || !a.renewQueues(ctx, now) {
		listed, err := a.watcher.Apps(ctx)
		if err != nil {
			a.loads = nil
			return err
		}
		a.byID, a.wholeAt, a.wholeCost = make(map[string]yarnproto.App, len(listed)), began, time.Since(began)
		a.add(listed)
	}
	a.loads = now
	return nil
}

func (a *applications) add(apps []yarnproto.App) {
	for _, app := range apps {
		a.byID[app.ID] = app
	}
}

// renewQueues reads those that have changed. It reports false if the whole list must be read instead.
func (a *applications) renewQueues(ctx context.Context, now loads) bool {
	changed, cost := map[string][]yarnproto.App{}, 0
	for path, load := range now {
		if was, known := a.loads[path]; !known || load != was {
			changed[path] = nil
		}
	}
	for _, app := range a.byID {
		if inTransit(app) {
			changed[pathOf(now, app.Queue)] = nil
		}
	}
	if _, whole := changed[yarnproto.RootQueue]; whole || len(changed) == 0 {
		return !whole
	}
	paths := map[string]string{}
	for _, app := range a.byID {
		if paths[app.Queue] == "" {
			paths[app.Queue] = pathOf(now, app.Queue)
		}
		if before, is := changed[paths[app.Queue]]; is {
			changed[paths[app.Queue]], cost = append(before, app), cost+1
		}
	}
	if cost+requestCost*len(changed) >= len(a.byID) {
		return false
	}
	for path, before := range changed {
		if !a.renewQueue(ctx, path, before, now[path].AppsSubmitted-a.loads[path].AppsSubmitted) {
			return false
		}
	}
	return true
}

// renewQueue replaces the applications that a queue had before, and reports whether it has found
// the new ones too. Hadoop 3.3 lists only those that have named their queue as the query does.
func (a *applications) renewQueue(ctx context.Context, path string, before []yarnproto.App, submitted int64) bool {
	name := path
	if len(before) > 0 {
		name = before[0].Queue
	}
	if slices.ContainsFunc(before, func(app yarnproto.App) bool { return app.Queue != name }) {
		return false
	}
	listed, ok := a.watcher.InQueue(ctx, name)
	for _, app := range listed {
		if _, known := a.byID[app.ID]; !known {
			submitted--
		}
	}
	for _, app := range before {
		if a.byID[app.ID].Queue == name { // Otherwise it has moved, and its new queue has been read.
			delete(a.byID, app.ID)
		}
	}
	a.add(listed)
	return ok && submitted <= 0
}

// pathOf returns the path of an application's queue, which Hadoop 3.3 may name by its last part. If that is none of those, it returns the root.
func pathOf(queues loads, name string) string {
	if _, is := queues[name]; is {
		return name
	}
	for path := range queues {
		if strings.HasSuffix(path, "."+name) {
			return path
		}
	}
	return yarnproto.RootQueue
}

// inTransit reports whether the RM was caught between two steps of an application's start. The next shows in no sum.
func inTransit(app yarnproto.App) bool {
	return app.State == "ACCEPTED" && app.Containers > 0 && (app.MasterNode == "" || len(app.Requests) > 0)
}
