package broker

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// quietTime is how soon room that the core has declined is offered again. The core takes a
	// machine that stays silent for much longer to be full.
	quietTime = 5 * time.Second
	// A census costs the core a walk over all machines, so a large cluster has fewer.
	censusInterval   = 500 * time.Millisecond
	censusPerMachine = time.Millisecond
)

func (b *Broker) takeCensus(now time.Time) {
	if now.Before(b.censusAt) {
		return
	}
	census := core.Census{Asked: now, Quota: b.allowance()}
	for _, m := range b.machines.all() {
		if m.listed = m.exists; m.exists {
			census.Agents = append(census.Agents, core.AgentRoom{
				ID: m.Name, Host: m.Host, Total: resource.Stock{Firm: m.Total}, Free: m.pool(m.free()), Away: !m.Ready,
				Bars: m.Bars, Promised: m.promised.Min(m.Total.Beyond(m.taken.Add(m.own))),
			})
		}
	}
	b.tell(census)
	b.censusAt = now.Add(censusInterval + time.Duration(len(census.Agents))*censusPerMachine)
}

// makeOffers keeps each open offer true, and makes new ones while the core wants them. An offer
// keeps nothing from anybody, so accept checks again.
func (b *Broker) makeOffers(now time.Time) {
	for _, m := range b.machines.all() {
		if m.offer == "" && b.suppressed {
			continue
		}
		room := b.room(m)
		if m.offer != "" && room != m.amount {
			b.tell(core.Rescind{ID: m.offer})
			delete(b.offers, m.offer)
			m.offer = ""
		}
		quiet := now.Before(m.quietUntil) && m.amount.Covers(room)
		if m.amount = room; m.offer == "" && m.listed && !b.suppressed && !quiet && !room.IsZero() {
			m.offer, m.quietUntil = b.name(), time.Time{}
			b.offers[m.offer] = m
			b.tell(core.Offer{ID: m.offer, Agent: m.Name, Host: m.Host, Pool: m.pool(room)})
		}
	}
}

// answer closes offers that the core has accepted or declined.
func (b *Broker) answer(now time.Time, ids []string) {
	for _, id := range ids {
		if m := b.offers[id]; m != nil {
			delete(b.offers, id)
			m.offer, m.amount, m.quietUntil = "", m.amount.Min(b.room(m)), now.Add(quietTime)
		}
	}
}

func (b *Broker) steer(suppress bool) {
	b.suppressed = suppress
	for _, m := range b.machines.all() {
		m.quietUntil = time.Time{}
	}
}

// accept begins a node, a service or a lease, if its room is still there.
func (b *Broker) accept(now time.Time, m *machine, t core.Task) {
	cost, owner := t.Resources.Total(), b.owner(t.ID)
	if t.Data.Lease == nil {
		cost = cost.Add(t.Node.Launch.Executor.Total())
	}
	refusal := core.Status{ID: t.ID, Agent: m.Name, State: core.TaskEnded, Revoked: true}
	switch {
	case !b.room(m).Covers(cost):
		refusal.Message = "the room that it was to have is taken"
	case t.Data.Lease == nil && owner != nil:
		refusal.Message = "its ID is taken"
	case t.Data.Lease == nil:
		b.launch(now, m, t, cost)
	case owner == nil || owner.end != nil || owner.pod == nil || owner.pod.Deleted:
		refusal.Message, refusal.Rejected = "its node's pod is ending", true
	default:
		owner.want(t, cost)
	}
	if refusal.Message != "" {
		b.tell(refusal)
	} else {
		b.charge(m, cost)
	}
}
