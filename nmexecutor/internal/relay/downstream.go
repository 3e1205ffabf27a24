package relay

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// holdLimit is how long a first registration waits for the RM before the NM is made to
// ask again. An error, or the NM's own RPC timeout of two minutes, would kill it.
const holdLimit = time.Minute

// downstream is the ResourceTracker that the NM talks to.
type downstream struct{ *Relay }

// registration is an NM's request that waits for the RM's answer.
type registration struct {
	request *yarnpb.RegisterNodeManagerRequestProto
	answer  chan *yarnpb.RegisterNodeManagerResponseProto
}

func (d downstream) RegisterNodeManager(ctx context.Context, request *yarnpb.RegisterNodeManagerRequestProto) (*yarnpb.RegisterNodeManagerResponseProto, error) {
	answer := make(chan *yarnpb.RegisterNodeManagerResponseProto, 1)
	err := d.serve(request.GetNodeId(), func(now time.Time, l *ledger.Ledger) {
		d.node, d.registration = request.GetNodeId(), &registration{request, answer}
		d.types.learn(request.GetResource())
		l.Enroll(now, d.toRM.note(registeredContainers(request), &d.types), len(request.GetRunningApplications()) > 0)
	})
	if err != nil {
		return nil, err
	}
	select {
	case response := <-answer:
		return response, nil
	case <-time.After(holdLimit):
	case <-ctx.Done():
	}
	return nil, yarnproto.ErrHangUp
}

// admit answers the registration that waits. The caller must have the turn.
func (r *Relay) admit(response *yarnpb.RegisterNodeManagerResponseProto, limit resource.Amount) {
	response.Resource = r.types.with(limit)
	r.toNM.restart(response)
	r.registration.answer <- response
}

// lastConsent returns an answer to a registration that leaves the NM as it was before
// the RESYNC: with the last RM's identifier, and the keys that it has now.
func (r *Relay) lastConsent() *yarnpb.RegisterNodeManagerResponseProto {
	response := proto.CloneOf(r.consent)
	response.ContainerTokenMasterKey = r.toRM.latest.GetLastKnownContainerTokenMasterKey()
	response.NmTokenMasterKey = r.toRM.latest.GetLastKnownNmTokenMasterKey()
	return response
}

func (d downstream) NodeHeartbeat(ctx context.Context, request *yarnpb.NodeHeartbeatRequestProto) (response *yarnpb.NodeHeartbeatResponseProto, err error) {
	status := request.GetNodeStatus()
	responseID := status.GetResponseId()
	err = d.serve(status.GetNodeId(), func(now time.Time, l *ledger.Ledger) {
		if response = d.toNM.repeat(responseID); response != nil {
			return
		}
		l.Observe(now, d.toRM.note(status.GetContainersStatuses(), &d.types), guarded(status))
		if health := status.GetNodeHealthStatus(); health != nil {
			health.LastHealthReportTime = new(now.UnixMilli()) // See task.HeartbeatLabel.
		}
		addBacklog(status, l.Backlog(), d.queueCapacity)
		d.toRM.absorb(request)
	})
	if err != nil || response != nil {
		return response, err
	}
	pause := nmInterval
	if d.holds.Load() {
		if pause = nmAtOnce; !d.hold(ctx) {
			return nil, yarnproto.ErrHangUp
		}
	}
	d.turn(func(_ time.Time, l *ledger.Ledger) {
		// The NM may have sent the heartbeat again meanwhile, and both must get the same reply.
		if response = d.toNM.repeat(responseID); response == nil {
			response = d.toNM.next(responseID, pause, l, &d.types, d.toRM.containers)
		}
	})
	return response, nil
}

// UnregisterNodeManager is the first act of an NM that stops. Its containers live
// for seconds more, so the node only stops taking work. Run unregisters it.
func (d downstream) UnregisterNodeManager(_ context.Context, node *yarnpb.NodeIdProto) error {
	return d.serve(node, func(now time.Time, l *ledger.Ledger) { l.Drain(now, 0) })
}

// serve runs f in a turn, unless the call speaks for some other node.
func (d downstream) serve(node *yarnpb.NodeIdProto, f func(time.Time, *ledger.Ledger)) (err error) {
	defer d.forRM.Ring()
	d.turn(func(now time.Time, l *ledger.Ledger) {
		if node.GetPort() != d.nmPort || d.node != nil && node.GetHost() != d.node.GetHost() {
			err = fmt.Errorf("this is the relay of one NodeManager, not of %s: point yarn.resourcemanager.resource-tracker.address at the ResourceManager", node.Address())
			return
		}
		f(now, l)
	})
	return err
}
