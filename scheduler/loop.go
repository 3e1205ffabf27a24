package scheduler

import (
	"context"
	"errors"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/mesos/schedulerpb"
)

// tick is how often the core plans when nothing happens.
const tick = 200 * time.Millisecond

// event runs on the loop's goroutine, which alone touches the core.
type event func(*round)

// round is a batch of events and the plan that follows from them. It goes from the
// loop to the store, and from there to Mesos.
type round struct {
	now  time.Time
	core *core.Core // for the events only
	plan core.Plan

	frameworkID *string // to store
	acks        []*schedulerpb.Call
	durable     []chan struct{} // to close once stored
}

func (s *scheduler) loop(ctx context.Context, c *core.Core) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-s.events.filled:
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		r := &round{now: time.Now(), core: c}
		for _, apply := range s.events.takeAll() {
			apply(r)
		}
		r.plan = c.Plan(r.now)
		s.toStore.put(r)
	}
}

// Do runs f on the core, and returns once all that f changed is durable.
func (s *scheduler) Do(ctx context.Context, f func(*core.Core)) error {
	durable := make(chan struct{})
	s.events.put(func(r *round) {
		f(r.core)
		r.durable = append(r.durable, durable)
	})
	select {
	case <-durable:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.stopping:
		return errors.New("the scheduler is stopping: when it is back, see in /api/state whether the request took effect")
	}
}
