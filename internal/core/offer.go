package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/placement"
	"github.com/bobbin-project/bobbin/internal/resource"
)

// holdTime is how long offers that are too small wait for more of the same agent.
// It spans one allocation tick of the master with room to spare, and no more,
// because a held offer starves every other framework.
const holdTime = 2 * time.Second

// Offer is an offer's cpus, memory and ports.
type Offer struct {
	ID     string
	Agent  string
	Host   placement.Host
	Pool   resource.Pool
	Window Window
}

type agent struct {
	id        string
	host      placement.Host
	offers    []Offer
	heldSince time.Time
	window    Window
	pool      resource.Pool // what is left of the offers
	tasks     []Task        // launched on them in this round

	wanted   bool  // in this round, by a node that more offers could launch
	claimant *node // for which it is being cleared

	total *resource.Stock // nil until a census says
	// spare is what the agent had free at its last offer or census, plus what has ended since.
	spare     resource.Pool
	seenAt    time.Time // of that offer or census
	changedAt time.Time // when an offer or an end last changed it
}

func (a *agent) launch(t Task, left resource.Pool) {
	a.pool, a.spare, a.tasks = left, left, append(a.tasks, t)
}

// free takes what has ended on a node's agent.
func (c *Core) free(now time.Time, n *node, freed resource.Pool) {
	a := c.agent(n.Launch.Agent)
	a.spare, a.changedAt, c.session.revive = a.spare.With(freed...), now, true
}

func (c *Core) agent(id string) *agent {
	if c.agents[id] == nil {
		c.agents[id] = &agent{id: id}
	}
	return c.agents[id]
}

// Offer takes an offer. It is used or declined by a later Plan.
func (c *Core) Offer(now time.Time, offer Offer) {
	a := c.agent(offer.Agent)
	if len(a.offers) == 0 {
		a.heldSince = now
	}
	a.host, a.offers, a.pool = offer.Host, append(a.offers, offer), a.pool.With(offer.Pool...)
	a.window, a.spare, a.seenAt = offer.Window, a.pool, now
}

// Rescind takes an offer or an inverse offer back.
func (c *Core) Rescind(offerID string) {
	c.session.notices = slices.DeleteFunc(c.session.notices, func(notice InverseOffer) bool { return notice.ID == offerID })
	for _, a := range c.agents {
		if i := slices.IndexFunc(a.offers, func(o Offer) bool { return o.ID == offerID }); i >= 0 {
			a.offers, a.pool = slices.Delete(a.offers, i, i+1), nil
			for _, offer := range a.offers {
				a.pool = a.pool.With(offer.Pool...)
			}
		}
	}
}

// ReturnOffers gives up every offer, for a caller that cannot act on a plan, and returns their IDs.
func (c *Core) ReturnOffers() (ids []string) {
	for _, a := range c.offering() {
		ids = append(ids, a.offerIDs()...)
		a.offers, a.pool = nil, nil
	}
	return ids
}

func (a *agent) offerIDs() (ids []string) {
	for _, offer := range a.offers {
		ids = append(ids, offer.ID)
	}
	return ids
}

// agentsWhere sorts them by ID.
func (c *Core) agentsWhere(keep func(*agent) bool) (agents []*agent) {
	for _, a := range c.agents {
		if keep(a) {
			agents = append(agents, a)
		}
	}
	slices.SortFunc(agents, func(a, b *agent) int { return cmp.Compare(a.id, b.id) })
	return agents
}

// offering returns the agents whose offers are held.
func (c *Core) offering() []*agent {
	return c.agentsWhere(func(a *agent) bool { return len(a.offers) > 0 })
}

// answerOffers ends a round: each agent's offers are accepted, declined or, if more
// of them could help, held. Those of an agent that is being cleared are held until it is.
func (c *Core) answerOffers(now time.Time) {
	for _, n := range c.nodes {
		if n.takesLeases() && len(c.demand.unmet) > 0 {
			c.agent(n.Launch.Agent).wanted = true
		}
	}
	for _, a := range c.offering() {
		a.spare, a.seenAt, a.changedAt = a.pool, now, now
		switch {
		case len(a.tasks) > 0:
			c.plan.Accepts = append(c.plan.Accepts, Accept{Agent: a.id, Offers: a.offerIDs(), Tasks: a.tasks})
		case a.claimant != nil, a.wanted && now.Sub(a.heldSince) < holdTime:
			continue
		default:
			c.plan.Declines = append(c.plan.Declines, a.offerIDs()...)
		}
		a.offers, a.pool, a.tasks = nil, nil, nil
	}
}

// steerOffers asks for offers only while there is a use for them. REVIVE also clears
// our filters and makes the master allocate at once, not at its next tick.
func (c *Core) steerOffers(nodesWait bool) {
	s := &c.session
	wanted := nodesWait || c.needsOffers()
	c.plan.Revive = wanted && (s.suppressed || s.revive)
	c.plan.Suppress = !wanted && !s.suppressed
	s.suppressed, s.revive = !wanted, false
}
