package core

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/resource"
	"github.com/bobbin-project/bobbin/internal/task"
)

// localityWait is how long a container waits for the offer of a better-placed agent
// that had room when last seen.
const localityWait = 500 * time.Millisecond

// findRoom finds room for one container: a vacancy if there is one anywhere, since YARN
// would use it, or else a lease. It returns OnItsWay, or what stood in the way.
func (r *round) findRoom(cl *claimant, want *Want, probe bool) Reason {
	terms := r.config.Lease
	if probe && !cl.probed {
		terms.IdleTimeout = 3 * r.patience(cl)
	}
	slots := r.candidates(cl, *want)
	for _, s := range slots {
		if s.vacant.Covers(want.Size) && !s.earmarked && r.admits(*want, s) {
			if s.Free.Covers(want.Size) {
				cl.vacancies[s.Address] = s.Used.MemMB
			}
			r.take(s, want)
			return OnItsWay
		}
	}

	reason := NoNode
	awaited := anywhere // the best locality at which an offer is still to be expected
	for _, s := range slots {
		if s.agent == nil {
			continue
		}
		// Only what the node lacks is leased, so that a fragment is used and not stranded.
		need := want.Size.Beyond(s.vacant)
		hurdle := r.hurdle(cl, *want, s, need)
		if hurdle == "" && want.locality(s) <= awaited && r.lease(s, need, terms) {
			cl.unmetSince, cl.probed = time.Time{}, cl.probed || probe
			r.take(s, want)
			return OnItsWay
		}
		fresh := cl.unmetSince.IsZero() || r.now.Sub(cl.unmetSince) < localityWait
		if hurdle == "" && fresh && len(s.agent.offers) == 0 && s.agent.spare.Stock().Covers(s.node.Launch.cost(need)) {
			awaited = min(awaited, want.locality(s))
		}
		reason = further(reason, cmp.Or(hurdle, MesosFull))
	}
	return reason
}

// hurdle returns what forbids a lease of need on the slot, if anything does.
func (r *round) hurdle(cl *claimant, want Want, s *slot, need resource.Amount) Reason {
	switch {
	case !cl.potential(s).Covers(want.Size):
		return TooLarge
	case r.closure(s.agent) != "":
		return r.closure(s.agent)
	case !r.admits(want, s):
		return TaskRoom
	case !r.config.MaxLeasedPerNode.Beyond(s.node.leased).Covers(need):
		return NodeMax
	case !r.allowed.Covers(need):
		return ClusterMax
	case s.earmarked, s.node.unconfirmed, r.now.Before(s.node.leaseAfter):
		return MesosFull
	}
	return ""
}

// candidates returns the slots that suit a container, the best-placed first.
func (r *round) candidates(cl *claimant, want Want) []*slot {
	slots := slices.DeleteFunc(slices.Clone(r.slots), func(s *slot) bool {
		borrowed := s.Shared && want.Label == "" && !want.Master
		return s.Label != want.Label && !borrowed || want.Strict && want.locality(s) == anywhere
	})

	// Where YARN has refused the application, the node may be on its blacklist. But if
	// no other could take a lease, it has to try there again.
	shunned := func(s *slot) bool { _, is := cl.shunned[s.Address]; return is }
	elsewhere := slices.ContainsFunc(slots, func(s *slot) bool {
		return s.agent != nil && !shunned(s) && s.reach.Beyond(s.Used).Covers(want.Size)
	})
	slots = slices.DeleteFunc(slots, func(s *slot) bool { return shunned(s) && (elsewhere || s.agent == nil) })

	slices.SortStableFunc(slots, func(a, b *slot) int {
		return cmp.Or(
			first(a.Label == want.Label, b.Label == want.Label),
			cmp.Compare(want.locality(a), want.locality(b)),
			cmp.Compare(want.Hosts[b.host], want.Hosts[a.host]))
	})
	return slots
}

type locality int

const (
	onHost locality = iota
	onRack
	anywhere
)

func (w Want) locality(s *slot) locality {
	switch {
	case w.Hosts[s.host] > 0:
		return onHost
	case w.Racks[s.Rack] > 0:
		return onRack
	}
	return anywhere
}

// take plans a container into the slot's vacancy.
func (r *round) take(s *slot, want *Want) {
	s.vacant = s.vacant.Sub(want.Size)
	if want.Hosts[s.host] > 0 {
		want.Hosts[s.host]--
	}
	if want.Racks[s.Rack] > 0 {
		want.Racks[s.Rack]--
	}
	if want.Master {
		s.masters = s.masters.Add(want.Size)
	}
}

// lease launches a lease on the slot, if its agent offers enough.
func (r *round) lease(s *slot, size resource.Amount, terms task.LeaseData) bool {
	a, n := s.agent, s.node
	taken, left, ok := a.pool.Take(n.Launch.cost(size))
	if !ok {
		return false
	}
	nonce, _, _ := strings.Cut(r.config.NewID(), "-")
	named := task.Lease{Node: n.ID, Size: size, Nonce: nonce, Held: terms.Held}
	a.launch(Task{ID: named.ID(), Resources: taken, Node: n.Node, Data: task.Data{Lease: &terms}}, left)
	n.addLease(r.now, named.ID(), named)
	s.vacant, r.allowed = s.vacant.Add(size), r.allowed.Sub(size)
	return true
}
