package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// shrinkTime is how long an executor may take to lower its requests while nothing is in its way. It needs two writes.
	shrinkTime = 2 * time.Second
	// stallTime is how long a resize may stay deferred or infeasible, since a deferred one keeps other pods out.
	stallTime = 6 * time.Second
)

func (k *kubernetes) check() {
	for _, h := range k.hosts {
		if p, n := h.pod.latest, h.node; p != nil && n != nil {
			h.checkAllocation(p, n)
			h.checkShrink(p, n)
		}
	}
}

// checkAllocation is the rest of promise 1. The world itself holds the node against its pod's requests.
func (h *podHost) checkAllocation(p *pod, n *node) {
	if room := p.vouched.Max(p.Orders.Base).Sub(overhead); !room.Covers(n.nm.limit) {
		h.w.require(false, "promise 1: %s may start %v, and its kubelet has allocated %v", n.id, n.nm.limit, room)
	}
}

// checkShrink is promise 2. It gives the executor no more time while the scheduler or the RM is
// down, and checkGrowth shows that the scheduler never lowers the requests in its place.
func (h *podHost) checkShrink(p *pod, n *node) {
	needs := p.Orders.Base
	for _, lease := range p.Orders.Leases {
		if !slices.Contains(h.released, lease.ID) {
			needs = needs.Add(lease.Cost)
		}
	}
	hindered := h.writing || h.watch == nil || len(h.watch.messages) > 0 || !h.awake() || !h.w.due(h.kubelet.k.meddlingTo)
	if h.stalledFor += step; hindered || p.Stalled == "" || p.vouched.Covers(p.Requests) || len(p.Orders.Leases) != h.stalledLeases {
		h.stalledFor, h.stalledLeases = 0, len(p.Orders.Leases)
	} else if h.stalledFor > stallTime {
		h.w.require(false, "promise 3: the resize of %s stays %s", n.id, p.Stalled)
	}
	switch {
	case needs.Covers(p.Requests):
		h.owedFor = 0
	case hindered:
		h.owedFor, n.busyAt = 0, h.w.now
	default:
		if h.owedFor += step; h.owedFor > shrinkTime {
			h.w.require(false, "promise 2: %s requests %v, and needs %v", n.id, p.Requests, needs)
		}
	}
	if h.watch == nil {
		n.busyAt = h.w.now
	}
}

// checkGrowth takes a resize of the scheduler's, as it lands. The fence is the last that was asked for before it.
//
// Kubernetes cannot make a write to one pod depend on another. So a resize that is on its way
// when its fence is preempted still lands. That may cost the neighbours their place which
// kube-scheduler has chosen before it saw the resize, and only those are excused.
func (k *kubernetes) checkGrowth(p *pod, requests resource.Amount, fence *object) {
	k.w.require(requests.Covers(p.Requests), "promise 1: the scheduler lowers the requests of %s", p.name)
	k.w.require(p.Stalled != infeasible, "%s grows while kube-scheduler does not count its requests", p.name)
	if n := p.pin.node(p.name); n != nil {
		n.busyAt = k.w.now
	}
	switch {
	case p.counted().Covers(requests), p.ended != "":
	case fence != nil && fence.broken:
		p.pin.exposedAt = k.api.version + 1
	default:
		k.w.require(slices.ContainsFunc(k.api.objects, func(o *object) bool { return o.kind == fencePod && o.pin == p.pin && o.latest.ended == "" }),
			"%s grows without a fence", p.name)
	}
}

// checkRejection takes a pod for which the kubelet has no room, with all that it would have had to allocate.
// It is not Bobbin's doing if a static pod has the room, or if the machine has shrunk.
func (l *kubelet) checkRejection(p *pod, needed resource.Amount) {
	l.k.w.require(p.kind != neighbourPod || agentTotal.Covers(needed) || p.placedAt < l.exposedAt, "%s rejects %s because Bobbin has taken its room", l.id, p.name)
}

func (k *kubernetes) lags() bool {
	return !k.w.due(k.api.slowTo) || !k.w.due(k.scheduler.frozenTo)
}

func (k *kubernetes) bearsOut(wait core.Wait) bool {
	switch wait.Reason {
	case reason.Quota:
		// A node that pauses after a refusal gives the cause of that, and says so.
		return !k.w.due(k.limitedAt.Add(lookLag)) || !k.w.due(k.w.scheduler.store[wait.Subject].NotBefore)
	case reason.Unschedulable:
		return slices.ContainsFunc(k.kubelets, func(l *kubelet) bool { return l.cordoned })
	case reason.Outranked:
		return slices.ContainsFunc(k.api.objects, func(o *object) bool { return o.latest.nominated != nil })
	}
	return true
}

func (k *kubernetes) remains() (tasks []string, rest string) {
	if !k.session.suppressed {
		return nil, "the scheduler still takes offers"
	}
	if len(k.api.requests) > 0 {
		return nil, "writes go on"
	}
	for _, o := range k.api.objects {
		p := o.latest
		if base := p.Orders.Base; o.kind != nodePod || p.Deleted || p.ended != "" {
			return nil, o.name + " is left"
		} else if p.Requests != base || p.Allocated != base || p.Stalled != "" || len(p.Live()) > 0 {
			return nil, fmt.Sprintf("%s is not back at its base: %+v", o.name, p.Pod)
		}
		tasks = append(tasks, o.name)
	}
	return tasks, ""
}
