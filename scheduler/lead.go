package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/hadoop/rmsite"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/scheduler/internal/anchor"
	"github.com/bobbin-project/bobbin/scheduler/internal/api"
	"github.com/bobbin-project/bobbin/scheduler/internal/election"
	"github.com/bobbin-project/bobbin/scheduler/internal/estimator"
	"github.com/bobbin-project/bobbin/scheduler/internal/history"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
)

// scheduler is the adapters around the core, for one term as the leader. Queues join
// them, so that none of them can hold up the loop.
type scheduler struct {
	*process
	store      *store.Store
	rmAway     *outage.Log
	yarn       *estimator.YARN
	estimators *estimator.Set
	anchor     *anchor.Anchor // It is nil if the anchor is off.
	api        *api.API
	recorder   *history.Recorder
	opened     chan struct{} // It is closed once the first round is stored, and the API may answer.

	connected atomic.Bool
	// frameworkID is nil until the store is read. storedID becomes the same pointer once the
	// ID of a connection is durable.
	frameworkID, storedID atomic.Pointer[string]

	// working ends with the term. Every effect on the world must ask it first, or a
	// context that was derived from it just then: see election.Guard.
	working     context.Context
	stop        context.CancelCauseFunc
	tearingDown atomic.Bool
	tornDown    chan error // It gets the result of cleanUp.

	events             *queue[event]
	reads              *queue[func(*core.Core)]
	toStore, toCluster *queue[*round]
	toRM               *queue[string]
	questions          *queue[core.Question]
	stored             chan struct{} // It tells the loop that its last round is stored.
}

// lead takes the store and schedules. It returns why it has stopped.
func (p *process) lead(ctx context.Context) (err error) {
	s := &scheduler{
		process: p, rmAway: outage.New(p.log, "the ResourceManager"),
		events: newQueue[event](), toStore: newQueue[*round](), toCluster: newQueue[*round](), toRM: newQueue[string](),
		questions: newQueue[core.Question](), reads: newQueue[func(*core.Core)](), opened: make(chan struct{}), stored: make(chan struct{}, 1), tornDown: make(chan error, 1),
	}
	s.yarn, s.estimators = estimator.NewYARN(p.rm, s.rmAway.Fork()), estimator.NewSet(p.log, s.events.filled.Ring)
	s.yarn.Opportunistic = rmsite.Opportunistic(p.hadoop)
	s.estimators.AddYARN(s.yarn)
	s.recorder = history.NewRecorder(p.history, s.Manager())
	s.api = api.New(s, p.journal, s.recorder, p.log)
	s.api.NodeManagers, s.api.ResourceManager = p.rm.NodeManagers(), p.rm
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.working, s.stop = election.Guard(working), stop
	if p.config.Anchor {
		s.anchor = anchor.New(p.rm, anchor.Options{Name: p.config.FrameworkName, Largest: p.largest, Site: p.hadoop, Log: p.log, Away: s.rmAway.Fork()})
	}
	if s.store, err = newStore(p.config, p.election(), p.log); err != nil {
		return err
	}
	defer s.store.Close()

	p.leading.Store(s)
	defer p.leading.Store(nil)
	state, err := s.store.Acquire(s.working)
	if err != nil {
		return err
	}
	serial, err := s.store.Serial(s.working)
	if err != nil {
		return err
	}
	// The store is held meanwhile, so that a slow master does not make this scheduler look dead to another.
	var holding sync.WaitGroup
	defer holding.Wait()
	defer stop(nil)
	holding.Go(func() { stop(s.store.Hold(s.working)) })

	// A scheduler that is refused here has touched neither the anchor nor what the store
	// holds. If the master is away, the API and the anchor do not wait for it.
	occupied, err := s.cluster.Join(s.working, cluster.Identity{ID: state.FrameworkID, StoreID: serial, Nodes: state.Nodes, URL: p.endpoint.url, Renamed: s.renamed})
	if err != nil {
		return err
	}
	state.Fresh = state.Fresh && !occupied // If tasks run, nmInstances have been launched before.
	c, err := newCore(p.current.Load(), state)
	if err != nil {
		return err
	}
	s.frameworkID.Store(&state.FrameworkID)
	s.events.put(s.reconfigure)
	s.events.put(func(r *round) { r.durable = append(r.durable, s.opened) })
	s.work(s.working, c)
	holding.Wait()

	if err = context.Cause(working); errors.Is(err, cluster.ErrTornDown) {
		return cmp.Or(s.cleanUp(ctx), err)
	}
	s.tornDown <- fmt.Errorf("repeat the teardown at the next scheduler, since this one has stopped: %w", err)
	return err
}

// renamed has the anchor take over from the one of Bobbin's former name.
func (s *scheduler) renamed(former string) {
	if s.anchor != nil {
		s.anchor.Succeed(former)
	}
}

// work runs the loop and its adapters until ctx ends. One that fails ends ctx.
func (s *scheduler) work(ctx context.Context, c *core.Core) {
	var workers sync.WaitGroup
	workers.Go(func() { s.loop(ctx, c) })
	workers.Go(func() { s.stop(s.cluster.Run(ctx, s.deliver)) })
	workers.Go(func() { s.api.Run(ctx) })
	workers.Go(func() { s.keepHistory(ctx) })
	workers.Go(func() { s.estimators.Run(ctx) })
	workers.Go(func() { s.toStore.serve(ctx, s.record) })
	workers.Go(func() { s.toCluster.serve(ctx, s.send) })
	workers.Go(func() { s.toRM.serve(ctx, s.unregister) })
	workers.Go(func() { s.answerQuestions(ctx) })
	if s.anchor != nil {
		workers.Go(func() { s.anchor.Run(ctx) })
	}
	workers.Wait()
}
