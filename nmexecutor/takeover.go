package nmexecutor

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/nmexecutor/internal/overlay"
)

// This file has a node's two sides of an upgrade: the handover, and the takeover.

// answerUpgrade takes an order that the scheduler repeats until it has heard of the result.
func (n *node) answerUpgrade(ctx context.Context, order task.Upgrade) {
	switch {
	case !n.resumedAt.IsZero():
	case order.Mark == n.binary:
		n.running = false // So turn reports it again.
	default:
		n.upgrade(ctx, order, n.atRest)
	}
}

// atRest looks after each turn, since a busy node is at rest only between two calls to the RM.
func (n *node) atRest(ctx context.Context, f func(handover) error) error {
	result := make(chan error, 1)
	var unrest error
	n.turn(func(time.Time, *ledger.Ledger) {
		n.afterTurn = func(now time.Time) {
			if ctx.Err() != nil {
				return
			}
			if unrest = cmp.Or(n.ledger.Unrest(now), n.relay.Unrest()); unrest != nil {
				return
			}
			n.afterTurn = nil
			h, err := n.handover(now)
			if err == nil {
				err = f(h)
			}
			result <- err
		}
	})
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		n.turn(func(time.Time, *ledger.Ledger) { n.afterTurn = nil })
		return fmt.Errorf("the node cannot be handed over: %w", cmp.Or(unrest, ctx.Err()))
	}
}

// handover needs the turn.
func (n *node) handover(now time.Time) (handover, error) {
	books := n.ledger.Handover(now)
	var leases []string
	for _, le := range books.Leases {
		leases = append(leases, le.ID)
	}
	h, err := n.describe(n.nm, n.site.Handover(), leases)
	if err != nil {
		return h, err
	}
	port, err := n.listener.(syscall.Conn).SyscallConn()
	if err == nil {
		err = port.Control(func(fd uintptr) { h.Listener = int(fd) })
	}
	if err != nil {
		return h, err
	}
	h.Ledger, h.Descriptors = books, append(h.Descriptors, h.Listener)
	h.Relay, err = n.relay.Handover()
	return h, err
}

// takeOver takes the place of begin after an upgrade.
func (n *node) takeOver(data *task.NodeData) (err error) {
	h := n.inherited
	// The NM comes first, so that no failure below leaves it running.
	if n.nm, err = n.adopt(h.Child, killThrough(h.Site.Binary, n.log)); err != nil {
		return err
	}
	port := os.NewFile(uintptr(h.Listener), "the relay's port")
	defer port.Close()
	if n.listener, err = net.FileListener(port); err != nil {
		return err
	}
	if err := n.reopen(data); err != nil {
		return err
	}
	n.site.Inherit(h.Site)
	n.running = true
	n.log.Infof("took over the NodeManager of %s, with %d containers and %d leases", n.ID, len(h.Ledger.Live), len(h.Ledger.Leases))
	return nil
}

// reopen is the part of a takeover that touches nothing, so that another process can rehearse it.
func (n *node) reopen(data *task.NodeData) (err error) {
	if n.site, err = overlay.Reopen(n.options(data), n.inherited.Site); err != nil {
		return err
	}
	if err := n.connect(data); err != nil {
		return err
	}
	n.resumedAt = n.clock.at(time.Now())
	n.ledger.Resume(n.resumedAt, n.inherited.Ledger)
	if err := n.relay.Resume(n.inherited.Relay); err != nil {
		return fmt.Errorf("read the relay's handover: %w", err)
	}
	return nil
}

// confirmTakeover has the scheduler told of the new binary only once that has spoken with both
// the NM and the RM, so that a rollout does not spread one that cannot.
func (n *node) confirmTakeover() {
	if !n.resumedAt.IsZero() && n.ledger.InTouch(n.resumedAt) {
		n.resumedAt, n.binary, n.running = time.Time{}, n.inherited.Binary, false
	}
}
