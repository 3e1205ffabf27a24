package core

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
)

// offerWait is how long offers that are too small wait for more of the same agent. It spans
// one round of the master's allocator with room to spare, and no more, because nobody else
// can use the room meanwhile.
const offerWait = 2 * time.Second

// The master answers a request for offers with all of them, which on a large cluster takes longer
// than all else. So there, while leases follow each other within stockTime, the offers of one
// agent in stockShare are kept for offerWait, and serve the next rounds.
const (
	stockNodes = 1000
	stockTime  = time.Second
	stockShare = 10
)

func (as *agents) offer(now time.Time, offer Offer) {
	a := as.locate(offer.Agent, offer.Host)
	if len(a.offers) == 0 {
		a.offeredAt = now
	}
	a.offers, a.pool = append(a.offers, offer), a.pool.With(offer.Pool...)
	a.window, a.spare, a.seenAt = offer.Window, a.pool, now
	as.byOffer[offer.ID] = a
}

func (as *agents) rescind(offerID string) {
	if a := as.byOffer[offerID]; a != nil {
		delete(as.byOffer, offerID)
		a.offers, a.pool = slices.DeleteFunc(a.offers, func(o Offer) bool { return o.ID == offerID }), nil
		for _, offer := range a.offers {
			a.pool = a.pool.With(offer.Pool...)
		}
	}
}

// ReturnOffers gives up every offer, for a caller that cannot act on a plan, and returns their IDs.
func (c *Core) ReturnOffers() []string { return c.agents.returnOffers() }

func (as *agents) returnOffers() (ids []string) {
	for _, a := range as.all() {
		ids = as.dropOffers(a, ids)
	}
	return ids
}

// dropOffers forgets the agent's offers, and appends their IDs.
func (as *agents) dropOffers(a *agent, ids []string) []string {
	for _, offer := range a.offers {
		delete(as.byOffer, offer.ID)
		ids = append(ids, offer.ID)
	}
	a.offers, a.pool, a.stocked = a.offers[:0], nil, false
	return ids
}

// answerOffers ends a round. Each agent's offers are accepted or declined, unless more of
// them could help. Those of an agent that is being cleared wait until it is.
func (c *Core) answerOffers(now time.Time) {
	for _, n := range c.fleet.nodes {
		if n.takesLeases() && len(c.demand.unmet) > 0 {
			n.agent.wanted = true
		}
	}
	c.stockOffers(now)
	for _, a := range c.agents.all() {
		if len(a.offers) == 0 {
			continue
		}
		a.spare, a.seenAt, a.changedAt = a.pool, now, now
		switch {
		case len(a.tasks) > 0:
			c.out.Accepts = append(c.out.Accepts, Accept{Agent: a.id, Offers: c.agents.dropOffers(a, nil), Tasks: a.tasks})
			a.tasks = nil
		case a.reserved != nil, (a.wanted || a.stocked) && now.Sub(a.offeredAt) < offerWait:
		default:
			c.out.Declines = c.agents.dropOffers(a, c.out.Declines)
		}
	}
}

// stockOffers chooses among the new offers that could take a lease.
func (c *Core) stockOffers(now time.Time) {
	if len(c.fleet.nodes) < stockNodes || now.Sub(c.demand.leasedAt) >= stockTime {
		return
	}
	usable := 0
	for _, n := range c.fleet.nodes {
		if a := n.agent; n.takesLeases() && len(a.offers) > 0 && !a.stocked && a.pool.Stock().Covers(n.Launch.cost(c.config.SmallestContainer)) {
			usable++
			a.stocked = usable%stockShare == 0
		}
	}
}

// steerOffers asks for offers only while there is a use for them. Demand that waits for a
// share of YARN's total has one too, because the anchor, and so the total, follows them. So has
// demand that waits for a quota, which may come free at any moment.
func (c *Core) steerOffers(nodesWait bool) {
	grows := !c.orders.Paused && (c.config.Autoscale.Profile != "" || c.fleet.has((*node).takesLeases))
	wanted := nodesWait || len(c.demand.unmet) > 0 || c.demand.aheadLacks || grows && slices.ContainsFunc(c.demand.waits, func(w Wait) bool {
		return w.Reason == reason.AMLimit || w.Reason == reason.TaskRoom || w.Reason == reason.Refused || w.Reason == reason.Quota
	})
	c.out.Revive = wanted && (c.session.suppressed || c.out.offersMayHelp)
	c.out.Suppress = !wanted && !c.session.suppressed
	c.session.suppressed, c.out.offersMayHelp = !wanted, false
}
