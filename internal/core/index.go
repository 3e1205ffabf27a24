package core

import (
	"iter"
	"slices"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// index finds the workers that suit a container, in the order in which to try them. It keeps
// a round quick on a large cluster.
type index struct {
	workers    []*worker
	partitions map[string]*partition // Its keys are labels.
	rankings   map[shape][]*ranking
	byHost     map[string][]*worker // It is nil until a request names a host.
	tags       tagCounts
}

// partition is the workers of one label, with the sums that the admission of AMs needs.
type partition struct {
	label                string
	workers              []*worker
	reach, ams, leasable resource.Amount

	// These two are nil until they are asked for. roomiest has the most room for tasks, and
	// largestTask is the largest of those that fit on a worker.
	roomiest    *worker
	largestTask *resource.Amount
}

// ranking is some workers in the round's order, as containers of one shape see them. Room only
// shrinks in a round, so a search for a like container begins where the last one ended.
type ranking struct {
	all      []*worker
	vacant   []*worker // Those before it have no vacancy for one.
	offered  []*worker // Those before it can take no lease for one now.
	expected []*worker // Those before it can take none, and no offer that is due would change that.
}

// shape is what containers have in common that rank the workers alike, but for their hosts and racks.
type shape struct {
	size  resource.Amount
	label string
	am    bool
}

func newIndex(workers []*worker) *index {
	x := &index{workers: workers, partitions: map[string]*partition{}, rankings: map[shape][]*ranking{}, tags: countTags(workers)}
	for _, w := range workers {
		p := x.partition(w.Label)
		w.partition, p.workers, p.reach = p, append(p.workers, w), p.reach.Add(w.reach)
		if w.agent != nil {
			p.leasable = p.leasable.Add(w.reach.Sub(w.node.size()))
		}
	}
	return x
}

func (x *index) partition(label string) *partition {
	p := x.partitions[label]
	if p == nil {
		p = &partition{label: label}
		x.partitions[label] = p
	}
	return p
}

// rankingsFor returns that of the container's own partition, and that of the workers that it may borrow.
func (x *index) rankingsFor(request *Request) []*ranking {
	key := shape{request.Size, request.Label, request.AM}
	if x.rankings[key] == nil {
		var borrowed []*worker
		for _, w := range x.workers {
			if request.borrows(w) {
				borrowed = append(borrowed, w)
			}
		}
		for _, ws := range [][]*worker{x.partition(request.Label).workers, borrowed} {
			x.rankings[key] = append(x.rankings[key], &ranking{ws, ws, ws, ws})
		}
	}
	return x.rankings[key]
}

// borrows reports whether YARN may put the container on a worker of another partition.
func (r *Request) borrows(w *worker) bool { return w.Shared && w.Label != "" && r.Label == "" && !r.AM }

// scope is the parts of a ranking that a search needs: for workers on a named rack, and for the rest.
type scope func(*ranking) (near, far []*worker)

func everyWorker(r *ranking) (near, far []*worker)     { return r.all, r.all }
func vacantWorkers(r *ranking) (near, far []*worker)   { return r.vacant, r.vacant }
func leasableWorkers(r *ranking) (near, far []*worker) { return r.expected, r.offered }

// candidates yields the workers that suit the requester's next container, the best-placed first.
func (x *index) candidates(rq *requester, within scope) iter.Seq[*worker] {
	if len(rq.ceiling.shunned) == 0 {
		return x.suited(rq, within)
	}
	// Where YARN has refused the application, the node may be on its blacklist. But if
	// no other could take a lease, it has to try there again.
	shunned := rq.ceiling.shuns
	elsewhere := find(x.suited(rq, everyWorker), func(w *worker) bool {
		return w.agent != nil && !shunned(w) && w.reach.Beyond(w.Used).Covers(rq.next().Size)
	}) != nil
	return func(yield func(*worker) bool) {
		for w := range x.suited(rq, within) {
			if avoided := shunned(w) && (elsewhere || w.agent == nil && w.block == reason.None); !avoided && !yield(w) {
				return
			}
		}
	}
}

// suited yields the workers of the container's own partition first. Within a partition those
// on a host that it names come first, and then those on a rack that it names.
func (x *index) suited(rq *requester, within scope) iter.Seq[*worker] {
	return func(yield func(*worker) bool) {
		request := rq.next()
		choosy := len(rq.blacklist) > 0 || request.Rule.Text != ""
		each := func(workers []*worker, keep func(*worker) bool) (more bool) {
			return !slices.ContainsFunc(workers, func(w *worker) bool { return keep(w) && (!choosy || x.accepts(rq, request, w)) && !yield(w) })
		}
		for i, ranked := range x.rankingsFor(request) {
			near, far := within(ranked)
			if len(request.Racks) == 0 {
				near = nil
			}
			if request.Strict {
				far = nil
			}
			own := i == 0
			more := each(x.named(rq), func(w *worker) bool { return own == (w.Label == request.Label) }) &&
				each(near, func(w *worker) bool { return request.locality(w) == onRack }) &&
				each(far, func(w *worker) bool { return request.locality(w) == anywhere })
			if !more {
				return
			}
		}
	}
}

// accepts reports whether the application's blacklist and the request's rule leave it the worker.
func (x *index) accepts(rq *requester, request *Request, w *worker) bool {
	return !rq.blacklists(w) && request.Rule.Allows(spot{w, x.tags, rq.foreignTags})
}

// behind reports whether an earlier request that has found no room could go to the worker.
// YARN would give the application no other container there.
func (x *index) behind(rq *requester, w *worker) bool {
	return slices.ContainsFunc(rq.stalls, func(s stall) bool {
		earlier := &s.left[0]
		return s.why != reason.OtherResource && earlier.Label == w.Label && (!earlier.Strict || earlier.locality(w) != anywhere) && x.accepts(rq, earlier, w)
	})
}

// find returns the first worker that fits, or nil.
func find(workers iter.Seq[*worker], fits func(*worker) bool) *worker {
	for w := range workers {
		if fits(w) {
			return w
		}
	}
	return nil
}
