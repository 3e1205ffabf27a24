package core

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/placement"
	"github.com/bobbin-project/bobbin/internal/resource"
)

// launchNodes places the pending nodes, oldest first, and returns those that wait
// for an offer.
func (c *Core) launchNodes(now time.Time, static []placement.Host) (waiting []*node) {
	hosts, agents := c.hosts(), c.offering()
	slices.SortStableFunc(agents, roomiestFirst)

	for _, n := range c.nodes {
		if n.State != Pending || now.Before(n.NotBefore) {
			continue
		}
		if _, ok := c.config.Profiles[n.Profile]; !ok {
			c.noteWait(n, "its profile has left the config: put it back, or flex the node down")
			continue
		}
		if n.soughtAt.IsZero() {
			n.soughtAt, c.session.revive = now, true
		}
		if !c.place(now, n, agents, hosts, static) {
			waiting = append(waiting, n)
		}
	}
	return waiting
}

func (c *Core) place(now time.Time, n *node, agents []*agent, hosts map[string]*node, static []placement.Host) bool {
	if len(n.FailedOn) > 0 {
		agents = slices.SortedStableFunc(slices.Values(agents), func(a, b *agent) int { return cmp.Compare(n.suspicion(a), n.suspicion(b)) })
	}
	var refusals []string
	for _, a := range agents {
		var refusal string
		switch {
		case !n.Constraints.Allow(a.host):
			refusal = fmt.Sprintf("a host that meets %v", n.Constraints)
		case hosts[a.host.Key()] != nil:
			refusal = "a host that has no node yet"
		case slices.ContainsFunc(static, a.host.Is):
			refusal = "a host that has no static NodeManager"
		case c.due(now, a.window):
			refusal = "a host that is not about to go down for maintenance"
		case n.suspicion(a) > 0 && now.Sub(n.soughtAt) < avoidFor:
			refusal = "a host on which its forerunners have not kept failing, if there is one"
		default:
			if refusal = c.launch(n, a); refusal == "" {
				hosts[a.host.Key()] = n
				return true
			}
		}
		refusals = append(refusals, refusal)
	}
	for _, refusal := range refusals {
		c.noteWait(n, "it needs "+refusal)
	}
	return false
}

// launch puts a node on an agent, or says what the offers lack.
func (c *Core) launch(n *node, a *agent) (lacks string) {
	profile := c.config.Profiles[n.Profile]
	launch := &Launch{
		Agent: a.id, Host: a.host, Size: profile.Size, Elastic: profile.Elastic, Label: profile.Label,
		MilliCPUPerVCore: c.config.MilliCPUPerVCore, Template: c.config.Template,
	}

	size := launch.cost(profile.Size).Add(c.config.NodeManager)
	if total := size.Add(c.config.Executor); !a.pool.Total().Covers(total) {
		return fmt.Sprintf("an offer of %v", total)
	}
	left := a.pool
	launch.Executor, left, _ = left.Take(c.config.Executor)
	launch.Task, left, _ = left.Take(size)

	// Fixed ports go first, lest one be picked for another use.
	launch.Ports = maps.Clone(c.config.Ports)
	for _, name := range slices.SortedFunc(maps.Keys(launch.Ports), func(a, b string) int {
		return cmp.Or(launch.Ports[b]-launch.Ports[a], strings.Compare(a, b))
	}) {
		port, wanted := launch.Ports[name], fmt.Sprintf("an offer of port %d", launch.Ports[name])
		if port == 0 {
			// Not the lowest: the RM may still list the last node that had it.
			port, _ = left.PickPort(crc32.ChecksumIEEE([]byte(n.ID + name)))
			wanted = fmt.Sprintf("an offer of %d ports", len(launch.Ports))
		}
		share, rest, ok := left.TakePort(port)
		if !ok {
			return wanted
		}
		launch.Ports[name], launch.Task, left = port, launch.Task.With(share), rest
	}

	n.State, n.Launch = Staging, launch
	c.save(n)
	a.pool, a.tasks = left, append(a.tasks, Task{ID: n.ID, Resources: launch.Task, Node: n.Node})
	c.infof("launching %s on %s (offers: %d)", n.ID, a.host.Name, len(a.offers))
	return ""
}

func (c *Core) noteWait(n *node, reason string) {
	if !slices.Contains(n.reasons, reason) {
		n.reasons = append(n.reasons, reason)
		c.infof("%s waits: %s", n.ID, reason)
	}
}

// hosts returns the node on each host. One that starts or drains counts too.
func (c *Core) hosts() map[string]*node {
	hosts := make(map[string]*node, len(c.nodes))
	for _, n := range c.nodes {
		if n.Launch != nil {
			hosts[n.Launch.Host.Key()] = n
		}
	}
	return hosts
}

// roomiestFirst prefers reserved memory, which nobody else can use, and then any
// memory, which lets an elastic node grow.
func roomiestFirst(a, b *agent) int {
	reserved := func(p resource.Pool) resource.Pool {
		return slices.DeleteFunc(slices.Clone(p), func(s resource.Share) bool { return !s.Reserved })
	}
	return cmp.Or(
		cmp.Compare(reserved(b.pool).Total().MemMB, reserved(a.pool).Total().MemMB),
		cmp.Compare(b.pool.Total().MemMB, a.pool.Total().MemMB))
}
