package sim

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
)

// disturb is what users and fate do in one step of the storm.
func (w *world) disturb() {
	if w.mishap(50) {
		w.rm.submit()
	}
	if w.mishap(40) && w.scheduler.core != nil {
		w.scheduler.flex()
	}
	if w.mishap(25) && w.scheduler.core != nil && w.policies {
		w.scheduler.meddle()
	}
	if w.mishap(20) {
		f := pick(w, w.manager.faults())
		m, until := pick(w, w.machines), w.within(pick(w, []time.Duration{2 * time.Second, 8 * time.Second, 20 * time.Second}))
		w.logf("FAULT: %s (machine %s, for %v)", f.name, m.id, until.Sub(w.now).Round(step))
		f.strike(w, m, until)
	}
	if w.due(w.start.Add(storm - step)) {
		w.manager.calmDown()
	}
}

// fault uses as much of the machine and the time as it needs.
type fault struct {
	name   string
	strike func(w *world, m *machine, until time.Time)
}

var schedulerFaults = []fault{
	{"the scheduler crashes", func(w *world, _ *machine, until time.Time) { w.scheduler.crash(until) }},
	{"the subscription breaks", func(w *world, _ *machine, _ time.Time) { w.scheduler.disconnect() }},
	{"the store is away", func(w *world, _ *machine, until time.Time) { w.scheduler.storeDownTo = until }},
	{"a backup is made or restored", func(w *world, _ *machine, until time.Time) { w.scheduler.backUp(until) }},
}

var yarnFaults = []fault{
	{"the RM restarts", func(w *world, _ *machine, until time.Time) { w.rm.restart(until) }},
	{"somebody enlarges a node at the RM", func(w *world, _ *machine, _ time.Time) {
		if len(w.rm.nodes) > 0 {
			w.rm.resize(pick(w, w.rm.nodes), agentRoom, keepTimeout)
		}
	}},
	{"the host is decommissioned, and recommissioned", func(w *world, m *machine, until time.Time) { w.rm.exclude(m.id, until, true) }},
	{"the host is excluded outright", func(w *world, m *machine, until time.Time) { w.rm.exclude(m.id, until, false) }},
}

var nodeFaults = []fault{
	{"the node is cut off from the RM", onNode(func(n *node, until time.Time) { n.cutOffTo = until })},
	{"the executor is frozen", onNode(func(n *node, until time.Time) { n.executorFrozenTo = until })},
	{"the NM is frozen", onNode(func(n *node, until time.Time) { n.nmFrozenTo = until })},
	{"the NM dies", onNode(func(n *node, _ time.Time) { n.stop(core.Status{Message: "the NM has died"}) })},
	{"the executor dies", onNode(func(n *node, _ time.Time) { n.host.reap(n, core.Status{Message: "the executor has died"}) })},
}

func onNode(strike func(*node, time.Time)) func(*world, *machine, time.Time) {
	return func(w *world, m *machine, until time.Time) {
		if len(m.nodes) > 0 {
			strike(pick(w, m.nodes), until)
		}
	}
}
