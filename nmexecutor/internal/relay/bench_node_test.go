package relay

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core/turnover"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// containerSize is what the master asks for, and the RM's minimum.
var containerSize = resource.Of(1, 1024)

// tally counts over all nodes.
type tally struct {
	leases, containers atomic.Int64 // at present
	aborted            atomic.Int64

	mu       sync.Mutex
	turnover turnover.Meter // the scheduler's
}

// benchNode is a real relay and ledger, with a simulated NM.
type benchNode struct {
	id    *yarnpb.NodeIdProto
	nm    *simulatedNM
	tally *tally

	mu        sync.Mutex
	ledger    *ledger.Ledger
	relay     *Relay
	grantedAt map[string]time.Time
}

func startNode(b *testing.B, conf *site.Config, host string, tally *tally) *benchNode {
	rm, err := yarnproto.NewClient(conf)
	require.NoError(b, err)
	n := &benchNode{
		id:        &yarnpb.NodeIdProto{Host: &host, Port: nodeID.Port},
		nm:        &simulatedNM{tally: tally},
		tally:     tally,
		ledger:    ledger.New(time.Now(), resource.Amount{}, containerSize),
		grantedAt: map[string]time.Time{},
	}
	relay := New(rm, conf, &task.NodeData{}, n.turn, logrus.WithField("node", host))
	relay.nmPort, n.relay, n.nm.logs = n.id.GetPort(), relay, relay.Stir
	relay.Stir()

	// The NM calls its relay directly. That socket would load a machine of its own, not the RM's.
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(b, relay.upstream(b.Context())) })
	running.Go(func() {
		if err := n.nm.run(b.Context(), n.id, downstream{relay}); b.Context().Err() == nil {
			b.Error(err)
		}
	})
	b.Cleanup(func() {
		running.Wait()
		rm.Close()
	})
	return n
}

// hostOf gives each node its own. For a resize the RM does work for every node of the host.
func hostOf(node int) string { return net.IPv4(127, 1, byte(node>>8), byte(node)).String() }

func (n *benchNode) turn(f func(time.Time, *ledger.Ledger)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f(time.Now(), n.ledger)
	for _, release := range n.ledger.Released() {
		n.tally.leases.Add(-1)
		if len(release.Containers) > 0 {
			n.tally.mu.Lock()
			n.tally.turnover.Ended(time.Now(), time.Since(n.grantedAt[release.Lease]))
			n.tally.mu.Unlock()
		}
		delete(n.grantedAt, release.Lease)
	}
}

// grant adds a lease, on the terms that a scheduler with the default settings would give it.
func (n *benchNode) grant(id string) {
	n.tally.leases.Add(1)
	n.tally.mu.Lock()
	terms := n.tally.turnover.Terms(time.Now(), task.LeaseData{IdleTimeout: 5 * time.Second, MaxAge: 5 * time.Minute})
	n.tally.mu.Unlock()
	n.turn(func(now time.Time, l *ledger.Ledger) {
		n.grantedAt[id] = now
		l.Grant(now, id, containerSize, terms)
	})
	n.relay.Wake()
}

func (n *benchNode) known() (known bool) {
	n.turn(func(_ time.Time, l *ledger.Ledger) { known = l.Known() })
	return known
}

// simulatedNM has an NM's guard, and its pace: it beats when it was told to, and logs a container's start and end.
type simulatedNM struct {
	tally *tally
	logs  func()

	mu         sync.Mutex
	limit      resource.Amount
	containers []*simulatedContainer
}

type simulatedContainer struct {
	id         *yarnpb.ContainerIdProto
	life       time.Duration
	state      yarnpb.ContainerSubStateProto
	exitStatus int32
}

const (
	queued  = yarnpb.ContainerSubStateProto_CSS_SCHEDULED
	started = yarnpb.ContainerSubStateProto_CSS_RUNNING
	done    = yarnpb.ContainerSubStateProto_CSS_DONE

	killedByRM = -106
)

func (nm *simulatedNM) run(ctx context.Context, id *yarnpb.NodeIdProto, relay yarnproto.ResourceTracker) error {
	consent, err := relay.RegisterNodeManager(ctx, &yarnpb.RegisterNodeManagerRequestProto{NodeId: id, HttpPort: new(int32(8042)), NodeStatus: nm.status()})
	if err != nil {
		return err
	}
	for reply := new(response); ; {
		status := nm.status()
		status.NodeId, status.ResponseId = id, reply.ResponseId
		reply, err = relay.NodeHeartbeat(ctx, &request{
			NodeStatus:                       status,
			LastKnownContainerTokenMasterKey: consent.GetContainerTokenMasterKey(),
			LastKnownNmTokenMasterKey:        consent.GetNmTokenMasterKey(),
		})
		if err != nil {
			return err
		}
		nm.obey(reply)
		select {
		case <-time.After(time.Duration(reply.GetNextHeartBeatInterval()) * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// status names a completed container once.
func (nm *simulatedNM) status() *yarnpb.NodeStatusProto {
	nm.mu.Lock()
	defer nm.mu.Unlock()
	var held int32
	status := &yarnpb.NodeStatusProto{
		NodeHealthStatus:              &yarnpb.NodeHealthStatusProto{IsNodeHealthy: new(true)},
		NodeUtilization:               &yarnpb.ResourceUtilizationProto{}, // without it, the RM's REST API throws
		OpportunisticContainersStatus: &yarnpb.OpportunisticContainersStatusProto{WaitQueueLength: &held},
	}
	for _, c := range nm.containers {
		state := yarnpb.ContainerStateProto_C_RUNNING
		switch c.state {
		case queued:
			held++
		case done:
			state = yarnpb.ContainerStateProto_C_COMPLETE
		}
		status.ContainersStatuses = append(status.ContainersStatuses, &yarnpb.ContainerStatusProto{
			ContainerId: c.id, Capability: new(types).toProto(containerSize), State: &state, ContainerSubState: c.state.Enum(), ExitStatus: new(c.exitStatus),
		})
	}
	nm.containers = slices.DeleteFunc(nm.containers, func(c *simulatedContainer) bool { return c.state == done })
	return status
}

func (nm *simulatedNM) obey(reply *response) {
	nm.mu.Lock()
	defer nm.mu.Unlock()
	if reply.Resource != nil {
		nm.limit = new(types).fromProto(reply.Resource)
	}
	for _, id := range reply.GetContainersToCleanup() {
		for _, c := range nm.containers {
			if c.id.GetId() == id.GetId() && c.state != done {
				nm.tally.aborted.Add(1)
				nm.end(c, killedByRM)
			}
		}
	}
}

func (nm *simulatedNM) start(id *yarnpb.ContainerIdProto, life time.Duration) {
	nm.mu.Lock()
	defer nm.mu.Unlock()
	nm.tally.containers.Add(1)
	nm.containers = append(nm.containers, &simulatedContainer{id: id, life: life, state: queued})
	nm.wakeQueue()
	nm.logs()
}

// wakeQueue starts containers in order, while they fit. A new limit alone does not.
func (nm *simulatedNM) wakeQueue() {
	var used resource.Amount
	for _, c := range nm.containers {
		if c.state != done {
			used = used.Add(containerSize)
		}
		if c.state == queued && nm.limit.Covers(used) {
			c.state = started
			time.AfterFunc(c.life, func() {
				nm.mu.Lock()
				defer nm.mu.Unlock()
				nm.end(c, 0)
			})
		}
	}
}

func (nm *simulatedNM) end(c *simulatedContainer, exitStatus int32) {
	if c.state == done {
		return
	}
	c.state, c.exitStatus = done, exitStatus
	nm.tally.containers.Add(-1)
	nm.wakeQueue()
	nm.logs()
}
