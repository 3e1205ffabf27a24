package broker

import (
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// A resize passes kube-scheduler by. It could take room that a neighbour is just being sent to,
// and the kubelet would then reject that neighbour. So a pod grows in these steps:
//
//  1. A fence keeps kube-scheduler from sending any more pods to the machine.
//  2. kube-scheduler binds a claim of the growth's size. So the room is there, even beside the pods
//     that are still on their way.
//  3. The claim is deleted, the pod is resized, and the fence is deleted.
//
// A claim alone would not do. It would have to stay until after the resize, and the kubelet
// would count the room twice in that time, as would a quota.
//
// A resize can land long after it was sent, even after the scheduler's death. But it names a
// version of the pod, so a fence stays until the pod has a later one. One gap remains: if
// somebody else deletes the fence, or a pod preempts it, a resize that is on its way still lands.

const (
	// BlankLife is how long a kubelet lets a blank live, should the scheduler have died.
	BlankLife = 30 * time.Second
	// growthLife leaves a growth's last resize the time to land or time out while the fence stands.
	growthLife = BlankLife / 2
	// growthPause is the time between a growth that has failed and the next try.
	growthPause = 500 * time.Millisecond

	fencePrefix = "fence-"
)

// Blank is one version of a pod that runs nothing: a fence or a claim.
type Blank struct {
	Name    string
	Machine string // It is empty until the blank is bound.
	// Nominated is the machine on which kube-scheduler is preempting others for it, if any.
	Nominated string
	// Trouble, unless it is empty, says why it has no place, or has lost it.
	Trouble string
}

type blank struct {
	Blank
	turn record.Turn
}

// growth is the one that is under way on a machine.
type growth struct {
	node         *node
	fence, claim string
	// size is the claim's, and upTo is what the pod may request on the strength of it.
	size, upTo resource.Amount
	endAt      time.Time

	fenced bool // The fence has been seen, and so the claim is asked for.
	proven bool // The claim has been bound.
}

// SeeBlank takes each version of a fence or a claim. With gone, that is the last.
func (b *Broker) SeeBlank(seen Blank, gone bool) {
	switch known := b.blanks.byName[seen.Name]; {
	case gone:
		b.blanks.remove(seen.Name)
		b.ask.lost = b.ask.lost || seen.Name == b.ask.name
	case known != nil:
		known.Blank = seen
	default:
		b.blanks.put(seen.Name, &blank{Blank: seen})
	}
}

// grow returns how much the node's pod may request now, and works toward more if it needs that.
func (b *Broker) grow(now time.Time, n *node) resource.Amount {
	p, m := n.pod, n.machine
	if p.Stalled != "" { // kube-scheduler would not count the growth of a pod whose last resize was infeasible.
		n.stopGrowing()
		return resource.Amount{}
	}
	if !b.claims {
		return n.needs
	}
	// What kube-scheduler counts for the pod anyway needs no claim.
	_, safe, beyond := p.Split(p.Counted)
	switch g := m.growth; {
	case g != nil && g.node == n:
		return b.advance(now, g).Max(safe)
	case g != nil, m.blanks > 0: // The last growth's fence would keep the claim out.
	case len(beyond) > 0 && len(n.uncovered) > 0 && len(n.withdrawn) == 0 && !now.Before(n.retryAt):
		size := n.needs.Beyond(p.Counted)
		m.growth = &growth{node: n, fence: fencePrefix + b.name(), claim: "claim-" + b.name(), size: size, upTo: p.Counted.Add(size), endAt: now.Add(growthLife)}
		b.write(Fence{m.growth.fence, n.id, m.growth.claim})
	}
	return safe
}

// advance takes a growth a step on, and returns what it allows.
func (b *Broker) advance(now time.Time, g *growth) resource.Amount {
	n, fence, claim := g.node, b.blanks.byName[g.fence], b.blanks.byName[g.claim]
	_, allowed, _ := n.pod.Split(g.upTo.Min(n.pod.Counted.Add(g.size)))
	switch {
	case n.pod.Requests.Covers(allowed), now.After(g.endAt):
		n.stopGrowing()
	case fence == nil && !g.fenced:
	case fence == nil || fence.Trouble != "":
		n.stopGrowing()
		n.retryAt = now.Add(growthPause)
	case !g.fenced && b.askHolds() == n.machine.Name:
		if b.ask.name == b.ask.winner {
			b.ask.drop(now) // The fence keeps its room now, which the claim needs.
		}
	case !g.fenced:
		g.fenced = true
		b.write(Claim{g.claim, n.id, g.size})
	case g.proven && claim == nil:
		return allowed
	case g.proven, claim == nil:
	case claim.Trouble != "":
		n.stopGrowing()
		n.withdraw(core.Status{Rejected: true, Message: "kube-scheduler finds no room for its claim: " + claim.Trouble})
	case claim.Machine != "":
		g.proven = true
	}
	return resource.Amount{}
}

func (n *node) stopGrowing() {
	if g := n.machine.growth; g != nil && g.node == n {
		n.machine.growth = nil
	}
}

// madeFor takes the end of the write that makes a fence or a claim.
func (b *Broker) madeFor(now time.Time, id, name string, failure *Failure) {
	n := b.nodes.byName[id]
	if n == nil || failure == nil {
		return
	}
	if g := n.machine.growth; g != nil && (g.fence == name || g.claim == name) {
		n.stopGrowing()
		n.hinder(failure)
		n.retryAt = now.Add(growthPause)
	}
}

// sweepBlanks deletes those that have done their work, and those that an earlier scheduler has left.
func (b *Broker) sweepBlanks(now time.Time) {
	if len(b.blanks.byName) == 0 {
		return
	}
	needed := map[string]bool{b.ask.name: true}
	for _, n := range b.nodes.all() {
		if g := n.machine.growth; g != nil {
			needed[g.fence], needed[g.claim] = true, !g.proven
		}
	}
	for _, blank := range b.blanks.all() {
		if !needed[blank.Name] && !b.guards(blank) && blank.turn.Take(now, blank.Name) {
			b.write(Remove{blank.Name})
		}
	}
}

// guards reports whether the blank is a fence behind which a resize may still land.
func (b *Broker) guards(blank *blank) bool {
	m := b.machines.byName[blank.Machine]
	return m != nil && strings.HasPrefix(blank.Name, fencePrefix) && blank.Trouble == "" &&
		slices.ContainsFunc(m.nodes, func(n *node) bool { return n.pod != nil && n.pod.Version == n.resizedAt })
}
