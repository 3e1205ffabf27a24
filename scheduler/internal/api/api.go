// Package api is the scheduler's HTTP interface. It owns the routes, their limits and who may
// call them. It reaches the core only through the Scheduler interface, which runs each request on
// the loop's goroutine.
package api

import (
	"context"
	"net/http"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/scheduler/internal/history"
	"github.com/bobbin-project/bobbin/yarnproto"
)

// Scheduler is what the API drives.
type Scheduler interface {
	// Do runs f on the core, and returns once all that f changed is durable.
	Do(ctx context.Context, f func(*core.Core)) error
	// Read runs f, which must change nothing, on the core. It does not wait for the store.
	Read(ctx context.Context, f func(*core.Core)) error
	// Ready returns why the scheduler cannot serve jobs yet, or nil.
	Ready() error
	// Teardown removes the framework with all its nodes, and ends the scheduler.
	Teardown(ctx context.Context) error
	// Reload reads the config's file again. A bad one changes nothing.
	Reload() error

	Config() Loaded
	FrameworkID() string
	// Manager names the cluster's manager as its part of Health does.
	Manager() string
	// Object is the name of a launched node's pod, or empty if the cluster has no pods.
	Object(node string) string
	Health() []apiv1.Health
	Estimators() []apiv1.Estimate
	// ReadSandbox returns a part of a launched node's file, and the size of all of it.
	ReadSandbox(ctx context.Context, n core.Node, file string, offset int64, length int) (data []byte, size int64, err error)
}

// ResourceManager is what the API asks the RM itself.
type ResourceManager interface {
	WebURL() string
	Containers(ctx context.Context, appID string) ([]yarnproto.Container, error)
}

// Loaded is a config that is in force.
type Loaded struct {
	*conf.Config
	At       time.Time
	Warnings []conf.Fault
}

// API is that of a scheduler for one term as the leader. It goes behind a Front, which says who calls.
type API struct {
	http.Handler
	// NodeManagers may be replaced before the first request.
	NodeManagers yarnproto.NodeManagers
	// ResourceManager must be set before the first request.
	ResourceManager ResourceManager

	scheduler   Scheduler
	journal     *Journal
	logger      logrus.FieldLogger
	streams     chan struct{} // It has a token for each stream that is open.
	recorder    *history.Recorder
	timings     timings
	queueLabels queueLabels
	over        chan struct{} // It is closed at the term's end.
}

// New returns an API whose newest events are the journal's, and whose past is the recorder's.
func New(scheduler Scheduler, journal *Journal, recorder *history.Recorder, log logrus.FieldLogger) *API {
	a := &API{
		NodeManagers: plainNodeManagers, scheduler: scheduler, journal: journal, logger: log,
		streams: make(chan struct{}, maxStreams), over: make(chan struct{}),
		recorder: recorder, timings: newTimings(), queueLabels: queueLabels{given: map[string]bool{}},
	}
	a.Handler = a.audited(newRouter(a.routes()))
	return a
}

// Run ends the streams once ctx has ended.
func (a *API) Run(ctx context.Context) {
	<-ctx.Done()
	close(a.over)
}

// read returns what f finds in the core. f holds up the scheduler, so it copies, and its caller computes.
func read[T any](ctx context.Context, a *API, f func(*core.Core) T) (T, error) {
	return ask(ctx, a.scheduler.Read, func(c *core.Core) (T, error) { return f(c), nil })
}

// ask runs f by way of Scheduler.Read or Scheduler.Do.
func ask[T any](ctx context.Context, way func(context.Context, func(*core.Core)) error, f func(*core.Core) (T, error)) (T, error) {
	var answer, none T
	var refusal error
	if err := way(ctx, func(c *core.Core) { answer, refusal = f(c) }); err != nil {
		return none, unavailable(err) // f may yet run, so its variables must not be read.
	}
	return answer, refusal
}

// command makes a change that has nothing to tell.
func (a *API) command(r *http.Request, f func(*core.Core) error) (nothing, error) {
	return ask(r.Context(), a.scheduler.Do, func(c *core.Core) (nothing, error) { return nothing{}, f(c) })
}
