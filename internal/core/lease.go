package core

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/resource"
	"github.com/bobbin-project/bobbin/internal/task"
)

// reportLag is about the longest that the RM takes to hear of a container's end
// after its lease has ended.
const reportLag = 250 * time.Millisecond

// endedLease is one whose container an estimate may still count as allocated.
type endedLease struct {
	size resource.Amount
	at   time.Time
}

// vacancy is what a node has, or has on its way, that YARN has not allocated.
type vacancy struct {
	node *node
	free resource.Amount
}

// launchLeases leases what the demand needs beyond the nodes' vacancies.
func (c *Core) launchLeases(now time.Time) {
	vacancies := c.vacancies(now)
	allowance := c.allowance()
	elastic := slices.ContainsFunc(vacancies, func(v vacancy) bool { return v.node.takesLeases() })

	unmet, blocked := map[resource.Amount]int{}, false
	stalled := map[string]bool{} // YARN serves an application's requests strictly in order
	for _, want := range c.demand.wants() {
		blocked = blocked || want.Blocked && elastic
		if want.Blocked || want.Size.IsZero() || stalled[want.App] {
			continue
		}
		count := fill(vacancies, want)
		for count > 0 && allowance.Covers(want.Size) && c.lease(vacancies, want.Size) {
			count, allowance = count-1, allowance.Sub(want.Size)
		}
		stalled[want.App] = count > 0
		if count > 0 && elastic && allowance.Covers(want.Size) {
			unmet[want.Size] += count
		}
	}

	d := &c.demand
	for size, count := range unmet {
		c.session.revive = c.session.revive || count > d.unmet[size]
	}
	if len(d.unmet) == 0 {
		d.unmetSince = now
	}
	d.unmet, d.blocked = unmet, blocked
}

// vacancies lists the nodes that the RM can use, those with the most leases first,
// so that leases pack and other nodes empty.
func (c *Core) vacancies(now time.Time) (vacancies []vacancy) {
	for _, n := range c.nodes {
		used, at, listed := c.demand.used(n.Address)
		if !listed {
			at = now.Add(-reportLag) // a look that is under way may have begun this long ago
		}
		n.ended = slices.DeleteFunc(n.ended, func(e endedLease) bool { return at.Sub(e.at) >= reportLag })
		if !listed || !n.serving() {
			continue
		}
		for _, e := range n.ended {
			used = used.Beyond(e.size)
		}
		vacancies = append(vacancies, vacancy{n, n.Launch.Size.Add(n.leased).Beyond(used)})
	}
	slices.SortStableFunc(vacancies, func(a, b vacancy) int { return cmp.Compare(b.node.leased.MemMB, a.node.leased.MemMB) })
	return vacancies
}

// fill puts as many of the containers as fit into the vacancies, and returns how many are left.
func fill(vacancies []vacancy, want Want) int {
	count := want.Count
	for i := range vacancies {
		for v := &vacancies[i]; count > 0 && v.free.Covers(want.Size); count-- {
			v.free = v.free.Sub(want.Size)
		}
	}
	return count
}

// lease launches one lease on the first node whose agent offers enough.
func (c *Core) lease(vacancies []vacancy, size resource.Amount) bool {
	for _, v := range vacancies {
		a := c.agents[v.node.Launch.Agent]
		if !v.node.takesLeases() || a == nil || len(a.offers) == 0 {
			continue
		}
		taken, left, ok := a.pool.Take(size)
		if !ok {
			continue
		}
		nonce, _, _ := strings.Cut(c.config.NewID(), "-")
		id := task.Lease{Node: v.node.ID, Size: size, Nonce: nonce}.ID()
		a.pool, a.tasks = left, append(a.tasks, Task{ID: id, Resources: taken, Node: v.node.Node})
		v.node.addLease(id, size)
		return true
	}
	return false
}

// allowance is how much more the config lets the cluster lease.
func (c *Core) allowance() resource.Amount {
	left := c.config.MaxLeased
	for _, n := range c.nodes {
		left = left.Beyond(n.leased)
	}
	return left
}
