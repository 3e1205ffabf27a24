package core

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/autoscale"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// arrivalTime is how long after a node has registered the RM's list may lack it.
const arrivalTime = 5 * time.Second

// scaling is the core's side of the package autoscale: it makes the view of one round, and
// carries the proposal out.
type scaling struct {
	*layout
	round *round
	// like is what a new node would be.
	like Intent
	// served has the hosts of the workers. It is nil until it is asked for.
	served placement.Hosts
}

func scale(l *layout, r *round, yarn Estimate) {
	auto := l.config.Autoscale
	s := &scaling{layout: l, round: r, like: Intent{Profile: auto.Profile, Constraints: auto.Constraints, Auto: true}}
	s.carryOut(autoscale.Propose(s.view(yarn)))
}

// view has no shortfalls while the RM cannot be seen, so then only the minimum is kept.
func (s *scaling) view(yarn Estimate) autoscale.View {
	sp, _ := s.config.spec(s.like)
	fixed := sp.Size.Add(s.config.ownTypes())
	v := autoscale.View{
		Config: s.config.Autoscale, Label: sp.Label, Fixed: fixed, Largest: fixed, Leasable: s.round.leasable,
		Paused: s.orders.Paused, Closed: s.orders.closed(s.now), Nodes: s.autoscaled(yarn), Hosts: s,
	}
	uncapped := fixed // A new node could grow to this size but for its pod's limit.
	if sp.Elastic {
		most := unlimited.With(plenty(s.config.Leasable))
		v.Largest, uncapped = fixed.Add(s.config.mostLeased(s.expectedLimit(sp)).Min(most)), fixed.Add(s.config.mostLeased(podLimit{}).Min(most))
	}
	if q, ratio := &s.agents.quota, s.config.MilliCPUPerVCore; q.limited {
		v.Quota, v.NodeCost = new(inVCores(q.left, ratio)), inVCores(sp.need(resource.Amount{}).For(sp.Grade), ratio)
	}
	for _, n := range s.fleet.nodes {
		switch {
		case n.Service, n.trouble() != reason.None:
		case n.State == Pending && n.Auto && n.Profile == s.like.Profile:
			s.refresh(n)
			if n.Executor == "" { // A rollout's choice may be one that cannot start.
				v.Arrivals = append(v.Arrivals, autoscale.Arrival{ID: n.ID, Label: v.Label, Host: n.Host, Vacant: v.Largest})
			}
		case n.State == Staging, n.serving() && !n.listing.listed && s.now.Sub(n.runningSince) < arrivalTime:
			vacant := n.Launch.Size.Add(s.config.ownTypes()).Add(n.Launch.growth(s.config.mayGrow(n), n.agent.spare))
			v.Arrivals = append(v.Arrivals, autoscale.Arrival{ID: n.ID, Label: n.Launch.Label, Launched: true, Host: n.Launch.Host.Name, Vacant: vacant})
		}
	}
	for _, short := range s.round.shortfalls {
		why, size := short.waits[short.wait].Reason, short.request.Size
		if why == reason.NoNode && short.request.Label == v.Label && uncapped.Covers(size) && !v.Largest.Covers(size) {
			why = reason.PodLimit
		}
		if yarn.seesRM() {
			v.Shortfalls = append(v.Shortfalls, short.request.forScaling(short.ID, short.request.Count, why))
		}
	}
	for _, rq := range s.round.apps {
		if budget := rq.ceiling.budget(rq.Containers); v.Profile != "" && !rq.Inactive && len(rq.Requests) > 0 && budget > 0 {
			v.Next = append(v.Next, rq.Requests[0].forScaling(rq.ID, budget, reason.None))
		}
	}
	return v
}

func (r *Request) forScaling(owner string, most int, why reason.Reason) autoscale.Request {
	return autoscale.Request{
		Owner: owner, Size: r.Size, Count: min(r.Count, most), Label: r.Label, Hosts: r.Hosts, Strict: r.Strict, Reason: why,
	}
}

// refresh has a pending node forget the last round's containers, and follow a change of the config.
// While containers wait under a quota it remembers them, or it might take the last that they could have had.
func (s *scaling) refresh(n *node) {
	if !s.agents.quota.limited || !slices.ContainsFunc(s.round.apps, func(rq *requester) bool { return len(rq.stalls) > 0 }) {
		n.search.room = resource.Amount{}
	}
	if !n.Constraints.Equal(s.like.Constraints) {
		n.Constraints, n.search.wishes, n.search.since = s.like.Constraints, "", time.Time{}
		s.fleet.save(n)
	}
}

// autoscaled lists those nodes, with how long each has been idle.
func (s *scaling) autoscaled(yarn Estimate) (nodes []autoscale.Node) {
	autoscaled := s.fleet.where((*node).autoscaled)
	if len(autoscaled) == 0 {
		return nil
	}
	loads := yarn.loads()
	for _, n := range autoscaled {
		if n.neededAt.IsZero() || !yarn.seesRM() || s.orders.Paused || n.State == Staging || n.unconfirmed ||
			n.Replaces != "" || len(n.leases.byID) > 0 || loads[n.Address] != (load{}) {
			n.neededAt = s.now
		}
		verdict := s.questions.latest(Question{HasOutput, n.listing.web}).Verdict
		nodes = append(nodes, autoscale.Node{
			ID: n.ID, Profile: n.Profile, Host: n.Host, Pending: n.State == Pending, Running: n.State == Running,
			Idle: s.now.Sub(n.neededAt), NoOutput: n.listing.web == "" || verdict == No || verdict == Unknown,
		})
	}
	return nodes
}

func (s *scaling) carryOut(p autoscale.Proposal) {
	for _, add := range p.Add {
		like := s.like
		like.Host = add.Host
		n := s.fleet.create(Node{Intent: like})
		n.neededAt, n.search.room = s.now, add.Room
		s.out.infof("adding %s: %s", n.ID, add.Why)
	}
	for id, room := range p.Awaited {
		n := s.fleet.byID[id]
		n.neededAt, n.search.room = s.now, room
	}
	for i, why := range p.Reasons {
		short := s.round.shortfalls[i]
		if w := &short.waits[short.wait]; why != w.Reason {
			w.Reason, w.cause.near = why, nil
		}
	}
	for _, n := range p.Withdraw {
		s.out.infof("removing %s: it is needed no more", n.ID)
		s.fleet.forget(s.fleet.byID[n.ID])
	}
	for _, idle := range p.Idle {
		n := s.fleet.byID[idle.ID]
		if idle.NoOutput {
			s.out.infof("removing %s: it has been idle for %v", n.ID, idle.Idle.Round(time.Second))
			s.fleet.drain(n, CauseIdle, noDeadline)
		} else if s.questions.ask(s.now, Question{HasOutput, n.listing.web}, min(idle.Idle, time.Minute)).Verdict == Yes && n.keptAt.Before(n.neededAt) {
			n.keptAt = s.now
			s.out.infof("%s is idle, but stays while it has output or logs of an application", n.ID)
		}
	}
}

// Served is part of autoscale.Hosts.
func (s *scaling) Served(host string) bool {
	if s.served == nil {
		s.served = placement.Hosts{}
		for _, w := range s.round.index.workers {
			s.served.Add(placement.Host{Name: w.host})
		}
	}
	return s.served.Has(placement.Host{Name: host})
}

// MayExist is part of autoscale.Hosts.
func (s *scaling) MayExist(host string) bool { return !s.agents.counted || len(s.agents.on(host)) > 0 }

// HasRoom is part of autoscale.Hosts.
func (s *scaling) HasRoom(host string, container resource.Amount) bool {
	sample := &node{Node: Node{Intent: s.like}, search: search{room: container}}
	sample.Host = host
	return len(s.hostsFor(sample, 1)) > 0
}
