package anchor

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

// typesLinger is how long the large node keeps more of a resource type than any real node could
// have. YARN fails an application that asks for more than its largest node has, and the node
// that had so much may be on its way back. By default the RM counts a dead NM for as long.
const typesLinger = 10 * time.Minute

// largestTypes is what the large node is to have of the types besides memory and vcores.
type largestTypes struct {
	kept     resource.Counts
	neededAt time.Time // It is when all of that was last wanted.
}

// update takes what is wanted now and what the node shows, which a predecessor may have set.
func (t *largestTypes) update(now time.Time, wanted, shown resource.Counts) resource.Counts {
	if t.neededAt.IsZero() {
		t.kept, t.neededAt = shown, now
	}
	if wanted.Covers(t.kept) || now.Sub(t.neededAt) >= typesLinger {
		t.kept, t.neededAt = wanted, now
	}
	t.kept = t.kept.Max(wanted)
	return t.kept
}

// size is that of the last look.
func (n *node) size() resource.Amount { return sizeOf(n.seen) }

func sizeOf(seen yarnproto.Node) resource.Amount {
	return resource.FromYARN(seen.Size()).With(seen.OtherSize())
}

// known leaves out the types that the RM does not know, and would drop from a resize.
func (n *node) known(size resource.Amount) resource.Amount {
	for name, count := range size.Other.All() {
		if !n.seen.Knows(name) {
			size.Other = size.Other.Sub(resource.Count(name, count))
		}
	}
	return size
}
