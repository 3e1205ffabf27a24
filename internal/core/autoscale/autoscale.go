// Package autoscale decides when to add nodes and when to remove them. It reads a view of
// one round and returns a proposal, which the core carries out. It keeps no state.
package autoscale

import (
	"cmp"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// pendingTimeout is how long a node stays pending after the demand for it has gone.
	pendingTimeout = 3 * time.Second
	// orphanTimeout is how long nodes may idle once autoscaling is off.
	orphanTimeout = 5 * time.Minute
)

// scaler works out one proposal.
type scaler struct {
	View
	Proposal
	count    int             // So many nodes are autoscaled once the proposal so far is carried out.
	spent    resource.Amount // The nodes and the leases that are to come will take so much of the quota.
	arrivals []*arrival
	byHost   placement.Index[*arrival] // It is nil until a request names a host.
}

// arrival is a node that is on its way, or that the proposal adds.
type arrival struct {
	Arrival
	addition *Addition // It is nil unless the proposal adds the node.
	expected bool      // A container is planned for it.
}

// Propose keeps the minimum, adds nodes for the containers that fit nowhere and on the hosts
// that requests name, and removes the nodes that nothing has needed for a while.
func Propose(view View) Proposal {
	s := &scaler{View: view, count: len(view.Nodes), Proposal: Proposal{Awaited: map[string]resource.Amount{}}}
	for _, launched := range []bool{true, false} {
		for _, a := range view.Arrivals {
			if a.Launched == launched {
				s.arrivals = append(s.arrivals, &arrival{Arrival: a})
			}
		}
	}
	for range s.Min - s.count {
		s.add("", "autoscale.min asks for it")
	}
	for _, a := range s.arrivals {
		if !a.Launched && a.Host != "" { // The others count once a container is planned for them.
			s.spent = s.spent.Add(s.NodeCost)
		}
	}
	for _, short := range view.Shortfalls {
		s.Reasons = append(s.Reasons, s.cover(short))
	}
	for _, request := range view.Next {
		s.followHosts(request)
	}
	s.shrink()
	return s.Proposal
}

// add returns nil if no node may be added. It takes the new node to be as large as it could
// be, so elastic nodes come one at a time, each once the last one's agent has proved too small.
func (s *scaler) add(host, why string) *arrival {
	if s.count >= s.Max || s.Paused || s.Closed {
		return nil
	}
	a := &arrival{Arrival: Arrival{Label: s.Label, Host: host, Vacant: s.Largest}, addition: &Addition{Host: host, Why: why}}
	s.count, s.arrivals, s.Add = s.count+1, append(s.arrivals, a), append(s.Add, a.addition)
	return a
}

// afford sets aside the quota for a container, and for a new node if it needs one. It reports whether there is enough.
func (s *scaler) afford(size resource.Amount, newNode bool) bool {
	if s.Quota == nil {
		return true
	}
	cost := size.Beyond(s.Fixed)
	if newNode {
		cost = cost.Add(s.NodeCost)
	}
	if !s.Quota.Beyond(s.spent).Covers(cost.Basic()) {
		return false
	}
	s.spent = s.spent.Add(cost)
	return true
}

// affordOn is afford for one of the request's containers on that arrival or, if that is nil, on a node to be added.
// The costs of a node of another kind are not known here.
func (s *scaler) affordOn(a *arrival, r Request) bool {
	return !s.suits(r) || s.afford(r.Size, a == nil || !a.Launched && !a.expected)
}

// expect plans a container for a node that is on its way.
func (s *scaler) expect(a *arrival, size resource.Amount) {
	smaller := func(room resource.Amount) resource.Amount {
		if !a.Launched && (room.IsZero() || room.Covers(size)) {
			return size
		}
		return room
	}
	a.Vacant, a.expected = a.Vacant.Sub(size), true
	if a.addition != nil {
		a.addition.Room = smaller(a.addition.Room)
	} else {
		s.Awaited[a.ID] = smaller(s.Awaited[a.ID])
	}
}

// suits reports whether a new node could take the request's containers.
func (s *scaler) suits(r Request) bool {
	return s.Profile != "" && s.Label == r.Label && s.Largest.Covers(r.Size)
}

// cover finds each container of a shortfall a node that is on its way, or adds one, and
// returns why they wait now. A request that insists on its hosts is left to followHosts.
func (s *scaler) cover(short Request) reason.Reason {
	why := short.Reason
	// A limit is the reason only if it stops the first container, and a deadlock says more than it does.
	limited := func(limit reason.Reason, applies bool) reason.Reason {
		if applies && why != reason.AMDeadlock {
			return limit
		}
		return why
	}
	for covered := 0; covered < short.Count && !short.Strict; covered++ {
		if leased := short.Size.Beyond(s.Fixed); s.suits(short) {
			if !s.Leasable.Covers(leased) {
				return limited(reason.ClusterMax, covered == 0)
			}
			s.Leasable = s.Leasable.Sub(leased)
		}
		a := s.arrivalFor(short)
		if a == nil && !s.suits(short) {
			return why
		}
		if !s.affordOn(a, short) {
			// A container that waits for an offer has the quota for a lease on a present node.
			return limited(reason.Quota, covered == 0 && !why.OfferHelps())
		}
		if a == nil {
			if a = s.add("", short.Owner+" fits on no present node"); a == nil {
				return limited(reason.AutoscaleMax, covered == 0 && !s.Paused)
			}
		}
		s.expect(a, short.Size)
		if a.Launched || why == reason.NoNode || why == reason.OtherResource {
			why = reason.NodeStarting
		}
	}
	return why
}

// arrivalFor returns a node on its way that has room for the container, or nil. One that
// waits for a certain host does not count, since that host may never be offered.
func (s *scaler) arrivalFor(r Request) *arrival {
	for _, a := range s.arrivals {
		if a.Label == r.Label && a.Vacant.Covers(r.Size) && (a.Launched || a.Host == "") {
			return a
		}
	}
	return nil
}

// followHosts adds nodes on the hosts that a request names, the most wanted first, until
// the hosts with a node could take all of it.
func (s *scaler) followHosts(r Request) {
	if !s.suits(r) {
		return
	}
	uncovered, awaited := r.Count, false
	var bare []string // These hosts have an agent and no node.
	for host, count := range r.Hosts {
		switch coming := s.arrivalsOn(host); {
		case len(coming) > 0:
			s.expect(coming[0], r.Size)
			uncovered, awaited = uncovered-count, true
		case s.Hosts.Served(host):
			uncovered -= count
		case count > 0 && s.Hosts.MayExist(host):
			bare = append(bare, host)
		}
	}
	slices.SortFunc(bare, func(a, b string) int { return cmp.Or(r.Hosts[b]-r.Hosts[a], cmp.Compare(a, b)) })
	for _, host := range bare {
		if uncovered <= 0 || !r.Strict && !s.Hosts.HasRoom(host, r.Size) || !s.afford(r.Size, true) {
			continue
		}
		a := s.add(host, r.Owner+" names "+host)
		if a == nil {
			break
		}
		s.expect(a, r.Size)
		s.byHost.Add(placement.Host{Name: host}, a)
		uncovered, awaited = uncovered-r.Hosts[host], true
	}
	for i, short := range s.Shortfalls {
		if awaited && r.Strict && short.Strict && short.Owner == r.Owner {
			s.Reasons[i] = reason.NodeStarting
		}
	}
}

func (s *scaler) arrivalsOn(host string) []*arrival {
	if s.byHost == nil {
		s.byHost = placement.Index[*arrival]{}
		for _, a := range s.arrivals {
			if a.Host != "" {
				s.byHost.Add(placement.Host{Name: a.Host}, a)
			}
		}
	}
	return s.byHost.Find(placement.Host{Name: host})
}

// shrink removes the newest of the nodes that nothing has needed for a while. A node with
// output stays in service: a drain would keep its output too, but it could then take no
// container for as long as the application runs.
func (s *scaler) shrink() {
	for _, n := range slices.Backward(s.Nodes) {
		_, awaited := s.Awaited[n.ID]
		switch {
		case awaited:
		case s.count <= s.Min && n.Profile == s.Profile && (!n.Pending || n.Host == ""):
		case n.Pending && n.Idle >= pendingTimeout:
			s.Withdraw, s.count = append(s.Withdraw, n), s.count-1
		case n.Running && n.Idle >= cmp.Or(s.IdleTimeout, orphanTimeout):
			if s.Idle = append(s.Idle, n); n.NoOutput {
				s.count--
			}
		}
	}
}
