package anchor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// SetLabels sets the room of each partition but the default one. YARN takes a queue's limits
// there as shares of that partition's own total, so each has one node of that size. The largest
// container does not depend on labels. It does not block, and the newest call wins.
func (a *Anchor) SetLabels(rooms map[string]resource.Amount) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.labels = map[string]resource.Amount{}
	for label, room := range rooms {
		if label != "" {
			a.labels[label] = inWholeVCores(room)
		}
	}
}

// runLabels keeps those nodes standing until ctx ends. Jobs can run without them, so a failure,
// such as a label that the RM does not know yet, does not keep the anchor from being ready.
func (a *Anchor) runLabels(ctx context.Context) {
	var nodes map[int32]*node // Its keys are ports. It is nil until the RM has listed a predecessor's.
	var logged string
	for pause := pace; sleep.For(ctx, pause); {
		a.mu.Lock()
		rooms, ready := a.labels, a.notReady == nil
		a.mu.Unlock()
		if rooms == nil || !ready {
			continue
		}
		var err error
		if nodes == nil {
			nodes, err = a.labelNodes(ctx)
		}
		if err == nil {
			err = a.tendLabels(ctx, nodes, rooms)
		}
		if pause = pace; err != nil && ctx.Err() == nil {
			if pause = maxBackoff; err.Error() != logged {
				a.log.Warnf("the queues' limits may hold jobs back on nodes with a label: %v", err)
			}
			logged = err.Error()
		}
	}
}

// labelNodes returns those that the RM lists.
func (a *Anchor) labelNodes(ctx context.Context) (map[int32]*node, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	listed, err := a.large.rm.Nodes(ctx, "NEW", "UNHEALTHY", "RUNNING")
	if err != nil {
		return nil, err
	}
	nodes := map[int32]*node{}
	for _, seen := range listed {
		if at, _ := netip.ParseAddrPort(seen.Address); Is(seen.Address) && at.Addr().String() == a.large.id.GetHost() && at.Port() >= firstLabelPort {
			n := newNode(a.large.rm, a.large.opts, int32(at.Port()))
			n.seen, n.label, nodes[int32(at.Port())] = seen, seen.Label, n
		}
	}
	return nodes, nil
}

func (a *Anchor) tendLabels(ctx context.Context, nodes map[int32]*node, rooms map[string]resource.Amount) (err error) {
	labels := portsOf(rooms)
	for port, n := range nodes {
		if label, wanted := labels[port]; !wanted || label != n.label {
			if err := cmp.Or(n.look(ctx), n.leave(ctx)); err != nil {
				return err
			}
			delete(nodes, port)
		}
	}
	for port, label := range labels {
		if nodes[port] == nil && !rooms[label].IsZero() {
			nodes[port] = newNode(a.large.rm, a.large.opts, port)
			nodes[port].label = label
		}
		if n := nodes[port]; n != nil {
			err = errors.Join(err, n.show(ctx, rooms[label]))
		}
	}
	return err
}

// portsOf gives each label a port that stays the same when others come and go, unless two collide.
func portsOf(rooms map[string]resource.Amount) map[int32]string {
	const ports = lastLabelPort - firstLabelPort + 1
	labels := map[int32]string{}
	for _, label := range slices.Sorted(maps.Keys(rooms))[:min(len(rooms), ports)] {
		offset := int32(crc32.ChecksumIEEE([]byte(label)) % ports)
		for labels[firstLabelPort+offset] != "" {
			offset = (offset + 1) % ports
		}
		labels[firstLabelPort+offset] = label
	}
	return labels
}

// show gives a label's node that size.
func (n *node) show(ctx context.Context, room resource.Amount) error {
	if n.standing && n.size() == n.known(room) && time.Since(n.lookedAt) < idlePace {
		return nil
	}
	if err := n.look(ctx); err != nil {
		return err
	}
	if n.seen.Containers > 0 { // That aborts them, and the next look registers the node again.
		return n.leave(ctx)
	}
	if err := n.stand(ctx); err != nil {
		return err
	}
	if n.seen.Label != n.label {
		return errors.Join(fmt.Errorf("the anchor's node %s has not got the label %q", n.id.Address(), n.label), n.leave(ctx))
	}
	return n.resize(ctx, room)
}
