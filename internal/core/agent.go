package core

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// agent is one of the cluster's machines.
type agent struct {
	id     string
	host   placement.Host
	window Window

	offers    []Offer
	offeredAt time.Time     // It is when the oldest of them came.
	pool      resource.Pool // It is what is left of them.
	tasks     []Task        // These are launched on them in this round.
	// wanted is true in a round in which more offers of the agent could help.
	wanted bool
	// stocked is true if its offers are kept for the next rounds. See stockOffers.
	stocked bool
	// anchored has the labels toward whose anchors this round has counted its room, since its nodes share that.
	anchored []string
	// reserved is set while the agent is being cleared for a node.
	reserved *reservation

	total *resource.Stock // It is nil until a census has listed the agent.
	away  bool            // It is as the last census had it.
	bars  bars
	// promised is what the last census had for pods of higher priority, and unpromised is what it had free.
	promised, unpromised resource.Amount
	// spare is what the agent had free at seenAt, its last offer or census, plus what has
	// ended since. changedAt is when an offer or an end last changed that.
	spare             resource.Pool
	seenAt, changedAt time.Time
}

// whyShort returns why the agent has not offered that much.
func (a *agent) whyShort(need resource.Stock) reason.Reason {
	if !a.promised.IsZero() && !a.unpromised.Covers(need.Firm) && a.unpromised.Add(a.promised).Covers(need.Firm) {
		return reason.Outranked
	}
	return reason.ClusterFull
}

// mayShareHost is true of an agent whose host is not known yet, whatever the other.
func (a *agent) mayShareHost(other *agent) bool {
	return a == other || a.host.Name == "" || a.host.Is(other.host)
}

// agents are those that the master has offered or listed, and those that have a node.
type agents struct {
	byID    map[string]*agent
	byOffer map[string]*agent
	counted bool // A census has listed them, so a host that is not among them has no agent.
	// largest has the most of each resource that a census has shown on one agent. It never falls,
	// because YARN would fail the applications whose requests were valid a moment ago.
	largest resource.Stock
	quota   quota
	// promises is true if some agent has room that is promised to others.
	promises bool

	// These two are made when they are asked for, and are nil while they are out of date.
	sorted []*agent
	byHost placement.Index[*agent]
}

func newAgents() *agents { return &agents{byID: map[string]*agent{}, byOffer: map[string]*agent{}} }

// get returns the agent with that ID, which it adds if need be.
func (as *agents) get(id string) *agent {
	a := as.byID[id]
	if a == nil {
		a = &agent{id: id}
		as.byID[id], as.sorted, as.byHost = a, nil, nil
	}
	return a
}

// locate is get for an agent whose host is known.
func (as *agents) locate(id string, host placement.Host) *agent {
	a := as.get(id)
	if a.host.Name != host.Name {
		as.byHost = nil
	}
	a.host = host
	return a
}

// launch adds a task to this round's, and leaves the agent with that much of its offers.
func (as *agents) launch(a *agent, t Task, left resource.Pool) {
	as.quota.spend(t.Resources)
	a.pool, a.spare, a.tasks = left, left, append(a.tasks, t)
}

// all returns them by ID. The caller must not change the list.
func (as *agents) all() []*agent {
	if as.sorted == nil {
		as.sorted = slices.SortedFunc(maps.Values(as.byID), func(a, b *agent) int { return strings.Compare(a.id, b.id) })
	}
	return as.sorted
}

// on returns those of one host, by ID.
func (as *agents) on(host string) []*agent {
	if as.byHost == nil {
		as.byHost = placement.Index[*agent]{}
		for _, a := range as.all() {
			as.byHost.Add(a.host, a)
		}
	}
	return as.byHost.Find(placement.Host{Name: host})
}

// count takes a census, and forgets the agents that are neither in it nor in use. What it
// lists as free is believed only if trusted is true, and if nothing newer is known. It reports
// whether the census allows something that the last one did not.
func (as *agents) count(census Census, inUse map[string]bool, trusted bool) (eased bool) {
	eased, as.promises = as.quota.renew(census.Quota), false
	for _, room := range census.Agents {
		a := as.locate(room.ID, room.Host)
		a.total, a.away, inUse[a.id] = &room.Total, room.Away, true
		eased = a.bars.renew(room.Bars) || !room.Promised.Covers(a.promised) || eased
		if a.promised = room.Promised; !a.promised.IsZero() {
			a.unpromised, as.promises = room.Free.Stock().Firm, true
		}
		as.largest = resource.Stock{Firm: as.largest.Firm.Max(room.Total.Firm), Revocable: as.largest.Revocable.Max(room.Total.Revocable)}
		if trusted && census.Asked.After(a.changedAt) {
			a.spare, a.seenAt = room.Free, census.Asked
		}
	}
	maps.DeleteFunc(as.byID, func(id string, a *agent) bool {
		return !inUse[id] && len(a.offers) == 0 && census.Asked.After(a.seenAt)
	})
	as.sorted, as.byHost, as.counted = nil, nil, true
	return eased
}
