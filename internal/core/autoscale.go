package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/placement"
	"github.com/bobbin-project/bobbin/internal/resource"
)

const (
	// arrivalTime is how long after a node has registered the RM's list may lack it.
	arrivalTime = 5 * time.Second
	// wishTime is how long a node stays pending after the demand for it has gone.
	wishTime = 3 * time.Second
	// orphanTimeout is how long nodes may idle once autoscaling is off.
	orphanTimeout = 5 * time.Minute
)

// shortfall is containers that fit on no present node.
type shortfall struct {
	*claimant
	want Want // its Count is as many as the claimant has earned
	wait int  // in the claimant's waits
}

// scaler adds nodes for one round's shortfalls.
type scaler struct {
	*round
	like     Node
	spec     spec
	count    int // of autoscaled nodes, without those that drain
	arrivals []*arrival
	hosts    placement.Hosts // of the slots; nil until it is asked for
}

// arrival is a node that does not take containers yet, with the room that it will bring.
type arrival struct {
	*node
	label  string
	vacant resource.Amount
}

// autoscale does nothing but keep the minimum while it cannot see the RM.
func (r *round) autoscale(view Estimate) {
	a := r.config.Autoscale
	s := &scaler{round: r, like: Node{Profile: a.Profile, Constraints: a.Constraints, Auto: true}}
	s.spec, _ = r.spec(s.like)
	s.count = r.Autoscaled()
	s.findArrivals()

	for range a.Min - s.count {
		s.add(s.like, "autoscale.min asks for it")
	}
	for _, short := range r.shortfalls {
		if !view.Taken.IsZero() && !short.want.Strict {
			s.cover(short)
		}
	}
	for _, cl := range r.claimants {
		if a.Profile != "" && !cl.Inactive && len(cl.Wants) > 0 && cl.record.budget(r.now, cl.App) > 0 {
			s.followHints(cl)
		}
	}
	s.shrink(view)
}

// Autoscaled counts the nodes that autoscaling has added, but for those that drain.
func (c *Core) Autoscaled() int {
	return len(c.nodesWhere((*node).autoscaled))
}

func (s *scaler) findArrivals() {
	for _, n := range s.nodes {
		switch {
		case n.Service, !n.lostAt.IsZero():
		case n.State == Pending && n.Auto && n.Profile == s.like.Profile:
			if n.room = (resource.Amount{}); !n.Constraints.Equal(s.like.Constraints) {
				n.Constraints, n.soughtAt = s.like.Constraints, time.Time{} // the config has changed
				s.save(n)
			}
			if n.Executor == "" { // a rollout's choice may be one that cannot start
				s.expect(n)
			}
		case n.State == Staging, n.serving() && !n.listed && s.now.Sub(n.runningSince) < arrivalTime:
			s.arrivals = append(s.arrivals, &arrival{n, n.Launch.Label, n.Launch.Size.Add(s.growth(n.Launch, n.leased, n.agent.spare))})
		}
	}
	slices.SortStableFunc(s.arrivals, func(a, b *arrival) int { return first(a.Launch != nil, b.Launch != nil) })
}

// expect takes a pending node to be as large as it could be. So elastic ones are added one
// at a time, each as soon as the last has an agent and that proves too small.
func (s *scaler) expect(n *node) *arrival {
	s.arrivals = append(s.arrivals, &arrival{n, s.spec.Label, s.largest()})
	return s.arrivals[len(s.arrivals)-1]
}

func (s *scaler) largest() resource.Amount {
	if s.spec.Elastic {
		return s.spec.Size.Add(s.config.MaxLeasedPerNode.Min(unlimited))
	}
	return s.spec.Size
}

func (s *scaler) add(like Node, why string) *arrival {
	if s.count >= s.config.Autoscale.Max || s.settings.Paused || s.closed(s.now) {
		return nil
	}
	n := s.create(like)
	s.count, n.neededAt = s.count+1, s.now
	s.infof("adding %s: %s", n.ID, why)
	return s.expect(n)
}

// suits reports whether a new node could take the container.
func (s *scaler) suits(want Want) bool {
	return s.like.Profile != "" && s.spec.Label == want.Label && want.Other == "" && s.largest().Covers(want.Size)
}

// cover finds each container of a shortfall a node that is on its way, or adds one.
func (s *scaler) cover(short shortfall) {
	want := short.want
	for covered := range want.Count {
		if leased := want.Size.Beyond(s.spec.Size); s.suits(want) {
			if !s.allowed.Covers(leased) {
				short.because(ClusterMax, covered == 0)
				return
			}
			s.allowed = s.allowed.Sub(leased)
		}
		var a *arrival
		if i := slices.IndexFunc(s.arrivals, func(a *arrival) bool {
			return a.label == want.Label && a.vacant.Covers(want.Size) && (a.Launch != nil || a.Host == "")
		}); i >= 0 {
			a = s.arrivals[i]
		} else if !s.suits(want) {
			return
		} else if a = s.add(s.like, short.ID+" fits on no present node"); a == nil {
			short.because(AutoscaleMax, covered == 0 && !s.settings.Paused)
			return
		}
		a.expect(s.now, want.Size)
		short.because(NodeStarting, a.Launch != nil || short.waits[short.wait].Reason == NoNode)
	}
}

// expect plans a container for the node. While that is pending, it asks for an agent with
// room for the smallest of them.
func (a *arrival) expect(now time.Time, size resource.Amount) {
	a.vacant, a.neededAt = a.vacant.Sub(size), now
	if a.Launch == nil && (a.room.IsZero() || a.room.Covers(size)) {
		a.room = size
	}
}

func (short shortfall) because(reason Reason, applies bool) {
	if wait := &short.waits[short.wait]; applies {
		wait.Reason, wait.Message = reason, reason.explain(short.want)
	}
}

// followHints adds nodes on the hosts that the application's next request names, most
// wanted first, until the hosts with a node could take all of it.
func (s *scaler) followHints(cl *claimant) {
	want := cl.Wants[0]
	if !s.suits(want) {
		return
	}
	names := slices.SortedFunc(maps.Keys(want.Hosts), func(a, b string) int { return cmp.Or(want.Hosts[b]-want.Hosts[a], cmp.Compare(a, b)) })
	uncovered := min(want.Count, cl.record.budget(s.now, cl.App))
	var bare []string
	for _, name := range names {
		host := placement.Host{Name: name}
		if i := slices.IndexFunc(s.arrivals, func(a *arrival) bool { return a.isOn(host) }); i >= 0 {
			s.arrivals[i].expect(s.now, want.Size)
			s.awaitHost(cl)
		} else if !s.hasSlot(host) {
			bare = append(bare, name)
			continue
		}
		uncovered -= want.Hosts[name]
	}
	for _, name := range bare {
		like := s.like
		like.Host = name
		if uncovered <= 0 || want.Hosts[name] <= 0 || !want.Strict && len(s.hostsFor(&node{Node: like, room: want.Size}, 1)) == 0 {
			continue
		}
		if a := s.add(like, cl.ID+" names "+name); a != nil {
			a.expect(s.now, want.Size)
			s.awaitHost(cl)
		}
		uncovered -= want.Hosts[name]
	}
}

func (s *scaler) hasSlot(host placement.Host) bool {
	if s.hosts == nil {
		s.hosts = placement.Hosts{}
		for _, slot := range s.slots {
			s.hosts.Add(placement.Host{Name: slot.host})
		}
	}
	return s.hosts.Has(host)
}

// awaitHost gives a request that insists on its hosts its reason.
func (s *scaler) awaitHost(cl *claimant) {
	for _, short := range s.shortfalls {
		short.because(NodeStarting, short.claimant == cl && short.want.Strict)
	}
}

func (n *node) isOn(host placement.Host) bool {
	if n.Launch != nil {
		return host.Is(n.Launch.Host)
	}
	return n.Host != "" && host.Is(placement.Host{Name: n.Host})
}

// shrink removes the newest of the nodes that nothing has needed for a while.
func (s *scaler) shrink(view Estimate) {
	a := s.config.Autoscale
	nodes := s.nodesWhere((*node).autoscaled)
	if len(nodes) == 0 {
		return
	}
	busy := view.load()
	for _, n := range slices.Backward(nodes) {
		if n.neededAt.IsZero() || view.Taken.IsZero() || s.settings.Paused || n.State == Staging || n.unconfirmed ||
			n.Replaces != "" || len(n.leases) > 0 || busy[n.Address] != (load{}) {
			n.neededAt = s.now
		}
		switch idle := s.now.Sub(n.neededAt); {
		case s.count <= a.Min && n.Profile == a.Profile && (n.Launch != nil || n.Host == ""):
		case n.State == Pending && idle >= wishTime:
			s.infof("removing %s: it is needed no more", n.ID)
			s.forget(n)
			s.count--
		case n.State == Running && idle >= cmp.Or(a.IdleTimeout, orphanTimeout):
			s.infof("removing %s: it has been idle for %v", n.ID, idle.Round(time.Second))
			s.stop(n, s.now.Add(s.config.DrainTimeout), true)
			s.count--
		}
	}
}

// prospect is the room that autoscaling could add, in the default partition.
func (s *sites) prospect() (fixed, leased resource.Amount) {
	a := s.config.Autoscale
	probe := &node{Node: Node{Profile: a.Profile, Constraints: a.Constraints}}
	sp, on := s.spec(probe.Node)
	left := a.Max
	for _, n := range s.nodesWhere((*node).autoscaled) {
		switch {
		case n.State == Pending && n.Host == "" && !n.soughtAt.IsZero() && s.now.Sub(n.soughtAt) >= starveTime:
			on = false // a quota may withhold what looks free
		case n.State == Staging && n.Launch.Label == "":
			fixed, leased = fixed.Add(n.Launch.Size), leased.Add(s.growth(n.Launch, n.leased, n.agent.spare))
		}
		if n.State != Pending {
			left--
		}
	}
	if !on || sp.Label != "" || left <= 0 {
		return fixed, leased
	}
	agents, _ := s.open(probe, sp, false)
	slices.SortStableFunc(agents, func(a, b *agent) int { return roomiestFirst(a.spare, b.spare, sp.Grade) })
	for _, agent := range agents {
		if _, spare, ok := agent.spare.Take(sp.need(resource.Amount{})); ok && left > 0 {
			fixed, leased, left = fixed.Add(sp.Size), leased.Add(s.growth(&sp.terms, resource.Amount{}, spare)), left-1
		}
	}
	return fixed, leased
}
