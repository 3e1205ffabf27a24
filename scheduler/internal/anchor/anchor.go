// Package anchor keeps two nodes without a NodeManager registered with the
// ResourceManager. They make YARN behave as on a cluster of the size that it could
// reach, and never get a container.
//
// YARN refuses a request that is larger than its largest node, so one node is as
// large as the largest allowed container. YARN takes the sum of its nodes for
// room to plan with, so the other, negative if need be, brings their sum to what
// Mesos could still grant.
package anchor

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"net/netip"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/internal/outage"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const (
	// pace is the least time between two rounds: each resize makes the RM walk all its queues.
	pace = 300 * time.Millisecond
	// idlePace is how soon a restart of the RM is noticed. Ten seconds after its
	// start, an RM without the anchor begins to refuse requests.
	idlePace = time.Second
	// maxBackoff bounds the wait after a refusal, each of which the RM logs.
	maxBackoff = 10 * time.Second
)

var errBuilding = errors.New("the anchor's nodes are being registered with the ResourceManager")

// Options describe an anchor.
type Options struct {
	// Name is the framework's. Anchors of one name are the same two nodes.
	Name string
	// Largest is the largest container that the site allows.
	Largest yarnproto.Resource
	// Site says how long the RM trusts a silent node. Nil means Hadoop's defaults.
	Site *site.Config
	Log  logrus.FieldLogger
	// Away takes the result of each round of calls to the RM.
	Away *outage.Log
}

// An Anchor is safe for concurrent use.
type Anchor struct {
	log            logrus.FieldLogger
	away           *outage.Log
	largest        yarnproto.Resource
	large, balance *node // Run's alone
	changed        chan struct{}

	mu       sync.Mutex
	room     yarnproto.Resource
	notReady error
}

// New returns an anchor with no room. It does nothing until Run.
func New(rm *yarnproto.Client, opts Options) *Anchor {
	return &Anchor{
		log:      opts.Log,
		away:     opts.Away,
		largest:  opts.Largest,
		large:    newNode(rm, opts, 1),
		balance:  newNode(rm, opts, 2),
		changed:  make(chan struct{}, 1),
		notReady: errBuilding,
	}
}

// host returns the host of a framework's anchor, in 127.128.0.0/9. The RM resolves
// a node's host at every heartbeat, which for an address needs no DNS; and a
// loopback address can be no other node's and leads to no other machine.
func host(framework string) string {
	hash := fnv.New32a()
	hash.Write([]byte(framework))
	sum := hash.Sum(nil)
	return netip.AddrFrom4([4]byte{127, 128 | sum[1], sum[2], 1 + sum[3]%254}).String()
}

// SetRoom sets the sum of the two nodes. It does not block, and the newest room wins.
func (a *Anchor) SetRoom(room yarnproto.Resource) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if room == a.room {
		return
	}
	a.room = room
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

// Ready returns nil while both nodes stand, and else the reason why they do not.
func (a *Anchor) Ready() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.notReady
}

// Run builds or adopts the nodes and keeps them standing until ctx ends. It leaves
// them in place, so that jobs do not notice a restart of the scheduler.
func (a *Anchor) Run(ctx context.Context) {
	refusals := 0
	for ctx.Err() == nil {
		err := a.both(ctx, (*node).look)
		reached := err == nil
		if reached {
			err = a.tend(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		a.away.Report(err)
		a.setReady(err)

		if reached && err != nil {
			refusals++
		} else {
			refusals = 0
		}
		sleep(ctx, min(pace+time.Duration(refusals)*pace/10, maxBackoff))
		if err == nil {
			select {
			case <-a.changed:
			case <-time.After(idlePace - pace):
			case <-ctx.Done():
			}
		}
	}
}

// tend takes the nodes from how they were just seen to how they should be.
func (a *Anchor) tend(ctx context.Context) error {
	if !a.large.standing || !a.balance.standing {
		a.setReady(errBuilding)
	}
	if err := a.both(ctx, (*node).stand); err != nil {
		return err
	}

	a.mu.Lock()
	balance := yarnproto.Resource{MemoryMB: a.room.MemoryMB - a.largest.MemoryMB, VCores: a.room.VCores - a.largest.VCores}
	a.mu.Unlock()

	// Whatever shrinks goes first, so that the sum never shows room that is not there.
	for _, step := range []struct {
		node *node
		size yarnproto.Resource
	}{
		{a.large, lower(a.large.seen.Size(), a.largest)},
		{a.balance, lower(a.balance.seen.Size(), balance)},
		{a.large, a.largest},
		{a.balance, balance},
	} {
		if err := step.node.resize(ctx, step.size); err != nil {
			return err
		}
	}
	return nil
}

// both takes a step on the two nodes in parallel.
func (a *Anchor) both(ctx context.Context, step func(*node, context.Context) error) error {
	var group errgroup.Group
	group.Go(func() error { return step(a.large, ctx) })
	group.Go(func() error { return step(a.balance, ctx) })
	return group.Wait()
}

func (a *Anchor) setReady(reason error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case reason == nil && a.notReady != nil:
		a.log.Infof("the anchor stands: YARN lists it as the nodes %s and %s", a.large.id.Address(), a.balance.id.Address())
	case errors.Is(reason, errBuilding) && a.notReady != nil:
		return // what failed last says more
	case reason != nil && !errors.Is(reason, errBuilding):
		reason = fmt.Errorf("the anchor waits for the ResourceManager: %w", reason)
	}
	a.notReady = reason
}

func lower(a, b yarnproto.Resource) yarnproto.Resource {
	return yarnproto.Resource{MemoryMB: min(a.MemoryMB, b.MemoryMB), VCores: min(a.VCores, b.VCores)}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
