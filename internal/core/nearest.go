package core

import (
	"cmp"

	"github.com/bobbin-project/bobbin/internal/model/reason"
)

// manyWorkers is from how many on like containers share the reason for their wait. To find it
// may take a look at every worker, which would be too slow for each application.
const manyWorkers = 200

// miss is why a container has found no room.
type miss struct {
	why reason.Reason
	// near is the worker that came nearest, and full is the first on which only a full agent stood in the way.
	near, full *worker
}

// missKey is what containers have in common that find no room for the same reason.
type missKey struct {
	shape
	keptBack bool // It is an AM that must leave all room to tasks.
}

// whyNoRoom returns what has kept the requester's next container from the node that came nearest.
func (r *round) whyNoRoom(rq *requester, forTasks *reservation) (reason.Reason, *worker) {
	request := rq.next()
	key := missKey{shape{request.Size, request.Label, request.AM}, forTasks != nil}
	shares := len(r.index.workers) >= manyWorkers && rq.takesAnyWorker() && (forTasks == nil || forTasks.on == nil)
	m, known := r.misses[key]
	if !known || !shares || m.near != nil && m.near == rq.home {
		if m = r.findMiss(rq, forTasks); shares && m.why != reason.TooLarge { // That one depends on where the AM is.
			r.misses[key] = m
		}
	}
	rq.nearest = cmp.Or(rq.nearest, m.full)
	return m.why, m.near
}

// takesAnyWorker reports whether nothing but its size and its label keeps the next container off a worker.
func (rq *requester) takesAnyWorker() bool {
	request := rq.next()
	return !request.Strict && request.Rule.Text == "" && len(rq.blacklist)+len(rq.ceiling.shunned)+len(rq.stalls) == 0
}

func (r *round) findMiss(rq *requester, forTasks *reservation) miss {
	m, size := miss{why: reason.NoNode}, rq.next().Size
	for w := range r.index.candidates(rq, everyWorker) {
		var there reason.Reason
		if w.agent == nil {
			there = w.trouble(size)
		} else {
			there = r.whyNoLease(rq, w, w.lacks(size), forTasks)
		}
		if there > m.why {
			m.why, m.near = there, w
		}
		if m.why == reason.ClusterFull && m.full == nil {
			m.full = w
		}
		if m.why == reason.Outranked || m.why == reason.ClusterFull && !r.agents.promises {
			break
		}
	}
	return m
}
