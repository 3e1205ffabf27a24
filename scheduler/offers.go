package scheduler

import (
	"maps"
	"slices"

	"github.com/bobbin-project/bobbin/internal/core"
)

// openOffers are the IDs of those that the scheduler holds and has no use for yet. Only
// the loop's goroutine touches them.
type openOffers map[string]bool

func (o openOffers) close(ids ...string) {
	for _, id := range ids {
		delete(o, id)
	}
}

// returnOffers is for a store that holds up the rounds, and must not starve other
// frameworks. A decline needs no record.
func (s *scheduler) returnOffers(c *core.Core) {
	if len(s.offers) == 0 {
		return
	}
	ids := slices.Collect(maps.Keys(s.offers))
	for _, id := range ids {
		c.Rescind(id)
	}
	clear(s.offers)
	s.toMesos.put(&round{plan: core.Plan{Declines: ids}})
}
