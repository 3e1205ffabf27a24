package estimator

import (
	"context"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	labelsLife = 10 * time.Second
	// settleTime is how long after a change the nodes are read at every interval. The core needs
	// a list from well after each container's end.
	settleTime = 600 * time.Millisecond
	// restPerItem bounds the rest after a look by its nodes and applications, so that a
	// small cluster does not wait longer for an RM that was slow once.
	restPerItem = 150 * time.Microsecond
	// While the sums stay the same, the rest is stillFactor times as long. They miss
	// changes that cancel out, and requests with a label, so there is a limit.
	stillFactor = 20
	stillLimit  = 3 * time.Second
	// ipcPause is how long the REST API serves alone, after a call over IPC has failed where it has not.
	ipcPause = 30 * time.Second
)

// sums are what tells of a change at the RM, for far less than its lists cost. The load is
// the cheaper of the two, but leaves a line in the audit log, so it is read only in lively times.
type sums struct {
	metrics yarnproto.Metrics
	load    yarnproto.Load
}

// watcher keeps an estimate up to date.
type watcher struct {
	rm            *yarnproto.Client
	opportunistic bool
	pace          pace
	// ipcAfter is when to try IPC again. A site may have closed the RM's client port to Bobbin.
	ipcAfter time.Time
	ipcWorks bool // The last call has succeeded.

	latest    sums
	metricsAt time.Time
	estimate  core.Estimate
	sums      sums      // These are from the time of the estimate.
	since     time.Time // It is when the first estimate with those sums was taken.
	apps      applications
	// tagged is true if a request of the estimate has tags or constraints, for which the nodes must be read with theirs.
	tagged bool

	labels   map[string]yarnproto.Label
	labelsAt time.Time
	queues   []yarnproto.Queue
	queuesAt time.Time

	cost time.Duration // The estimate took this long, and the next may too.
	rest time.Duration
}

// look renews the estimate if the sums give cause, and reports whether it has.
func (w *watcher) look(ctx context.Context) (renewed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	taken := time.Now()
	if err = w.readSums(ctx, taken); err == nil && taken.Sub(w.estimate.Taken) >= max(w.lifetime(w.latest), w.cost+w.restGiven(w.latest)) {
		renewed, err = true, w.renew(ctx, taken)
	}
	if err != nil { // The RM itself is away.
		w.ipcAfter, w.metricsAt = time.Time{}, time.Time{}
	}
	return renewed, err
}

func (w *watcher) readSums(ctx context.Context, now time.Time) error {
	before, brisk := w.latest, w.pace.lively(now) && w.readLoad(ctx)
	if !brisk || now.Sub(w.metricsAt) >= time.Second {
		metrics, err := w.rm.Metrics(ctx)
		if err != nil {
			return err
		}
		w.latest.metrics, w.metricsAt = metrics, now
	}
	if w.latest.load != before.load || demandOf(w.latest.metrics) != demandOf(before.metrics) {
		if w.pace.stir(now); !brisk {
			w.readLoad(ctx)
		}
	}
	return nil
}

// mayBeBrisk is false where only the REST API serves, and for an RM with so many applications that it is lively at all times.
func (w *watcher) mayBeBrisk(now time.Time) bool { return !now.Before(w.ipcAfter) && !w.apps.many() }

// demandOf leaves out what only tells of nodes.
func demandOf(m yarnproto.Metrics) [4]int {
	return [...]int{m.AppsPending, m.AppsRunning, m.ContainersPending, m.ContainersAllocated}
}

func (w *watcher) readLoad(ctx context.Context) (ok bool) {
	root := w.readLoads(ctx, false)
	w.latest.load = root[yarnproto.RootQueue]
	return root != nil
}

func (w *watcher) readLoads(ctx context.Context, byLeaf bool) (read loads) {
	w.overIPC(ctx, func(ctx context.Context) (err error) {
		read, err = w.rm.Loads(ctx, byLeaf)
		return err
	})
	return read
}

// overIPC makes a call for which the REST API can stand in, and reports whether it has succeeded.
func (w *watcher) overIPC(ctx context.Context, call func(context.Context) error) bool {
	if time.Now().Before(w.ipcAfter) {
		return false
	}
	if !w.ipcWorks { // The estimate must outlast a port that stays silent.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, lifetime/2+w.cost)
		defer cancel()
	}
	if w.ipcWorks = call(ctx) == nil; !w.ipcWorks {
		w.ipcAfter = time.Now().Add(ipcPause)
	}
	return w.ipcWorks
}

// renew reads the nodes first: a container allocated between the two lists is then missed, not counted twice.
func (w *watcher) renew(ctx context.Context, taken time.Time) error {
	nodes, err := w.readNodes(ctx, taken)
	if err != nil {
		return err
	}
	apps, err := w.readApps(ctx, slices.ContainsFunc(nodes, hasLabel))
	if err != nil {
		return err
	}
	hadTags := w.tagged
	if w.tagged = slices.ContainsFunc(apps, hasSchedulingRequest); w.tagged && !hadTags {
		return w.renew(ctx, taken)
	}
	if w.tagged && taken.Sub(w.queuesAt) >= labelsLife {
		if w.queues, err = w.rm.Queues(ctx); err != nil {
			return err
		}
		w.queuesAt = taken
	}
	if w.latest != w.sums {
		w.since = taken
	}
	w.sums, w.estimate = w.latest, estimateOf(nodes, w.labels)
	w.estimate.Taken, w.estimate.Apps = taken, appsOf(apps, w.queues)
	w.cost = time.Since(taken)
	w.rest = restAfter(w.cost, len(nodes)+len(apps))
	w.estimate.Lag = w.rest + w.restGiven(w.sums)
	return nil
}

func (w *watcher) readNodes(ctx context.Context, now time.Time) (nodes []yarnproto.Node, err error) {
	states := []string{"RUNNING", decommissioning, unhealthy}
	reports := func(ctx context.Context) (err error) {
		nodes, err = w.rm.NodeReports(ctx, states...)
		return err
	}
	if w.tagged || !w.overIPC(ctx, reports) {
		nodes, err = w.rm.Nodes(ctx, states...)
	}
	if err == nil && now.Sub(w.labelsAt) >= labelsLife && slices.ContainsFunc(nodes, hasLabel) {
		if w.labels, err = w.rm.Labels(ctx); err == nil {
			w.labelsAt = now
		}
	}
	return nodes, err
}

func (w *watcher) readApps(ctx context.Context, labelled bool) ([]yarnproto.App, error) {
	if m, load := w.latest.metrics, w.latest.load; m.AppsPending+m.AppsRunning == 0 && load.AppsPending+load.AppsRunning == 0 {
		w.apps = applications{watcher: w.apps.watcher}
		return nil, nil
	}
	var now loads
	if !labelled && !w.opportunistic { // The loads miss both.
		now = w.readLoads(ctx, w.apps.many())
	}
	err := w.apps.renew(ctx, now)
	return w.apps.list(), err
}

func hasLabel(node yarnproto.Node) bool { return node.Label != "" }

// hasSchedulingRequest reports whether the application has a request that may have a constraint, or leave its label to the queue.
func hasSchedulingRequest(app yarnproto.App) bool {
	return slices.ContainsFunc(app.Requests, func(r yarnproto.Request) bool { return r.Scheduling })
}

// restAfter keeps a large cluster's lists from taking more than half of a core, here or at the RM.
func restAfter(cost time.Duration, items int) time.Duration {
	return min(cost, time.Duration(items)*restPerItem)
}

func (w *watcher) restGiven(now sums) time.Duration {
	if now != w.sums {
		return w.rest
	}
	return max(w.rest, min(stillFactor*w.rest, stillLimit))
}

// lifetime is how long the estimate serves, given what the sums are now. They miss requests with a label.
func (w *watcher) lifetime(now sums) time.Duration {
	running := now.metrics.AppsRunning > 0
	wanted := now.metrics.ContainersPending+now.metrics.AppsPending > 0 || now.load.ContainersPending+now.load.AppsPending > 0 ||
		slices.ContainsFunc(w.estimate.Apps, func(app core.App) bool { return len(app.Requests) > 0 })
	labelled := slices.ContainsFunc(w.estimate.Nodes, func(node core.Usage) bool { return node.Label != "" })
	changed := now != w.sums
	switch {
	case wanted && changed:
		return 0
	case wanted && (labelled || w.estimate.Taken.Sub(w.since) < settleTime), w.opportunistic && running:
		return interval
	case wanted, changed, labelled && running:
		return time.Second
	case running:
		return 10 * time.Second
	}
	return time.Minute
}
