package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// choosyFor is how long a node waits for the offer of a better host, before it takes one
	// that it does not prefer, or on which its predecessors keep failing.
	choosyFor = 5 * time.Second
	// These keep a round short. A launch ranks all agents, unless it follows one of its kind.
	launchesPerRound = 500
	rankingsPerRound = 50
)

// search is a pending node's search for an agent.
type search struct {
	// since is when offers were first asked for, or zero while the node waits for something else.
	since time.Time
	// passedOver is true if the node has let an offer go that would do. Only a revive brings that back at once.
	passedOver bool
	// room is what the agent must have free besides, for a container that counts on the node.
	room resource.Amount
	// reserved keeps for the node the agent on which it has evicted others.
	reserved *reservation
	// evictAt is the time before which it evicts nothing.
	evictAt time.Time
	// wishes is a digest of its constraints and preferred hosts, once kind has needed it.
	wishes string
	// refusal is why the cluster has not admitted the node that this one replaces, and refusalText is what it said.
	refusal     reason.Reason
	refusalText string

	reason  reason.Reason
	figures string
	logged  []reason.Reason // The log has had these.
}

// launcher places one round's pending nodes. It remembers by kind, so that a long queue costs little.
type launcher struct {
	*layout
	refused map[string]obstacle
	// ranked has the agents that were open to the last node that was launched, the best first.
	// The next node can use them if it is of that kind.
	ranked []*agent
	kind   string

	launches, rankings int
}

func (l *launcher) spent() bool {
	return l.launches == launchesPerRound || l.rankings == rankingsPerRound
}

// launchNodes places the pending nodes, and reports whether any waits for an offer. The
// highest priority goes first, then services, whose addresses the nodes are told, then the oldest.
func launchNodes(layout *layout) (waiting bool) {
	l := &launcher{layout: layout, refused: map[string]obstacle{}}
	pending := l.fleet.where(func(n *node) bool { return n.State == Pending })
	slices.SortStableFunc(pending, func(a, b *node) int {
		return cmp.Or(cmp.Compare(l.priorityOf(b.ID), l.priorityOf(a.ID)), trueFirst(a.Service, b.Service))
	})
	for _, a := range l.agents.all() {
		a.wanted, a.reserved = false, nil
	}
	l.renewReservations(pending)

	for _, n := range pending {
		s := &n.search
		switch sp, known := l.config.spec(n.Intent); {
		case !known:
			l.setAside(n, reason.NotConfigured, l.config.lacks(n.Intent, sp)+" has left the config")
		case l.orders.Paused:
			l.setAside(n, reason.Paused, "")
		case l.now.Before(n.NotBefore):
			s.reason = cmp.Or(s.refusal, reason.Backoff)
			s.figures = cmp.Or(s.refusalText, fmt.Sprintf("it follows %s in a row, so it pauses until %s", resource.Plural(n.Failures, "failure"), clock(n.NotBefore)))
		case n.Service && l.fleet.byID[n.Replaces] != nil:
			s.reason, s.figures = reason.Behind, "it takes over the ports of "+n.Replaces+", once that has stopped"
		case l.spent():
			s.reason, s.figures, s.since, waiting = reason.Behind, "others are being launched first", time.Time{}, true
		case l.seek(n, sp):
			l.launches++
		default:
			l.wantFor(n, sp)
			waiting = true
		}
	}
	for _, a := range l.agents.all() {
		a.wanted = a.wanted || waiting && l.spent()
	}
	return waiting
}

// setAside gives a node a reason that is not the cluster's. Its wait for offers, and so for
// the right to evict, starts anew afterwards.
func (l *launcher) setAside(n *node, why reason.Reason, figures string) {
	n.search.since = time.Time{}
	l.noteWait(n, why, figures)
}

// noteWait gives a pending node its reason. The log gets each once, and none that the first
// offers may yet lift.
func (l *launcher) noteWait(n *node, why reason.Reason, figures string) {
	s := &n.search
	s.reason, s.figures = why, figures
	if !slices.Contains(s.logged, why) && l.now.Sub(s.since) >= starveTime {
		s.logged = append(s.logged, why)
		l.out.infof("%s waits: %s", n.ID, why.Message("", figures))
	}
}

// seek launches the node, or evicts for it, or gives it a reason.
func (l *launcher) seek(n *node, sp spec) (launched bool) {
	if n.search.since.IsZero() {
		n.search.since, l.out.offersMayHelp = l.now, true
	}
	kind := n.kind()
	o, tried := l.refused[kind]
	if !tried {
		if kind == l.kind && l.follow(n, sp) {
			return true
		}
		if o = l.place(n, sp); o.reason == reason.None {
			l.rankings++
			return true
		}
		o.needs += l.supply(n, sp, o.reason)
		if l.evictFor(n, sp); n.ReservedOn == "" {
			l.refused[kind] = o
		}
	}
	if n.ReservedOn != "" {
		l.noteWait(n, reason.Evicting, "it needs the room of those that drain on "+l.agents.get(n.ReservedOn).host.Name)
	} else {
		l.noteWait(n, o.reason, "it needs "+o.needs)
	}
	return false
}

// place launches the node on the best agent that offers enough, or returns the nearest obstacle.
func (l *launcher) place(n *node, sp spec) obstacle {
	agents, nearest := l.open(n, sp, false)
	need := sp.need(n.search.room)
	if (len(agents) > 0 || nearest.reason == reason.None) && !l.agents.quota.allows(need) {
		return obstacle{reason.Quota, need.Words() + " of the namespace's ResourceQuota"}
	}
	slices.SortFunc(agents, n.ranking(sp))
	l.kind, l.ranked = "", agents
	mayWait := l.now.Sub(n.search.since) < choosyFor
	var awaited *agent // It is the best agent that may yet offer enough.
	for i, a := range agents {
		switch launch, left, lacks := sp.fit(n, a.pool); {
		case lacks != "":
			nearest = nearer(nearest, shortOf(lacks, a.whyShort(need)))
			if len(a.offers) == 0 {
				awaited = cmp.Or(awaited, a)
			}
		case mayWait && (n.dislikes(a) || awaited != nil && n.liking(sp, awaited, a) < 0):
			n.search.passedOver = true
		default:
			if len(sp.constraints) == 0 && n.ReservedOn == "" { // Otherwise a launch may open other agents.
				l.kind = n.kind()
			}
			l.launch(n, sp, a, launch, left)
			sink(agents[i:], n.ranking(sp))
			return obstacle{}
		}
	}
	for _, a := range agents {
		a.wanted = true
	}
	if n.search.passedOver {
		if mayWait {
			return obstacle{reason.BetterHost, "a host that it prefers and on which its predecessors have not kept failing, if one has room in time"}
		}
		n.search.passedOver, l.out.offersMayHelp = false, true
	}
	return cmp.Or(nearest, shortOf(need.Words(), reason.ClusterFull))
}

// shortOf is the obstacle of an agent that has not offered what the node lacks.
func shortOf(lacks string, why reason.Reason) obstacle {
	if why == reason.Outranked {
		return obstacle{why, lacks + " that no pending pod of higher priority is promised"}
	}
	return obstacle{why, lacks + " free on one machine"}
}

// follow launches the node on the best agent of the last ranking, if there is no choice to weigh.
func (l *launcher) follow(n *node, sp spec) (launched bool) {
	i := slices.IndexFunc(l.ranked, func(a *agent) bool { return l.obstacle(n, sp, a, false).reason == reason.None })
	if i < 0 || n.dislikes(l.ranked[i]) || !l.agents.quota.allows(sp.need(n.search.room)) {
		return false
	}
	l.ranked = l.ranked[i:]
	launch, left, lacks := sp.fit(n, l.ranked[0].pool)
	if lacks != "" {
		return false
	}
	l.launch(n, sp, l.ranked[0], launch, left)
	sink(l.ranked, n.ranking(sp))
	return true
}

func (l *launcher) launch(n *node, sp spec, a *agent, launch Launch, left resource.Pool) {
	addresses := l.fleet.addresses("")
	launch.Agent, launch.Host, launch.Digests = a.id, a.host, sp.digests(addresses)
	l.dropReservation(n)
	n.State, n.Launch, n.agent = Staging, &launch, a
	l.fleet.save(n)
	l.addResident(n)
	l.agents.quota.spend(launch.Executor)
	l.agents.launch(a, Task{ID: n.ID, Resources: launch.Task, Node: new(n.Node), Data: sp.data(launch.Ports, addresses), Grace: l.config.DrainTimeout}, left)
	l.out.infof("launching %s on %s (pieces of free room: %d)", n.ID, a.host.Name, len(a.offers))
}

// supply says what there is of that which a node needs and cannot get, to follow an obstacle's words.
func (l *launcher) supply(n *node, sp spec, why reason.Reason) string {
	need := sp.need(n.search.room).For(sp.Grade)
	most := func(words string, agents []*agent, has func(*agent) resource.Amount) string {
		if len(agents) == 0 {
			return ""
		}
		best := slices.MaxFunc(agents, func(a, b *agent) int { return cmp.Compare(has(a).ShareOf(need), has(b).ShareOf(need)) })
		if has(best).Covers(need) { // It lacks a port, or the offer is on its way.
			return ""
		}
		return fmt.Sprintf("; %s is %s, on %s", words, has(best).Words("cpu", need), best.host.Name)
	}
	switch why {
	case reason.Quota:
		return ", which allows only " + limitWords(l.agents.quota.left, "cpu") + " more"
	case reason.TooLarge:
		counted := slices.DeleteFunc(slices.Clone(l.agents.all()), func(a *agent) bool { return a.total == nil || !sp.constraints.Allow(a.host) })
		return most("the most that one has", counted, func(a *agent) resource.Amount { return a.total.For(sp.Grade) })
	case reason.ClusterFull, reason.Outranked:
		return most("the most that is free", l.ranked, func(a *agent) resource.Amount { return a.spare.Stock().For(sp.Grade) })
	case reason.BetterHost, reason.Behind, reason.Kept:
		return ""
	}
	return ", and finds none among " + resource.Plural(len(l.agents.all()), "machine")
}
