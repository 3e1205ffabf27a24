package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/scheduler/internal/artifact"
)

const (
	// tick is how often the core plans when nothing happens.
	tick = 200 * time.Millisecond
	// storePatience is how long a request waits for its round to be stored.
	storePatience = 15 * time.Second
)

// event runs on the loop's goroutine, which alone touches the core.
type event func(*round)

// round is a batch of events and the plan that follows from them. It goes from the
// loop to the store, and from there to the cluster.
type round struct {
	now  time.Time
	core *core.Core // Only the events may use it.
	plan core.Plan

	frameworkID *string // It is to be stored, unless it is nil.
	receipts    []cluster.Receipt
	durable     []chan struct{} // These are closed once the round is stored.
}

// loop plans only while no round is with the store. Events go on into the next round
// meanwhile, so a slow store makes rounds larger and not more. So does a large cluster: see pace.
func (s *scheduler) loop(ctx context.Context, c *core.Core) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	r := &round{core: c}
	due, storing := false, false
	var pace pace
	var declines []string // These are of the round that is with the store.
	for {
		select {
		case <-s.events.filled:
			due = true
		case <-ticker.C:
			due = true
		case <-s.reads.filled:
		case <-pace.rested:
			pace.rested = nil
		case <-s.stored:
			storing = false
		case <-ctx.Done():
			return
		}
		r.now = time.Now()
		reads := s.reads.takeAll() // They are taken first, so that each sees the events that came before it.
		for _, apply := range s.events.takeAll() {
			apply(r)
			due = true
		}
		for _, estimate := range s.estimators.Take() {
			c.Estimate(estimate)
			s.recorder.See(estimate)
		}
		if storing && s.store.Stalled() {
			// That must not starve the cluster's other users, and a decline needs no record.
			s.toCluster.put(&round{plan: core.Plan{Calls: core.Calls{Declines: append(c.ReturnOffers(), declines...)}}})
			declines = nil
		} else if due && !storing && pace.rested == nil {
			began := time.Now()
			r.plan = c.Plan(r.now)
			s.recorder.Observe(r.now, c.Totals(), c.Delays())
			s.yarn.SetFull(c.Full())
			pace.rest(time.Since(began))
			declines = r.plan.Declines
			s.toStore.put(r)
			r, due, storing = &round{core: c}, false, true
		}
		for _, read := range reads {
			read(c)
		}
	}
}

// deliver queues an event of the cluster's for the loop.
func (s *scheduler) deliver(e cluster.Event) {
	s.events.put(func(r *round) {
		if r.frameworkID = cmp.Or(e.ID, r.frameworkID); e.Receipt != nil {
			r.receipts = append(r.receipts, e.Receipt)
		}
		switch event := e.Event.(type) {
		case core.Connected:
			s.frameworkID.Store(e.ID)
			s.connected.Store(true)
		case core.Disconnected, core.Removed:
			s.connected.Store(false)
		case core.Status:
			event.Message = artifact.Hide(s.secrets().Hide(event.Message)) // That of a download which has failed quotes its URL.
			e.Event = event
			s.recorder.Hear(event)
		}
		r.core.Handle(r.now, e.Event)
	})
}

// Read runs f, which must change nothing, on the core. It causes no round and waits for none.
func (s *scheduler) Read(ctx context.Context, f func(*core.Core)) error {
	done := make(chan struct{})
	s.reads.put(func(c *core.Core) {
		f(c)
		close(done)
	})
	select {
	case <-done:
		if s.working.Err() == nil { // Otherwise another may lead, and know better.
			return nil
		}
	case <-ctx.Done():
		return ctx.Err()
	case <-s.working.Done():
	}
	return &apiv1.Error{Message: "the scheduler is stopping", Fix: "try again when it or a standby is back"}
}

// Do runs f on the core, and returns once all that f changed is durable.
func (s *scheduler) Do(ctx context.Context, f func(*core.Core)) error {
	if err := s.store.Away(); err != nil && s.store.Stalled() {
		return fmt.Errorf("this request has had no effect, because the scheduler is %w", err)
	}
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
	case <-time.After(storePatience):
		return &apiv1.Error{Message: fmt.Sprint("the store has taken no write for ", storePatience), Fix: "when /readyz no longer waits for it, see whether the request took effect"}
	case <-s.working.Done():
		return &apiv1.Error{Message: "the scheduler is stopping", Fix: "when it or a standby is back, see whether the request took effect"}
	}
}
