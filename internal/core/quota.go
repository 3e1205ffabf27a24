package core

import "github.com/bobbin-project/bobbin/internal/model/resource"

// quota is how many more cpus and how much more memory Bobbin may take on all agents together.
// Each offer is cut to it, but several together may exceed it. So between two censuses the core
// keeps count of what it launches and what ends. The zero value is no limit.
type quota struct {
	limited bool
	// counted is what the last census has said, and left is what has become of that. Both are in the cluster's units.
	counted, left resource.Amount
}

// renew takes the figure of a new census, and reports whether that has more of anything than the last.
func (q *quota) renew(left *resource.Amount) (raised bool) {
	last := *q
	if *q = (quota{}); left != nil {
		*q = quota{true, left.Basic(), left.Basic()}
	}
	return last.limited && (!q.limited || !last.counted.Covers(q.counted))
}

func (q *quota) allows(need resource.Stock) bool {
	return !q.limited || q.left.Covers(need.Firm.Basic().Add(need.Revocable.Basic()))
}

func (q *quota) spend(taken resource.Pool) {
	if q.limited {
		q.left = q.left.Beyond(taken.Total().Basic())
	}
}

func (q *quota) refund(freed resource.Pool) {
	if q.limited {
		q.left = q.left.Add(freed.Total().Basic())
	}
}

// cut returns as much of an agent's room as the quota allows. That is for sums, and not for a launch.
func (q *quota) cut(room resource.Pool) resource.Pool {
	if !q.limited || q.allows(room.Stock()) {
		return room
	}
	return room.Beyond(resource.Pool{{Amount: room.Total().Basic().Beyond(q.left)}})
}

// withinQuota returns as much of an amount in YARN's units as the quota allows.
func (s *state) withinQuota(room resource.Amount) resource.Amount {
	if q := &s.agents.quota; q.limited {
		return room.Min(inVCores(q.left, s.config.MilliCPUPerVCore).With(room.Other))
	}
	return room
}

// inVCores turns the cluster's cpus into YARN's vcores, and keeps the fraction.
func inVCores(granted resource.Amount, milliCPUPerVCore int64) resource.Amount {
	granted.MilliCPU = granted.MilliCPU * oneVCore / max(milliCPUPerVCore, 1)
	return granted
}
