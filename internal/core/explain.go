package core

import (
	"cmp"
	"fmt"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// A round gives each wait only its reason. The figures take a look at every node, so they are
// worked out when somebody asks, from the round that the core has kept.

// cause is what a wait's message is made from.
type cause struct {
	*requester
	request *Request
	// near is the node that came nearest, if the reason is a node's.
	near *worker
}

// explainer words the waits of one round.
type explainer struct {
	*round
	// freest remembers the searches for requests that may go anywhere in their partition.
	freest map[shape]best
}

// best is the node with the most room for some container, and that room.
type best struct {
	*worker
	room resource.Amount
}

func (r *round) explainer() explainer { return explainer{r, map[shape]best{}} }

// message says what a container needs, what is in its way, and what can be done.
func (e explainer) message(w Wait) string {
	return w.Reason.Message(w.Size.Words("vcore", w.Size), e.figures(w))
}

// figures returns "" where the reason's own meaning says all that is known.
func (e explainer) figures(w Wait) string {
	if e.round == nil {
		return ""
	}
	words := func(a resource.Amount) string { return a.Words("vcore", w.Size) }
	basic := func(a resource.Amount) string { return a.Words("vcore", w.Size.Basic()) }
	c := w.cause
	switch w.Reason {
	case reason.NoNode, reason.ClusterFull, reason.TooLarge:
		return e.shortage(w)
	case reason.AMLimit, reason.QueueMax, reason.UserLimit, reason.ParallelApps:
		if found := e.limitOn(c); found.Reason == w.Reason {
			return found.Figures(w.Size)
		}
	case reason.ClusterMax:
		return fmt.Sprintf("the leases have %s, and elastic.max allows %s", basic(e.config.MaxLeased.Sub(e.leasable)), limitWords(e.config.MaxLeased, "vcore"))
	case reason.Quota:
		if q := e.agents.quota; q.limited {
			return "the namespace's ResourceQuota allows only " + limitWords(inVCores(q.left, e.config.MilliCPUPerVCore), "vcore") + " more"
		}
		return ""
	case reason.AutoscaleMax:
		return fmt.Sprintf("no present node has room, and there are as many autoscaled ones as autoscale.max allows, which is %d", e.config.Autoscale.Max)
	case reason.TaskRoom:
		p := e.index.partition(c.request.Label)
		return fmt.Sprintf("ApplicationMasters have %s of the %s that is to be had, and one more would take the last room that tasks need", basic(p.ams), basic(p.reach))
	case reason.AMDeadlock:
		return fmt.Sprintf("%d ApplicationMasters hold the room that their tasks need, and to stop one would not help or might fail its application", e.demand.standstill.ams)
	case reason.Unhealthy:
		if n := e.unhealthyFor(c.request); n != nil {
			return fmt.Sprintf("the node on %s would do, but is unhealthy (%s)", n.hostName(), n.listing.report)
		}
	case reason.NodeStarting, reason.OnItsWay, reason.Paused:
		return ""
	}
	switch near := c.near; {
	case near == nil || near.node == nil:
		return ""
	case w.Reason == reason.NodeMax:
		return fmt.Sprintf("the node on %s has leased %s, and elastic.maxPerNode allows %s", near.host, basic(near.node.leases.total), limitWords(e.config.MaxLeasedPerNode, "vcore"))
	case w.Reason == reason.PodLimit && near.node.podLimit.limited && near.block != reason.PodLimit:
		return fmt.Sprintf("the node on %s has leased %s, and its pod's limits allow %s", near.host, basic(near.node.leases.total), limitWords(near.node.podLimit.most, "vcore"))
	case w.Reason == reason.Outranked:
		return fmt.Sprintf("a pending pod of higher priority is promised %s on %s", basic(near.node.Launch.worth(near.agent.promised)), near.host)
	case w.Reason == reason.OtherResource, w.Reason == reason.ResourceTaken:
		return fmt.Sprintf("%s, and the one on %s has %s free", w.Reason.Meaning(), near.host, words(near.vacant))
	default:
		return w.Reason.Meaning() + ", as on " + near.host
	}
}

// shortage compares a container with the most that one machine has free or, if it is too large, could ever give.
func (e explainer) shortage(w Wait) string {
	b := e.best(w.cause, w.Reason == reason.TooLarge)
	room := b.room.Words("vcore", w.Size)
	switch {
	case w.Reason == reason.NoNode && b.worker == nil:
		return w.Reason.Meaning() + w.cause.where()
	case w.Reason == reason.NoNode:
		return fmt.Sprintf("%s%s; the most that is free on one node is %s, on %s", w.Reason.Meaning(), w.cause.where(), room, b.host)
	case b.worker == nil:
		return ""
	case w.Reason == reason.TooLarge:
		return fmt.Sprintf("the most that one machine could give is %s, on %s", room, b.host)
	case b.room.Covers(w.Size):
		return fmt.Sprintf("%s had %s free when it was last seen, but the cluster has not granted that", b.host, room)
	}
	return fmt.Sprintf("the most that is free on one machine is %s, on %s", room, b.host)
}

// best looks among the nodes that the request could use. With empty, each has its machine to itself.
func (e explainer) best(c cause, empty bool) (found best) {
	request := c.request
	key, common := shape{request.Size, request.Label, request.AM}, !empty && !request.Strict && request.Rule.Text == "" && len(c.blacklist) == 0
	if known, ok := e.freest[key]; ok && common {
		return known
	}
	for _, w := range e.index.workers {
		if w.Label != request.Label && !request.borrows(w) || request.Strict && request.locality(w) == anywhere || !e.index.accepts(c.requester, request, w) {
			continue
		}
		room := w.vacant
		if empty {
			room = c.potential(w)
		} else if w.agent != nil && e.whyClosed(w.node) == reason.None {
			room = room.Add(w.node.Launch.growth(e.config.mayGrow(w.node), w.agent.spare))
		}
		if found.worker == nil || cmp.Or(cmp.Compare(room.ShareOf(request.Size), found.room.ShareOf(request.Size)), cmp.Compare(room.MemMB, found.room.MemMB)) > 0 {
			found = best{w, room}
		}
	}
	if common {
		e.freest[key] = found
	}
	return found
}

// where says to which nodes the request is confined.
func (c cause) where() (where string) {
	r := c.request
	if r.Label != "" {
		where = fmt.Sprintf(" with the label %q", r.Label)
	}
	if r.Strict {
		where += " on the hosts or racks that the request insists on"
	}
	if r.Rule.Text != "" {
		where += fmt.Sprintf(" where the placement constraint %q allows", r.Rule.Text)
	}
	if len(c.blacklist) > 0 {
		where += " off the application's blacklist"
	}
	return cmp.Or(where, " in the default partition")
}

// limitWords leaves out the parts of a limit that are not limited, which have huge values.
func limitWords(most resource.Amount, noun string) string {
	const huge = 1 << 30
	var limited resource.Amount
	if most.MemMB < huge {
		limited.MemMB = 1
	}
	if most.MilliCPU < huge {
		limited.MilliCPU = 1
	}
	return most.Words(noun, limited)
}
