package core

import (
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// requester is an application, or the source of an estimate, for the length of one round.
type requester struct {
	App
	*history
	kind Kind
	age  int // It is its place among the applications, of which the oldest is first.

	// left has the requests that have no room yet. Their counts and hosts go down as room is found.
	left []Request
	// named has the nodes on the hosts that the next request names, the most wanted first. It
	// is nil until it is asked for.
	named []*worker
	// budget is how many more containers its ceiling allows.
	budget int
	// shareMB is the memory that it has, or that room is found for.
	shareMB int64
	// vacancies has the nodes on which the RM has room for it already, for ceiling.judge.
	vacancies map[string]int64
	// home is the node of its AM.
	home *worker
	// nearest is the first node on which only a full agent has kept it from a lease.
	nearest *worker

	// foreignTags is for the next request. See discountTags.
	foreignTags int

	waits []Wait
	// stalls are the requests that the round has found no room for, and gone past.
	stalls []stall
	// stopped is set at the end of its turn, and is why the next request has no room.
	stopped reason.Reason
}

// stall is a request without room, which is the first of left.
type stall struct {
	left []Request
	why  reason.Reason
	// whole is true if the reason is the application's, and not that of the nodes that the request could use.
	whole bool
	near  *worker // It is the node that came nearest, if any.
}

// advance goes on to the next request. After the last it goes back to the one that is most
// worth waiting for, if any has stalled.
func (rq *requester) advance() {
	if rq.left, rq.named = rq.left[1:], nil; len(rq.left) > 0 || len(rq.stalls) == 0 {
		return
	}
	chosen := rq.stalls[max(0, slices.IndexFunc(rq.stalls, func(s stall) bool { return s.why.OfferHelps() }))]
	rq.left, rq.stopped = chosen.left, chosen.why
}

// shadowed reports whether an earlier request that has stalled could go wherever the next one could.
func (rq *requester) shadowed() bool {
	return slices.ContainsFunc(rq.stalls, func(s stall) bool {
		return s.whole || s.why != reason.OtherResource && s.left[0].shadows(rq.next())
	})
}

// shadows reports whether the request could go wherever a later one could.
func (r *Request) shadows(later *Request) bool {
	return r.Label == later.Label && !r.Strict && r.Rule.Text == ""
}

// sitsOut reports whether the next request is to leave the probe to a later one. YARN may refuse
// one request for ever and serve another that it does not shadow, so those take turns.
func (rq *requester) sitsOut(now time.Time) bool {
	if !rq.ceiling.probes() || len(rq.left) < 2 {
		return false
	}
	var turns []int
	for i := range rq.Requests {
		if !slices.ContainsFunc(rq.Requests[:i], func(earlier Request) bool { return earlier.shadows(&rq.Requests[i]) }) {
			turns = append(turns, i)
		}
	}
	return len(rq.Requests)-len(rq.left) < turns[rq.ceiling.turn(now)%len(turns)]
}

func newRequester(app App, h *history, age int) *requester {
	rq := &requester{
		App: app, history: h, kind: ForContainers, age: age,
		budget: h.ceiling.budget(app.Containers), shareMB: app.Allocated.MemMB, vacancies: map[string]int64{},
	}
	for _, request := range app.Requests {
		request.Hosts, request.Racks = maps.Clone(request.Hosts), maps.Clone(request.Racks)
		rq.left = append(rq.left, request)
	}
	return rq
}

// next is the request that YARN would serve next.
func (rq *requester) next() *Request { return &rq.left[0] }

// done reports whether the round can do no more for it.
func (rq *requester) done() bool { return len(rq.left) == 0 || rq.stopped != reason.None }

// potential is the most that the application's tasks could ever have on a node.
func (rq *requester) potential(w *worker) resource.Amount {
	if w == rq.home {
		return w.potential().Beyond(rq.amSize)
	}
	return w.potential()
}

// wait notes why so many containers of a request wait. near may be nil.
func (rq *requester) wait(request *Request, count int, why reason.Reason, near *worker) {
	if n := len(rq.waits) - 1; n >= 0 && rq.waits[n].Size == request.Size && rq.waits[n].Reason == reason.OnItsWay && why == reason.OnItsWay {
		rq.waits[n].Count += count
		return
	}
	rq.waits = append(rq.waits, Wait{Kind: rq.kind, Subject: rq.ID, Size: request.Size, Count: count, Reason: why, cause: cause{rq, request, near}})
}
