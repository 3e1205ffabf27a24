// Package master is the master of local-mesos: the scheduler and operator APIs,
// the allocator, and what the master knows of tasks.
//
// One lock guards all state. Exported methods, handlers and timers take it; all
// other methods expect it.
package master

import (
	"context"
	"encoding/binary"
	"fmt"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/schedulerpb"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/link"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/wire"
)

// The release that is imitated, and the defaults of its flags.
const (
	version                = "1.12.0"
	allocationInterval     = time.Second
	heartbeatInterval      = 15 * time.Second
	maxCompletedFrameworks = 50
	maxCompletedTasks      = 1000 // So many are kept of each framework.
)

// Master offers the resources of agents to frameworks.
type Master struct {
	info    *mesospb.MasterInfo
	address netip.AddrPort
	weights Weights
	log     logrus.FieldLogger

	mu            sync.Mutex
	agents        []*agent // They may be in any phase.
	frameworks    map[string]*framework
	completed     []*framework
	offers        map[string]*offer
	inverseOffers map[string]*inverseOffer
	schedule      *masterpb.Schedule
	turns         map[string]int // It counts the offers made to each client of the allocator.
	serials       map[string]int // It counts the IDs given out, by format.
}

// New returns a master that says it is at address.
func New(address netip.AddrPort, weights Weights, log logrus.FieldLogger) *Master {
	host, ip := address.Addr().String(), address.Addr().As16()
	return &Master{
		info: &mesospb.MasterInfo{
			Id:       new(uuid.NewString()),
			Ip:       new(binary.LittleEndian.Uint32(ip[12:])),
			Port:     new(uint32(address.Port())),
			Hostname: &host,
			Version:  new(version),
			Address:  &mesospb.Address{Hostname: &host, Ip: &host, Port: new(int32(address.Port()))},
		},
		address:       address,
		weights:       weights,
		log:           log,
		frameworks:    map[string]*framework{},
		offers:        map[string]*offer{},
		inverseOffers: map[string]*inverseOffer{},
		schedule:      &masterpb.Schedule{},
		turns:         map[string]int{},
		serials:       map[string]int{},
	}
}

// Successor returns the master that takes over at the same address. It knows
// only what Mesos keeps in its registry: the agents and their maintenance.
func (m *Master) Successor() *Master {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := New(m.address, m.weights, m.log)
	next.schedule = m.schedule
	for _, a := range m.agents {
		known := *a
		if known.Link = link.Closed(); a.registered() {
			known.phase = recovered
		}
		next.agents = append(next.agents, &known)
	}
	return next
}

// Handler serves the master's endpoints.
func (m *Master) Handler() http.Handler {
	routes := http.NewServeMux()
	for _, prefix := range []string{"", "/master"} {
		routes.HandleFunc(prefix+"/health", func(http.ResponseWriter, *http.Request) {})
		routes.Handle("POST "+prefix+"/api/v1", wire.Handler(m.serveOperator))
		routes.Handle("POST "+prefix+"/api/v1/scheduler", wire.Handler(m.serveScheduler))
	}
	return routes
}

// Run allocates until ctx ends.
func (m *Master) Run(ctx context.Context) {
	for tick := time.Tick(allocationInterval); ; {
		select {
		case <-tick:
			m.locked(m.allocate)
		case <-ctx.Done():
			m.locked(m.forgetFrameworks)
			return
		}
	}
}

// forgetFrameworks leaves nothing for a closing stream or a late timer to act on.
func (m *Master) forgetFrameworks() {
	for _, f := range m.frameworks {
		m.hangUp(f)
	}
	clear(m.frameworks)
}

func (m *Master) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

// Receive takes a message from an agent that has reregistered.
func (m *Master) Receive(id *mesospb.AgentID, message link.ToMaster) {
	m.mu.Lock()
	defer m.mu.Unlock()
	from := m.agent(id)
	switch message := message.(type) {
	case link.Update:
		if f := m.frameworks[message.Framework]; f != nil {
			f.update(from, message)
		}
	case link.ExecutorExited:
		if f := m.frameworks[message.Framework]; f != nil {
			f.executorExited(from, message)
		}
	case link.Message:
		if f := m.frameworks[message.Framework]; f != nil {
			f.send(&schedulerpb.Event{Type: schedulerpb.Event_MESSAGE.Enum(), Message: &schedulerpb.Event_Message{
				AgentId: from.info.Id, ExecutorId: &mesospb.ExecutorID{Value: &message.Executor}, Data: append([]byte{}, message.Data...),
			}})
		}
	}
}

func (m *Master) newID(format string) *string {
	m.serials[format]++
	return new(m.info.GetId() + "-" + fmt.Sprintf(format, m.serials[format]-1))
}

// appendBounded forgets the oldest items beyond limit.
func appendBounded[T any](items []T, item T, limit int) []T {
	return append(items[max(0, len(items)+1-limit):], item)
}
