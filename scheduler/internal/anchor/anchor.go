// Package anchor keeps two nodes without a NodeManager registered with the
// ResourceManager. They make YARN behave as on a cluster of the size that it could
// reach, and never get a container.
//
// YARN refuses a request that is larger than its largest node, so one node is as
// large as the largest allowed container. YARN takes the sum of its nodes for
// room to plan with, so the other, negative if need be, brings their sum to what
// the cluster could still grant. A third, the spare, is there only while one of the two
// is rid of a container that it got all the same. Each node label has one more node.
package anchor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/bell"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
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
	log                   logrus.FieldLogger
	away                  *outage.Log
	large, balance, spare *node        // Only Run touches these.
	types                 largestTypes // Only Run touches it.
	changed               bell.Bell

	mu       sync.Mutex
	room     resource.Amount
	largest  resource.Amount
	labels   map[string]resource.Amount // It is nil until SetLabels.
	notReady error
	former   *Anchor // It is the anchor of the framework's former name, until that is removed.
}

// New returns an anchor with no room. It does nothing until Run.
func New(rm *yarnproto.Client, opts Options) *Anchor {
	return &Anchor{
		log:      opts.Log,
		away:     opts.Away,
		largest:  resource.FromYARN(opts.Largest),
		large:    newNode(rm, opts, largePort),
		balance:  newNode(rm, opts, balancePort),
		spare:    newNode(rm, opts, sparePort),
		changed:  bell.New(),
		notReady: errBuilding,
	}
}

// SetRoom sets the sum of the two nodes, and how much a container may ask for, which is at most
// Options.Largest. It does not block, and the newest call wins.
func (a *Anchor) SetRoom(room, largest resource.Amount) {
	room, largest = inWholeVCores(room), inWholeVCores(largest)
	a.mu.Lock()
	defer a.mu.Unlock()
	if room == a.room && largest == a.largest {
		return
	}
	a.room, a.largest = room, largest
	a.changed.Ring()
}

func inWholeVCores(size resource.Amount) resource.Amount {
	return resource.FromYARN(size.YARN()).With(size.Other)
}

// Succeed has Run remove the anchor of the framework's former name. That goes once this
// one stands, so that YARN always has a large node, and until then this one shows no room.
func (a *Anchor) Succeed(name string) {
	opts := a.large.opts
	opts.Name = name
	if former := New(a.large.rm, opts); former.large.id.Address() != a.large.id.Address() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.former = former
	}
}

func (a *Anchor) removeFormer(ctx context.Context) error {
	a.mu.Lock()
	former := a.former
	a.mu.Unlock()
	if former == nil {
		return nil
	}
	if err := former.Remove(ctx); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.former = nil
	return nil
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
	var labels sync.WaitGroup
	defer labels.Wait()
	labels.Go(func() { a.runLabels(ctx) })

	refusals := 0
	for ctx.Err() == nil {
		err := a.both(ctx, (*node).look)
		reached := err == nil
		if reached {
			err = a.tend(ctx)
		}
		if err == nil {
			err = a.removeFormer(ctx)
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
		sleep.For(ctx, min(pace+time.Duration(refusals)*pace/10, maxBackoff))
		if err == nil {
			select {
			case <-a.changed:
			case <-time.After(idlePace - pace):
			case <-ctx.Done():
			}
		}
	}
}

// Remove unregisters the nodes, and returns once YARN no longer counts them. Run
// must have returned. Nodes that are not there are no error.
func (a *Anchor) Remove(ctx context.Context) error {
	labelled, err := a.labelNodes(ctx)
	if err != nil {
		return err
	}
	var last []*node
	first := slices.Collect(maps.Values(labelled))
	for _, n := range []*node{a.large, a.spare, a.balance} {
		if err := n.look(ctx); err != nil {
			return err
		}
		if !n.size().Covers(resource.Amount{}) {
			last = append(last, n) // Without it, the others would show room that is not there.
		} else {
			first = append(first, n)
		}
	}
	for _, n := range append(first, last...) {
		if err := n.leave(ctx); err != nil {
			return err
		}
	}
	a.setReady(errBuilding)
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
		return // What failed last says more.
	case reason != nil && !errors.Is(reason, errBuilding):
		reason = fmt.Errorf("the anchor waits for the ResourceManager: %w", reason)
	}
	a.notReady = reason
}
