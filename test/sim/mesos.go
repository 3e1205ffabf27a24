package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

var revocable = resource.Grade{RevocableCPUs: true, RevocableMem: true}

// newMaster returns one with an agent on each machine. This file has the master's side of the interface manager.
func newMaster(w *world) *master {
	m := &master{w: w, calls: link{w: w}, events: link{w: w}}
	for _, host := range w.machines {
		m.agents = append(m.agents, &agent{machine: host, w: w, master: m, toMaster: link{w: w}, fromMaster: link{w: w}, registered: true})
	}
	if last := len(m.agents) - 1; w.policies && last > 0 && w.IntN(2) == 0 {
		m.agents[last].grade = revocable
	}
	return m
}

func (m *master) agent(id string) *agent {
	return m.agents[slices.IndexFunc(m.agents, func(a *agent) bool { return a.id == id })]
}

func (*master) pace() time.Duration { return step }

func (m *master) connect() bool {
	if m.subscribed = m.w.due(m.downTo); m.subscribed {
		m.steer(false)
	}
	return m.subscribed
}

func (m *master) deliver() { m.events.deliver() }

func (m *master) poll() *core.Census {
	if !m.subscribed || m.w.IntN(10) != 0 {
		return nil
	}
	return &core.Census{Asked: m.w.now, Agents: m.census()}
}

// apply makes all calls but the last in parallel, so they come in any order.
func (m *master) apply(plan core.Calls, calls []func()) {
	if plan.ListTasks {
		calls = append(calls, m.reconcileAll)
	}
	for _, ref := range plan.Verify {
		calls = append(calls, func() { m.reconcile(ref) })
	}
	for _, accept := range plan.Accepts {
		calls = append(calls, func() { m.accept(accept) })
	}
	for _, id := range plan.Declines {
		calls = append(calls, func() { m.answer(id) })
	}
	for _, kill := range plan.Kills {
		calls = append(calls, func() { m.kill(kill) })
	}
	for _, message := range plan.Messages {
		calls = append(calls, func() { m.pass(message) })
	}
	m.w.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
	if plan.Revive || plan.Suppress {
		calls = append(calls, func() { m.steer(plan.Suppress) })
	}
	for _, call := range calls {
		m.calls.send(call)
	}
}

func (m *master) faults() []fault {
	onAgent := func(strike func(*agent, time.Time)) func(*world, *machine, time.Time) {
		return func(_ *world, on *machine, until time.Time) { strike(m.agent(on.id), until) }
	}
	return slices.Concat(schedulerFaults, []fault{
		{"the master fails over", func(_ *world, _ *machine, until time.Time) { m.failOver(until) }},
		{"offers are rescinded", onAgent(func(a *agent, _ time.Time) { m.rescind(a) })},
		{"the agent is cut off from the master", onAgent((*agent).cutOff)},
		{"a rival takes what is free", onAgent(func(a *agent, _ time.Time) {
			if a.connected {
				a.rival = a.rival.Add(m.unoffered(a))
			}
		})},
		{"the rival lets go", onAgent(func(a *agent, _ time.Time) { a.rival = resource.Amount{} })},
	}, yarnFaults, []fault{
		{"revocable resources are taken back", onAgent(func(a *agent, _ time.Time) { a.revoke() })},
		{"the service fails", onAgent(func(a *agent, _ time.Time) { a.endServices(func(string) bool { return true }) })},
		{"a lease is killed", onNode(func(n *node, _ time.Time) { m.agent(n.machine.id).killAnyLease() })},
	}, nodeFaults)
}

func (m *master) calmDown() {
	for _, a := range m.agents {
		a.rival = resource.Amount{}
	}
}

func (m *master) leased() (total resource.Amount) {
	for _, t := range m.tasks {
		if t.isLease() {
			total = total.Add(t.cost)
		}
	}
	return total
}

func (*master) lags() bool { return false }

func (*master) bearsOut(core.Wait) bool { return true }

func (m *master) check() {
	w := m.w
	for _, o := range m.offers {
		if w.due(o.at.Add(patience)) && w.due(w.scheduler.storeDownTo.Add(patience)) && w.due(o.agent.reservedAt.Add(patience)) {
			w.require(false, "promise 3: offer %s is neither used nor declined", o.id)
		}
	}
}

func (m *master) remains() (tasks []string, rest string) {
	for _, a := range m.agents {
		for _, t := range a.tasks {
			tasks = append(tasks, t.id)
		}
	}
	switch {
	case len(m.offers) > 0 || !m.suppressed:
		rest = "the scheduler still takes offers"
	case len(m.tasks) != len(tasks):
		rest = fmt.Sprintf("the agents have %v, and the master %d tasks", tasks, len(m.tasks))
	}
	return tasks, rest
}
