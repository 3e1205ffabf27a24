package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bobbin-project/bobbin/internal/mesos/schedulerpb"
	"github.com/bobbin-project/bobbin/scheduler/internal/store"
)

var errTornDown = errors.New("the framework is torn down")

// Teardown has Mesos stop every node, which ends Run, and returns once that has cleaned up.
func (s *scheduler) Teardown(ctx context.Context) error {
	if !s.subscribed.Load() {
		return errors.New("a teardown needs the Mesos master: try again when /readyz no longer waits for it")
	}
	if err := cmp.Or(context.Cause(s.working), s.store.Away()); err != nil {
		return fmt.Errorf("nothing is torn down: %w", err)
	}
	if s.tearingDown.Swap(true) {
		return errors.New("a teardown is under way")
	}
	// If the call is lost, the flag stays up for a while: the master may have acted on it.
	if err := s.master.Load().Call(context.WithoutCancel(ctx), &schedulerpb.Call{Type: schedulerpb.Call_TEARDOWN.Enum()}); err != nil {
		time.AfterFunc(10*time.Second, func() { s.tearingDown.Store(false) })
		return fmt.Errorf("the master has not confirmed the teardown, so try again: %w", err)
	}
	s.stop(errTornDown)
	select {
	case err := <-s.tornDown:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// cleanUp removes what Mesos does not. The nodes unregister themselves as they stop.
func (s *scheduler) cleanUp(ctx context.Context) error {
	err := s.store.Apply(ctx, store.Change{Clear: true})
	if s.anchor != nil {
		if err := s.anchor.Remove(ctx); err != nil {
			s.log.Warnf("the ResourceManager may list the anchor for ten minutes: %v", err)
		}
	}
	s.log.Info(errTornDown)
	s.tornDown <- err
	return err
}
