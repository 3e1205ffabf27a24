package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/rollout"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Kind is what waits. The API shows these words.
type Kind string

// The kinds.
const (
	ForContainers Kind = "containers"
	ForEstimate   Kind = "estimate"
	ForNode       Kind = "node"
	ForService    Kind = "service"
	ForRollout    Kind = "rollout"
	ForTeardown   Kind = "teardown"
)

// Wait is so many things of one size that wait for one reason.
type Wait struct {
	Kind    Kind
	Subject string // It is the application's ID, the estimate's source or the task's ID.
	Size    resource.Amount
	Count   int
	Reason  reason.Reason
	Message string
}

// set gives the wait a reason whose own message says it all.
func (w *Wait) set(why reason.Reason) { w.Reason, w.Message = why, why.Message() }

// Waits returns all that waits. The demand is as of the last plan.
func (c *Core) Waits() []Wait {
	waits := slices.Clone(c.demand.waits)
	for i := range waits {
		if w := &waits[i]; c.config.MemoryOnly && w.Kind == ForContainers {
			w.Size.MilliCPU = max(w.Size.MilliCPU, oneVCore) // That is what YARN shows.
		}
	}
	for _, n := range c.fleet.nodes {
		if wait := c.waitOf(n); wait != nil {
			waits = append(waits, *wait)
		}
	}
	if r := c.orders.Rollout; r.State == rollout.Running {
		wait := Wait{Kind: ForRollout, Count: r.Total - r.Replaced, Reason: reason.Behind, Message: "each batch must drain, and its new nodes run, before the next"}
		if ids := c.fleet.upgrading(); len(ids) > 0 {
			wait.Message = "the executor of " + ids[0] + " has yet to say that it runs under the new binary: its log shows how far it is"
		} else if !c.fleet.has(func(n *node) bool { return n.Restart || n.Replaces != "" }) {
			wait.Message = "each batch must have run well under the new binary before the next"
		}
		if c.orders.Paused {
			wait.set(reason.Paused)
		}
		waits = append(waits, wait)
	}
	if c.orders.closing() {
		waits = append(waits, Wait{
			Kind: ForTeardown, Count: len(c.fleet.nodes), Reason: reason.Draining,
			Message: "running applications may finish until " + c.orders.Teardown.UTC().Format(time.RFC3339) + ", and then the nodes stop",
		})
	}
	return waits
}

// waitOf returns nil for a node that runs and takes containers.
func (c *Core) waitOf(n *node) *Wait {
	w := &Wait{Kind: ForNode, Subject: n.ID, Size: c.config.terms(n.Node).Size, Count: 1}
	starting, draining := "its NodeManager has yet to register with the ResourceManager", "it waits for its containers, and for the applications that need its shuffle data or logs"
	if n.Service {
		w.Kind, starting, draining = ForService, "it has yet to pass its health check", "its process is stopping"
	}
	switch {
	case !n.lostAt.IsZero() && n.State == Stopping:
		w.Reason, w.Message = reason.Unreachable, "the cluster cannot reach "+n.hostName()+", so it cannot be stopped: it is forgotten once the ResourceManager has lost it too"
	case !n.lostAt.IsZero():
		w.Reason, w.Message = reason.Unreachable, fmt.Sprintf("the cluster cannot reach %s: it is given up after %v", n.hostName(), c.config.UnreachableTimeout)
	case n.State == Running:
		if w.Reason, w.Message = n.ailment(c.plannedAt); w.Reason == reason.None {
			return nil
		}
	case !c.session.connected:
		w.set(reason.NoMaster)
	case n.State == Pending:
		w.Reason, w.Message = cmp.Or(n.search.reason, reason.OnItsWay), cmp.Or(n.search.message, "it is about to ask the cluster for room")
	case n.State == Staging:
		w.Reason, w.Message = reason.Starting, starting
	default:
		w.Reason, w.Message = reason.Draining, draining
	}
	return w
}

// ailment returns why a running node takes no more containers, if that is so.
func (n *node) ailment(now time.Time) (reason.Reason, string) {
	switch {
	case n.listing.decommissioning:
		return reason.Draining, "YARN is decommissioning its host, so it takes no more containers"
	case n.listing.unresponsive:
		return reason.Unresponsive, n.listing.unresponsiveness()
	case n.listing.sick(now):
		return reason.Unhealthy, reason.Unhealthy.Message()
	case n.Adopted:
		return reason.Adopted, reason.Adopted.Message()
	}
	return reason.None, ""
}
