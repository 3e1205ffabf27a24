package core

import (
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/placement"
	"github.com/bobbin-project/bobbin/internal/resource"
)

// holdTime is how long offers that are too small wait for more of the same agent.
// It spans one allocation tick of the master with room to spare, and no more,
// because a held offer starves every other framework.
const holdTime = 2 * time.Second

// Offer is an offer's firm cpus, memory and ports.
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

	total resource.Amount // zero until a census says
	// spare is what the agent had free at its last offer or census, plus the leases
	// that have ended since.
	spare     resource.Amount
	changedAt time.Time // when an offer or a lease last changed that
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
	a.window, a.spare = offer.Window, a.pool.Total()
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

// offering returns the agents whose offers are held, by ID.
func (c *Core) offering() (agents []*agent) {
	for _, id := range slices.Sorted(maps.Keys(c.agents)) {
		if a := c.agents[id]; len(a.offers) > 0 {
			agents = append(agents, a)
		}
	}
	return agents
}

// answerOffers ends a round: each agent's offers are accepted, declined or, if more
// of them could help, held.
func (c *Core) answerOffers(now time.Time, waiting []*node) {
	hosts := c.hosts()
	for _, a := range c.offering() {
		a.spare, a.changedAt = a.pool.Total(), now
		resident := hosts[a.host.Key()]
		useful := resident == nil && slices.ContainsFunc(waiting, func(n *node) bool { return n.Constraints.Allow(a.host) }) ||
			resident != nil && resident.takesLeases() && len(c.demand.unmet) > 0
		switch {
		case len(a.tasks) > 0:
			c.plan.Accepts = append(c.plan.Accepts, Accept{Agent: a.id, Offers: a.offerIDs(), Tasks: a.tasks})
		case useful && now.Sub(a.heldSince) < holdTime:
			continue
		default:
			c.plan.Declines = append(c.plan.Declines, a.offerIDs()...)
		}
		a.offers, a.pool, a.tasks = nil, nil, nil
		if resident == nil {
			delete(c.agents, a.id)
		}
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
