// Package estimator finds out what capacity is wanted. An estimator runs by itself
// and pushes what it finds, so a slow one delays nothing else.
package estimator

import (
	"context"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/outage"
	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	// interval adds to the wait of every container.
	interval = 150 * time.Millisecond
	// lifetime is how long an estimate is acted on if no newer one comes.
	lifetime = 3 * time.Second
	timeout  = 10 * time.Second
)

// YARN pushes the RM's applications and nodes until ctx ends.
func YARN(ctx context.Context, rm *yarnproto.Client, push func(core.Estimate), away *outage.Log) {
	w := watcher{rm: rm}
	for {
		err := w.look(ctx)
		away.Report(err)
		pause := time.Second
		if err == nil {
			w.estimate.Expires = time.Now().Add(lifetime)
			push(w.estimate)
			pause = interval
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

type watcher struct {
	rm       *yarnproto.Client
	metrics  yarnproto.Metrics // as of the estimate
	estimate core.Estimate
}

// look renews the estimate if the metrics give cause. They cost the RM next to nothing;
// the applications cost it a scan and a line in its audit log.
func (w *watcher) look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	taken := time.Now()

	metrics, err := w.rm.Metrics(ctx)
	if err != nil || taken.Sub(w.estimate.Taken) < w.shelfLife(metrics) {
		return err
	}
	// Nodes first: a container allocated between the two is then missed, not counted twice.
	nodes, err := w.rm.Nodes(ctx)
	var apps []yarnproto.App
	if err == nil && metrics.AppsPending+metrics.AppsRunning > 0 {
		apps, err = w.rm.Apps(ctx)
	}
	if err == nil {
		w.metrics, w.estimate = metrics, core.Estimate{Source: "yarn", Taken: taken, Apps: appsOf(apps), Nodes: usageOf(nodes)}
	}
	return err
}

func (w *watcher) shelfLife(metrics yarnproto.Metrics) time.Duration {
	wanted := slices.ContainsFunc(w.estimate.Apps, func(app core.App) bool { return len(app.Wants) > 0 })
	labelled := slices.ContainsFunc(w.estimate.Nodes, func(node core.Usage) bool { return node.Label != "" })
	switch {
	case wanted, metrics.ContainersPending+metrics.AppsPending > 0:
		return 0
	case metrics != w.metrics, labelled && metrics.AppsRunning > 0: // the metrics miss requests with a label
		return time.Second
	case metrics.AppsRunning > 0:
		return 10 * time.Second
	}
	return time.Minute
}
