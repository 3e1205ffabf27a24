package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/placement"
)

// Flex is a request to add or remove nodes.
type Flex struct {
	Profile     string
	Count       int
	Constraints placement.Constraints
	Force       bool // remove without draining; nodes that drain already go first
}

// FlexUp adds pending nodes.
func (c *Core) FlexUp(flex Flex) error {
	if _, ok := c.config.Profiles[flex.Profile]; !ok {
		return c.unknownProfile(flex.Profile)
	}
	for range flex.Count {
		c.create(Node{Profile: flex.Profile, Constraints: flex.Constraints})
	}
	c.infof("adding %d of profile %s", flex.Count, flex.Profile)
	return nil
}

// FlexDown removes the nodes with the least to lose, and returns how many it found.
// A profile that has left the config still names the nodes that it started.
func (c *Core) FlexDown(now time.Time, flex Flex) (removed int, err error) {
	_, known := c.config.Profiles[flex.Profile]
	var candidates []*node
	for _, n := range slices.Backward(c.nodes) {
		if n.Profile != flex.Profile {
			continue
		}
		known = true
		matches := len(flex.Constraints) == 0 || flex.Constraints.Equal(n.Constraints) ||
			n.Launch != nil && flex.Constraints.Allow(n.Launch.Host)
		if matches && (n.State != Stopping || flex.Force) {
			candidates = append(candidates, n)
		}
	}
	if !known {
		return 0, c.unknownProfile(flex.Profile)
	}

	c.sortByLoss(candidates)
	candidates = candidates[:min(flex.Count, len(candidates))]
	deadline := now.Add(c.config.DrainTimeout)
	if flex.Force {
		deadline = now
	}
	for _, n := range candidates {
		c.infof("removing %s", n.ID)
		if n.State == Pending {
			c.forget(n)
		} else {
			c.stop(n, deadline)
		}
	}
	return len(candidates), nil
}

// sortByLoss puts the nodes that wait first, then the idle ones, and those with an AM last.
func (c *Core) sortByLoss(nodes []*node) {
	view := c.demand.view()
	used, masters := map[string]int64{}, map[string]int{}
	for _, usage := range view.Nodes {
		used[usage.Address] = usage.Used.MemMB
	}
	for _, app := range view.Apps {
		masters[app.MasterNode]++
	}
	delete(masters, "")

	order := []State{Stopping, Pending, Staging, Running}
	slices.SortStableFunc(nodes, func(a, b *node) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.State), slices.Index(order, b.State)),
			cmp.Compare(masters[a.Address], masters[b.Address]),
			cmp.Compare(max(used[a.Address], a.leased.MemMB), max(used[b.Address], b.leased.MemMB)))
	})
}

func (c *Core) unknownProfile(name string) error {
	return fmt.Errorf("profile %q does not exist; the config has: %s", name, strings.Join(slices.Sorted(maps.Keys(c.config.Profiles)), ", "))
}
