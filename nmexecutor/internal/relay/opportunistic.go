package relay

import (
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// queueCapacity is how many opportunistic containers the site lets the RM queue on a node.
func queueCapacity(conf *site.Config) int32 {
	length, _ := conf.Int("yarn.nodemanager.opportunistic-containers-max-queue-length", 0) // A static NM would refuse a bad value.
	return int32(min(max(length, 1), 1000))
}

// guarded is how many guaranteed containers the NM's guard keeps waiting.
func guarded(status *yarnpb.NodeStatusProto) int {
	queue := status.GetOpportunisticContainersStatus()
	return int(queue.GetWaitQueueLength() - queue.GetQueuedOpportContainers())
}

// addBacklog puts the backlog into a heartbeat for the RM. Every opportunistic container passes
// through the NM's queue while its lease comes, so that is far longer than the RM is told.
func addBacklog(status *yarnpb.NodeStatusProto, backlog task.Backlog, capacity int32) {
	if queue := status.GetOpportunisticContainersStatus(); queue.GetOpportQueueCapacity() > 0 {
		queue.OpportQueueCapacity = &capacity
	}
	if health := status.GetNodeHealthStatus(); health.GetIsNodeHealthy() && len(backlog.Waiting) > 0 {
		health.HealthReport = new(strings.TrimSpace(health.GetHealthReport() + " " + backlog.String()))
	}
}

// retyped returns the update that gives a container another execution type. The NM checks the
// signature of a token that an AM brings, but not of one that comes with the RM's answer.
func retyped(status *yarnpb.ContainerStatusProto, retype ledger.Retype) *yarnpb.ContainerProto {
	identifier := &yarnpb.ContainerTokenIdentifierProto{
		ContainerId: status.GetContainerId(), Resource: status.GetCapability(), Priority: &yarnpb.PriorityProto{},
		ExecutionType: yarnpb.ExecutionTypeProto_OPPORTUNISTIC.Enum(), Version: &retype.Version,
	}
	if retype.Guaranteed {
		identifier.ExecutionType = yarnpb.ExecutionTypeProto_GUARANTEED.Enum()
	}
	encoded, _ := proto.Marshal(identifier) // Its parts were decoded a moment ago.
	return &yarnpb.ContainerProto{
		Id:             status.GetContainerId(),
		ContainerToken: &yarnpb.TokenProto{Identifier: encoded, Password: []byte{}, Kind: new("ContainerToken"), Service: new("")},
	}
}
