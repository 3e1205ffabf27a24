package sim

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// retryTime is how soon an agent repeats an unacknowledged update.
const retryTime = 4 * time.Second

// agent is a Mesos agent that checkpoints. To the master, its restart and a partition look alike.
type agent struct {
	*machine
	w      *world
	master *master
	grade  resource.Grade // All its resources are of this grade.
	tasks  []*agentTask

	toMaster, fromMaster link
	cutOffTo             time.Time

	// In the master's books:
	registered  bool // It is registered with this master.
	unreachable bool
	lastHeard   time.Time
	rival       resource.Amount // Another framework has so much.
	filtered    resource.Amount
	filteredTo  time.Time
}

type agentTask struct {
	id      string
	node    string
	cost    resource.Amount // It is zero once the task has ended.
	held    bool
	ended   bool
	state   core.TaskState // It is that of the last update that was sent.
	updates []core.Status  // These are not acknowledged yet.
	sendAt  time.Time
}

func (a *agent) step() {
	w := a.w
	if !a.connected && w.due(a.cutOffTo) && w.due(a.master.downTo) {
		a.master.readmit(a)
	}
	a.fromMaster.deliver()
	for _, n := range slices.Clone(a.nodes) {
		n.step()
	}
	if !a.connected {
		return
	}
	a.lastHeard = w.now
	for _, t := range a.tasks {
		if len(t.updates) > 0 && w.due(t.sendAt) {
			update, ended := t.updates[0], t.ended
			t.state, t.sendAt = update.State, w.now.Add(retryTime)
			a.toMaster.send(func() { a.master.update(a, update, ended) })
		}
	}
}

func (a *agent) cutOff(until time.Time) {
	a.toMaster.cut()
	a.fromMaster.cut()
	a.connected, a.cutOffTo = false, until
	a.master.rescind(a)
}

// command sends the agent a message of the master, which never repeats one.
func (a *agent) command(arrive func()) {
	if a.connected {
		a.fromMaster.send(arrive)
	}
}

func (a *agent) task(id string) *agentTask {
	if i := slices.IndexFunc(a.tasks, func(t *agentTask) bool { return t.id == id }); i >= 0 {
		return a.tasks[i]
	}
	return nil
}

func (a *agent) launch(t core.Task) {
	a.w.checkLaunch(t)
	a.tasks = append(a.tasks, &agentTask{id: t.ID, node: t.Node.ID, cost: t.Resources.Total(), held: t.Data.Lease != nil && t.Data.Lease.Held})
	switch lease, isLease := task.ParseLease(t.ID); {
	case t.Node.Service:
		a.report(core.Status{ID: t.ID, State: core.TaskRunning})
	case !isLease:
		a.nodes = append(a.nodes, newNode(a.w, a.machine, a, *t.Node))
	case a.node(lease.Node) != nil:
		n := a.node(lease.Node)
		n.tell(func() { n.grant(t.ID, lease.Size, *t.Data.Lease) })
	default:
		a.report(core.Status{ID: t.ID, State: core.TaskEnded, Rejected: true, Message: "its node is gone"})
	}
}

func (a *agent) kill(kill core.Kill) {
	a.endServices(func(id string) bool { return id == kill.ID })
	if t := a.task(kill.ID); t != nil && !t.ended {
		n := a.node(t.node)
		n.tell(func() { n.kill(kill.ID, kill.Grace) })
	}
}

func (a *agent) pass(message core.Message) {
	if n := a.node(message.To.ID); n != nil {
		n.tell(func() { n.hear(message.Message) })
	}
}

func (a *agent) endServices(chosen func(id string) bool) {
	for _, t := range a.tasks {
		if !task.IsNode(t.node) && !t.ended && chosen(t.id) {
			a.report(core.Status{ID: t.id, State: core.TaskEnded, Message: "its process has ended"})
		}
	}
}

func (a *agent) revoke() {
	for len(a.nodes) > 0 && a.grade == revocable {
		a.reap(a.nodes[0], core.Status{Message: "revoked", Revoked: true})
	}
}

// report takes an executor's update.
func (a *agent) report(update core.Status) {
	t := a.task(update.ID)
	if t == nil || t.ended {
		a.w.require(false, "%s has an update after its end", update.ID)
		return
	}
	update.Agent = a.id
	if t.updates = append(t.updates, update); update.State == core.TaskEnded {
		a.w.logf("%s ends: %s", t.id, update.Message)
		t.ended, t.cost = true, resource.Amount{}
	}
}

func (a *agent) acknowledge(update core.Status) {
	t := a.task(update.ID)
	if t == nil || len(t.updates) == 0 || t.updates[0] != update {
		return
	}
	if t.updates, t.sendAt = t.updates[1:], (time.Time{}); update.State == core.TaskEnded {
		a.tasks = slices.DeleteFunc(a.tasks, func(other *agentTask) bool { return other == t })
	}
}

// reap ends the tasks that the executor has left.
func (a *agent) reap(n *node, end core.Status) {
	a.drop(n)
	for _, t := range a.tasks {
		if t.node == n.id && !t.ended {
			end.ID, end.State = t.id, core.TaskEnded
			a.report(end)
		}
	}
}

func (a *agent) leave(n *node, end core.Status) { a.reap(n, end) }

func (a *agent) release(r ledger.Release) {
	a.report(core.Status{ID: r.Lease, State: core.TaskEnded, Used: len(r.Containers) > 0, Message: "released"})
}

func (*agent) upgrade() {}

func (*agent) coming() resource.Amount { return resource.Amount{} }

func (a *agent) granted(n *node) (granted, held resource.Amount) {
	for _, t := range a.tasks {
		if t.node == n.id {
			granted = granted.Add(t.cost)
			if t.held {
				held = held.Add(t.cost)
			}
		}
	}
	return granted.Sub(overhead), held
}

func (a *agent) killAnyLease() {
	if t := pick(a.w, a.tasks); t.id != t.node {
		if owner := a.node(t.node); owner != nil {
			owner.robbed = true
		}
		a.kill(core.Kill{TaskRef: core.TaskRef{ID: t.id}})
	}
}
