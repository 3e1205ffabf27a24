package core

import (
	"cmp"
	"slices"

	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/core/preempt"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// hostsFor returns up to so many hosts that have room for a node like n, as far as is known. Each
// counts as a peer for the next, as it will when they are launched one by one.
func (l *layout) hostsFor(n *node, most int) (hosts []string) {
	sp, _ := l.config.spec(n.Intent)
	agents, _ := l.unbarred(n, sp, false)
	slices.SortStableFunc(agents, func(a, b *agent) int { return cmp.Or(n.liking(sp, a, b), roomiestFirst(a.spare, b.spare, sp.Grade)) })
	quota, need, peers := l.agents.quota, sp.need(n.search.room), l.peers(n, sp)
	spare, left := map[*agent]resource.Pool{}, map[*agent]int{}
	for _, a := range agents {
		spare[a], left[a] = a.spare, places(n, sp, l.residents(a))
	}
	open := hostsOf(agents)
	for len(hosts) < most && quota.allows(need) {
		spread := sp.constraints.Spread(peers, open)
		i := slices.IndexFunc(agents, func(a *agent) bool { return spread(a.host) })
		if i < 0 {
			break
		}
		a := agents[i]
		_, rest, lacks := sp.fit(n, spare[a])
		if lacks == "" {
			quota.spend(need.Pool())
			hosts, peers, spare[a], left[a] = append(hosts, a.host.Name), append(peers, a.host), rest, left[a]-1
		}
		if left[a] <= 0 && len(sp.constraints) > 0 {
			open = slices.DeleteFunc(open, a.host.Is)
		}
		if lacks != "" || left[a] <= 0 {
			copy(agents[1:], agents[:i]) // It is mostly the first.
			agents = agents[1:]
		}
	}
	return hosts
}

func hostsOf(agents []*agent) (hosts []placement.Host) {
	for _, a := range agents {
		hosts = append(hosts, a.host)
	}
	return hosts
}

// victimsOf returns whom so many nodes like n would evict, if they found no room but on those hosts.
// It counts one eviction for each agent, and keeps a dry run short by counting no more than a round would begin.
func (l *layout) victimsOf(n *node, count int, taken []string) (victims []Node) {
	sp, _ := l.config.spec(n.Intent)
	lower := n.outranks(sp)
	if !l.fleet.has(lower) {
		return nil
	}
	view := l.preemptView(n, sp, lower)
	view.Agents = slices.DeleteFunc(view.Agents, func(a preempt.Agent) bool { return slices.Contains(taken, l.agents.get(a.ID).host.Name) })
	for range min(count, rankingsPerRound) {
		proposal := preempt.Propose(view)
		for _, id := range proposal.Victims {
			victims = append(victims, l.fleet.byID[id].Node)
		}
		view.Agents = slices.DeleteFunc(view.Agents, func(a preempt.Agent) bool { return a.ID == proposal.Agent })
	}
	return victims
}

// warnOfSuccessors warns if a node that a rollout replaces could start nowhere afterwards. That would
// stall the rollout with the old one gone. It tries one node of each kind.
func (l *layout) warnOfSuccessors(change *Change, executor string) {
	if !l.agents.counted {
		return
	}
	tried := map[string]bool{}
	for _, record := range change.Removed {
		old, next := l.fleet.byID[record.ID], &node{Node: Node{Intent: l.config.moved(record.Intent, executor)}}
		if tried[next.kind()] {
			continue
		}
		tried[next.kind()] = true
		sp, _ := l.config.spec(next.Intent)
		agents, nearest := l.unbarred(next, sp, true)
		fits := func(a *agent) bool {
			pool, left := a.spare, places(next, sp, l.residents(a))
			if a == old.agent {
				pool, left = pool.With(old.granted()...), left+1
			}
			return left > 0 && pool.Stock().Covers(sp.need(resource.Amount{}))
		}
		if len(agents) > 0 {
			nearest = shortOf(sp.need(resource.Amount{}).Words(), reason.ClusterFull)
		}
		if !slices.ContainsFunc(agents, fits) {
			change.warnf("the successor of %s could not start now, since it needs %s: the rollout would stop there, with that one gone", old.ID, cmp.Or(nearest.needs, "a machine"))
		}
	}
}
