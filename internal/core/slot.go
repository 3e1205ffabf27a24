package core

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/resource"
)

// reportLag is about the longest that the RM takes to hear of a container's end
// after its lease has ended.
const reportLag = 250 * time.Millisecond

var unlimited = resource.Amount{MilliCPU: math.MaxInt32, MemMB: math.MaxInt32}

// slot is a node that can take containers, for the length of one round. All its
// amounts are in YARN's units.
type slot struct {
	Usage
	host  string
	node  *node  // nil for a static NM
	agent *agent // nil unless it takes leases

	vacant    resource.Amount // unallocated, or on its way, and not planned for yet
	reach     resource.Amount // the size that it could have now
	masters   resource.Amount // what AMs take of that
	earmarked bool
}

// slots lists the nodes, those with the most leases first, so that leases pack and
// other nodes empty.
func (c *Core) slots(now time.Time, view Estimate) (slots []*slot) {
	ours := make(map[string]*node, len(c.nodes))
	looked := view.Taken
	if looked.IsZero() {
		looked = now.Add(-reportLag) // a look that is under way may have begun this long ago
	}
	for _, n := range c.nodes {
		ours[n.Address] = n
		n.ended = slices.DeleteFunc(n.ended, func(e lease) bool { return looked.Sub(e.at) >= reportLag })
	}

	for _, usage := range view.Nodes {
		s := &slot{Usage: usage, host: usage.host(), node: ours[usage.Address], vacant: usage.Free, reach: usage.Used.Add(usage.Free)}
		if n := s.node; n != nil {
			if !n.serving() {
				continue
			}
			used := usage.Used
			for _, e := range n.ended {
				used = used.Beyond(e.size)
			}
			s.vacant, s.reach = n.size().Beyond(used), n.size()
			if n.takesLeases() {
				s.agent = c.agent(n.Launch.Agent)
			}
			if s.agent != nil && c.closure(s.agent) == "" {
				s.reach = s.reach.Add(c.growth(n.Launch, n.leased, s.agent.spare))
			}
		}
		slots = append(slots, s)
	}
	slices.SortStableFunc(slots, func(a, b *slot) int {
		return cmp.Or(cmp.Compare(b.leased().MemMB, a.leased().MemMB), strings.Compare(a.Address, b.Address))
	})
	return slots
}

func (s *slot) leased() resource.Amount {
	if s.node == nil {
		return resource.Amount{}
	}
	return s.node.leased
}

// forTasks is what AMs leave of the size that the node could have now.
func (s *slot) forTasks() resource.Amount { return s.reach.Beyond(s.masters) }

// potential is the size that the node could have with its agent to itself.
func (s *slot) potential() resource.Amount {
	switch {
	case s.agent == nil:
		return s.reach
	case s.agent.total == nil:
		return unlimited
	}
	launch := s.node.Launch
	return launch.Size.Add(launch.worth(s.agent.total.For(launch.Grade).Beyond(launch.Task.Total().Add(launch.Executor.Total()))))
}

// growth is how much more a node may lease of what its agent has spare.
func (c *Core) growth(launch *Launch, leased resource.Amount, spare resource.Pool) resource.Amount {
	if !launch.Elastic {
		return resource.Amount{}
	}
	return launch.worth(spare.Stock().For(launch.Grade)).Min(c.config.MaxLeasedPerNode.Beyond(leased))
}

// allowance is how much more the cluster may lease.
func (c *Core) allowance() resource.Amount {
	left := c.config.MaxLeased
	for _, n := range c.nodes {
		left = left.Beyond(n.leased)
	}
	return left
}
