package core

import (
	"cmp"
	"slices"

	"github.com/bobbin-project/bobbin/internal/resource"
)

// ranking is the slots that suit a container, the best-placed first. Room only shrinks in a
// round, so a search for a like container begins where the last one ended.
type ranking struct {
	all     []*slot
	vacant  []*slot // those before it have no vacancy for one
	offered []*slot // those before it can take no lease for one
}

// shape is what containers have in common that rank the slots alike.
type shape struct {
	size   resource.Amount
	label  string
	master bool
}

func (r *round) ranking(cl *claimant, want Want) *ranking {
	key := shape{want.Size, want.Label, want.Master}
	common := len(cl.shunned) == 0 && !want.Strict && !want.hinted()
	if common && r.rankings[key] != nil {
		return r.rankings[key]
	}
	slots := r.candidates(cl, want)
	ranked := &ranking{slots, slots, slots}
	if common {
		r.rankings[key] = ranked
	}
	return ranked
}

// vacancy returns the first slot that has room for a container of that size, or nil.
func (ranked *ranking) vacancy(size resource.Amount, admits func(*slot) bool) *slot {
	for _, s := range ranked.vacant {
		switch free := !s.earmarked && s.vacant.Covers(size); {
		case free && admits(s):
			return s
		case !free && s == ranked.vacant[0]:
			ranked.vacant = ranked.vacant[1:]
		}
	}
	return nil
}

// candidates returns the slots that suit a container: those of its own partition first, and
// within a partition by the container's hints.
func (r *round) candidates(cl *claimant, want Want) []*slot {
	var own, borrowed [anywhere + 1][]*slot
	for _, s := range r.slots {
		switch near := want.locality(s); {
		case want.Strict && near == anywhere:
		case s.Label == want.Label:
			own[near] = append(own[near], s)
		case s.Shared && want.Label == "" && !want.Master:
			borrowed[near] = append(borrowed[near], s)
		}
	}
	for _, named := range [][]*slot{own[onHost], borrowed[onHost]} {
		slices.SortStableFunc(named, func(a, b *slot) int { return cmp.Compare(want.Hosts[b.host], want.Hosts[a.host]) })
	}
	slots := slices.Concat(append(own[:], borrowed[:]...)...)
	if len(cl.shunned) == 0 {
		return slots
	}

	// Where YARN has refused the application, the node may be on its blacklist. But if
	// no other could take a lease, it has to try there again.
	shunned := func(s *slot) bool { _, is := cl.shunned[s.Address]; return is }
	elsewhere := slices.ContainsFunc(slots, func(s *slot) bool {
		return s.agent != nil && !shunned(s) && s.reach.Beyond(s.Used).Covers(want.Size)
	})
	return slices.DeleteFunc(slots, func(s *slot) bool { return shunned(s) && (elsewhere || s.agent == nil) })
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

func (w Want) hinted() bool { return len(w.Hosts)+len(w.Racks) > 0 }
