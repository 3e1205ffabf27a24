package relay

import (
	"context"
	"fmt"
	"time"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// holdLimit is how long a registration waits for the RM before the NM is made to
// ask again. An error, or the NM's own RPC timeout of two minutes, would kill it.
const holdLimit = time.Minute

// stopLimit is how long an NM that has begun to stop by itself may take.
const stopLimit = time.Minute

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
		l.Enroll(now, d.toRM.note(registeredContainers(request)), len(request.GetRunningApplications()) > 0)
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

func (d downstream) NodeHeartbeat(_ context.Context, request *yarnpb.NodeHeartbeatRequestProto) (response *yarnpb.NodeHeartbeatResponseProto, err error) {
	status := request.GetNodeStatus()
	err = d.serve(status.GetNodeId(), func(now time.Time, l *ledger.Ledger) {
		if response = d.toNM.repeat(status.GetResponseId()); response != nil {
			return
		}
		held := status.GetOpportunisticContainersStatus().GetWaitQueueLength() // of guaranteed containers too
		l.Observe(now, d.toRM.note(status.GetContainersStatuses()), int(held))
		d.toRM.absorb(request)
		response = d.toNM.next(status.GetResponseId(), l, d.toRM.containerID)
	})
	return response, err
}

// UnregisterNodeManager is the first act of an NM that stops. Its containers live
// for seconds more, so the node only stops taking work. Run unregisters it.
func (d downstream) UnregisterNodeManager(_ context.Context, node *yarnpb.NodeIdProto) error {
	return d.serve(node, func(now time.Time, l *ledger.Ledger) { l.Drain(now, stopLimit) })
}

// serve runs f in a turn, unless the call speaks for some other node.
func (d downstream) serve(node *yarnpb.NodeIdProto, f func(time.Time, *ledger.Ledger)) (err error) {
	defer d.poke()
	d.turn(func(now time.Time, l *ledger.Ledger) {
		if node.GetPort() != d.nmPort || d.node != nil && node.GetHost() != d.node.GetHost() {
			err = fmt.Errorf("this is the relay of one NodeManager, not of %s: point yarn.resourcemanager.resource-tracker.address at the ResourceManager", node.Address())
			return
		}
		f(now, l)
	})
	return err
}
