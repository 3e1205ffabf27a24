package yarnproto

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A job decides how many requests it has, so these bound the memory that they take.
const (
	// maxRequests lets one application name each host of a cluster of 10,000 twice.
	maxRequests    = 20_000
	maxAllRequests = 200_000
	// leastShare is what an application keeps however many others there are.
	leastShare = 10
	// longestName is that of a host in DNS. A request for a longer name matches no node.
	longestName = 255
	// longestPlacement bounds a request's tags and constraint together. Beyond it both are left out.
	longestPlacement = 500
)

// A Request asks for containers of one shape.
type Request struct {
	Priority int // The lowest is served first.
	// ID orders the requests of one priority. Of requests that were added up it is the lowest that still waits.
	ID int64
	// ResourceName is "*" for the request itself. A request for a host or a rack
	// only says where some of the same containers should go.
	ResourceName  string
	Capability    Resource // It is the size of each container.
	Containers    int      // So many are still wanted.
	RelaxLocality bool
	Label         string // It is the partition that it asks for, and is empty for the default one.
	Opportunistic bool
	Other         string // It names a resource besides memory and vcores that it needs, if there is one.
	OtherCounts   Counts // It is how much each container needs of all such resources.

	// Scheduling marks a SchedulingRequest. That names its partition, if any, in its Constraint.
	Scheduling bool
	Constraint string // It is the placement constraint, as Hadoop prints it.
	Tags       string // They are its allocation tags, sorted, with commas between them.
}

// errLarge breaks off the reading of an application that has more requests than the reader has time for.
var errLarge = errors.New("the application has too many requests")

// A requestList keeps the first maxRequests of an application while it is read.
type requestList struct {
	kept []Request
	// listed counts all that were read. Unless stopAt is 0, reading ends there with errLarge.
	listed, stopAt int
}

func (l *requestList) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	err := forEach(decoder, func() error {
		var r requestJSON
		if err := json.UnmarshalDecode(decoder, &r); err != nil {
			return err
		}
		if len(r.ResourceName) <= longestName {
			l.kept = append(l.kept, r.export())
		}
		if len(l.kept) == 2*maxRequests {
			l.kept = fold(l.kept)
		}
		if l.listed++; l.listed == l.stopAt {
			return errLarge
		}
		return nil
	})
	l.kept = slices.Clone(fold(l.kept)) // That lets go of the room that the unfolded ones took.
	return err
}

// fold sorts requests in place, adds up like ones, and drops those beyond maxRequests.
func fold(requests []Request) []Request {
	slices.SortFunc(requests, byKind)
	folded := requests[:0]
	for _, r := range requests {
		if last := len(folded) - 1; last >= 0 && byKind(folded[last], r) == 0 {
			folded[last].add(r)
		} else {
			folded = append(folded, r)
		}
	}
	slices.SortStableFunc(folded, servedFirst)
	return folded[:min(len(folded), maxRequests)]
}

func (r *Request) add(like Request) {
	if like.Containers > 0 && (r.Containers <= 0 || like.ID < r.ID) {
		r.ID = like.ID
	}
	r.Containers = min(r.Containers+like.Containers, math.MaxInt32)
}

// servedFirst orders requests as YARN serves them, and puts those of a priority before their hosts and racks.
func servedFirst(a, b Request) int {
	return cmp.Or(cmp.Compare(a.Priority, b.Priority), falseFirst(a.ResourceName != "*", b.ResourceName != "*"), cmp.Compare(a.ID, b.ID))
}

// byKind returns 0 only for requests that differ in nothing but their numbers and IDs.
func byKind(a, b Request) int {
	return cmp.Or(
		cmp.Compare(a.Priority, b.Priority), falseFirst(a.Scheduling, b.Scheduling), cmp.Compare(a.Constraint, b.Constraint), cmp.Compare(a.Tags, b.Tags),
		cmp.Compare(a.Capability.MemoryMB, b.Capability.MemoryMB), cmp.Compare(a.Capability.VCores, b.Capability.VCores),
		cmp.Compare(a.ResourceName, b.ResourceName), falseFirst(a.RelaxLocality, b.RelaxLocality),
		cmp.Compare(a.Label, b.Label), falseFirst(a.Opportunistic, b.Opportunistic), compareCounts(a.OtherCounts, b.OtherCounts))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// firstOf returns at most count requests, and holds on to no others.
func firstOf(requests []Request, count int) []Request {
	if len(requests) <= count {
		return requests
	}
	return slices.Clone(requests[:count])
}

type requestJSON struct {
	Priority, NumContainers           int
	AllocationRequestID               int64
	ResourceName, NodeLabelExpression string
	PlacementConstraint               string
	AllocationTags                    list[string]
	Capability                        capabilityJSON
	RelaxLocality                     bool
	ExecutionTypeRequest              struct{ ExecutionType string }
}

func (r requestJSON) export() Request {
	scheduling := r.ResourceName == ""
	if scheduling { // It has constraints in place of locality.
		r.ResourceName, r.RelaxLocality = "*", true
	}
	tags := strings.Join(slices.Sorted(slices.Values(r.AllocationTags)), ",")
	if len(tags)+len(r.PlacementConstraint) > longestPlacement {
		tags, r.PlacementConstraint = "", ""
	}
	other := r.Capability.counts()
	return Request{
		Priority:      r.Priority,
		ID:            r.AllocationRequestID,
		Scheduling:    scheduling,
		Constraint:    r.PlacementConstraint,
		Tags:          tags,
		ResourceName:  r.ResourceName,
		Capability:    Resource(r.Capability.resourceJSON),
		Containers:    r.NumContainers,
		RelaxLocality: r.RelaxLocality,
		Label:         partition(r.NodeLabelExpression),
		Opportunistic: r.ExecutionTypeRequest.ExecutionType == "OPPORTUNISTIC",
		Other:         firstName(other),
		OtherCounts:   other,
	}
}
