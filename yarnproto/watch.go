package yarnproto

import (
	"context"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// largeApp is the number of listed requests from which an application is read by itself.
// A request that names a host is listed three times: for the host, its rack and "*".
const largeApp = 5000

// slowReadsAtOnce bounds the memory here, and the threads at the ResourceManager, that many
// large applications take together.
const slowReadsAtOnce = 2

// An AppWatcher lists the applications again and again, and lets no large one delay the
// others. It is not safe for concurrent use.
//
// The ResourceManager takes seconds to write the requests of a large application, and its
// list has no way to leave one out but by the time of its start. So the watcher lists
// those that started before and after each large one, and reads that one in the background.
type AppWatcher struct {
	client *Client
	large  map[int64]*slowRead // Its keys are the milliseconds at which they started.
	turns  chan struct{}       // It has one element for each slow read that is being answered.
}

// A slowRead holds the applications that started in one millisecond, as last read.
type slowRead struct {
	last      []appJSON
	next      chan slowResult // It is nil unless a read is under way.
	notBefore time.Time
}

type slowResult struct {
	appList
	whole bool
	cost  time.Duration
}

// WatchApps returns a watcher that knows of no large application yet.
func (c *Client) WatchApps() *AppWatcher {
	return &AppWatcher{c, map[int64]*slowRead{}, make(chan struct{}, slowReadsAtOnce)}
}

// Apps is [Client.Apps], except that the requests of a large application are those of an
// earlier moment, or at first only a part of them.
func (w *AppWatcher) Apps(ctx context.Context) ([]App, error) {
	w.collect()
	var all appList
	from := int64(0)
	for _, started := range append(slices.Sorted(maps.Keys(w.large)), math.MaxInt64) {
		if err := w.addSmall(ctx, &all, from, started-1); err != nil {
			return nil, err
		}
		from = started + 1
	}
	if err := w.addLarge(ctx, &all); err != nil {
		return nil, err
	}
	return all.export(), nil
}

// InQueue lists the applications of one queue. It reports false if that has failed, or if
// large applications need the care that only Apps takes.
func (w *AppWatcher) InQueue(ctx context.Context, queue string) ([]App, bool) {
	if len(w.large) > 0 {
		return nil, false
	}
	found, err := w.client.listApps(ctx, url.Values{"queue": {queue}}, largeApp)
	if err != nil || found.stopped || found.kept > largeApp {
		return nil, false
	}
	return found.export(), true
}

// startedBetween chooses a span of milliseconds, with both its ends.
func startedBetween(from, until int64) url.Values {
	return url.Values{"startedTimeBegin": {strconv.FormatInt(from, 10)}, "startedTimeEnd": {strconv.FormatInt(until, 10)}}
}

// addSmall adds the applications that started in a span, and notes those that prove large.
func (w *AppWatcher) addSmall(ctx context.Context, all *appList, from, until int64) error {
	if from > until {
		return nil
	}
	found, err := w.client.listApps(ctx, startedBetween(from, until), largeApp)
	if err != nil {
		return err
	}
	if !found.stopped {
		for _, app := range found.apps {
			all.add(app)
		}
		return nil
	}
	large := found.apps[len(found.apps)-1]
	if large.StartedTime < from || large.StartedTime > until {
		return fmt.Errorf("%s has over %d requests, and the ResourceManager does not list by the time of the start: see that no proxy drops the query", large.ID, largeApp)
	}
	w.large[large.StartedTime] = &slowRead{last: []appJSON{large}}
	if err := w.addSmall(ctx, all, from, large.StartedTime-1); err != nil {
		return err
	}
	return w.addSmall(ctx, all, large.StartedTime+1, until)
}

// addLarge adds the large applications as they are now, but with their last known
// requests. It forgets those that have ended, and has the others read again.
func (w *AppWatcher) addLarge(ctx context.Context, all *appList) error {
	if len(w.large) == 0 {
		return nil
	}
	bare, err := w.client.listApps(ctx, url.Values{"deSelects": {"timeouts,resourceInfo,resourceRequests"}}, 0)
	if err != nil {
		return err
	}
	live := map[int64]*slowRead{}
	for _, app := range bare.apps {
		read := w.large[app.StartedTime]
		if read == nil {
			continue
		}
		// While an application is ACCEPTED its requests are for its master, so those of another state do not hold.
		if i := slices.IndexFunc(read.last, func(last appJSON) bool { return last.ID == app.ID && last.State == app.State }); i >= 0 {
			app.ResourceRequests = read.last[i].ResourceRequests
		}
		all.add(app)
		live[app.StartedTime] = read
		if read.next == nil && !time.Now().Before(read.notBefore) {
			read.next = make(chan slowResult, 1)
			go w.readSlowly(context.WithoutCancel(ctx), app.StartedTime, read.next)
		}
	}
	w.large = live
	return nil
}

// readSlowly ends with the client, or after attemptTimeout. If the answer is too long or
// too slow, the part that was read serves for the whole.
func (w *AppWatcher) readSlowly(ctx context.Context, started int64, result chan<- slowResult) {
	w.turns <- struct{}{}
	defer func() { <-w.turns }()
	began := time.Now()
	found, err := w.client.listApps(ctx, startedBetween(started, started), 0)
	result <- slowResult{found, err == nil, time.Since(began)}
}

// collect takes the slow reads that have ended. The rest after each keeps them all from
// taking more than about half a core of the ResourceManager.
func (w *AppWatcher) collect() {
	for started, read := range w.large {
		select {
		case result := <-read.next:
			read.last, read.next, read.notBefore = result.apps, nil, time.Now().Add(time.Duration(2*len(w.large)-1)*result.cost)
			if result.whole && !slices.ContainsFunc(result.apps, func(app appJSON) bool { return app.ResourceRequests.listed >= largeApp }) {
				delete(w.large, started)
			}
		default:
		}
		for i := range read.last {
			requests := &read.last[i].ResourceRequests
			requests.kept = firstOf(requests.kept, max(maxAllRequests/max(len(w.large), 1), leastShare))
		}
	}
}
