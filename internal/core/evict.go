package core

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/preempt"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// evictAfter leaves the master the time to offer all that is free.
	evictAfter = offerWait + time.Second
	// clearedWait is how long the offer of cleared room is waited for. The master may give it to somebody else.
	clearedWait = 10 * time.Second
	// evictAgain is the pause after that has happened, so that one node does not empty agent after agent in vain.
	evictAgain = 5 * time.Minute
	// spareTime is how long an agent's last offer or census says what it has free. A
	// declined offer returns sooner.
	spareTime = 10 * time.Second
)

// evictFor asks the package preempt who should make way for a node that has waited. It
// drains those, and reserves their agent for the node.
func (l *launcher) evictFor(n *node, sp spec) {
	lower := n.outranks(sp)
	if n.ReservedOn != "" || l.now.Sub(n.search.since) < evictAfter || l.now.Before(n.search.evictAt) || !l.fleet.has(lower) {
		return
	}
	proposal := preempt.Propose(l.preemptView(n, sp, lower))
	if len(proposal.Victims) == 0 {
		return
	}
	for _, id := range proposal.Victims {
		l.out.warnf("evicting %s from %s for %s, which has a higher priority", id, l.agents.get(proposal.Agent).host.Name, n.ID)
		l.fleet.replace(l.fleet.byID[id], CauseEviction, l.now.Add(l.config.DrainTimeout))
	}
	n.ReservedOn = proposal.Agent
	l.reserve(n)
	l.agents.get(n.ReservedOn).reserved = n.search.reserved
	l.fleet.save(n)
}

// outranks returns whom the node may evict. That is never one of its own profile, even if an older
// config gave that a lower priority, because each replacement would evict another.
func (n *node) outranks(sp spec) func(*node) bool {
	return func(other *node) bool {
		return other.Launch != nil && !other.Adopted && other.Launch.Priority < sp.Priority && !other.like(n.Intent)
	}
}

func (l *layout) preemptView(n *node, sp spec, lower func(*node) bool) preempt.View {
	view := preempt.View{Fits: func(pool resource.Pool) bool { _, _, lacks := sp.fit(n, pool); return lacks == "" }}
	agents, _ := l.open(n, sp, true)
	slices.SortStableFunc(agents, func(a, b *agent) int { return n.liking(sp, a, b) })
	for _, a := range agents {
		candidate := preempt.Agent{ID: a.id, Places: places(n, sp, l.residents(a))}
		if l.now.Sub(a.seenAt) < spareTime {
			candidate.Free = l.agents.quota.cut(a.spare)
		}
		for _, r := range l.residents(a) {
			if r.Launch.Agent == a.id && !r.unconfirmed && (r.leaving() || lower(r)) {
				candidate.Residents = append(candidate.Residents, preempt.Resident{
					ID: r.ID, Priority: r.Launch.Priority, Granted: r.granted(),
					Lower: lower(r), Draining: r.State == Stopping, TakesPlace: r.takesPlaceOf(n),
				})
			}
		}
		view.Agents = append(view.Agents, candidate)
	}
	return view
}

// reserve begins or extends a node's wait for the room that it has cleared.
func (l *launcher) reserve(n *node) {
	n.search.reserved = &reservation{owner: n.ID, size: unlimited, until: l.now.Add(clearedWait), reason: reason.Kept}
}

// renewReservations marks the agents that are being cleared, and ends the reservations that have come to nothing.
func (l *launcher) renewReservations(pending []*node) {
	for _, n := range pending {
		if n.ReservedOn == "" {
			continue
		}
		a := l.agents.get(n.ReservedOn)
		if n.search.reserved == nil || slices.ContainsFunc(l.residents(a), (*node).leaving) {
			l.reserve(n)
		}
		switch sp, known := l.config.spec(n.Intent); {
		case !l.now.Before(n.search.reserved.until):
			n.search.evictAt = l.now.Add(evictAgain)
			l.out.warnf("%s has not got the room that it has cleared, so it evicts nothing more for %v: have the cluster keep room for Bobbin, by a reservation or a priority", n.ID, evictAgain)
		case known && !l.orders.Paused && l.obstacle(n, sp, a, true).reason == reason.None:
			a.reserved = n.search.reserved
			continue
		}
		l.dropReservation(n)
		l.fleet.save(n)
	}
}

func (l *launcher) dropReservation(n *node) {
	if a := l.agents.byID[n.ReservedOn]; a != nil && a.reserved == n.search.reserved {
		a.reserved = nil
	}
	n.ReservedOn, n.search.reserved = "", nil
}
