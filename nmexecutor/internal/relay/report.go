package relay

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

const abortedNote = "Bobbin ended this container, because none of the cluster's resources were behind it. "

// report collects what the NM has for the RM, until the next heartbeat upstream.
type report struct {
	latest     *yarnpb.NodeHeartbeatRequestProto // It has all that the NM says only once, and that is still unsent.
	containers map[string]*yarnpb.ContainerStatusProto
	sent       *yarnpb.NodeHeartbeatRequestProto
	responseID int32
}

// restart follows a registration, which stands in for the NM's first heartbeat.
func (r *report) restart(request *yarnpb.RegisterNodeManagerRequestProto, response *yarnpb.RegisterNodeManagerResponseProto) {
	r.responseID = 0
	r.absorb(&yarnpb.NodeHeartbeatRequestProto{
		NodeStatus:                       statusOf(request),
		LastKnownContainerTokenMasterKey: response.GetContainerTokenMasterKey(),
		LastKnownNmTokenMasterKey:        response.GetNmTokenMasterKey(),
	})
}

// absorb takes a heartbeat of the NM, and keeps it.
func (r *report) absorb(next *yarnpb.NodeHeartbeatRequestProto) {
	if unsent := r.latest; unsent != nil {
		was, is := unsent.GetNodeStatus(), next.GetNodeStatus()
		is.KeepAliveApplications = append(was.KeepAliveApplications, is.KeepAliveApplications...)
		is.IncreasedContainers = append(was.IncreasedContainers, is.IncreasedContainers...)
		next.LogAggregationReportsForApps = append(unsent.LogAggregationReportsForApps, next.LogAggregationReportsForApps...)
		if next.NodeLabels == nil {
			next.NodeLabels = unsent.NodeLabels
		}
		if next.NodeAttributes == nil {
			next.NodeAttributes = unsent.NodeAttributes
		}
	}
	r.latest = next
}

// next returns the heartbeat for a step.
func (r *report) next(step ledger.Step, tokenSequenceNo *int64) *yarnpb.NodeHeartbeatRequestProto {
	if step.Repeat {
		return r.sent
	}
	request := proto.CloneOf(r.latest)
	r.latest.NodeStatus.KeepAliveApplications, r.latest.NodeStatus.IncreasedContainers = nil, nil
	r.latest.LogAggregationReportsForApps, r.latest.NodeLabels, r.latest.NodeAttributes = nil, nil, nil

	request.TokenSequenceNo = tokenSequenceNo
	status := request.GetNodeStatus()
	status.ResponseId, status.ContainersStatuses = new(r.responseID), nil
	if step.Hidden {
		hide(status)
	}
	for _, c := range step.Containers {
		status.ContainersStatuses = append(status.ContainersStatuses, asLedgerSays(r.containers[c.ID], c))
	}
	r.keepOnly(step.Containers)
	r.sent = request
	return request
}

func (r *report) answered(response *yarnpb.NodeHeartbeatResponseProto) {
	r.responseID = response.GetResponseId()
}

// keepOnly forgets the statuses of all other containers.
func (r *report) keepOnly(containers []ledger.Container) {
	maps.DeleteFunc(r.containers, func(id string, _ *yarnpb.ContainerStatusProto) bool {
		return !slices.ContainsFunc(containers, func(c ledger.Container) bool { return c.ID == id })
	})
}

// note keeps the statuses for the RM, and returns the ledger's part of them.
func (r *report) note(statuses []*yarnpb.ContainerStatusProto, t *types) []ledger.Container {
	if r.containers == nil {
		r.containers = map[string]*yarnpb.ContainerStatusProto{}
	}
	containers := make([]ledger.Container, len(statuses))
	for i, status := range statuses {
		id := status.GetContainerId()
		containers[i] = ledger.Container{
			ID:            id.Name(),
			App:           id.GetAppAttemptId().GetApplicationId().Name(),
			Size:          t.fromProto(status.GetCapability()),
			Opportunistic: status.GetExecutionType() == yarnpb.ExecutionTypeProto_OPPORTUNISTIC,
			Waiting:       status.GetContainerSubState() == yarnpb.ContainerSubStateProto_CSS_SCHEDULED,
			Complete:      status.GetState() == yarnpb.ContainerStateProto_C_COMPLETE,
			ExitStatus:    status.GetExitStatus(),
		}
		r.containers[containers[i].ID] = status
	}
	return containers
}

func asLedgerSays(status *yarnpb.ContainerStatusProto, c ledger.Container) *yarnpb.ContainerStatusProto {
	status = proto.CloneOf(status)
	status.State = yarnpb.ContainerStateProto_C_RUNNING.Enum()
	if c.Opportunistic {
		status.ExecutionType = yarnpb.ExecutionTypeProto_OPPORTUNISTIC.Enum()
	}
	if c.Complete {
		if c.ExitStatus != status.GetExitStatus() {
			status.Diagnostics = new(abortedNote + status.GetDiagnostics())
		}
		status.State, status.ExitStatus = yarnpb.ContainerStateProto_C_COMPLETE.Enum(), new(c.ExitStatus)
	}
	return status
}

// registrationFor returns the NM's request as the step has it.
func registrationFor(step ledger.Step, size *yarnpb.ResourceProto, original *yarnpb.RegisterNodeManagerRequestProto) *yarnpb.RegisterNodeManagerRequestProto {
	request := proto.CloneOf(original)
	request.Resource, request.NodeStatus = size, statusOf(original)
	request.NodeStatus.ContainersStatuses = nil // The RM reads only the list below.
	if step.Hidden {
		hide(request.NodeStatus)
	}
	for _, status := range request.GetContainerStatuses() {
		name, ended := status.GetContainerId().Name(), status.GetContainerState() == yarnpb.ContainerStateProto_C_COMPLETE
		for _, c := range step.Containers {
			if c.ID == name && c.Opportunistic {
				status.ExecutionType = yarnpb.ExecutionTypeProto_OPPORTUNISTIC.Enum()
			}
			if ended && c.ID == name && c.ExitStatus != status.GetContainerExitStatus() {
				status.ContainerExitStatus, status.Diagnostics = new(c.ExitStatus), new(abortedNote+status.GetDiagnostics())
			}
		}
	}
	return request
}

// registeredContainers returns a registration's containers as a heartbeat would
// list them. Its node status lacks those that have only just completed.
func registeredContainers(request *yarnpb.RegisterNodeManagerRequestProto) []*yarnpb.ContainerStatusProto {
	statuses := slices.Clone(request.GetNodeStatus().GetContainersStatuses())
	for _, c := range request.GetContainerStatuses() {
		if slices.ContainsFunc(statuses, func(s *yarnpb.ContainerStatusProto) bool { return proto.Equal(s.GetContainerId(), c.GetContainerId()) }) {
			continue
		}
		statuses = append(statuses, &yarnpb.ContainerStatusProto{
			ContainerId:   c.GetContainerId(),
			State:         c.ContainerState,
			Diagnostics:   c.Diagnostics,
			ExitStatus:    c.ContainerExitStatus,
			Capability:    c.GetResource(),
			ExecutionType: c.ExecutionType,
		})
	}
	return statuses
}

func statusOf(request *yarnpb.RegisterNodeManagerRequestProto) *yarnpb.NodeStatusProto {
	status := &yarnpb.NodeStatusProto{
		NodeId:           request.GetNodeId(),
		NodeHealthStatus: &yarnpb.NodeHealthStatusProto{IsNodeHealthy: new(true)},
	}
	proto.Merge(status, request.GetNodeStatus())
	return status
}

func hide(status *yarnpb.NodeStatusProto) {
	status.NodeHealthStatus = &yarnpb.NodeHealthStatusProto{
		IsNodeHealthy: new(false),
		HealthReport:  new("Bobbin is setting the size of this node"),
	}
}
