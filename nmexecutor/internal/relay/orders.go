package relay

import (
	"math"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

const (
	// nmInterval is the time between the NM's heartbeats while the ledger is not calm, or no reply can be held.
	nmInterval = 100 * time.Millisecond
	// nmAtOnce is the shortest interval that there is: the NM reads 0 as a second.
	nmAtOnce = time.Millisecond
)

// orders collects what the RM has for the NM, until the NM's next heartbeat.
type orders struct {
	resync   bool
	pending  *yarnpb.NodeHeartbeatResponseProto
	standing *yarnpb.NodeHeartbeatResponseProto // Each reply must say this anew.
	last     *yarnpb.NodeHeartbeatResponseProto
}

// restart follows a registration, whose keys outdate any that are pending.
func (o *orders) restart(registered *yarnpb.RegisterNodeManagerResponseProto) {
	if o.pending != nil {
		o.pending.ContainerTokenMasterKey, o.pending.NmTokenMasterKey = nil, nil
	}
	o.resync, o.last = false, nil
	o.standing = &yarnpb.NodeHeartbeatResponseProto{
		AreNodeLabelsAcceptedByRM:     registered.AreNodeLabelsAcceptedByRM,
		AreNodeAttributesAcceptedByRM: registered.AreNodeAttributesAcceptedByRM,
	}
}

// absorb takes the RM's response to request.
func (o *orders) absorb(request *yarnpb.NodeHeartbeatRequestProto, response *yarnpb.NodeHeartbeatResponseProto) {
	if response.GetNodeAction() == yarnpb.NodeActionProto_RESYNC {
		o.resync = true
		return
	}
	o.standing.TokenSequenceNo = response.TokenSequenceNo
	if request.NodeLabels != nil {
		o.standing.AreNodeLabelsAcceptedByRM = response.AreNodeLabelsAcceptedByRM
	}
	if request.NodeAttributes != nil {
		o.standing.AreNodeAttributesAcceptedByRM = response.AreNodeAttributesAcceptedByRM
	}
	o.pending = merged(o.pending, response)
}

// repeat returns the last reply if the NM shows that it never got it.
func (o *orders) repeat(responseID int32) *yarnpb.NodeHeartbeatResponseProto {
	if o.last != nil && o.last.GetResponseId() == successor(responseID) {
		return o.last
	}
	return nil
}

// next returns the reply to a new heartbeat. Unless the ledger is in a hurry, the NM is to pause so long after it.
func (o *orders) next(responseID int32, pause time.Duration, l *ledger.Ledger, t *types, containers map[string]*yarnpb.ContainerStatusProto) *yarnpb.NodeHeartbeatResponseProto {
	if o.resync { // The NM would ignore any orders that came with it.
		return &yarnpb.NodeHeartbeatResponseProto{NodeAction: yarnpb.NodeActionProto_RESYNC.Enum()}
	}
	reply, response := l.Reply(), merged(o.pending, o.standing)
	response.ResponseId = new(successor(responseID))
	response.NodeAction = yarnpb.NodeActionProto_NORMAL.Enum()
	response.NextHeartBeatInterval = new(pause.Milliseconds())
	if reply.Hurry {
		response.NextHeartBeatInterval = new(nmAtOnce.Milliseconds())
	}
	response.Resource = nil              // The RM's idea of the size never reaches the NM.
	response.ContainerQueuingLimit = nil // It would kill opportunistic containers whose leases are on their way.
	if reply.Changed {
		response.Resource = t.with(reply.Limit)
	}
	for _, name := range reply.Stop {
		response.ContainersToCleanup = append(response.ContainersToCleanup, containers[name].GetContainerId())
	}
	for _, retype := range reply.Retypes {
		response.ContainersToUpdate = append(response.ContainersToUpdate, retyped(containers[retype.ID], retype))
	}
	o.pending, o.last = nil, response
	return response
}

// merged joins the lists of two responses; of single fields the later one wins.
func merged(earlier, later *yarnpb.NodeHeartbeatResponseProto) *yarnpb.NodeHeartbeatResponseProto {
	both := &yarnpb.NodeHeartbeatResponseProto{}
	proto.Merge(both, earlier)
	proto.Merge(both, later)
	return both
}

func successor(responseID int32) int32 { return (responseID + 1) & math.MaxInt32 }
