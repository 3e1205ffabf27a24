package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// starveTime is how long demand may go unmet before the cluster counts as full. The master
	// answers a request for offers within milliseconds.
	starveTime = time.Second
	// offerLapse is how long an agent's room is believed after its last offer, while offers are
	// wanted. The master repeats an offer five seconds after it was declined.
	offerLapse = 8 * time.Second
)

// sizeAnchor says what the cluster could still grant to each partition: what the elastic nodes
// could lease on their agents, plus the nodes that autoscaling could add, within elastic.max
// and the quota. The scheduler shows that to YARN as the anchor, nodes without an NM.
//
// YARN takes it for headroom and for the base of every limit, so it is what static NMs on the
// same room would have free, whether or not some request is too large for each piece of that.
func (l *layout) sizeAnchor() {
	leased := map[string]resource.Amount{}
	fixed, label, more := l.autoscalable()
	leased[label] = more
	for _, profile := range l.config.Profiles {
		if profile.Elastic {
			leased[profile.Label] = leased[profile.Label].Add(resource.Amount{}) // A partition keeps its anchor while it has no room.
		}
	}
	for _, a := range l.agents.all() {
		a.anchored = a.anchored[:0]
	}
	for _, n := range l.fleet.nodes {
		if !n.takesLeases() {
			continue
		}
		a, label := n.agent, n.Launch.Label
		if a.spare = l.believed(a); !slices.Contains(a.anchored, label) && l.whyClosed(n) == reason.None {
			a.anchored = append(a.anchored, label)
			leased[label] = leased[label].Add(l.config.grantable(n.Launch, l.config.mayGrow(n), l.agents.quota.cut(a.spare)))
		}
	}

	l.out.Anchor = map[string]resource.Amount{"": {}}
	for partition, room := range leased {
		if room = room.Min(l.fleet.leasable()); partition == label {
			room = room.Add(fixed)
		}
		if l.orders.Paused || l.demand.squeeze.holds(l.now) {
			room = resource.Amount{}
		}
		l.out.Anchor[partition] = l.withinQuota(room)
	}
	l.out.LargestContainer = l.largestPossible()
}

// believed is what the agent has spare. While demand goes unmet, an agent that has stopped offering has nothing.
func (l *layout) believed(a *agent) resource.Pool {
	if !l.demand.starved(l.now) || !a.changedAt.Before(l.demand.starvingSince) && l.now.Sub(a.changedAt) < offerLapse {
		return a.spare
	}
	return nil
}

// grantable is as much of a node's growth as containers could use. YARN adds up each resource
// apart, so memory on an agent that has no cpus left would look like room.
func (c *Config) grantable(launch *Launch, allowed resource.Amount, spare resource.Pool) resource.Amount {
	room, least := launch.growth(allowed, spare), c.SmallestContainer
	cpus := room.MilliCPU
	if launch.MemoryOnly {
		cpus, least.MilliCPU = spare.Stock().For(launch.Grade).MilliCPU, leastShare
	}
	containers := min(room.MemMB/max(least.MemMB, 1), cpus/max(least.MilliCPU, 1))
	if containers == 0 { // A full static NM's licences count toward a queue's limit too.
		return resource.Amount{Other: room.Other}
	}
	most := resource.Amount{MilliCPU: containers * c.LargestContainer.MilliCPU, MemMB: containers * c.LargestContainer.MemMB}
	return room.Min(most.With(room.Other))
}

// autoscalable is the room that autoscaled nodes could bring to their partition, those that
// are starting included: by their profile, and by leases.
func (l *layout) autoscalable() (fixed resource.Amount, label string, leased resource.Amount) {
	auto := l.config.Autoscale
	sample := &node{Node: Node{Intent: Intent{Profile: auto.Profile, Constraints: auto.Constraints}}}
	sp, on := l.config.spec(sample.Intent)
	left := auto.Max
	for _, n := range l.fleet.where((*node).autoscaled) {
		switch since := n.search.since; {
		case n.State == Pending && n.Host == "" && !since.IsZero() && l.now.Sub(since) >= starveTime:
			on = false // A quota may withhold what looks free.
		case n.State == Staging && n.Launch.Label == sp.Label:
			fixed, leased = fixed.Add(n.Launch.Size), leased.Add(l.config.grantable(n.Launch, l.config.mayGrow(n), l.believed(n.agent)))
		}
		if n.State != Pending {
			left--
		}
	}
	if !on || left <= 0 {
		return fixed, sp.Label, leased
	}
	agents, _ := l.open(sample, sp, false)
	allowed := l.config.mostLeased(l.expectedLimit(sp))
	slices.SortStableFunc(agents, func(a, b *agent) int { return roomiestFirst(a.spare, b.spare, sp.Grade) })
	for _, a := range agents {
		if _, spare, ok := l.agents.quota.cut(l.believed(a)).Take(sp.need(resource.Amount{})); ok && left > 0 {
			fixed, leased, left = fixed.Add(sp.Size), leased.Add(l.config.grantable(&sp.terms, allowed, spare)), left-1
		}
	}
	return fixed, sp.Label, leased
}

// largestPossible is the largest container that a node of any profile could hold, on the largest
// agent that there has been. YARN refuses a larger request at once, as it does on static NMs. If
// it took one in, the Capacity scheduler would keep the whole queue waiting behind it. A pod's limit
// does not count here: it is known only once a node runs, and YARN has taken requests in by then.
func (l *layout) largestPossible() resource.Amount {
	if l.fleet.has(func(n *node) bool { return n.agent != nil && n.agent.total == nil }) { // That agent may be the largest.
		return l.config.LargestContainer
	}
	var largest resource.Amount
	for name := range l.config.Profiles {
		sp, _ := l.config.spec(Intent{Profile: name})
		if _, spare, ok := l.agents.largest.Pool().Take(sp.need(resource.Amount{})); ok {
			largest = largest.Max(sp.Size.Add(sp.terms.growth(l.config.mostLeased(podLimit{}), spare)))
		}
	}
	if l.config.MemoryOnly {
		largest.MilliCPU = l.config.LargestContainer.MilliCPU
	}
	if largest.MemMB == 0 || !largest.Covers(l.config.SmallestContainer) { // No agent is known yet.
		return l.config.LargestContainer
	}
	return largest.Min(l.config.LargestContainer)
}

// A MapReduce job stops reducers to make room for its maps only if its headroom is less than
// one map. Pieces that are each too small can add up to more. So once maps have found no room
// for squeezeAfter, the anchor shows none for a few of the AM's heartbeats.
const (
	squeezeAfter = 5 * time.Second
	squeezeFor   = 3 * time.Second
	squeezeEvery = 30 * time.Second
)

// squeeze is when the anchor last fell to zero for the sake of maps.
type squeeze struct{ at time.Time }

func (s *squeeze) holds(now time.Time) bool { return now.Sub(s.at) < squeezeFor }

// watchMaps begins a squeeze if the application's own tasks may be what keeps its maps waiting.
func (r *round) watchMaps(rq *requester) {
	served := slices.ContainsFunc(rq.waits, func(w Wait) bool { return w.Reason == reason.OnItsWay })
	if !rq.WantsMaps || rq.Containers < 2 || served || !r.lacksRoom(rq) {
		rq.mapsWaitSince = time.Time{}
		return
	}
	rq.mapsWaitSince = cmp.Or(rq.mapsWaitSince, r.now)
	if s := &r.demand.squeeze; r.now.Sub(rq.mapsWaitSince) >= squeezeAfter && r.now.Sub(s.at) >= squeezeEvery {
		s.at = r.now
	}
}
