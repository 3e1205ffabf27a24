// Package nmexecutor is Bobbin's executor. It runs one NodeManager as its
// child, keeps that NodeManager's size equal to what the cluster has granted, and gives
// each lease back when its container ends. It needs no scheduler for
// any of that. In place of a NodeManager it can run one service, and check its health.
//
// The package internal/ledger decides when a lease ends. This one is the loop around it, in node.go.
// The executor can replace its own binary while its child runs on, which begins in upgrade.go.
package nmexecutor

import (
	"context"
	"errors"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/internal/security/secret"
	"github.com/bobbin-project/bobbin/nmexecutor/internal/relay"
)

const (
	// flushTimeout is how long the last statuses may wait for a host that is restarting.
	flushTimeout = time.Minute
	// partingTime takes its place after a Shutdown. If Bobbin has been removed, the host
	// acknowledges nothing, and the master has offered the node's resources already.
	partingTime = time.Second
)

// run lasts from the host's first order to the last report.
func run(ctx context.Context, host cluster.Host, log logrus.FieldLogger) error {
	inherited, err := inherit(host)
	if err != nil {
		return err
	}

	// The link to the host outlasts ctx, to carry the last statuses.
	link, unlink := context.WithCancel(context.WithoutCancel(ctx))
	defer unlink()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// A Shutdown may come when ctx has ended already, and must still be noticed.
	wanted, dismiss := context.WithCancel(context.Background())
	defer dismiss()

	orders, served := make(chan cluster.Order), make(chan struct{})
	go func() {
		stop(host.Run(link, func(order cluster.Order) {
			if shutdown, ok := order.(cluster.Shutdown); ok {
				dismiss()
				stop(shutdown.Cause)
			}
			select {
			case orders <- order:
			case <-served:
			}
		}))
	}()

	go rotateLogs(link, host.Sandbox(), log)

	failure := serve(ctx, assignment{host: host, orders: orders, log: log, inherited: inherited})
	close(served)
	return errors.Join(failure, flush(wanted, host))
}

// flush waits for the acknowledgements of the last statuses. Once wanted has ended, it
// waits only for partingTime more, and a missing one is no error.
func flush(wanted context.Context, host cluster.Host) error {
	ctx, cancel := context.WithTimeout(wanted, flushTimeout)
	defer cancel()
	if err := host.Flush(ctx); wanted.Err() == nil {
		return err
	}
	ctx, cancel = context.WithTimeout(context.WithoutCancel(wanted), partingTime)
	defer cancel()
	_ = host.Flush(ctx)
	return nil
}

// assignment is the executor's first task, a node or a service, with what either needs.
type assignment struct {
	cluster.Launch
	host    cluster.Host
	orders  <-chan cluster.Order
	log     logrus.FieldLogger
	secrets secret.Values

	// inherited is what the last binary has left to this one, or nil if this is the first.
	inherited *handover
	// binary is the mark of this binary, once it has proved itself after an upgrade.
	binary string
	// upgrading is nil unless an upgrade is under way, and gets the status of its failure.
	upgrading <-chan cluster.Status
}

// serve waits for the first task, and runs it if it is a node or a service.
func serve(ctx context.Context, a assignment) error {
	host, launched := a.host, a.inherited != nil
	if launched {
		a.Launch = a.inherited.launch()
	}
	for !launched {
		select {
		case order := <-a.orders:
			a.Launch, launched = order.(cluster.Launch)
		case <-ctx.Done():
			return nil
		}
	}
	a.secrets = secretsOf(a.Data)

	kind, err := "node", a.Err
	switch {
	case err != nil:
	case a.Data.Service != nil:
		kind, err = "service", (&service{assignment: a}).run(ctx, a.Data.Service)
	case a.Data.Node != nil:
		err = (&node{assignment: a}).run(ctx, a.Data.Node)
	default: // The cluster may start a new executor for a lease whose own has just died.
		host.Report(cluster.Status{ID: a.ID, State: cluster.Failed, Message: "unused: the node ended before this lease reached it", Unused: true})
		return nil
	}
	if err != nil {
		message := a.secrets.Hide(err.Error())
		host.Report(cluster.Status{ID: a.ID, State: cluster.Failed, Message: message, Excluded: errors.Is(err, relay.ErrExcluded)})
		return errors.New(message)
	}
	host.Report(cluster.Status{ID: a.ID, State: cluster.Stopped, Message: "the " + kind + " has stopped"})
	return nil
}

// secretsOf returns what neither a task's status nor the executor's log may show.
func secretsOf(data task.Data) secret.Values {
	switch s := data.Service; {
	case s != nil:
		return secret.In(s.Env, s.JVMOptions, s.Command, s.Health.Command, s.Health.Path)
	case data.Node != nil:
		return secret.In(data.Node.Env, data.Node.JVMOptions)
	}
	return nil
}
