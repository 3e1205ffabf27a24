package sim

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// node is an executor: the loop around a ledger, and the relay's side that faces the NM.
type node struct {
	w           *world
	machine     *machine
	host        host
	id, address string
	profile     resource.Amount
	ledger      *ledger.Ledger
	upstream

	nm        nodeManager
	bootAt    time.Time
	upgradeAt time.Time
	reply     *ledger.Reply // It is on its way to the NM.
	resync    bool          // The NM is to register.
	enrolling bool          // It waits for the answer, and sends no heartbeat.

	running, killing bool
	apps             []*app    // These have run here.
	busyAt           time.Time // It is when it last had a use for a lease.

	// A frozen process does nothing, and finds what was sent to it when it wakes.
	executorFrozenTo, nmFrozenTo time.Time
	inbox                        []func()

	heardAt        time.Time     // It is when it last heard the NM, which it stamps on each heartbeat.
	troubledAt     time.Time     // It is when it was last frozen, cut off, or long out of step with the RM.
	inStepAt       time.Time     // It is when the RM last showed all that the cluster has granted it.
	longestSilence time.Duration // The RM has had no new stamp for this long at most.
	robbed         bool          // Somebody has killed one of its leases.
}

func newNode(w *world, m *machine, h host, record core.Node) *node {
	return &node{
		w: w, machine: m, host: h, id: record.ID, address: w.name(m.id + ":"), profile: record.Launch.Size,
		ledger: ledger.New(w.now, record.Launch.Size, smallest), nm: nodeManager{w: w}, bootAt: w.within(2 * time.Second), resync: true,
	}
}

// nodeAt returns the node whose NM would take a container at that address.
func (w *world) nodeAt(address string) *node {
	for _, m := range w.machines {
		if i := slices.IndexFunc(m.nodes, func(n *node) bool { return n.address == address }); i >= 0 {
			return m.nodes[i]
		}
	}
	return nil
}

func (n *node) step() {
	w := n.w
	n.noteTrouble()
	if w.due(n.nmFrozenTo) {
		n.nm.step()
	}
	if !w.due(n.executorFrozenTo) {
		return
	}
	for _, arrive := range n.inbox {
		arrive()
	}
	if n.inbox = nil; w.due(n.bootAt) && w.due(n.nmFrozenTo) && !n.enrolling && !w.mishap(10) {
		n.hearNM()
	}
	n.callRM()
	n.report()
	n.upgrade()
	if n.shutOut {
		n.stop(core.Status{Message: "shut out", Excluded: true})
	} else if n.killing && n.ledger.Drained(n.w.now) {
		n.checkEnd("drained")
		n.stop(core.Status{Message: "drained"})
	}
}

func (n *node) awake() bool { return n.w.due(n.executorFrozenTo) && n.w.due(n.nmFrozenTo) }

// tell has the executor take an event of its host, at its next step.
func (n *node) tell(arrive func()) { n.inbox, n.busyAt = append(n.inbox, arrive), n.w.now }

// hearNM has the NM act on the last reply, and make its next call.
func (n *node) hearNM() {
	if reply := n.reply; reply != nil {
		if n.reply = nil; reply.Changed {
			n.nm.limit = reply.Limit
		}
		for _, id := range reply.Stop {
			n.checkStop(id)
			n.nm.end(id, killedByRM)
		}
	}
	for _, p := range n.nm.containers {
		if !slices.Contains(n.apps, p.origin.app) {
			n.apps = append(n.apps, p.origin.app)
		}
	}
	n.heardAt = n.w.now
	containers, held := n.nm.list()
	if n.resync {
		n.resync, n.enrolling = false, true
		n.ledger.Enroll(n.w.now, containers, len(n.apps) > 0)
		return
	}
	n.ledger.Observe(n.w.now, containers, held)
	n.reply = new(n.ledger.Reply())
	n.nm.forget(containers)
}

// admit answers the NM's registration.
func (n *node) admit(limit resource.Amount) { n.enrolling, n.nm.limit = false, limit }

func (n *node) report() {
	for _, release := range n.ledger.Released() {
		n.host.release(release)
	}
	if n.ledger.Known() && !n.running && !n.killing {
		n.running = true
		n.host.report(core.Status{ID: n.id, State: core.TaskRunning, Address: n.address, HeartbeatInterval: n.ledger.Interval()})
	}
}

func (n *node) grant(id string, size resource.Amount, terms task.LeaseData) {
	n.ledger.Grant(n.w.now, id, size, terms)
}

func (n *node) hear(message task.Message) {
	n.ledger.Abort(n.w.now, message.Abort)
	n.running = n.running && !message.Announce
}

func (n *node) kill(id string, grace time.Duration) {
	n.w.logf("%s is killed, within %v", id, grace)
	if id != n.id && grace > 0 {
		n.ledger.LetGo(n.w.now, id)
		return
	}
	if id != n.id {
		n.ledger.Revoke(n.w.now, id)
		return
	}
	if n.ledger.Drain(n.w.now, grace); !n.killing {
		n.killing = true
		n.host.report(core.Status{ID: n.id, State: core.TaskKilling})
	}
}

// stop is an executor's orderly end, once its NM is gone.
func (n *node) stop(end core.Status) {
	if n.reachesRM() {
		n.w.rm.unregister(n.address)
	}
	n.ledger.Close(n.w.now)
	n.report()
	n.host.leave(n, end)
}
