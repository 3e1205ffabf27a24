package record

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Pod is one version of a node's pod. Its amounts are the cpus and the memory of the node's container.
type Pod struct {
	Version string
	Orders  Orders
	Report  Report
	Idle    bool // It has the label that lets it be evicted.

	// Requests is what the pod asks for, and Allocated is what the kubelet has granted.
	Requests, Allocated resource.Amount
	// Stalled has the kubelet's words while it defers a resize or finds it infeasible.
	Stalled string

	// Deleted is true once somebody has deleted the pod. Grace is how long it has from then on.
	Deleted bool
	Grace   time.Duration
}

// Live returns the leases that have not ended, in their order.
func (p *Pod) Live() []Lease {
	return slices.DeleteFunc(slices.Clone(p.Orders.Leases), func(l Lease) bool { return p.Report.EndOf(l.ID) != nil })
}

// Needs is what the pod is to request.
func (p *Pod) Needs() resource.Amount {
	needs := p.Orders.Base
	for _, lease := range p.Live() {
		needs = needs.Add(lease.Cost)
	}
	return needs
}

// Split returns the first live leases that fit into an amount beside the base, what they take with it, and the rest.
//
// Both sides rely on one rule. Requests never fall below the needs, and leases only join at the
// end. So a lease that fits into the requests once does so for all its life. The executor takes
// only such leases, and the scheduler withdraws only the others.
func (p *Pod) Split(room resource.Amount) (within []Lease, takes resource.Amount, beyond []Lease) {
	live, takes := p.Live(), p.Orders.Base
	for i, lease := range live {
		if !room.Covers(takes.Add(lease.Cost)) {
			return live[:i], takes, live[i:]
		}
		takes = takes.Add(lease.Cost)
	}
	return live, takes, nil
}

// retryPause is the time between a write that has changed nothing and its repeat.
const retryPause = 250 * time.Millisecond

// Turn paces the writes to one object. Each write names the version that it follows from, and
// the server refuses it at any other. So nobody needs a write's answer: the watch shows what has
// become of it, and the next write waits for that.
type Turn struct {
	busy    bool
	version string
	doneAt  time.Time
}

// Take reports whether a write may begin that follows from that version. Done must follow if so.
func (t *Turn) Take(now time.Time, version string) bool {
	if t.busy || version == t.version && now.Sub(t.doneAt) < retryPause {
		return false
	}
	t.busy, t.version = true, version
	return true
}

// Done takes the end of a write, whatever its result.
func (t *Turn) Done(now time.Time) { t.busy, t.doneAt = false, now }
