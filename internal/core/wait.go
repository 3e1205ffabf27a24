package core

import (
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
	// Message has the figures and the remedy.
	Message string
	cause   cause
}

// set gives the wait a reason. Without figures, the reason's meaning stands for them.
func (w *Wait) set(why reason.Reason, figures string) {
	w.Reason, w.Message = why, why.Message("", figures)
}

// Waits returns all that waits. The demand is as of the last plan.
func (c *Core) Waits() []Wait {
	waits, explainer := slices.Clone(c.demand.waits), c.demand.round.explainer()
	for i := range waits {
		w := &waits[i]
		if w.Message, w.cause = explainer.message(*w), (cause{}); c.config.MemoryOnly && w.Kind == ForContainers {
			w.Size.MilliCPU = max(w.Size.MilliCPU, oneVCore) // That is what YARN shows.
		}
	}
	for _, n := range c.fleet.nodes {
		if wait := c.waitOf(n); wait != nil {
			waits = append(waits, *wait)
		}
	}
	if r := c.orders.Rollout; r.State == rollout.Running {
		wait := Wait{Kind: ForRollout, Count: r.Total - r.Replaced}
		switch ids := c.fleet.upgrading(); {
		case c.orders.Paused:
			wait.set(reason.Paused, "")
		case len(ids) > 0:
			wait.set(reason.Behind, "the executor of "+ids[0]+" has yet to say that it runs under the new binary, and its log shows how far it is")
		case c.fleet.has(func(n *node) bool { return n.Restart || n.Replaces != "" }):
			wait.set(reason.Behind, fmt.Sprintf("each batch of %d must drain, and its new nodes run, before the next", r.Batch))
		default:
			wait.set(reason.Behind, fmt.Sprintf("each batch of %d must have run well under the new binary before the next", r.Batch))
		}
		waits = append(waits, wait)
	}
	if c.orders.closing() {
		wait := Wait{Kind: ForTeardown, Count: len(c.fleet.nodes)}
		wait.set(reason.Draining, "running applications may finish until "+clock(c.orders.Teardown)+", and then the nodes stop")
		waits = append(waits, wait)
	}
	return waits
}

func clock(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// waitOf returns nil for a node that runs and takes containers.
func (c *Core) waitOf(n *node) *Wait {
	w := &Wait{Kind: ForNode, Subject: n.ID, Size: c.config.terms(n.Node).Size, Count: 1}
	starting, draining := "its NodeManager has yet to register with the ResourceManager", "it waits for its containers, and for the applications that need its shuffle data or logs"
	if n.Service {
		w.Kind, starting, draining = ForService, "it has yet to pass its health check", "its process is stopping"
	}
	switch {
	case !n.lostAt.IsZero() && n.State == Stopping:
		w.set(reason.Unreachable, "the cluster cannot reach "+n.hostName()+", so it cannot be stopped, and is forgotten once the ResourceManager has lost it too")
	case !n.lostAt.IsZero():
		w.set(reason.Unreachable, fmt.Sprintf("the cluster cannot reach %s, and it is given up after %v", n.hostName(), c.config.UnreachableTimeout))
	case n.State == Running:
		if w.set(n.ailment(c.plannedAt)); w.Reason == reason.None {
			return nil
		}
	case !c.session.connected:
		w.set(reason.NoMaster, "")
	case n.State == Pending && n.search.reason == reason.None:
		w.set(reason.OnItsWay, "it is about to ask the cluster for room")
	case n.State == Pending:
		w.set(n.search.reason, n.search.figures)
	case n.State == Staging:
		w.set(reason.Starting, starting)
	case n.leaving():
		w.set(reason.Draining, draining+", until "+clock(n.Deadline))
	default:
		w.set(reason.Draining, draining)
	}
	return w
}

// ailment returns why a running node takes no more containers, if that is so.
func (n *node) ailment(now time.Time) (why reason.Reason, figures string) {
	switch {
	case n.listing.decommissioning:
		return reason.Draining, "YARN is decommissioning its host, so it takes no more containers"
	case n.listing.unresponsive:
		return reason.Unresponsive, n.listing.unresponsiveness()
	case n.listing.report != "":
		return reason.Unhealthy, "the ResourceManager lists it as unhealthy (" + n.listing.report + ")"
	case n.listing.sick(now):
		return reason.Unhealthy, "the ResourceManager has not listed it as healthy since " + clock(n.listing.missedSince)
	case n.Adopted:
		return reason.Adopted, ""
	}
	return reason.None, ""
}
