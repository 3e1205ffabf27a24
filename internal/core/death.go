package core

import "time"

// deathInterval is how often a node that may be dead is tried.
const deathInterval = 2 * time.Second

// reportDeaths has the RM drop the nodes that have died together with their agents, so that
// applications run their work again. The master would tell of such an end only once the agent
// is back. Silence proves nothing, since a machine that is cut off keeps its containers, so it
// takes a host that answers and refuses the NM's port.
func (t tracker) reportDeaths() {
	suspect := func(n *node) bool {
		return n.listing.unheard && !n.listing.dead && (n.agent.away || !n.lostAt.IsZero())
	}
	for _, n := range t.fleet.where(suspect) {
		if t.questions.ask(t.now, Question{IsDead, n.listing.web}, deathInterval).Verdict == Yes {
			t.out.warnf("%s has died on %s, which is away, so the ResourceManager is told to drop it", n.ID, n.hostName())
			n.listing.dead, t.out.Unregister = true, append(t.out.Unregister, n.Address)
		}
	}
}
