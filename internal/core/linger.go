package core

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/core/turnover"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// This file is the core's side of the package turnover.

// leaseTerms returns those of a lease for a container. While the cluster has room to spare, nobody else wants that lease's.
func (r *round) leaseTerms() task.LeaseData {
	if r.demand.starved(r.now) {
		return r.config.Lease
	}
	return r.demand.turnover.Terms(r.now, r.config.Lease)
}

// permit notes a new lease that lingers beyond what the config says.
func (l *leases) permit(now time.Time, id string) {
	if l.byID[id].permitted = true; l.renewAt.IsZero() {
		l.renewAt = now.Add(turnover.Renewal)
	}
}

// renewPermits lets such leases go on lingering, node by node, until one there is about to be too old.
func (r *round) renewPermits() {
	for _, n := range r.fleet.nodes {
		if n.leases.renewAt.IsZero() || r.now.Before(n.leases.renewAt) {
			continue
		}
		some, tooOld := false, false
		for _, le := range n.leases.byID {
			some, tooOld = some || le.permitted, tooOld || le.permitted && r.now.Sub(le.at)+turnover.Permit > r.config.Lease.MaxAge
		}
		if some && !tooOld && !r.demand.starved(r.now) && n.takesLeases() && r.whyClosed(n) == reason.None {
			n.leases.renewAt = r.now.Add(turnover.Renewal)
			r.out.tell(n, task.Message{Permit: turnover.Permit})
			continue
		}
		n.leases.renewAt = time.Time{}
		for _, le := range n.leases.byID {
			le.permitted = false
		}
	}
}
