package scheduler

import (
	"context"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

const unregisterTimeout = 5 * time.Second

// record stores a round, and only then lets the world hear of it.
func (s *scheduler) record(ctx context.Context, r *round) {
	if change := (store.Change{FrameworkID: r.frameworkID, Save: r.plan.Save, Forget: r.plan.Forget, Settings: r.plan.Settings}); !change.Empty() {
		if err := s.store.Apply(ctx, change); err != nil {
			s.stop(err)
			return
		}
	}
	if r.frameworkID != nil {
		s.storedID.Store(r.frameworkID)
	}
	s.api.Record(r.now, r.plan)
	for _, note := range r.plan.Notes {
		switch note.Level {
		case core.Error:
			s.log.Error(note.Text)
		case core.Warning:
			s.log.Warn(note.Text)
		case core.Info:
			s.log.Info(note.Text)
		}
	}
	// The notes go first, so that a caller who has its answer finds them among the events.
	for _, durable := range r.durable {
		close(durable)
	}
	if s.anchor != nil && r.plan.Anchor != nil {
		s.anchor.SetRoom(r.plan.Anchor[""], r.plan.LargestContainer.With(r.plan.LargestTypes))
		s.anchor.SetLabels(r.plan.Anchor)
	}
	for _, address := range r.plan.Unregister {
		s.toRM.put(address)
	}
	for _, question := range r.plan.Questions {
		s.questions.put(question)
	}
	s.toCluster.put(r)
	s.stored <- struct{}{}
}

// send makes a round's calls to the master.
func (s *scheduler) send(ctx context.Context, r *round) {
	s.cluster.Apply(ctx, r.plan.Calls, r.receipts)
	if r.plan.Teardown && !s.tearingDown.Load() {
		if err := s.Teardown(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn(err)
		}
	}
}

// unregister tries once. An RM that is away has forgotten the node when it returns.
func (s *scheduler) unregister(ctx context.Context, address string) {
	ctx, cancel := context.WithTimeout(ctx, unregisterTimeout)
	defer cancel()
	node, err := yarnpb.ParseNodeID(address)
	if err == nil {
		err = s.rm.UnregisterNodeManager(ctx, node)
	}
	if err != nil {
		s.log.Warnf("the ResourceManager may list the dead node %s for ten minutes: %v", address, err)
	}
}
