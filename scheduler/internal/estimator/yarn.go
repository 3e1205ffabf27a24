package estimator

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
	"github.com/bobbin-project/bobbin/yarnproto"
)

// YARNSource is the source of YARN's estimates. No other may have that name.
const YARNSource = "yarn"

const (
	// interval adds to the wait of every container.
	interval = 150 * time.Millisecond
	// lifetime is how long an estimate is acted on if no newer one comes.
	lifetime   = 3 * time.Second
	timeout    = 10 * time.Second
	labelsLife = 10 * time.Second
	// settleTime is how long after a change of the metrics the lists are read at every look.
	// The core needs one from well after each container's end.
	settleTime = 600 * time.Millisecond

	// restPerItem bounds the rest after a look by its nodes and applications, so that a
	// small cluster does not wait longer for an RM that was slow once.
	restPerItem = 150 * time.Microsecond
	// While the metrics stay the same, the rest is stillFactor times as long. They miss
	// changes that cancel out, and requests with a label, so there is a limit.
	stillFactor = 20
	stillLimit  = 3 * time.Second
)

var errNoAnswerYet = errors.New("the ResourceManager has not answered yet")

// YARN estimates from the RM's applications and nodes.
type YARN struct {
	// Opportunistic says that the RM grants such containers. They show in the list of nodes and
	// in no metric, so that list is then read at each look. It must be set before Run.
	Opportunistic bool

	rm     *yarnproto.Client
	outage *outage.Log
	away   atomic.Pointer[error]
}

// NewYARN returns an estimator that reports each look at the RM to log.
func NewYARN(rm *yarnproto.Client, log *outage.Log) *YARN {
	y := &YARN{rm: rm, outage: log}
	y.away.Store(&errNoAnswerYet)
	return y
}

// Away returns why the RM is out of reach, or nil if the last look at it succeeded.
func (y *YARN) Away() error { return *y.away.Load() }

// Run pushes until ctx ends. While the RM is away it tries every second, and pushes nothing.
func (y *YARN) Run(ctx context.Context, push func(core.Estimate)) error {
	w := watcher{rm: y.rm, apps: y.rm.WatchApps(), opportunistic: y.Opportunistic}
	for {
		err := w.look(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		y.outage.Report(err)
		pause := time.Second
		if err == nil {
			w.estimate.Expires = time.Now().Add(lifetime + w.cost)
			push(w.estimate)
			pause = interval
		}
		y.away.Store(&err)
		if !sleep.For(ctx, pause) {
			return context.Cause(ctx)
		}
	}
}

type watcher struct {
	rm       *yarnproto.Client
	apps     *yarnproto.AppWatcher
	metrics  yarnproto.Metrics // These are from the time of the estimate.
	since    time.Time         // It is when the first estimate with those metrics was taken.
	estimate core.Estimate
	labels   map[string]yarnproto.Label
	labelsAt time.Time
	queues   []yarnproto.Queue
	queuesAt time.Time

	opportunistic bool

	cost time.Duration // The estimate took this long, and the next may too.
	rest time.Duration
}

// look renews the estimate if the metrics give cause. They cost the RM little; the
// applications cost it a scan and a line in its audit log.
func (w *watcher) look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	taken := time.Now()

	metrics, err := w.rm.Metrics(ctx)
	if err != nil || taken.Sub(w.estimate.Taken) < max(w.lifetime(metrics), w.cost+w.restGiven(metrics)) {
		return err
	}
	// Nodes first: a container allocated between the two is then missed, not counted twice.
	nodes, err := w.rm.Nodes(ctx, "RUNNING", decommissioning, unhealthy)
	if err == nil && taken.Sub(w.labelsAt) >= labelsLife && slices.ContainsFunc(nodes, func(node yarnproto.Node) bool { return node.Label != "" }) {
		if w.labels, err = w.rm.Labels(ctx); err == nil {
			w.labelsAt = taken
		}
	}
	var apps []yarnproto.App
	if err == nil && metrics.AppsPending+metrics.AppsRunning > 0 {
		apps, err = w.apps.Apps(ctx)
	}
	if err == nil && taken.Sub(w.queuesAt) >= labelsLife && slices.ContainsFunc(apps, hasSchedulingRequest) {
		if w.queues, err = w.rm.Queues(ctx); err == nil {
			w.queuesAt = taken
		}
	}
	if err == nil {
		if metrics != w.metrics {
			w.since = taken
		}
		w.metrics, w.estimate = metrics, estimateOf(nodes, w.labels)
		w.estimate.Taken, w.estimate.Apps = taken, appsOf(apps, w.queues)
		w.cost = time.Since(taken)
		w.rest = restAfter(w.cost, len(nodes)+len(apps))
		w.estimate.Lag = w.rest + w.restGiven(metrics)
	}
	return err
}

// hasSchedulingRequest reports whether the application has a request that may leave its label to the queue.
func hasSchedulingRequest(app yarnproto.App) bool {
	return slices.ContainsFunc(app.Requests, func(r yarnproto.Request) bool { return r.Scheduling })
}

// restAfter keeps a large cluster's lists from taking more than half of a core, here or at the RM.
func restAfter(cost time.Duration, items int) time.Duration {
	return min(cost, time.Duration(items)*restPerItem)
}

func (w *watcher) restGiven(metrics yarnproto.Metrics) time.Duration {
	if metrics != w.metrics {
		return w.rest
	}
	return max(w.rest, min(stillFactor*w.rest, stillLimit))
}

// lifetime is how long the estimate serves, given what the metrics are now. They miss
// requests with a label.
func (w *watcher) lifetime(metrics yarnproto.Metrics) time.Duration {
	wanted := metrics.ContainersPending+metrics.AppsPending > 0 ||
		slices.ContainsFunc(w.estimate.Apps, func(app core.App) bool { return len(app.Requests) > 0 })
	labelled := slices.ContainsFunc(w.estimate.Nodes, func(node core.Usage) bool { return node.Label != "" })
	changed := metrics != w.metrics
	switch {
	case wanted && (changed || labelled || w.estimate.Taken.Sub(w.since) < settleTime), w.opportunistic && metrics.AppsRunning > 0:
		return 0
	case wanted, changed, labelled && metrics.AppsRunning > 0:
		return time.Second
	case metrics.AppsRunning > 0:
		return 10 * time.Second
	}
	return time.Minute
}
