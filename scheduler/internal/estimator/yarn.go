package estimator

import (
	"context"
	"errors"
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
	// lifetime is how long an estimate is acted on if no newer one comes, and renewal is how
	// often one that still holds is pushed again.
	lifetime = 3 * time.Second
	renewal  = 500 * time.Millisecond
	timeout  = 10 * time.Second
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
	full   atomic.Bool
}

// NewYARN returns an estimator that reports each look at the RM to log.
func NewYARN(rm *yarnproto.Client, log *outage.Log) *YARN {
	y := &YARN{rm: rm, outage: log}
	y.away.Store(&errNoAnswerYet)
	return y
}

// Away returns why the RM is out of reach, or nil if the last look at it succeeded.
func (y *YARN) Away() error { return *y.away.Load() }

// SetFull says whether the cluster is. A new request then waits anyway, so no look is hurried for it.
func (y *YARN) SetFull(full bool) { y.full.Store(full) }

// Run pushes until ctx ends. While the RM is away it tries every second, and pushes nothing.
func (y *YARN) Run(ctx context.Context, push func(core.Estimate)) error {
	w := watcher{rm: y.rm, apps: applications{watcher: y.rm.WatchApps()}, opportunistic: y.Opportunistic}
	var pushedAt time.Time
	for {
		began := time.Now()
		renewed, err := w.look(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		y.outage.Report(err)
		now, pause := time.Now(), time.Second
		if err == nil {
			pause = y.pause(&w, began, now)
		}
		if err == nil && (renewed || now.Sub(pushedAt) >= renewal) {
			pushedAt, w.estimate.Expires = now, now.Add(lifetime+w.cost)
			push(w.estimate)
		}
		y.away.Store(&err)
		if !sleep.For(ctx, pause) {
			return context.Cause(ctx)
		}
	}
}

// pause takes the times of a look that has succeeded, and returns how long to wait for the next.
func (y *YARN) pause(w *watcher, began, ended time.Time) time.Duration {
	return w.pace.next(began, ended, w.mayBeBrisk(ended) && !y.full.Load())
}
