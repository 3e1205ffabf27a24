package core

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
)

// Where neighbours keep the cluster full, each container waits for one of their tasks to end. An
// application would wait so twice: for its AM, and then for its first tasks. But an AM takes
// seconds to start, so the second wait can pass in that time.

const (
	// crowdedAfter is how long a container must have waited for a neighbour's room. An offer of free room
	// comes sooner. The cluster then counts as crowded for crowdedTime, since the next AM may just be lucky.
	crowdedAfter = 250 * time.Millisecond
	crowdedTime  = time.Minute
	// aheadTime is about the longest that an AM takes to ask for its first tasks.
	aheadTime = 8 * time.Second
	// aheadLeases is as many as a ceiling first allows beside the AM.
	aheadLeases = ceilingFactor - 1
)

// headStart is the room that an application may get before it has asked.
type headStart struct {
	leases int
	until  time.Time // It is zero until the AM has its container.
}

// leaseAhead serves the head starts from what the demand has left.
func (r *round) leaseAhead() {
	behind, lacks := false, false
	for _, rq := range r.apps {
		behind = behind || rq.stopped.OfferHelps()
		if r.crowdedOut(rq) {
			r.demand.crowdedUntil = r.now.Add(crowdedTime)
		}
	}
	for _, rq := range r.apps {
		if r.reviewHeadStart(rq); rq.headStart.leases > 0 && rq.Containers == 1 && !behind && !r.orders.closing() {
			r.serveHeadStart(rq)
			lacks = lacks || rq.headStart.leases > 0
		}
	}
	r.out.offersMayHelp = r.out.offersMayHelp || lacks && !r.demand.aheadLacks
	r.demand.aheadLacks = lacks
}

func (r *round) reviewHeadStart(rq *requester) {
	switch start := &rq.headStart; {
	case rq.Containers == 0 && r.now.Before(r.demand.crowdedUntil):
		*start = headStart{leases: aheadLeases}
	case rq.Containers == 0 || start.leases == 0:
	case start.until.IsZero() && len(rq.largestTask) == 0:
		start.until = r.now.Add(aheadTime)
	case len(rq.largestTask) > 0, r.now.After(start.until):
		*start = headStart{}
	}
}

// crowdedOut reports whether the application's next container waits for room that others than Bobbin have.
func (r *round) crowdedOut(rq *requester) bool {
	if rq.stopped != reason.ClusterFull || rq.unmetSince.IsZero() || r.now.Sub(rq.unmetSince) < crowdedAfter {
		return false
	}
	w := rq.nearest
	return w.agent != nil && w.agent.total != nil && w.potential().Beyond(w.reach).Covers(rq.next().Size)
}

// serveHeadStart leases for containers of the smallest size, in the AM's partition. If the tasks
// prove larger, only what they lack is leased then.
func (r *round) serveHeadStart(rq *requester) {
	if rq.home == nil {
		return
	}
	size, terms := r.config.SmallestContainer, r.config.Lease
	if terms.IdleTimeout = rq.headStart.until.Sub(r.now); r.config.MemoryOnly {
		size.MilliCPU = 0
	}
	guess := &requester{App: App{ID: rq.ID}, history: rq.history, kind: ForContainers, left: []Request{{Size: size, Label: rq.home.Label}}}
	for _, w := range rq.home.partition.workers {
		for w.agent != nil && rq.headStart.leases > 0 && size.MemMB > 0 {
			if need := w.withLeastCPUs(size); r.hurdle(guess, w, need, nil) != reason.None || !r.lease(w, need, terms) {
				break
			}
			rq.headStart.leases--
		}
	}
}
