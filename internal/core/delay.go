package core

import (
	"maps"
	"slices"

	"github.com/bobbin-project/bobbin/internal/model/task"
)

// In the hope of a better host, YARN lets a number of heartbeats of nodes with room go by. On
// static NMs those come from the whole cluster within a second. Here only the node with the
// lease has room, so it is asked to send as many by itself.

// hasten does that for one node on which room for a request with hosts or racks stands unused.
func (r *round) hasten(rq *requester) {
	hasHints := func(request Request) bool { return !request.Strict && len(request.Hosts)+len(request.Racks) > 0 }
	if !rq.ceiling.idleFor(r.now, suspectAfter) || r.now.Sub(rq.hastenedAt) < suspectAfter || !slices.ContainsFunc(rq.Requests, hasHints) {
		return
	}
	rq.hastenedAt = r.now
	for _, address := range slices.Sorted(maps.Keys(rq.ceiling.idle)) {
		if n := r.fleet.at(address); n != nil && n.takesLeases() && r.now.Sub(rq.ceiling.idle[address].since) >= suspectAfter {
			r.out.tell(n, task.Message{Hasten: true})
			return // YARN counts for the whole application, so one node is enough.
		}
	}
}
