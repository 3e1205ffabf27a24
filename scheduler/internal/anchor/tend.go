package anchor

import (
	"context"
	"time"

	"github.com/bobbin-project/bobbin/internal/hadoop/anchorsite"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// tend takes the nodes from how they were just seen to how they should be.
func (a *Anchor) tend(ctx context.Context) error {
	building := !a.large.standing || !a.balance.standing
	if building {
		a.setReady(errBuilding)
	}
	if building || present(a.spare.seen) { // A predecessor, or an error, may have left it.
		if err := a.spare.look(ctx); err != nil {
			return err
		}
	}
	if err := a.both(ctx, (*node).stand); err != nil {
		return err
	}
	if err := a.arrange(ctx, a.large, a.balance, a.spare); err != nil {
		return err
	}
	switch {
	case a.large.seen.Containers > 0:
		return a.evict(ctx, a.large, a.spare, a.balance)
	case a.balance.seen.Containers > 0:
		return a.evict(ctx, a.balance, a.large, a.spare)
	}
	return nil
}

// evict ends the containers on a node, which no NodeManager will ever start.
//
// The RM ends those of a node that leaves as ABORTED, and neither it nor a master
// counts that as a failure. Reporting them as ended would take a heartbeat, which
// brings the next ones. But the node needs seconds to stand again, and YARN would
// refuse large requests meanwhile. So large and balance, one of which is the
// spare, play the two parts until then.
func (a *Anchor) evict(ctx context.Context, n, large, balance *node) error {
	if err := a.spare.look(ctx); err != nil {
		return err
	}
	if err := a.spare.stand(ctx); err != nil {
		return err
	}
	if err := a.arrange(ctx, large, balance, n); err != nil {
		return err
	}
	a.log.Warnf("YARN put a container on the anchor's node %s, where none can run; it was aborted, and its application may ask again. "+
		"If this repeats, the ResourceManager schedules on silent nodes: %s", n.id.Address(), anchorsite.Fallback)
	if err := n.stand(ctx); err != nil {
		return err
	}
	return a.arrange(ctx, a.large, a.balance, a.spare)
}

// arrange gives two standing nodes the sizes of their parts, and takes the third
// out if it is there. At no step is the largest node smaller than before.
func (a *Anchor) arrange(ctx context.Context, large, balance, leaving *node) error {
	a.mu.Lock()
	largest := large.known(a.largest.With(a.types.update(time.Now(), a.largest.Other, large.size().Other)))
	rest := a.room.Sub(largest)
	if a.former != nil {
		rest = resource.Amount{}.Sub(largest)
	}
	a.mu.Unlock()

	if !present(leaving.seen) {
		return resize(ctx, goal{large, largest}, goal{balance, rest})
	}
	if large.size() != largest { // The leaving node still plays that part.
		if err := resize(ctx, goal{large, largest}, goal{balance, rest.Sub(leaving.size())}); err != nil {
			return err
		}
	}
	if err := resize(ctx, goal{leaving, resource.Amount{}}, goal{balance, rest}); err != nil {
		return err
	}
	return leaving.leave(ctx)
}

// A goal is the size that a node should have.
type goal struct {
	node *node
	size resource.Amount
}

// resize shrinks before it grows, so that the sum never shows room that is not there.
func resize(ctx context.Context, goals ...goal) error {
	for _, g := range goals {
		if err := g.node.resize(ctx, g.node.size().Min(g.size)); err != nil {
			return err
		}
	}
	for _, g := range goals {
		if err := g.node.resize(ctx, g.size); err != nil {
			return err
		}
	}
	return nil
}
