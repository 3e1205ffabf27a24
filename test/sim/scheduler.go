package sim

import (
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
)

// scheduler is the loop around the core: a round goes to the store, and then to the cluster.
type scheduler struct {
	w      *world
	config core.Config
	core   *core.Core // It is nil while the process is dead.
	downTo time.Time

	subscribed bool
	rescinded  map[string]bool // It has the offers that the scheduler has been told are rescinded.
	looks      link            // These come from the RM and the master's operator API.
	answers    link
	estimate   core.Estimate
	next       round
	rounds     link // These go to the store, one at a time.

	store       map[string]core.Node
	settings    core.Settings
	restore     func() // It puts the last backup in the store's place.
	storeDownTo time.Time
	promised    int // The flex requests that were answered add up to so many nodes.
}

type round struct {
	acks   []func()
	flexed int // So many nodes are added, or removed if it is negative.
}

func newScheduler(w *world) *scheduler {
	return &scheduler{w: w, config: newConfig(w), looks: link{w: w}, answers: link{w: w}, rounds: link{w: w}, store: map[string]core.Node{}, rescinded: map[string]bool{}}
}

func (s *scheduler) step() {
	w := s.w
	if s.core == nil {
		if !w.due(s.downTo) {
			return
		}
		w.logf("scheduler starts")
		s.core = core.New(s.config, slices.Collect(maps.Values(s.store)), s.settings)
	}
	if !w.stormy() && w.IntN(10) == 0 || w.age == step {
		s.tidy()
	}
	if !s.subscribed && w.manager.connect() {
		s.subscribed, w.falseFor = true, nil // It could notice nothing while it was cut off.
		s.core.Handle(w.now, core.Connected{})
	}
	w.manager.deliver()
	if w.ticks() {
		s.look()
	}
	s.answers.deliver()
	if len(s.rounds.messages) == 0 && w.ticks() {
		s.plan()
	}
	if w.due(s.storeDownTo) {
		s.rounds.deliver()
	} else {
		w.manager.apply(core.Calls{Declines: s.core.ReturnOffers()}, nil)
	}
}

func (s *scheduler) look() {
	if w := s.w; len(s.looks.messages) == 0 {
		if w.rm.up() {
			estimate := w.rm.estimate()
			s.looks.send(func() {
				s.estimate = estimate
				s.core.Estimate(estimate)
			})
		}
		if census := w.manager.poll(); census != nil {
			s.looks.send(func() { s.core.Handle(w.now, *census) })
		}
	}
	s.looks.deliver()
}

func (s *scheduler) plan() {
	r, plan := s.next, s.core.Plan(s.w.now)
	s.next = round{}
	s.w.checkPlan(plan)
	s.rounds.send(func() {
		for _, n := range plan.Save {
			s.store[n.ID] = n
		}
		for _, id := range plan.Forget {
			delete(s.store, id)
		}
		if plan.Settings != nil {
			s.settings = *plan.Settings
		}
		s.promised += r.flexed
		if plan.Anchor != nil {
			s.w.rm.anchor = plan.Anchor[""]
		}
		for _, note := range plan.Notes {
			s.w.logf("scheduler: %s", note.Text)
		}
		for _, address := range plan.Unregister {
			s.w.checkUnregister(address)
			s.w.rm.unregister(address)
		}
		for _, question := range plan.Questions {
			s.ask(question)
		}
		if s.subscribed {
			s.w.manager.apply(plan.Calls, r.acks)
		}
	})
}

func (s *scheduler) disconnect() {
	s.w.manager.hangUp()
	if s.subscribed {
		s.subscribed = false
		s.core.Handle(s.w.now, core.Disconnected{})
	}
}

// backUp copies the store, or every other time goes back to the last copy.
func (s *scheduler) backUp(downTo time.Time) {
	if s.restore == nil {
		store, settings := maps.Clone(s.store), s.settings
		s.restore = func() { s.store, s.settings = store, settings }
		return
	}
	s.w.logf("the store goes back in time")
	s.crash(downTo)
	s.restore()
	s.restore, s.w.rolledBack = nil, true
}

func (s *scheduler) crash(until time.Time) {
	s.disconnect()
	s.looks.cut()
	s.answers.cut()
	s.rounds.cut()
	s.core, s.estimate, s.next, s.downTo = nil, core.Estimate{}, round{}, until
}
