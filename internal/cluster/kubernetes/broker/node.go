package broker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

const (
	// bindPatience is how long a node's pod may be unschedulable. A fence makes it so for a moment.
	bindPatience = 10 * time.Second
	// preparePatience is how long a kubelet may take to prepare a pod. That may include pulling a large image.
	preparePatience = 10 * time.Minute
	// overstay is how long after a drain's deadline an executor has to end by itself.
	overstay = task.StopGrace + 15*time.Second
	// partingGrace is for a pod that has nothing to finish. With none, Kubernetes would forget it while it may still run.
	partingGrace = time.Second
	// deadlineSlack is the least by which a deadline must come forward to be worth a write.
	deadlineSlack = 2 * time.Second
	keptMessages  = 8
)

// Pod is one version of the pod of a node or a service.
type Pod struct {
	record.Pod
	Machine string // It is the one that the pod is bound to, or is to be.
	Ports   []int
	// Counted is what kube-scheduler counts for the node's container: the most of what it asks for,
	// is allocated and still has. Besides is what it counts for the rest of the pod.
	Counted, Besides resource.Amount
	// Limits are those of the node's container, or nil if it has none.
	Limits *resource.Amount

	Gated bool
	// Unschedulable has kube-scheduler's words while it finds no room for the pod.
	Unschedulable string
	// Unprepared means that the kubelet has yet to give the pod its volumes and its network.
	Unprepared bool
	Started    bool // The executor runs, or has run.
	// Ended, unless it is empty, says how the executor has ended, or why it cannot start.
	Ended string
	// Evicted means that Kubernetes has ended the pod to make room.
	Evicted bool
	// Freed means that the pod counts for nothing any more.
	Freed bool
}

// node is a node or a service.
type node struct {
	id      string
	machine *machine
	cost    resource.Amount // It stands for the pod until that is seen.
	ports   []int

	pod       *Pod
	gone      bool
	launching bool // This broker has made its pod.
	equipped  bool // All that the pod needs is made too.
	boundBy   time.Time
	metFence  bool // A fence may have turned its pod away, which kube-scheduler 1.34 then leaves for minutes.
	turn      record.Turn

	// These are to be noted on the pod.
	drain    *record.Drain
	messages []task.Message
	leasing

	// givenUp is why the pod is being deleted before it has started.
	givenUp *core.Status
	// end is set once the node is over. told is what the core has last heard, and is nil if it is to hear again.
	end, told *core.Status
	most      *resource.Amount
}

func (b *Broker) launch(now time.Time, m *machine, t core.Task, cost resource.Amount) {
	n := b.nodes.put(t.ID, &node{id: t.ID, machine: m, cost: cost, ports: slices.Sorted(maps.Values(t.Node.Launch.Ports)), launching: true, boundBy: now.Add(bindPatience)})
	m.nodes = append(m.nodes, n)
	b.write(Launch{t, record.Orders{ID: t.ID, Base: cost.Basic()}})
}

// SeeNode takes each version of the pod of a node or a service. With gone, that is the last.
func (b *Broker) SeeNode(now time.Time, pod Pod, gone bool) {
	n := b.nodes.byName[pod.Orders.ID]
	if n == nil {
		n = b.nodes.put(pod.Orders.ID, &node{id: pod.Orders.ID, machine: b.machine(pod.Machine), boundBy: now.Add(bindPatience)})
		n.machine.nodes = append(n.machine.nodes, n)
	}
	inherited := n.pod == nil
	n.pod, n.gone, n.ports = &pod, gone, pod.Ports
	if pod.Limits == nil {
		n.most = nil
	} else if most := pod.Limits.Beyond(pod.Orders.Base); n.most == nil || *n.most != most {
		n.most = &most
	}
	if n.seeLeases(); inherited && len(n.uncovered) > 0 {
		// An earlier scheduler's resize may be on its way. To withdraw the leases makes a new version, at which that fails.
		n.resizedAt = pod.Version
		n.withdraw(core.Status{Message: "the scheduler was cut off before the pod had grown"})
	}
	if n.drain != nil && !sooner(n.drain, pod.Orders.Drain) {
		n.drain = nil
	}
	n.messages = slices.DeleteFunc(n.messages, func(m task.Message) bool {
		return slices.ContainsFunc(pod.Orders.Messages, func(noted record.Message) bool {
			return noted.Serial > n.lastSerial && string(noted.Encode()) == string(m.Encode())
		})
	})
	for _, noted := range pod.Orders.Messages {
		n.lastSerial = noted.Serial
	}
}

// takes is what the node has of its machine, or is about to have. What a kubelet has yet to take
// back after a shrink is left out, since the same pod can have that again at once.
func (n *node) takes() resource.Amount {
	switch p := n.pod; {
	case p == nil:
		return n.cost
	case p.Freed, n.gone:
		return resource.Amount{}
	case p.Deleted, n.end != nil:
		return p.Counted.Add(p.Besides)
	default:
		return n.needs.Add(n.wantedCost()).Add(p.Besides)
	}
}

func (b *Broker) tendNode(now time.Time, n *node) {
	n.judge(now)
	b.tellOf(n)
	switch {
	case n.gone, n.end != nil && n.pod == nil:
		b.nodes.remove(n.id)
		n.stopGrowing()
	case n.end != nil, n.givenUp != nil:
		n.stopGrowing()
		b.remove(now, n)
	case n.pod == nil:
	case n.pod.Gated:
		if n.equipped && n.turn.Take(now, n.pod.Version) {
			b.write(Ungate{n.id})
		}
	default:
		b.tendLeases(now, n)
		if drain := n.pod.Orders.Drain; drain != nil && !drain.Deadline.IsZero() && now.After(drain.Deadline.Add(overstay)) {
			b.remove(now, n)
		}
	}
}

func (b *Broker) remove(now time.Time, n *node) {
	if (!n.pod.Deleted || n.pod.Grace > partingGrace) && n.turn.Take(now, n.pod.Version) {
		b.write(Delete{n.id, n.pod.Version, partingGrace})
	}
}

// judge finds out whether the node is over, or is to be given up. Only an executor that has never
// started is. It may yet do so before its pod is deleted, so the core hears of the end only after that.
func (n *node) judge(now time.Time) {
	n.metFence = n.metFence || n.machine.growth != nil
	switch p := n.pod; {
	case p == nil:
	case n.gone && n.givenUp != nil:
		n.fail(*n.givenUp)
	case p.Ended != "", n.gone:
		message := cmp.Or(p.Ended, "its pod has been deleted")
		if p.Report.State == record.Failed || p.Report.State == record.Stopped {
			message = p.Report.Message + ": " + message
		}
		n.fail(core.Status{Message: message, Excluded: p.Report.Excluded, Revoked: p.Evicted || p.Deleted})
	case p.Started, p.Deleted:
		n.givenUp = nil
	case n.cutOff():
		n.givenUp = &core.Status{Message: "its launch was cut off", Revoked: true}
	case n.drain != nil && (n.machine.Ready || p.Gated): // A machine that is out of reach may have started it.
		n.givenUp = &core.Status{Message: "its pod has been deleted before it started", Revoked: true}
	case p.Gated && n.obstacle != nil:
		n.givenUp = &core.Status{Message: "its pod could not be let in: " + n.obstacle.Message, Refusal: n.obstacle.Refusal}
	case p.Unschedulable != "" && now.After(n.boundBy):
		n.givenUp = &core.Status{Message: "kube-scheduler does not place its pod: " + p.Unschedulable, Revoked: n.metFence}
	case p.Unprepared && n.machine.Ready && now.After(n.boundBy.Add(preparePatience)):
		n.givenUp = &core.Status{Message: "the kubelet has not prepared its pod: see the pod's Events, and whether each volume of the podTemplate exists"}
	default:
		n.givenUp = nil
	}
}

// cutOff reports whether the pod is from a launch that nobody will complete.
func (n *node) cutOff() bool { return n.pod != nil && n.pod.Gated && !n.launching }

func (n *node) fail(end core.Status) {
	end.ID, end.Agent, end.State = n.id, n.machine.Name, core.TaskEnded
	n.end = cmp.Or(n.end, &end)
}

// tellOf tells the core what has changed of the node, and then of its leases.
func (b *Broker) tellOf(n *node) {
	if n.end == nil && n.cutOff() { // The core may have heard of its end, and would take it for a node that the store lacks.
		return
	}
	if status := n.status(); n.told == nil || *n.told != status {
		if status.State == core.TaskKilling && status.Address != "" { // The pod shows only the last state.
			running := status
			running.State = core.TaskRunning
			b.tell(running)
		}
		n.told = &status
		b.tell(status)
	}
	if n.end == nil && n.told.State != core.TaskUnreachable {
		b.tellOfLeases(n)
	}
}

func (n *node) status() core.Status {
	s := core.Status{ID: n.id, Agent: n.machine.Name, State: core.TaskStaging, MostLeased: n.most}
	switch {
	case n.end != nil:
		return *n.end
	case !n.machine.exists || !n.machine.Ready:
		return core.Status{ID: n.id, Agent: s.Agent, State: core.TaskUnreachable}
	case n.pod == nil:
		return s
	}
	r := n.pod.Report
	s.Address, s.HeartbeatInterval, s.Upgradable, s.Binary = r.Address, r.HeartbeatInterval, r.Upgradable, r.Binary
	if s.FailedUpgrade = r.FailedUpgrade; s.FailedUpgrade != "" {
		s.Message = r.Message
	}
	switch {
	case r.State == record.Failed && n.told != nil: // Its end follows, and is not to look like a drain.
		return *n.told
	case n.pod.Deleted, r.State == record.Stopping, r.State == record.Stopped:
		s.State = core.TaskKilling
	case r.State == record.Running:
		s.State = core.TaskRunning
	}
	return s
}

func (n *node) retell() { n.told, n.toldOf = nil, nil }

func (b *Broker) kill(now time.Time, kill core.Kill) {
	n := b.owner(kill.ID)
	switch {
	case n == nil:
		b.verify(kill.TaskRef)
	case kill.ID != n.id:
		n.letGo(kill.ID)
	default:
		drain, message := &record.Drain{}, "it drains for as long as jobs need it"
		if kill.Grace < task.NoDeadline/2 {
			drain.Deadline, message = now.Add(kill.Grace), fmt.Sprint("it drains for at most ", kill.Grace.Round(time.Second))
		}
		if sooner(drain, n.drain) && (n.pod == nil || sooner(drain, n.pod.Orders.Drain)) {
			n.drain = drain
			b.write(Event{Node: n.id, Reason: "Draining", Message: message})
		}
	}
}

// sooner reports whether a drain asks for more than another, which may be nil.
func sooner(drain, other *record.Drain) bool {
	return other == nil || !drain.Deadline.IsZero() && (other.Deadline.IsZero() || drain.Deadline.Before(other.Deadline.Add(-deadlineSlack)))
}

// pass queues a message for an executor. The pod always shows the node's name, so nobody need announce that.
func (b *Broker) pass(m core.Message) {
	switch n := b.nodes.byName[m.To.ID]; {
	case n == nil:
	case m.Announce:
		n.told = nil
	case len(n.messages) < keptMessages:
		n.messages = append(n.messages, m.Message)
	}
}
