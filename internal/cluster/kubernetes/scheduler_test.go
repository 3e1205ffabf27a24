//go:build e2e

package kubernetes_test

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// scheduler is a real core on a real Cluster. In place of an RM it has one application, which uses each lease at once.
type scheduler struct {
	cluster.Cluster
	log  logrus.FieldLogger
	stop func()

	mu     sync.Mutex // It guards the rest.
	core   *core.Core
	wanted core.Request // The application wants so many containers in all.
	// statuses has the last of each task, and ends the first that has ended it.
	statuses, ends map[string]core.Status
	census         core.Census
	want           *core.Want
	sessions       int
	connected      bool
	err            error // Run has returned it.
}

func (s *scheduler) run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	s.stop = func() { cancel(); workers.Wait() }
	s.statuses, s.ends = map[string]core.Status{}, map[string]core.Status{}
	workers.Go(func() {
		err := s.Run(ctx, s.handle)
		s.locked(func() { s.err = err })
	})
	workers.Go(func() {
		for rounds := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-rounds {
			s.Apply(ctx, get(s, s.round), nil)
		}
	})
}

func (s *scheduler) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func get[T any](s *scheduler, f func() T) (value T) {
	s.locked(func() { value = f() })
	return value
}

func (s *scheduler) handle(event cluster.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.core.Handle(time.Now(), event.Event)
	switch e := event.Event.(type) {
	case core.Connected:
		s.sessions, s.connected = s.sessions+1, true
	case core.Disconnected:
		s.connected = false
	case core.Census:
		s.census = e
	case core.Status:
		if _, ended := s.ends[e.ID]; !ended && e.State == core.TaskEnded {
			s.ends[e.ID] = e
		}
		s.statuses[e.ID] = e
	}
}

func (s *scheduler) round() core.Calls {
	now, app, request := time.Now(), core.App{ID: "application_1", Containers: 1}, s.wanted
	yarn := core.Estimate{Source: "yarn", Taken: now, Expires: now.Add(time.Hour)}
	for _, n := range s.core.Describe(s.core.Nodes()) {
		if n.Address != "" && !n.Service {
			yarn.Nodes = append(yarn.Nodes, core.Usage{Address: n.Address, Used: n.Leased, Free: n.Launch.Size})
			app.Containers, request.Count = app.Containers+len(n.Leases), request.Count-len(n.Leases)
		}
	}
	if request.Count > 0 {
		app.Requests = []core.Request{request}
	}
	yarn.Apps = []core.App{app}
	s.core.Estimate(yarn)
	plan := s.core.Plan(now)
	for _, note := range plan.Notes {
		s.log.Info(note.Text)
	}
	s.want = plan.Want
	return plan.Calls
}

// call makes calls of the test's own, beside those of the core.
func (s *scheduler) call(calls core.Calls) {
	calls.Want = get(s, func() *core.Want { return s.want })
	s.Apply(context.Background(), calls, nil)
}

// lease takes one that no demand has asked for, and returns its ID.
func (s *scheduler) lease(n core.Node, size resource.Amount) string {
	id := task.Lease{Node: n.ID, Size: size, Nonce: uuid.NewString()[:8]}.ID()
	lease := core.Task{ID: id, Resources: resource.Pool{{Amount: size}}, Node: &n, Data: task.Data{Lease: &task.LeaseData{}}}
	s.call(core.Calls{Accepts: []core.Accept{{Agent: n.Launch.Agent, Tasks: []core.Task{lease}}}})
	return id
}

func (s *scheduler) letGo(lease string) {
	s.call(core.Calls{Kills: []core.Kill{{TaskRef: core.TaskRef{ID: lease}, Grace: task.NoDeadline}}})
}

func (s *scheduler) demand(count int, size resource.Amount) {
	s.locked(func() { s.wanted = core.Request{Count: count, Size: size} })
}

func (s *scheduler) status(id string) core.Status {
	return get(s, func() core.Status { return s.statuses[id] })
}

func (s *scheduler) ended(id string) bool { return s.status(id).State == core.TaskEnded }

func (s *scheduler) nodes(state core.State) []core.Node {
	return slices.DeleteFunc(get(s, s.core.Nodes), func(n core.Node) bool { return n.State != state })
}

func (s *scheduler) room(machine string) (room core.AgentRoom) {
	for _, agent := range get(s, func() core.Census { return s.census }).Agents {
		if agent.ID == machine {
			room = agent
		}
	}
	return room
}
