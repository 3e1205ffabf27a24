package core

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// ranking orders agents for a pending node: by its liking, then by what they offer.
func (n *node) ranking(sp spec) func(a, b *agent) int {
	return func(a, b *agent) int {
		return cmp.Or(n.liking(sp, a, b), roomiestFirst(a.pool, b.pool, sp.Grade), cmp.Compare(a.id, b.id))
	}
}

// liking puts last the agents on which the node's predecessors keep failing, and first those that it prefers.
// Among equals, a node without GPUs leaves the agents that have some to the nodes that need them.
func (n *node) liking(sp spec, a, b *agent) int {
	return cmp.Or(cmp.Compare(n.suspicion(a), n.suspicion(b)), cmp.Compare(n.preference(a), n.preference(b)), trueFirst(!sp.wastesGPUs(a), !sp.wastesGPUs(b)))
}

func (n *node) dislikes(a *agent) bool {
	return n.suspicion(a) > 0 || len(n.Prefer) > 0 && n.preference(a) == len(n.Prefer)
}

// preference is the agent's place among the preferred hosts, or their number if it has none.
func (n *node) preference(a *agent) int {
	if i := slices.IndexFunc(n.Prefer, func(name string) bool { return a.host.Is(placement.Host{Name: name}) }); i >= 0 {
		return i
	}
	return len(n.Prefer)
}

// roomiestFirst prefers memory that is set aside for Bobbin, which nobody else can use, and
// then any memory, which lets an elastic node grow.
func roomiestFirst(a, b resource.Pool, grade resource.Grade) int {
	all := func(p resource.Pool) int64 { return p.Stock().For(grade).MemMB }
	return cmp.Or(cmp.Compare(all(b.Reserved()), all(a.Reserved())), cmp.Compare(all(b), all(a)))
}

// kind is the same for pending nodes that the same agents would take.
func (n *node) kind() string {
	if n.search.wishes == "" { // They may be long, so they are read once.
		hash := sha256.New()
		fmt.Fprintf(hash, "%q%q", []placement.Constraint(n.Constraints), n.Prefer)
		n.search.wishes = string(hash.Sum(nil))
	}
	return fmt.Sprint(n.Profile, n.Service, n.Executor, n.search.wishes, n.Host, n.search.room, n.FailedOn, n.ReservedOn)
}
