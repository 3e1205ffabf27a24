package core

import (
	"cmp"
	"slices"
)

// locality is how near a slot is to where a container would like to be.
type locality int

const (
	onHost locality = iota
	onRack
	anywhere
)

func (w *Want) locality(s *slot) locality {
	switch {
	case w.Hosts[s.host] > 0:
		return onHost
	case w.Racks[s.Rack] > 0:
		return onRack
	}
	return anywhere
}

// mostWanted orders slots by how many of the containers would like to be on their hosts.
func (w *Want) mostWanted(a, b *slot) int {
	return cmp.Or(cmp.Compare(w.Hosts[b.host], w.Hosts[a.host]), cmp.Compare(a.place, b.place))
}

// named returns the slots that suit the claimant's next container on the hosts that it names.
func (r *round) named(cl *claimant) []*slot {
	want := &cl.left[0]
	if cl.named != nil || len(want.Hosts) == 0 {
		return cl.named
	}
	if r.byHost == nil {
		r.byHost = make(map[string][]*slot, len(r.slots))
		for _, s := range r.slots {
			r.byHost[s.host] = append(r.byHost[s.host], s)
		}
	}
	cl.named = []*slot{}
	for host, count := range want.Hosts {
		for _, s := range r.byHost[host] {
			if count > 0 && (s.Label == want.Label || want.borrows(s)) {
				cl.named = append(cl.named, s)
			}
		}
	}
	slices.SortFunc(cl.named, want.mostWanted)
	return cl.named
}

// useHints counts the claimant's next container off those that would like to be where the slot is.
func (cl *claimant) useHints(taken *slot) {
	want := &cl.left[0]
	if want.Racks[taken.Rack] > 0 {
		want.Racks[taken.Rack]--
	}
	if want.Hosts[taken.host] <= 0 {
		return
	}
	want.Hosts[taken.host]--
	there := func(s *slot) bool { return s.host == taken.host }
	if want.Hosts[taken.host] == 0 {
		cl.named = slices.DeleteFunc(cl.named, there)
		return
	}
	for i, s := range slices.Backward(cl.named) {
		if there(s) {
			sink(cl.named[i:], want.mostWanted)
		}
	}
}
