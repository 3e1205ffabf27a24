package nmexecutor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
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
	listener net.Listener // It is the relay's.
	site     *overlay.Overlay
	rm       *yarnproto.Client
	relay    *relay.Relay
	nm       *process
	// expiry is how long the RM waits for a silent node.
	expiry time.Duration

	mu      sync.Mutex // It guards the rest. See turn.
	ledger  *ledger.Ledger
	clock   clock
	running bool // The host has been told that the node runs.
	killing bool // The host has been told that it drains.
	idle    bool // The host has been told that no job needs it.

	// afterTurn is set while an upgrade waits for a moment of rest.
	afterTurn func(now time.Time)
	// resumedAt is when this binary took the node over, until the takeover is confirmed.
	resumedAt time.Time
}

// run returns once the NM and all its containers are gone and every lease is
// released. The error is nil if the node was asked to stop.
func (n *node) run(ctx context.Context, data *task.NodeData) error {
	defer n.close()
	begin := n.begin
	if n.inherited != nil {
		begin = n.takeOver
	}
	if err := begin(data); err != nil {
		return err
	}

	// The relay outlasts ctx: an NM that stops calls it to unregister, and waits for the answer.
	relayCtx, stopRelay := context.WithCancel(context.WithoutCancel(ctx))
	ctx, stop := context.WithCancelCause(ctx)
	var relayErr error
	var relaying sync.WaitGroup
	relaying.Go(func() { relayErr = n.relay.Run(relayCtx, gate.Only(n.nm.Pid(), n.listener, n.log), stop) })

	relaying.Go(func() {
		if err := followWrites(relayCtx, os.Stdout, n.relay.Stir); err != nil {
			n.log.Infof("new leases take up to 0.1 s longer, since the NodeManager's log cannot be followed: %v", err)
		}
	})
	err := n.watch(ctx)

	// In this order: the processes go, then the node's place at the RM, then the leases.
	n.stop(n.nm.stop)
	stopRelay()
	relaying.Wait()
	n.turn(func(now time.Time, l *ledger.Ledger) { l.Close(now) })
	return errors.Join(err, relayErr)
}

// begin starts the NM.
func (n *node) begin(data *task.NodeData) (err error) {
	if n.listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return fmt.Errorf("open the relay's port: %w", err)
	}
	options := n.options(data)
	options.Relay = n.listener.Addr().String()
	if n.site, err = overlay.Prepare(options); err != nil {
		return err
	}
	for _, warning := range n.site.Warnings {
		n.log.Warn(n.secrets.Hide(warning.Error()))
	}
	if err := resourcetype.Require(n.site.Site, data.Granted); err != nil {
		return err
	}
	if err := n.connect(data); err != nil {
		return err
	}
	if n.nm, err = n.start(n.site.Command(), killThrough(n.site.Binary, n.log)); err != nil {
		return fmt.Errorf("start the NodeManager: %w: check YARN_HOME in yarnEnvironment", err)
	}
	n.log.Infof("started the NodeManager of %s with %v", n.ID, data.Size)
	return nil
}

func (n *node) options(data *task.NodeData) overlay.Options {
	return overlay.Options{
		Node:       n.ID,
		Sandbox:    n.host.Sandbox(),
		Private:    n.Private,
		NoCgroups:  n.NoCgroups,
		Host:       n.Hostname,
		Ports:      data.Ports,
		Properties: data.Properties,
		MemoryMB:   data.MemoryMB,
		JVMOptions: data.JVMOptions,
		Env:        data.Env,
	}
}

// connect makes the ledger, and the relay to the site's RM.
func (n *node) connect(data *task.NodeData) error {
	config := n.site.Site
	minimum, err := yarnproto.MinimumNode(config)
	if err != nil {
		return err
	}
	if n.expiry, err = expiryOf(config); err != nil {
		return err
	}
	if n.rm, err = yarnproto.NewClient(config); err != nil {
		return err
	}
	n.ledger = ledger.New(time.Now(), data.Size, resource.FromYARN(minimum))
	if data.MemoryOnly {
		n.ledger.IgnoreVCores()
	}
	n.relay = relay.New(n.rm, config, data, n.turn, n.log)
	return nil
}

// close frees whatever the node has come to hold.
func (n *node) close() {
	if n.nm != nil {
		n.nm.stop(false) // It still runs only if a takeover has failed.
	}
	if n.rm != nil {
		n.rm.Close()
	}
	if n.site != nil {
		if err := n.site.Close(); err != nil {
			n.log.Warnf("could not remove the node's folders; the next node on this host will: %v", err)
		}
	}
	if n.listener != nil {
		n.listener.Close()
	}
}

// watch handles the host's orders until it is time to stop. Its end calls off an upgrade.
func (n *node) watch(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tick := time.NewTicker(200 * time.Millisecond)
	defer tick.Stop()
	for {
		var order cluster.Order
		select {
		case order = <-n.orders:
		case <-tick.C:
		case failure := <-n.upgrading:
			if n.upgrading = nil; !n.killing {
				n.host.Report(failure)
			}
		case <-n.nm.Done():
			return n.nm.failure("the NodeManager " + n.nm.end())
		case <-ctx.Done():
			n.log.Infof("stopping: %v", context.Cause(ctx))
			return nil
		}

		var drained bool
		var silence error
		n.turn(func(now time.Time, l *ledger.Ledger) {
			n.handle(now, order)
			if message, _ := order.(cluster.Message); message.Upgrade != nil {
				n.answerUpgrade(ctx, *message.Upgrade)
			}
			drained, silence = n.killing && l.Drained(now), checkSilence(l.Silence(now), l.Known(), n.expiry)
		})
		if order != nil {
			n.relay.Wake()
		}
		switch {
		case drained:
			n.log.Info("stopping: the node is drained")
			return nil
		case silence != nil:
			return n.nm.failure(silence.Error())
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
		if order.Hasten {
			n.ledger.Hasten()
		}
		n.ledger.Permit(now, order.Permit)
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
	now := n.clock.at(time.Now())
	f(now, n.ledger)

	for _, release := range n.ledger.Released() {
		n.host.Release(release)
		n.log.Infof("released %s: %s", release.Lease, release)
	}
	if idle := n.ledger.Idle(now); idle != n.idle {
		n.idle = idle
		n.host.SetIdle(idle)
	}
	n.confirmTakeover()
	if n.ledger.Known() && !n.running && !n.killing {
		n.running = true
		address := n.relay.Address()
		n.host.Report(cluster.Status{
			ID: n.ID, State: cluster.Running, Message: "registered as " + address, Address: address, HeartbeatInterval: n.ledger.Interval(),
			Upgradable: true, Binary: n.binary,
		})
		n.log.Infof("registered as %s", address)
	}
	if n.afterTurn != nil {
		n.afterTurn(now)
	}
}
