// Package scheduler is Bobbin's Mesos scheduler. It launches NodeManagers, and
// leases capacity to them as YARN's applications ask for it.
package scheduler

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/mesos"
	"github.com/bobbin-project/bobbin/internal/outage"
	"github.com/bobbin-project/bobbin/scheduler/internal/anchor"
	"github.com/bobbin-project/bobbin/scheduler/internal/api"
	"github.com/bobbin-project/bobbin/scheduler/internal/estimator"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// scheduler is the adapters around the core. Queues join them, so that none of them
// can hold up the loop.
type scheduler struct {
	config  *conf.Config
	log     logrus.FieldLogger
	store   *store.File
	rm      *yarnproto.Client
	rmAway  *outage.Log
	largest yarnproto.Resource // container
	anchor  *anchor.Anchor     // nil if off

	master     atomic.Pointer[mesos.Scheduler]
	subscribed atomic.Bool

	stop        context.CancelCauseFunc
	stopping    <-chan struct{}
	tearingDown atomic.Bool
	tornDown    chan error // the result of cleanUp

	events           *queue[event]
	toStore, toMesos *queue[*round]
	toRM             *queue[string]
}

// Run schedules until ctx ends. It leaves the nodes running: the next Run on the same
// store takes them over. It also returns after a teardown through the API.
//
// The agents fetch the running program and start it with the one argument "executor",
// on which it must call nmexecutor.Run.
func Run(ctx context.Context, config *conf.Config, log logrus.FieldLogger) error {
	s := &scheduler{
		config: config, log: log, rmAway: outage.New(log, "the ResourceManager"),
		events: newQueue[event](), toStore: newQueue[*round](), toMesos: newQueue[*round](), toRM: newQueue[string](),
		tornDown: make(chan error, 1),
	}
	if err := s.findYARN(); err != nil {
		return fmt.Errorf("hadoopConfDir: %w", err)
	}
	defer s.rm.Close()

	file, state, err := store.Open(config.StateDir())
	if err != nil {
		return err
	}
	defer file.Close()
	s.store = file

	binary, err := api.OpenBinary("/proc/self/exe")
	if err != nil {
		return fmt.Errorf("read this program, to serve it to the agents: %w", err)
	}
	defer binary.Close()

	endpoint, err := s.listen(ctx)
	if errors.Is(err, context.Canceled) {
		return nil
	} else if err != nil {
		return err
	}
	defer endpoint.Close()

	c, err := newCore(config, endpoint.url+binary.Path(), s.largest, state)
	if err != nil {
		return err
	}

	working, stop := context.WithCancelCause(ctx)
	s.stop, s.stopping = stop, working.Done()
	defer endpoint.serve(api.New(s, binary, endpoint.token), stop)()
	s.work(working, c, state.FrameworkID)

	switch err := context.Cause(working); {
	case errors.Is(err, errTornDown):
		return s.cleanUp(ctx)
	case ctx.Err() != nil:
		return nil
	default:
		return err
	}
}

// work runs the loop and its adapters until ctx ends. One that fails ends ctx.
func (s *scheduler) work(ctx context.Context, c *core.Core, frameworkID string) {
	var workers sync.WaitGroup
	workers.Go(func() { s.loop(ctx, c) })
	workers.Go(func() { s.stop(s.subscribe(ctx, frameworkID)) })
	workers.Go(func() { s.survey(ctx) })
	workers.Go(func() { estimator.YARN(ctx, s.rm, s.estimate, s.rmAway.Fork()) })
	workers.Go(func() { s.toStore.serve(ctx, s.record) })
	workers.Go(func() { s.toMesos.serve(ctx, s.send) })
	workers.Go(func() { s.toRM.serve(ctx, s.unregister) })
	if s.anchor != nil {
		workers.Go(func() { s.anchor.Run(ctx) })
	}
	workers.Wait()
}

func (s *scheduler) findYARN() error {
	hadoop, err := site.Load(s.config.HadoopConfDir)
	if err != nil {
		return err
	}
	if s.largest, err = yarnproto.MaximumContainer(hadoop); err != nil {
		return err
	}
	if s.rm, err = yarnproto.NewClient(hadoop); err != nil || !s.config.Anchor {
		return err
	}
	s.anchor = anchor.New(s.rm, anchor.Options{Name: s.config.FrameworkName, Largest: s.largest, Site: hadoop, Log: s.log, Away: s.rmAway.Fork()})
	return anchor.Check(hadoop)
}

func (s *scheduler) estimate(estimate core.Estimate) {
	s.events.put(func(r *round) { r.core.Estimate(estimate) })
}

// Ready returns why the scheduler cannot serve jobs yet, or nil. The store needs no
// check: the scheduler does not run without it.
func (s *scheduler) Ready() error {
	if !s.subscribed.Load() {
		return mesos.ErrNotSubscribed
	}
	if s.anchor != nil {
		return s.anchor.Ready()
	}
	return nil
}
