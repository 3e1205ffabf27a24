package nmexecutor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/hadoop/resourcetype"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/nmexecutor/internal/gate"
	"github.com/bobbin-project/bobbin/nmexecutor/internal/overlay"
	"github.com/bobbin-project/bobbin/nmexecutor/internal/relay"
	"github.com/bobbin-project/bobbin/yarnproto"
)

// node is the loop around the ledger.
type node struct {
	assignment
	relay *relay.Relay
	// expiry is how long the RM waits for a silent node.
	expiry time.Duration

	mu      sync.Mutex // It guards the rest. See turn.
	ledger  *ledger.Ledger
	clock   clock
	running bool // The host has been told that the node runs.
	killing bool // The host has been told that it drains.
}

// run returns once the NM and all its containers are gone and every lease is
// released. The error is nil if the node was asked to stop.
func (n *node) run(ctx context.Context, data *task.NodeData) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("open the relay's port: %w", err)
	}
	defer listener.Close()

	site, err := overlay.Prepare(overlay.Options{
		Node:       n.ID,
		Sandbox:    n.host.Sandbox(),
		Host:       n.Hostname,
		Relay:      listener.Addr().String(),
		Ports:      data.Ports,
		Properties: data.Properties,
		MemoryMB:   data.MemoryMB,
		JVMOptions: data.JVMOptions,
		Env:        data.Env,
	})
	if err != nil {
		return err
	}
	for _, warning := range site.Warnings {
		n.log.Warn(n.secrets.Hide(warning.Error()))
	}
	defer func() {
		if err := site.Close(); err != nil {
			n.log.Warnf("could not remove the node's folders; the next node on this host will: %v", err)
		}
	}()
	if err := resourcetype.Require(site.Site, data.Granted); err != nil {
		return err
	}
	minimum, err := yarnproto.MinimumNode(site.Site)
	if err != nil {
		return err
	}
	if n.expiry, err = expiryOf(site.Site); err != nil {
		return err
	}
	rm, err := yarnproto.NewClient(site.Site)
	if err != nil {
		return err
	}
	defer rm.Close()

	n.ledger = ledger.New(time.Now(), data.Size, resource.FromYARN(minimum))
	n.relay = relay.New(rm, site.Site, data, n.turn, n.log)
	nm, err := n.start(site.Command(), killThrough(site.Binary, n.log))
	if err != nil {
		return fmt.Errorf("start the NodeManager: %w: check YARN_HOME in yarnEnvironment", err)
	}
	n.log.Infof("started the NodeManager of %s with %v", n.ID, data.Size)

	// The relay outlasts ctx: an NM that stops calls it to unregister, and waits for the answer.
	relayCtx, stopRelay := context.WithCancel(context.WithoutCancel(ctx))
	ctx, stop := context.WithCancelCause(ctx)
	var relayErr error
	var relaying sync.WaitGroup
	relaying.Go(func() { relayErr = n.relay.Run(relayCtx, gate.Only(nm.Pid(), listener, n.log), stop) })

	err = n.watch(ctx, nm)

	// In this order: the processes go, then the node's place at the RM, then the leases.
	n.stop(nm.stop)
	stopRelay()
	relaying.Wait()
	n.turn(func(now time.Time, l *ledger.Ledger) { l.Close(now) })
	return errors.Join(err, relayErr)
}

// watch handles the host's orders until it is time to stop.
func (n *node) watch(ctx context.Context, nm *process) error {
	tick := time.NewTicker(200 * time.Millisecond)
	defer tick.Stop()
	for {
		var order cluster.Order
		select {
		case order = <-n.orders:
		case <-tick.C:
		case <-nm.Done():
			return nm.failure("the NodeManager " + nm.end())
		case <-ctx.Done():
			n.log.Infof("stopping: %v", context.Cause(ctx))
			return nil
		}

		var drained bool
		var silence error
		n.turn(func(now time.Time, l *ledger.Ledger) {
			n.handle(now, order)
			drained, silence = n.killing && l.Drained(now), checkSilence(l.Silence(now), l.Known(), n.expiry)
		})
		switch {
		case drained:
			n.log.Info("stopping: the node is drained")
			return nil
		case silence != nil:
			return nm.failure(silence.Error())
		}
	}
}

// stop waits for stopNM, and handles the host's orders meanwhile. One left unread
// would hold up the acknowledgements behind it, and a new subscription.
func (n *node) stop(stopNM func(gently bool)) {
	var registered bool
	n.turn(func(now time.Time, l *ledger.Ledger) {
		l.Drain(now, 0)
		// An NM that never registered has nothing to finish, and would not act on
		// SIGTERM while it waits for the RM.
		registered = l.Known()
	})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		stopNM(registered)
	}()
	for {
		select {
		case order := <-n.orders:
			n.turn(func(now time.Time, _ *ledger.Ledger) { n.handle(now, order) })
		case <-stopped:
			return
		}
	}
}

// handle ignores a nil order.
func (n *node) handle(now time.Time, order cluster.Order) {
	switch order := order.(type) {
	case cluster.Launch:
		n.addLease(now, order)
	case cluster.Kill:
		n.kill(now, order)
	case cluster.Message:
		if order.Abort != "" {
			n.log.Infof("stopping %s, as the scheduler asks", order.Abort)
			n.ledger.Abort(now, order.Abort)
		}
		n.running = n.running && !order.Announce // So turn reports it again.
	}
}

func (n *node) addLease(now time.Time, launch cluster.Launch) {
	lease, named := task.ParseLease(launch.ID)
	if launch.Err == nil && (!named || launch.Data.Lease == nil) {
		launch.Err = fmt.Errorf("this executor runs %s, and takes no task but its leases", n.ID)
	}
	if launch.Err != nil {
		n.host.Report(cluster.Status{ID: launch.ID, State: cluster.Failed, Message: launch.Err.Error()})
		return
	}
	n.ledger.Grant(now, launch.ID, lease.Size, *launch.Data.Lease)
}

// kill stops a lease's container only if the grace period is 0.
func (n *node) kill(now time.Time, kill cluster.Kill) {
	switch {
	case kill.ID == n.ID:
		n.drain(now, kill.Grace)
	case kill.Grace > 0:
		n.ledger.LetGo(now, kill.ID)
	default:
		n.ledger.Revoke(now, kill.ID)
	}
}

func (n *node) drain(now time.Time, grace time.Duration) {
	n.ledger.Drain(now, grace)
	if !n.killing {
		n.killing = true
		n.host.Report(cluster.Status{ID: n.ID, State: cluster.Stopping, Message: "draining"})
		n.log.Infof("draining, for at most %v", grace.Round(time.Second))
	}
}

// turn runs f with sole use of the ledger, and then tells the host what came of it.
func (n *node) turn(f func(time.Time, *ledger.Ledger)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f(n.clock.at(time.Now()), n.ledger)

	for _, release := range n.ledger.Released() {
		n.host.Release(release)
		n.log.Infof("released %s: %s", release.Lease, release)
	}
	if n.ledger.Known() && !n.running && !n.killing {
		n.running = true
		address := n.relay.Address()
		n.host.Report(cluster.Status{ID: n.ID, State: cluster.Running, Message: "registered as " + address, Address: address, HeartbeatInterval: n.ledger.Interval()})
		n.log.Infof("registered as %s", address)
	}
}
