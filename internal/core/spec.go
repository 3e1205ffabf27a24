package core

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// spec is what the present config makes of a node or a service.
type spec struct {
	Profile     // A service's has no size.
	executor    Executor
	service     *Service
	terms       Launch // It has what does not depend on the agent.
	task        resource.Amount
	ports       map[string]int
	constraints placement.Constraints
}

// spec reports false if the node's profile, service or executor has left the config.
func (c *Config) spec(n Intent) (s spec, ok bool) {
	if n.Service {
		service, known := c.Services[n.Profile]
		s.Profile, s.service, ok = Profile{Executor: service.Executor, Priority: service.Priority}, &service, known
	} else {
		s.Profile, ok = c.Profiles[n.Profile]
	}
	s.Executor, s.MaxPerHost = cmp.Or(n.Executor, s.Executor), max(s.MaxPerHost, 1)
	executor, known := c.Executors[s.Executor]
	s.executor, s.constraints = executor, slices.Concat(n.Constraints, executor.Constraints)
	s.terms = Launch{
		Size: s.Size, Elastic: s.Elastic, Label: s.Label, Grade: s.Grade, Priority: s.Priority, ExecutorName: s.Executor,
		MilliCPUPerVCore: c.MilliCPUPerVCore, MemoryOnly: executor.Data.MemoryOnly, Template: executor.Template,
	}
	if s.Elastic {
		s.terms.Leasable = c.Leasable
	}
	if n.Service {
		s.task, s.ports, s.constraints = s.service.Size, s.service.Data.Ports, slices.Concat(s.constraints, s.service.Constraints)
	} else {
		s.task, s.ports = s.terms.cost(s.Size).For(s.Grade).Add(executor.NodeManager), executor.Data.Ports
	}
	return s, ok && known
}

// lacks names what the config would need for a spec that is not ok.
func (c *Config) lacks(n Intent, s spec) string {
	switch _, known := c.Executors[s.Executor]; {
	case !known && s.Executor != "":
		return "the executor " + s.Executor
	case n.Service:
		return "the service " + n.Profile
	}
	return "the profile " + n.Profile
}

// terms returns the node's launch or, while it is pending, what the config would make of that.
func (c *Config) terms(n Node) *Launch {
	if n.Launch != nil {
		return n.Launch
	}
	s, _ := c.spec(n.Intent)
	return &s.terms
}

// need is what an agent must have free for the node, with room for a container of that size.
func (s spec) need(room resource.Amount) resource.Stock {
	room.Other = room.Other.Only(s.terms.Leasable)
	return s.Grade.Stock(s.task.Add(s.executor.Own).Add(s.terms.cost(room.Beyond(s.Size)).For(s.Grade)))
}

// fit takes what the node needs out of a pool, or says what the pool lacks.
func (s spec) fit(n *node, pool resource.Pool) (launch Launch, left resource.Pool, lacks string) {
	launch = s.terms
	if need := s.need(n.search.room); !pool.Stock().Covers(need) {
		return launch, nil, need.Words()
	}
	launch.Executor, left, _ = pool.Take(s.Grade.Stock(s.executor.Own))
	launch.Task, left, _ = left.Take(s.Grade.Stock(s.task))

	// Fixed ports go first, so that none is picked for another use.
	launch.Ports = map[string]int{}
	for _, name := range slices.SortedFunc(maps.Keys(s.ports), func(a, b string) int {
		return cmp.Or(s.ports[b]-s.ports[a], strings.Compare(a, b))
	}) {
		port := cmp.Or(s.ports[name], n.LastPorts[name])
		share, rest, ok := left.TakePort(port)
		if !ok && s.ports[name] != 0 {
			return launch, nil, fmt.Sprint("port ", port)
		}
		if !ok {
			// It is not the lowest, because the RM may still list the last node that had it.
			port, _ = left.PickPort(crc32.ChecksumIEEE([]byte(n.ID + name)))
			if share, rest, ok = left.TakePort(port); !ok {
				return launch, nil, fmt.Sprint(len(s.ports), " ports")
			}
		}
		launch.Ports[name], launch.Task, left = port, launch.Task.With(share), rest
	}
	return launch, left, ""
}

// data is what the executor is told. It is not recorded, since it may hold secrets.
func (s spec) data(ports map[string]int, addresses map[string]string) task.Data {
	if s.service != nil {
		data := s.service.Data
		data.Ports, data.Env = ports, s.executor.Data.Env
		return task.Data{Service: &data}
	}
	data := s.executor.Data
	data.Size, data.Label, data.Ports, data.Properties = s.Size, s.Label, ports, addresses
	return task.Data{Node: &data}
}
