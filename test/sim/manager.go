package sim

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

var (
	overhead    = resource.Of(0.5, 512)
	agentRoom   = resource.Of(4, 4096)
	serviceSize = resource.Of(0.25, 256)
	// agentTotal has room for a node that starts beside one that drains.
	agentTotal = agentRoom.Add(overhead).Add(overhead).Add(serviceSize)
)

// Manager names a cluster manager.
type Manager string

// The managers.
const (
	Mesos      Manager = "mesos"
	Kubernetes Manager = "kubernetes"
)

func newManager(w *world, name Manager) manager {
	if name == Mesos {
		return newMaster(w)
	}
	return newKubernetes(w)
}

// manager is all that the world knows of a cluster manager.
type manager interface {
	// step lets the manager, its machines and their nodes act.
	step()

	// pace is the time between the scheduler's rounds, and between the timers of the loops that face the manager.
	pace() time.Duration

	// connect reports whether the scheduler has a new connection, which lasts until hangUp.
	connect() bool
	hangUp()
	// deliver hands the core the events that have arrived.
	deliver()
	// poll returns a census now and then, if the manager sends none by itself.
	poll() *core.Census
	// apply makes a plan's calls, and acknowledges the events that have led to it.
	apply(calls core.Calls, acks []func())

	// faults returns all that may strike in the storm, and calmDown ends those that have no end of their own.
	faults() []fault
	calmDown()

	// free is what neither Bobbin nor anybody else holds of a machine, and leased is the sum of all leases.
	free(*machine) resource.Amount
	leased() resource.Amount
	// lags reports whether the manager is too slow just now for the scheduler to notice anything.
	lags() bool
	// bearsOut is that of the world, for the reasons that only this manager gives.
	bearsOut(core.Wait) bool
	// check holds the manager's own state against the promises.
	check()
	// remains returns the IDs of all tasks, and names anything else that should be gone in the end.
	remains() (tasks []string, rest string)
}

// host is all that a node knows of the manager.
type host interface {
	// report says that the node runs or drains.
	report(core.Status)
	release(ledger.Release)
	// upgrade passes what the executor keeps for the manager to its next binary.
	upgrade()
	// leave takes the executor's orderly end, and reap its death.
	leave(*node, core.Status)
	reap(*node, core.Status)
	// granted is what the manager has granted the node for containers, and how much of that is held.
	granted(*node) (granted, held resource.Amount)
	// coming is what the manager has been asked for besides, and has yet to grant.
	coming() resource.Amount
}

// machine is an agent of Mesos, or a Node of Kubernetes.
type machine struct {
	id         string
	nodes      []*node
	connected  bool      // The manager can reach it.
	reservedAt time.Time // It is when a node was last seen to have a claim on it.
}

func (w *world) machine(id string) *machine {
	return w.machines[slices.IndexFunc(w.machines, func(m *machine) bool { return m.id == id })]
}

func (m *machine) node(id string) *node {
	if i := slices.IndexFunc(m.nodes, func(n *node) bool { return n.id == id }); i >= 0 {
		return m.nodes[i]
	}
	return nil
}

func (m *machine) drop(n *node) { m.nodes = without(m.nodes, n) }

// without leaves the list itself as it is, so a loop over that may go on.
func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}
