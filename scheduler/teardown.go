package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
)

// Teardown has the cluster stop every node, which ends Run, and returns once that has cleaned up.
func (s *scheduler) Teardown(ctx context.Context) error {
	if !s.connected.Load() {
		return &apiv1.Error{Message: "a teardown needs a connection to the cluster", Fix: "try again when /readyz no longer waits for it"}
	}
	if err := cmp.Or(context.Cause(s.working), s.store.Away()); err != nil {
		return fmt.Errorf("nothing is torn down: %w", err)
	}
	if s.tearingDown.Swap(true) {
		return errors.New("a teardown is under way")
	}
	inTerm, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.working, cancel)()
	switch err := s.cluster.Teardown(inTerm); {
	case err == nil:
		s.stop(cluster.ErrTornDown)
	case s.working.Err() == nil: // Otherwise the term's end says what has become of it.
		s.tearingDown.Store(false)
		return err
	}
	select {
	case err := <-s.tornDown:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// cleanUp removes what the cluster does not. The nodes unregister themselves as they stop.
func (s *scheduler) cleanUp(ctx context.Context) error {
	err := s.store.Apply(ctx, store.Change{Clear: true})
	if s.anchor != nil {
		if err := s.anchor.Remove(ctx); err != nil {
			s.log.Warnf("the ResourceManager may list the anchor for ten minutes: %v", err)
		}
	}
	if s.candidate != nil {
		if err := s.candidate.Dissolve(context.WithoutCancel(ctx)); err != nil {
			s.log.Warnf("stop the standbys, or one of them will start a new framework: %v", err)
		}
	}
	s.log.Info(cluster.ErrTornDown)
	s.tornDown <- err
	return err
}
