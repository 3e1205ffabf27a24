package core

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/resource"
)

// starveTime is how long demand may go unmet before Mesos counts as full. An answer
// to REVIVE takes milliseconds.
const starveTime = time.Second

// Census is what the master says of an agent's resources that the framework's role may use.
type Census struct {
	Agent       string
	Total, Free resource.Amount
}

// Survey takes a census that was asked for at the given time. Without one, all that
// is known of an agent comes from its offers.
func (c *Core) Survey(asked time.Time, census []Census) {
	for _, entry := range census {
		if a := c.agents[entry.Agent]; a != nil {
			a.total = entry.Total
			if asked.After(a.changedAt) && c.demand.starvingSince.IsZero() { // a quota may withhold what looks free
				a.spare = entry.Free
			}
		}
	}
}

// room is what Mesos could still grant as leases. YARN takes it for headroom, so too
// much does more harm than too little: MapReduce would let its reducers take all the
// real capacity, and starve its maps.
func (c *Core) room(now time.Time) (room resource.Amount) {
	since := c.demand.starvingSince
	starved := !since.IsZero() && now.Sub(since) >= starveTime
	for _, n := range c.nodes {
		if !n.takesLeases() {
			continue
		}
		a := c.agent(n.Launch.Agent)
		if starved && a.changedAt.Before(since) { // it has not answered the REVIVE
			a.spare = resource.Amount{}
		}
		if !starved && n.Launch.Label == "" { // the anchor is in the default partition
			room = room.Add(c.growth(n, a.spare))
		}
	}
	return room.Min(c.allowance())
}

// needsOffers reports whether the demand has a use for offers. One that waits for a
// share of the total needs them too, because the total follows them.
func (c *Core) needsOffers() bool {
	return len(c.demand.unmet) > 0 || slices.ContainsFunc(c.nodes, (*node).takesLeases) &&
		slices.ContainsFunc(c.demand.waits, func(w Wait) bool {
			return w.Reason == MasterLimit || w.Reason == TaskRoom || w.Reason == Refused
		})
}
