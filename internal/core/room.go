package core

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/resource"
)

// starveTime is how long demand may go unmet before Mesos counts as full. An answer
// to REVIVE takes milliseconds.
const starveTime = time.Second

// room is what Mesos could still grant as leases. YARN takes it for headroom, so too
// much does more harm than too little: MapReduce would let its reducers take all the
// real capacity, and starve its maps.
func (c *Core) room(now time.Time) (room resource.Amount) {
	starved := len(c.demand.unmet) > 0 && now.Sub(c.demand.unmetSince) >= starveTime
	for _, n := range c.nodes {
		if !n.takesLeases() {
			continue
		}
		if a := c.agents[n.Launch.Agent]; a != nil {
			if starved {
				a.spare = resource.Amount{}
			}
			room = room.Add(a.spare)
		}
	}
	return room.Min(c.allowance())
}
