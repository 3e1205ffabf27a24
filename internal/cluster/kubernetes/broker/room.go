package broker

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// spareSlots is how many more pods a machine must be able to take: a fence, a claim, and a neighbour on its way.
const spareSlots = 3

// Machine is a Node.
type Machine struct {
	Name  string
	Host  placement.Host
	Ready bool
	// Total is its allocatable resources, and Slots the most pods that it takes.
	Total resource.Amount
	Slots int
	// Ports are those from which a node's are picked.
	Ports resource.PortRange
	// Bars is that of a core.AgentRoom.
	Bars func(template []byte) reason.Reason
}

// Neighbour is a pod that is not Bobbin's, and has not ended.
type Neighbour struct {
	Machine string // It is empty while the pod has none.
	Size    resource.Amount
	Ports   []int
	// Nominated means that the pod is not bound yet, and that kube-scheduler keeps the room for it.
	Nominated bool
	// Charged means that it counts against Bobbin's quota.
	Charged bool
}

type machine struct {
	Machine
	exists bool // Otherwise only pods have named it.
	listed bool // A census has told the core of it.

	// These are the neighbours' shares.
	taken, promised resource.Amount
	pods            int
	ports           []int

	nodes []*node
	own   resource.Amount // The nodes take so much.

	offer  string // It is the ID of the open one, if any.
	amount resource.Amount
	// The core has had no use for the amount, and is offered no more than that until quietUntil.
	quietUntil time.Time
	growth     *growth
	blanks     int // So many are bound to it, besides the ask.
}

func (b *Broker) machine(name string) *machine {
	if m := b.machines.byName[name]; m != nil {
		return m
	}
	return b.machines.put(name, &machine{Machine: Machine{Name: name}})
}

// SeeMachine takes a new version of a Node, or its end.
func (b *Broker) SeeMachine(seen Machine, gone bool) {
	m := b.machine(seen.Name)
	m.Machine, m.exists = seen, !gone
}

// SeeNeighbour takes a new version of a pod, or nil for its end.
func (b *Broker) SeeNeighbour(key string, seen *Neighbour) {
	if before, known := b.neighbours[key]; known {
		b.book(before, -1)
		delete(b.neighbours, key)
	}
	if seen != nil {
		b.book(*seen, +1)
		b.neighbours[key] = *seen
	}
}

func (b *Broker) book(pod Neighbour, sign int) {
	size := pod.Size.Times(int64(sign))
	if pod.Charged {
		b.charged = b.charged.Add(size)
	}
	if pod.Machine == "" {
		return
	}
	m := b.machine(pod.Machine)
	if m.pods += sign; pod.Nominated {
		m.promised = m.promised.Add(size)
	} else {
		m.taken = m.taken.Add(size)
	}
	for _, port := range pod.Ports {
		if sign > 0 {
			m.ports = append(m.ports, port)
		} else if i := slices.Index(m.ports, port); i >= 0 {
			m.ports = slices.Delete(m.ports, i, i+1)
		}
	}
}

// SeeQuota takes the most cpus and memory that the namespace's pods may request, or nil for no limit.
func (b *Broker) SeeQuota(limit *resource.Amount) { b.quota = limit }

// count adds up what the nodes take, and forgets the machines that nothing names any more.
func (b *Broker) count() {
	for _, m := range b.machines.all() {
		if !m.exists && m.pods == 0 && len(m.nodes) == 0 && m.offer == "" {
			b.machines.remove(m.Name)
		}
		m.nodes, m.own, m.blanks = m.nodes[:0], resource.Amount{}, 0
	}
	for _, blank := range b.blanks.all() {
		if m := b.machines.byName[blank.Machine]; m != nil && blank.Name != b.ask.name {
			m.blanks++
		}
	}
	b.own = resource.Amount{}
	for _, n := range b.nodes.all() {
		n.machine.nodes = append(n.machine.nodes, n)
		b.charge(n.machine, n.takes())
	}
}

func (b *Broker) charge(m *machine, size resource.Amount) {
	m.own, b.own = m.own.Add(size), b.own.Add(size)
}

// overbooked reports whether a neighbour has taken room that the nodes are counting on.
func (m *machine) overbooked() bool { return !m.Total.Covers(m.taken.Add(m.promised).Add(m.own)) }

// free is what no pod has or is promised.
func (m *machine) free() resource.Amount {
	if !m.exists || !m.Ready || m.pods+len(m.nodes)+spareSlots > m.Slots {
		return resource.Amount{}
	}
	return m.Total.Beyond(m.taken.Add(m.promised).Add(m.own))
}

// allowance is how much more the quota allows, or nil if there is none. The quota's own status
// lags behind the pods, so it is not read.
func (b *Broker) allowance() *resource.Amount {
	if b.quota == nil {
		return nil
	}
	return new(b.quota.Beyond(b.charged.Add(b.own)).Basic())
}

// room is what Bobbin could take of the machine now.
func (b *Broker) room(m *machine) resource.Amount {
	free := m.free()
	if most := b.allowance(); most != nil {
		return free.Min(most.With(free.Other))
	}
	return free
}

// pool adds the machine's free ports to an amount. The core picks from the first share, and takes
// from the second only a port that the config names.
func (m *machine) pool(amount resource.Amount) resource.Pool {
	const lastPort = 65535
	others := slices.DeleteFunc([]resource.PortRange{{First: 1, Last: m.Ports.First - 1}, {First: m.Ports.Last + 1, Last: lastPort}},
		func(r resource.PortRange) bool { return r.First > r.Last })
	pool := resource.Pool{{Amount: amount, Ports: []resource.PortRange{m.Ports}}, {Origin: "named", Ports: others}}
	used := slices.Clone(m.ports)
	for _, n := range m.nodes {
		used = append(used, n.ports...)
	}
	for _, port := range used {
		_, pool, _ = pool.TakePort(port)
	}
	return pool
}
