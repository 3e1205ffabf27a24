// Package relay stands between a NodeManager and the ResourceManager. It runs two
// loops: one answers the NM at once, the other talks to the RM at its own pace. So
// containers' ends are seen while the RM is down.
//
// The ledger decides what is said and when. The relay only carries the bytes.
package relay

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/internal/platform/bell"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/nmexecutor/internal/overlay"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// Turn runs f with sole use of the ledger.
type Turn func(f func(now time.Time, l *ledger.Ledger))

// Relay serves one NM.
type Relay struct {
	rm            *yarnproto.Client
	nmPort        int32
	label         string
	site          *site.Config
	queueCapacity int32
	uploadsLogs   bool
	keepsLogs     time.Duration // If it does not upload them, the NM serves logs for this long.
	turn          Turn
	outages       map[ledger.Call]*outage.Log // There is one for each of the RM's ports, which fail apart.
	resumed       bool                        // It has taken over an NM that runs.

	// forRM and forNM say that the ledger may have something for that side. For the other two, see hold.go.
	forRM, forNM, stirred bell.Bell
	holds                 atomic.Bool

	// The fields below belong to whoever has the turn.
	node         *yarnpb.NodeIdProto
	registration *registration
	consent      *yarnpb.RegisterNodeManagerResponseProto // It is the RM's last.
	types        types
	toRM         report
	toNM         orders
}

// New returns a relay for the NM of a node at a site.
func New(rm *yarnproto.Client, conf *site.Config, node *task.NodeData, turn Turn, log logrus.FieldLogger) *Relay {
	tracker := outage.New(log, "the ResourceManager")
	return &Relay{
		rm:            rm,
		nmPort:        int32(node.Port()),
		label:         node.Label,
		site:          conf,
		uploadsLogs:   conf.Bool("yarn.log-aggregation-enable", false),
		keepsLogs:     overlay.LogRetention(conf),
		turn:          turn,
		types:         newTypes(conf, node),
		queueCapacity: queueCapacity(conf),
		outages: map[ledger.Call]*outage.Log{
			ledger.Register: tracker,
			ledger.Beat:     tracker,
			ledger.Probe:    tracker.Fork(),
			ledger.Resize:   tracker.Fork(),
			ledger.Measure:  tracker.Fork(),
		},
		forRM: bell.New(), forNM: bell.New(), stirred: bell.New(),
	}
}

// Address returns the node's name at the RM. The caller must have the turn.
func (r *Relay) Address() string { return r.node.Address() }

// Run serves the NM on l until ctx ends, and then unregisters the node. If the node
// cannot go on, as when the RM sends it away, Run calls stop with the error that it
// will return. It serves on meanwhile: an NM that stops would hang at a closed port.
func (r *Relay) Run(ctx context.Context, l net.Listener, stop func(error)) error {
	defer r.unregister(context.WithoutCancel(ctx))

	var loops errgroup.Group
	for _, loop := range []func() error{
		func() error { return r.rm.ServeResourceTracker(ctx, l, downstream{r}) },
		func() error { return r.logIn(ctx) },
		func() error { return r.upstream(ctx) },
	} {
		loops.Go(func() error {
			err := loop()
			if err != nil {
				stop(err)
			}
			return err
		})
	}
	return loops.Wait()
}

// logIn names what is wrong with Kerberos before the NM dies of it with a stack trace.
// An NM that runs already outlasts such a fault, and is not to be stopped for it.
func (r *Relay) logIn(ctx context.Context) error {
	if r.resumed {
		return nil
	}
	if err := r.rm.LogIn(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	return nil
}
