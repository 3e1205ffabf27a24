package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/schedulerpb"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/link"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/wire"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

const (
	simRole = "yarn"
	// These are Mesos's defaults.
	simAllocationInterval = time.Second
	simHeartbeat          = 15 * time.Second
)

var simFramework = &mesospb.FrameworkID{Value: new("simulated-0000")}

// simMaster is a Mesos master with one framework, and stands in for that one's executors.
// Like Mesos, it offers all that is free on all agents at each REVIVE. Unlike local-mesos, it
// checks nothing and starts no process. The cluster's lock guards it.
type simMaster struct {
	*simCluster
	byID    map[string]*simAgent
	session *simSession
}

// simSession is one subscription. Its offers end with it.
type simSession struct {
	events     *link.Queue[*schedulerpb.Event]
	revived    chan struct{}
	suppressed bool
	serial     int // of the last offer
	offers     map[string]simOffer
	offered    map[*simAgent]resource.Amount
	filters    map[*simAgent]simFilter
}

type simOffer struct {
	agent *simAgent
	size  resource.Amount
}

// simFilter hides an agent for a while, unless it has more to offer than was refused.
type simFilter struct {
	refused resource.Amount
	until   time.Time
}

func newSimMaster(c *simCluster) http.Handler {
	m := &simMaster{simCluster: c, byID: map[string]*simAgent{}}
	for _, a := range c.agents {
		m.byID[a.id] = a
	}
	c.onEnd = func(le *simLease) {
		m.report(le.agent, le.id, mesospb.TaskState_TASK_FINISHED, "container_1700000000000_0001_01_000002", "0")
	}
	mux := http.NewServeMux()
	mux.Handle("POST /api/v1/scheduler", wire.Handler(m.serveScheduler))
	mux.Handle("POST /api/v1", wire.Handler(m.listAgents))
	return mux
}

func (m *simMaster) serveScheduler(w http.ResponseWriter, r *http.Request) *wire.Refusal {
	call := new(schedulerpb.Call)
	if refusal := wire.ReadCall(r, call, schedulerpb.Call_REVIVE, schedulerpb.Call_SUPPRESS); refusal != nil {
		return refusal
	}
	if call.GetType() == schedulerpb.Call_SUBSCRIBE {
		return m.subscribe(w, r)
	}
	m.Lock()
	defer m.Unlock()
	switch s := m.session; call.GetType() {
	case schedulerpb.Call_ACCEPT:
		for _, operation := range call.Accept.Operations {
			m.launch(operation.GetLaunch().GetTaskInfos())
		}
		s.recover(call.Accept.OfferIds, call.Accept.Filters)
	case schedulerpb.Call_DECLINE:
		s.recover(call.Decline.OfferIds, call.Decline.Filters)
	case schedulerpb.Call_REVIVE:
		s.revive()
	case schedulerpb.Call_SUPPRESS:
		s.suppressed = true
	case schedulerpb.Call_RECONCILE:
		m.reconcile(call.Reconcile.Tasks)
	case schedulerpb.Call_ACKNOWLEDGE:
		m.unacknowledged--
	default:
		return wire.Invalid("the simulation has no %v", call.GetType())
	}
	w.WriteHeader(http.StatusAccepted)
	return nil
}

func (m *simMaster) subscribe(w http.ResponseWriter, r *http.Request) *wire.Refusal {
	encoding, refusal := wire.Accepted(r)
	if refusal != nil {
		return refusal
	}
	s := &simSession{
		events: link.NewQueue[*schedulerpb.Event](), revived: make(chan struct{}, 1),
		offers: map[string]simOffer{}, offered: map[*simAgent]resource.Amount{}, filters: map[*simAgent]simFilter{},
	}
	s.events.Put(&schedulerpb.Event{Type: schedulerpb.Event_SUBSCRIBED.Enum(), Subscribed: &schedulerpb.Event_Subscribed{
		FrameworkId: simFramework, HeartbeatIntervalSeconds: new(simHeartbeat.Seconds()),
	}})
	s.revive()
	m.Lock()
	m.session, m.unacknowledged = s, 0
	m.Unlock()

	go m.keepOffering(r.Context(), s)
	w.Header().Set("Mesos-Stream-Id", uuid.NewString())
	wire.Stream(w, r, encoding, s.events, &schedulerpb.Event{Type: schedulerpb.Event_HEARTBEAT.Enum()}, simHeartbeat)
	return nil
}

func (m *simMaster) keepOffering(ctx context.Context, s *simSession) {
	for tick := time.Tick(simAllocationInterval); ; {
		select {
		case <-tick:
		case <-s.revived:
		case <-ctx.Done():
			return
		}
		m.Lock()
		if !s.suppressed {
			s.offer(m.agents)
		}
		m.Unlock()
	}
}

func (s *simSession) offer(agents []*simAgent) {
	var offers []*mesospb.Offer
	now := time.Now()
	for _, a := range agents {
		size, filter := a.free.Sub(s.offered[a]), s.filters[a]
		if size.IsZero() || now.Before(filter.until) && filter.refused.Covers(size) {
			continue
		}
		s.serial++
		id := fmt.Sprint("simulated-O", s.serial)
		s.offers[id], s.offered[a] = simOffer{a, size}, a.free
		offers = append(offers, &mesospb.Offer{
			Id: &mesospb.OfferID{Value: &id}, FrameworkId: simFramework, AgentId: &mesospb.AgentID{Value: &a.id}, Hostname: &a.host,
			Resources: simResources(size, &mesospb.Resource_AllocationInfo{Role: new(simRole)}),
		})
	}
	if len(offers) > 0 {
		s.events.Put(&schedulerpb.Event{Type: schedulerpb.Event_OFFERS.Enum(), Offers: &schedulerpb.Event_Offers{Offers: offers}})
	}
}

// recover takes back offers that are answered, and filters what is left of them.
func (s *simSession) recover(ids []*mesospb.OfferID, filters *mesospb.Filters) {
	until := time.Now().Add(time.Duration(filters.GetRefuseSeconds() * float64(time.Second)))
	for _, id := range ids {
		if o, open := s.offers[id.GetValue()]; open {
			delete(s.offers, id.GetValue())
			s.offered[o.agent] = s.offered[o.agent].Sub(o.size)
			s.filters[o.agent] = simFilter{o.size.Min(o.agent.free), until}
		}
	}
}

func (s *simSession) revive() {
	s.suppressed = false
	clear(s.filters)
	select {
	case s.revived <- struct{}{}:
	default:
	}
}

func (m *simMaster) launch(tasks []*mesospb.TaskInfo) {
	for _, t := range tasks {
		a, id := m.byID[t.AgentId.GetValue()], t.TaskId.GetValue()
		if !task.IsNode(id) {
			m.lease(a, id)
			continue
		}
		a.node, a.free = id, a.free.Sub(simAmount(t.Resources)).Sub(simAmount(t.Executor.Resources))
		m.report(a, id, mesospb.TaskState_TASK_RUNNING, task.AddressLabel, a.address())
	}
}

// report sends an executor's status, which the scheduler has to acknowledge. It is not repeated.
func (m *simMaster) report(a *simAgent, id string, state mesospb.TaskState, label, value string) {
	status, unique := simStatus(a, id, state), uuid.New()
	status.Source, status.Reason, status.Message, status.Uuid = mesospb.TaskStatus_SOURCE_EXECUTOR.Enum(), nil, nil, unique[:]
	status.Labels = &mesospb.Labels{Labels: []*mesospb.Label{{Key: &label, Value: &value}}}
	m.unacknowledged++
	m.send(status)
}

func (m *simMaster) send(status *mesospb.TaskStatus) {
	m.session.events.Put(&schedulerpb.Event{Type: schedulerpb.Event_UPDATE.Enum(), Update: &schedulerpb.Event_Update{Status: status}})
}

func (m *simMaster) reconcile(named []*schedulerpb.Call_Reconcile_Task) {
	for _, t := range named {
		a, id, state := m.byID[t.AgentId.GetValue()], t.TaskId.GetValue(), mesospb.TaskState_TASK_GONE
		if id == a.node {
			state = mesospb.TaskState_TASK_RUNNING
		} else if m.leases[id] != nil {
			state = mesospb.TaskState_TASK_STAGING
		}
		m.send(simStatus(a, id, state))
	}
	if len(named) > 0 {
		return
	}
	var all []*mesospb.TaskStatus
	for _, le := range m.leases {
		all = append(all, simStatus(le.agent, le.id, mesospb.TaskState_TASK_STAGING))
	}
	for _, a := range m.agents {
		if a.node != "" {
			all = append(all, simStatus(a, a.node, mesospb.TaskState_TASK_RUNNING))
		}
	}
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] }) // Mesos goes through a hash table.
	for _, status := range all {
		m.send(status)
	}
}

// listAgents takes every call of an operator for GET_AGENTS.
func (m *simMaster) listAgents(w http.ResponseWriter, r *http.Request) *wire.Refusal {
	encoding, refusal := wire.Accepted(r)
	if refusal != nil {
		return refusal
	}
	list := &masterpb.Response_GetAgents{}
	m.Lock()
	for _, a := range m.agents {
		list.Agents = append(list.Agents, &masterpb.Response_GetAgents_Agent{
			AgentInfo: &mesospb.AgentInfo{Id: &mesospb.AgentID{Value: &a.id}, Hostname: &a.host}, Active: new(true), Version: new("1.11.0"),
			TotalResources: simResources(simAgentSize, nil), AllocatedResources: simResources(simAgentSize.Sub(a.free), nil)[:2],
		})
	}
	m.Unlock()
	return encoding.Answer(w, &masterpb.Response{Type: masterpb.Response_GET_AGENTS.Enum(), GetAgents: list})
}

// simStatus is the master's answer in a reconciliation.
func simStatus(a *simAgent, id string, state mesospb.TaskState) *mesospb.TaskStatus {
	return &mesospb.TaskStatus{
		TaskId: &mesospb.TaskID{Value: &id}, AgentId: &mesospb.AgentID{Value: &a.id}, State: &state, Timestamp: link.Timestamp(),
		Source: mesospb.TaskStatus_SOURCE_MASTER.Enum(), Reason: mesospb.TaskStatus_REASON_RECONCILIATION.Enum(), Message: new("Reconciliation: Latest task state"),
	}
}

// simResources returns cpus, memory, disk and ports, in that order.
func simResources(size resource.Amount, allocation *mesospb.Resource_AllocationInfo) []*mesospb.Resource {
	scalar := func(name string, value float64) *mesospb.Resource {
		return &mesospb.Resource{Name: &name, Type: mesospb.Value_SCALAR.Enum(), Scalar: &mesospb.Value_Scalar{Value: &value}, AllocationInfo: allocation}
	}
	ports := &mesospb.Value_Ranges{Range: []*mesospb.Value_Range{{Begin: new(uint64(31000)), End: new(uint64(32000))}}}
	return []*mesospb.Resource{
		scalar("cpus", size.CPUs()), scalar("mem", float64(size.MemMB)), scalar("disk", 1<<20),
		{Name: new("ports"), Type: mesospb.Value_RANGES.Enum(), Ranges: ports, AllocationInfo: allocation},
	}
}

func simAmount(resources []*mesospb.Resource) (sum resource.Amount) {
	for _, r := range resources {
		switch value := r.GetScalar().GetValue(); r.GetName() {
		case "cpus":
			sum = sum.Add(resource.Of(value, 0))
		case "mem":
			sum = sum.Add(resource.Of(0, int64(value)))
		}
	}
	return sum
}
