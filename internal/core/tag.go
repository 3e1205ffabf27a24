package core

import (
	"slices"

	"github.com/bobbin-project/bobbin/internal/core/affinity"
)

// tagCounts has how many containers carry each allocation tag, on each worker and each rack.
type tagCounts map[tagAt]tagCount

// tagAt is a tag on a worker, on a rack if on is nil, or with neither in the whole cluster.
type tagAt struct {
	tag  string
	on   *worker
	rack string
}

// tagCount tells the containers that the RM lists from those that the round has found room for.
type tagCount struct{ listed, planned int }

func countTags(workers []*worker) tagCounts {
	counts := tagCounts{}
	for _, w := range workers {
		for tag, n := range w.Tags {
			counts.add(tag, w, tagCount{listed: n})
		}
	}
	return counts
}

func (t tagCounts) add(tag string, w *worker, more tagCount) {
	for _, at := range []tagAt{{tag: tag, on: w}, {tag: tag, rack: w.Rack}, {tag: tag}} {
		t[at] = tagCount{t[at].listed + more.listed, t[at].planned + more.planned}
	}
}

// spot is a worker as an affinity.Rule sees it, if foreign of its listed containers are other applications'.
type spot struct {
	*worker
	tags    tagCounts
	foreign int
}

var _ affinity.Place = spot{}

func (s spot) Count(tag string, onRack bool) int {
	count := s.tags[tagAt{tag: tag, on: s.worker}]
	if onRack {
		count = s.tags[tagAt{tag: tag, rack: s.Rack}]
	}
	return max(count.listed-s.foreign, 0) + count.planned
}

func (s spot) Attribute(name string) string { return s.Attributes[name] }

// discountTags decides how many of the tagged containers on a node are taken for others'.
//
// A rule counts the application's own containers unless it says otherwise, but the RM shows
// neither which it means nor whose a tag is. So the round takes all for the application's own.
// Only if that leaves no node, and others may use the same tags, does it overlook some.
func (r *round) discountTags(rq *requester) {
	request := rq.next()
	if rq.foreignTags = 0; len(request.Rule.Tags) == 0 {
		return
	}
	untried := func(w *worker) bool { return w.agent != nil && !rq.ceiling.shuns(w) }
	for most := r.mostForeignTags(rq); rq.foreignTags < most && find(r.index.suited(rq, everyWorker), untried) == nil; {
		rq.foreignTags = min(max(2*rq.foreignTags, 1), most)
	}
}

func (r *round) mostForeignTags(rq *requester) (most int) {
	tags := rq.next().Rule.Tags
	for _, other := range r.apps {
		if other != rq && (other.startedUnseen || slices.ContainsFunc(tags, func(tag string) bool { return other.tags[tag] })) {
			most += other.Containers
		}
	}
	for _, tag := range tags {
		most = max(most, r.index.tags[tagAt{tag: tag}].listed-rq.Containers)
	}
	return most
}

// allowsNewNode reports whether the request's rule would let a container onto an empty node, on some known rack.
func (x *index) allowsNewNode(request *Request) bool {
	allows := func(rack string) bool {
		return request.Rule.Allows(spot{worker: &worker{Usage: &Usage{Rack: rack}}, tags: x.tags})
	}
	return len(x.workers) == 0 || slices.ContainsFunc(x.workers, func(w *worker) bool { return allows(w.Rack) })
}
