package sim

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

const (
	filterTime = 5 * time.Second
	// pingTimeout is how long an agent may be silent before it is unreachable.
	pingTimeout = 5 * time.Second
)

// master is the Mesos master, as far as one framework sees it.
type master struct {
	w             *world
	agents        []*agent
	downTo        time.Time
	calls, events link // These lead from and to the scheduler.
	subscribed    bool
	suppressed    bool
	allocateAt    time.Time
	offers        []offer
	tasks         []*entry
}

type offer struct {
	id     string
	agent  *agent
	amount resource.Amount
	at     time.Time
}

// entry is a task in the master's books.
type entry struct {
	id    string
	agent *agent
	cost  resource.Amount // It is zero once the task has ended, acknowledged or not.
	state core.TaskState  // It is that of the last update that was passed on.
}

func (t *entry) isLease() bool { _, is := task.ParseLease(t.id); return is }

func (t *entry) status() core.Status {
	return core.Status{ID: t.id, Agent: t.agent.id, State: t.state}
}

func (m *master) step() {
	m.calls.deliver()
	for _, a := range m.agents {
		a.toMaster.deliver()
		if !a.connected && !a.unreachable && m.w.due(m.downTo) && m.w.due(a.lastHeard.Add(pingTimeout)) {
			m.markUnreachable(a)
		}
	}
	if m.subscribed && !m.suppressed && m.w.due(m.allocateAt) {
		m.allocate()
	}
	for _, a := range m.agents {
		a.step()
	}
}

func (m *master) hangUp() {
	m.calls.cut()
	m.events.cut()
	m.subscribed, m.offers = false, nil
}

// failOver leaves a master that knows only which agents there are.
func (m *master) failOver(until time.Time) {
	m.w.scheduler.disconnect()
	m.tasks, m.downTo = nil, until
	for _, a := range m.agents {
		a.cutOff(until.Add(time.Duration(m.w.Int64N(int64(pingTimeout + time.Second)))))
		a.lastHeard, a.registered = until, false
	}
}

func (m *master) steer(suppress bool) {
	m.suppressed, m.allocateAt = suppress, m.w.now
	for _, a := range m.agents {
		a.filteredTo = time.Time{}
	}
}

func (m *master) free(of *machine) resource.Amount {
	a := m.agent(of.id)
	free := agentTotal.Sub(a.rival)
	for _, t := range m.tasks {
		if t.agent == a {
			free = free.Sub(t.cost)
		}
	}
	return free
}

func (m *master) unoffered(a *agent) resource.Amount {
	free := m.free(a.machine)
	for _, o := range m.offers {
		if o.agent == a {
			free = free.Sub(o.amount)
		}
	}
	return free
}

func (m *master) allocate() {
	w := m.w
	m.allocateAt = w.now.Add(time.Second)
	for _, a := range m.agents {
		amount := m.unoffered(a)
		if !a.connected || amount.IsZero() || !w.due(a.filteredTo) && a.filtered.Covers(amount) {
			continue
		}
		o := offer{w.name("o"), a, amount, w.now}
		m.offers = append(m.offers, o)
		m.events.send(func() {
			w.scheduler.core.Handle(w.now, core.Offer{ID: o.id, Agent: a.id, Host: placement.Host{Name: a.id}, Pool: a.grade.Stock(amount).Pool()})
		})
	}
}

func (m *master) census() (census []core.AgentRoom) {
	for _, a := range m.agents {
		if a.connected {
			census = append(census, core.AgentRoom{ID: a.id, Host: placement.Host{Name: a.id}, Total: a.grade.Stock(agentTotal), Free: a.grade.Stock(m.free(a.machine)).Pool()})
		}
	}
	return census
}

func (m *master) rescind(a *agent) {
	m.offers = slices.DeleteFunc(m.offers, func(o offer) bool {
		if o.agent == a {
			m.w.logf("master rescinds %s", o.id)
			m.events.send(func() {
				m.w.scheduler.rescinded[o.id] = true
				m.w.scheduler.core.Handle(m.w.now, core.Rescind{ID: o.id})
			})
		}
		return o.agent == a
	})
}

// answer ends an offer, and returns it if it was still good.
func (m *master) answer(id string) (offer, bool) {
	i := slices.IndexFunc(m.offers, func(o offer) bool { return o.id == id })
	if i < 0 {
		return offer{}, false
	}
	o := m.offers[i]
	m.offers = slices.Delete(m.offers, i, i+1)
	o.agent.filtered, o.agent.filteredTo = o.amount, m.w.now.Add(filterTime)
	return o, true
}

func (m *master) accept(accept core.Accept) {
	var offered resource.Amount
	valid := true
	for _, id := range accept.Offers {
		o, ok := m.answer(id)
		offered, valid = offered.Add(o.amount), valid && ok
	}
	a := m.agent(accept.Agent)
	for _, t := range accept.Tasks {
		if !valid {
			m.tell(core.Status{ID: t.ID, State: core.TaskEnded, Message: "an offer is no longer valid"}, nil)
			continue
		}
		if m.w.rolledBack && (m.task(t.ID) != nil || slices.ContainsFunc(m.agents, func(a *agent) bool { return a.task(t.ID) != nil })) {
			m.tell(core.Status{ID: t.ID, State: core.TaskEnded, Message: "its ID is taken"}, nil)
			continue
		}
		m.w.logf("master launches %s on %s", t.ID, a.id)
		cost := t.Resources.Total()
		m.w.require(a.grade.Stock(offered).Covers(t.Resources.Stock()), "%s takes more than was offered", t.ID)
		offered, m.tasks = offered.Sub(cost), append(m.tasks, &entry{id: t.ID, agent: a, cost: cost})
		a.filtered = offered
		a.command(func() { a.launch(t) })
	}
}

func (m *master) task(id string) *entry {
	if i := slices.IndexFunc(m.tasks, func(t *entry) bool { return t.id == id }); i >= 0 {
		return m.tasks[i]
	}
	return nil
}

func (m *master) kill(kill core.Kill) {
	switch t := m.task(kill.ID); {
	case m.drops("the KILL of " + kill.ID):
	case t != nil:
		t.agent.command(func() { t.agent.kill(kill) })
	default:
		m.reconcile(kill.TaskRef)
	}
}

func (m *master) pass(message core.Message) {
	if a := m.agent(message.To.Agent); !m.drops("a message to " + message.To.ID) {
		a.command(func() { a.pass(message) })
	}
}

// drops loses one in four of the calls that Mesos does not promise to deliver, in the calm too.
func (m *master) drops(call string) bool {
	lost := m.w.IntN(4) == 0
	if lost {
		m.w.logf("master loses %s", call)
	}
	return lost
}

func (m *master) reconcileAll() {
	for _, t := range m.tasks {
		m.tell(t.status(), nil)
	}
}

// reconcile answers for one task, unless that may be on an agent that has yet to find this master.
func (m *master) reconcile(ref core.TaskRef) {
	awaited := func(a *agent) bool { return !a.registered && !a.unreachable && (ref.Agent == "" || ref.Agent == a.id) }
	switch t := m.task(ref.ID); {
	case t != nil:
		m.tell(t.status(), nil)
	case slices.ContainsFunc(m.agents, awaited):
	case ref.Agent != "" && m.agent(ref.Agent).unreachable:
		m.tell(core.Status{ID: ref.ID, State: core.TaskUnreachable}, nil)
	default:
		m.tell(core.Status{ID: ref.ID, State: core.TaskEnded, Message: "unknown"}, nil)
	}
}

// tell sends the scheduler an update. One from an agent comes with its acknowledgement.
func (m *master) tell(update core.Status, ack func()) {
	if !m.subscribed {
		return
	}
	m.events.send(func() {
		s := m.w.scheduler
		s.core.Handle(m.w.now, update)
		if ack != nil {
			s.next.acks = append(s.next.acks, ack)
		}
	})
}

// update takes the oldest unacknowledged update of an agent's task, and whether the task has ended by now.
func (m *master) update(a *agent, update core.Status, ended bool) {
	if t := m.task(update.ID); t != nil {
		if t.state = update.State; ended {
			t.cost = resource.Amount{}
		}
	}
	m.tell(update, func() {
		if !a.connected {
			return
		}
		m.tasks = slices.DeleteFunc(m.tasks, func(t *entry) bool { return t.id == update.ID && update.State == core.TaskEnded })
		a.command(func() { a.acknowledge(update) })
	})
}

func (m *master) markUnreachable(a *agent) {
	m.w.logf("master marks %s unreachable", a.id)
	a.unreachable = true
	m.dropTasks(a, func(t *entry) { m.tell(core.Status{ID: t.id, State: core.TaskUnreachable}, nil) })
}

func (m *master) dropTasks(a *agent, last func(*entry)) {
	m.tasks = slices.DeleteFunc(m.tasks, func(t *entry) bool {
		if t.agent == a {
			last(t)
		}
		return t.agent == a
	})
}

// readmit takes an agent's word for which tasks it has.
func (m *master) readmit(a *agent) {
	m.w.logf("agent %s is back", a.id)
	m.dropTasks(a, func(t *entry) {
		if a.task(t.id) == nil {
			m.tell(core.Status{ID: t.id, State: core.TaskEnded, Message: "dropped"}, nil)
		}
	})
	for _, t := range a.tasks {
		m.tasks = append(m.tasks, &entry{t.id, a, t.cost, t.state})
		if a.unreachable {
			m.tell(m.task(t.id).status(), nil)
		}
	}
	a.connected, a.registered, a.unreachable = true, true, false
}
