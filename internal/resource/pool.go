package resource

import "slices"

// Share is what one reservation, or the unreserved rest, has of an agent.
type Share struct {
	// Origin stands for all that Mesos says of these resources but their names
	// and amounts. Shares of different origins must stay separate objects.
	Origin   string      `json:"origin"`
	Reserved bool        `json:"reserved,omitempty"`
	Amount   Amount      `json:"amount"`
	Ports    []PortRange `json:"ports,omitempty"`
}

// PortRange includes both of its ends.
type PortRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// Pool is the shares of one agent, one for each origin, the reserved ones first.
// Its methods never change it.
type Pool []Share

// Total sums the shares.
func (p Pool) Total() (total Amount) {
	for _, share := range p {
		total = total.Add(share.Amount)
	}
	return total
}

// With returns the pool with more shares merged in.
func (p Pool) With(more ...Share) Pool {
	p = slices.Clone(p)
	for _, share := range more {
		switch i := slices.IndexFunc(p, func(s Share) bool { return s.Origin == share.Origin }); {
		case i >= 0:
			p[i].Amount = p[i].Amount.Add(share.Amount)
			p[i].Ports = slices.Concat(p[i].Ports, share.Ports)
		case share.Reserved:
			p = slices.Insert(p, 0, share)
		default:
			p = append(p, share)
		}
	}
	return p
}

// Take splits want off the pool. It takes reserved resources first, because
// nobody else can use those.
func (p Pool) Take(want Amount) (taken, left Pool, ok bool) {
	if !p.Total().Covers(want) {
		return nil, p, false
	}
	left = slices.Clone(p)
	for i, share := range p {
		if part := share.Amount.Min(want); !part.IsZero() {
			taken = append(taken, Share{Origin: share.Origin, Reserved: share.Reserved, Amount: part})
			left[i].Amount = share.Amount.Sub(part)
			want = want.Sub(part)
		}
	}
	return taken, left, true
}

// TakePort splits one port off the pool.
func (p Pool) TakePort(port int) (taken Share, left Pool, ok bool) {
	for i, share := range p {
		for j, r := range share.Ports {
			if port < r.First || port > r.Last {
				continue
			}
			rest := slices.DeleteFunc([]PortRange{{r.First, port - 1}, {port + 1, r.Last}},
				func(r PortRange) bool { return r.First > r.Last })
			left = slices.Clone(p)
			left[i].Ports = slices.Concat(share.Ports[:j], rest, share.Ports[j+1:])
			return Share{Origin: share.Origin, Reserved: share.Reserved, Ports: []PortRange{{port, port}}}, left, true
		}
	}
	return Share{}, p, false
}

// PickPort returns a port of the first share that has any. Different values of
// luck tend to give different ports.
func (p Pool) PickPort(luck uint32) (port int, ok bool) {
	for _, share := range p {
		if n := uint32(len(share.Ports)); n > 0 {
			r := share.Ports[luck%n]
			return r.First + int(luck/n)%(r.Last-r.First+1), true
		}
	}
	return 0, false
}
