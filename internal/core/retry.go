package core

import (
	"fmt"
	"maps"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/rollout"
)

const (
	// maxBackoff bounds the wait of a node whose predecessors keep failing.
	maxBackoff = time.Minute
	// provenAfter is how long a node must have run for its predecessors' failures to be forgotten.
	provenAfter = 10 * time.Minute
)

// retry adds a node in place of one that has failed. It has a new ID, so that no late
// status can be taken for its own.
func (f *fleet) retry(now time.Time, n *node, fate, why string, fault bool) *node {
	next := f.successor(n)
	next.FailedOn = map[string]int{}
	if n.State != Running || now.Sub(n.runningSince) < provenAfter {
		next.Failures = n.Failures
		maps.Copy(next.FailedOn, n.FailedOn)
	}
	wait := min(time.Second<<min(next.Failures, 10), maxBackoff)
	next.Failures, next.NotBefore = next.Failures+1, now.Add(wait)
	if fault {
		next.FailedOn[n.Launch.Host.Key()]++
	}
	successor := f.create(next)
	f.out.notef(Error, "%s on %s %s, and %s replaces it in %v: %s", n.ID, n.hostName(), fate, successor.ID, wait, why)
	if fault && n.onTrial() {
		f.endRollout(rollout.Failed, fmt.Sprintf("%s %s: %s", n.ID, fate, why))
	}
	return successor
}

// suspicion is how many of a node's predecessors have failed on the agent, beyond the one
// that may be chance.
func (r *Retry) suspicion(a *agent) int {
	if len(r.FailedOn) == 0 {
		return 0
	}
	return max(0, r.FailedOn[a.host.Key()]-1)
}
