package core

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
)

// layout is who is where at one moment. It decides which agents may take a node.
type layout struct {
	*state
	now    time.Time
	listed []Usage // These are the nodes that the RM lists.

	// Most rounds place no node, so these are nil until they are asked for.
	byHost map[string][]*node
	static placement.Hosts
}

func (s *state) layout(now time.Time, yarn Estimate) *layout {
	return &layout{state: s, now: now, listed: yarn.Nodes}
}

// residents returns the nodes and services that are launched on the agent's host.
func (l *layout) residents(a *agent) []*node {
	if l.byHost == nil {
		l.byHost = make(map[string][]*node, len(l.fleet.nodes))
		for _, n := range l.fleet.nodes {
			l.addResident(n)
		}
	}
	return l.byHost[a.host.Key()]
}

func (l *layout) addResident(n *node) {
	if l.byHost != nil && n.Launch != nil {
		key := n.Launch.Host.Key()
		l.byHost[key] = append(l.byHost[key], n)
	}
}

// hasStatic reports whether the RM lists a NodeManager on the host that is not Bobbin's.
func (l *layout) hasStatic(host placement.Host) bool {
	if l.static == nil {
		l.static = placement.Hosts{}
		for _, usage := range l.listed {
			if l.fleet.at(usage.Address) == nil && l.fleet.departures[usage.Address] == nil {
				l.static.Add(placement.Host{Name: usage.host()})
			}
		}
	}
	return l.static.Has(host)
}

// obstacle is what keeps a node off an agent. The zero value is nothing.
type obstacle struct {
	reason reason.Reason
	needs  string // It completes the sentence "It needs ...".
}

// nearer returns the obstacle of the agent that came nearer to a launch, which says more.
func nearer(a, b obstacle) obstacle {
	if b.reason > a.reason {
		return b
	}
	return a
}

// open returns the agents that may take the node, whatever they have free now, and the nearest
// obstacle among the others. With evicting, it does not mind who is there.
func (l *layout) open(n *node, sp spec, evicting bool) (open []*agent, nearest obstacle) {
	if open, nearest = l.unbarred(n, sp, evicting); len(sp.constraints) == 0 {
		return open, nearest
	}
	hosts := hostsOf(open)
	spread := sp.constraints.Spread(l.peers(n, sp), hosts)
	if open = slices.DeleteFunc(open, func(a *agent) bool { return !spread(a.host) }); len(open) < len(hosts) {
		nearest = nearer(nearest, obstacle{reason.Spread, fmt.Sprintf("a host that meets %v beside the others of %s", sp.constraints, n.Profile)})
	}
	return open, nearest
}

// unbarred is like open, but does not mind how the node must spread among its peers.
func (l *layout) unbarred(n *node, sp spec, evicting bool) (open []*agent, nearest obstacle) {
	agents := l.agents.all()
	if n.Host != "" {
		if agents = l.agents.on(n.Host); len(agents) == 0 {
			return nil, obstacle{reason.Constraints, "the host " + n.Host + " to be in the cluster"}
		}
	}
	for _, a := range agents {
		if o := l.obstacle(n, sp, a, evicting); o.reason != reason.None {
			nearest = nearer(nearest, o)
		} else {
			open = append(open, a)
		}
	}
	return open, nearest
}

// peers returns the hosts of the others of the node's profile or service, if its constraints may care.
func (l *layout) peers(n *node, sp spec) (hosts []placement.Host) {
	if len(sp.constraints) == 0 {
		return nil
	}
	for _, peer := range l.fleet.nodes {
		if peer.like(n.Intent) && peer.Launch != nil && peer.State != Stopping {
			hosts = append(hosts, peer.Launch.Host)
		}
	}
	return hosts
}

func (l *layout) obstacle(n *node, sp spec, a *agent, evicting bool) obstacle {
	switch bar := a.bars.against(sp.terms.Template); {
	case n.Host != "" && !a.host.Is(placement.Host{Name: n.Host}):
		return obstacle{reason.Constraints, "the host " + n.Host + " to be in the cluster"}
	case !sp.constraints.Allow(a.host):
		return obstacle{reason.Constraints, fmt.Sprintf("a host that meets %v", sp.constraints)}
	case bar == reason.Selector:
		return obstacle{bar, "a machine that meets the podTemplate's nodeSelector and node affinity"}
	case bar == reason.Tainted:
		return obstacle{bar, "a machine whose taints the podTemplate tolerates"}
	case a.total != nil && !a.total.Covers(sp.need(n.search.room)):
		return obstacle{reason.TooLarge, "a machine with " + sp.need(n.search.room).Words()}
	case l.orders.cordoned(a.host):
		return obstacle{reason.Cordoned, "a host that is not cordoned"}
	case !n.Service && l.exclusions.has(a.host):
		return obstacle{reason.Excluded, "a host that the ResourceManager's include and exclude lists admit"}
	case bar != reason.None:
		return obstacle{bar, "a machine that is not cordoned in Kubernetes, and that its autoscaler is not removing"}
	case l.config.due(l.now, a.window):
		return obstacle{reason.Maintenance, "a host that is not about to go down for maintenance"}
	case !evicting && places(n, sp, l.residents(a)) <= 0:
		return hostTaken(n, sp, l.residents(a))
	case !n.Service && l.hasStatic(a.host) && !slices.ContainsFunc(l.residents(a), (*node).nameless):
		return obstacle{reason.StaticHost, "a host that has no static NodeManager"}
	case a.reserved != nil && a.reserved.owner != n.ID && (evicting || l.priorityOf(a.reserved.owner) >= sp.Priority):
		return obstacle{a.reserved.reason, "room that is not being kept for " + a.reserved.owner}
	}
	return obstacle{}
}

// priorityOf is lower than any other for a node that is gone.
func (l *layout) priorityOf(id string) int {
	if n := l.fleet.byID[id]; n != nil {
		return l.config.terms(n.Node).Priority
	}
	return math.MinInt
}

func hostTaken(n *node, sp spec, residents []*node) obstacle {
	switch staying := slices.DeleteFunc(slices.Clone(residents), func(other *node) bool { return other.State == Stopping }); {
	case places(n, sp, staying) > 0:
		return obstacle{reason.Behind, "the host of one that drains"}
	case n.Service:
		return obstacle{reason.HostTaken, "a host that does not run the service yet"}
	case sp.MaxPerHost > 1:
		return obstacle{reason.HostTaken, fmt.Sprintf("a host with fewer than %d nodes", sp.MaxPerHost)}
	}
	return obstacle{reason.HostTaken, "a host that has no node yet"}
}

// places is how many nodes like n may still start beside those residents.
func places(n *node, sp spec, residents []*node) int {
	left := sp.MaxPerHost
	for _, other := range residents {
		if other.takesPlaceOf(n) {
			left--
		}
	}
	return left
}

// takesPlaceOf reports whether the node counts against the other's maxPerHost, as it does even
// while it starts or drains. One that drains with no deadline does not, nor one that was
// adopted: either may be running a job that needs the new one.
func (n *node) takesPlaceOf(other *node) bool {
	return !n.NoDeadline && !n.Adopted && n.Service == other.Service && (!n.Service || n.like(other.Intent))
}
