package mesos

import (
	"cmp"
	"fmt"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesosapi"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

func offerOf(offer *mesospb.Offer) core.Offer {
	return core.Offer{
		ID:     offer.GetId().GetValue(),
		Agent:  offer.GetAgentId().GetValue(),
		Host:   mesosapi.Host(offer.GetHostname(), offer.GetAttributes()),
		Pool:   poolOf(offer.GetResources()),
		Window: windowOf(offer.GetUnavailability()),
	}
}

func maintenanceOf(offer *mesospb.InverseOffer) core.Maintenance {
	return core.Maintenance{ID: offer.GetId().GetValue(), Agent: offer.GetAgentId().GetValue(), Window: windowOf(offer.GetUnavailability())}
}

func windowOf(unavailability *mesospb.Unavailability) (w core.Window) {
	if unavailability != nil {
		w.Start = time.Unix(0, unavailability.GetStart().GetNanoseconds())
	}
	if length := unavailability.GetDuration(); length != nil {
		w.End = w.Start.Add(time.Duration(length.GetNanoseconds()))
	}
	return w
}

func statusOf(status *mesospb.TaskStatus) core.Status {
	update := core.Status{
		ID:      status.GetTaskId().GetValue(),
		Agent:   status.GetAgentId().GetValue(),
		State:   core.TaskEnded,
		Revoked: status.GetReason() == mesospb.TaskStatus_REASON_CONTAINER_PREEMPTED,
	}
	if status.GetSource() == mesospb.TaskStatus_SOURCE_EXECUTOR {
		update.Used = len(status.GetLabels().GetLabels()) > 0
		update.Rejected = status.GetState() == mesospb.TaskState_TASK_FAILED && !update.Used
	} else {
		update.Rejected = status.GetState() == mesospb.TaskState_TASK_ERROR
	}
	switch status.GetState() {
	case mesospb.TaskState_TASK_STAGING, mesospb.TaskState_TASK_STARTING:
		update.State = core.TaskStaging
	case mesospb.TaskState_TASK_RUNNING:
		update.State = core.TaskRunning
	case mesospb.TaskState_TASK_KILLING:
		update.State = core.TaskKilling
	case mesospb.TaskState_TASK_UNREACHABLE:
		update.State = core.TaskUnreachable
	default:
		update.Message = causeOfEnd(status)
		if status.Timestamp != nil && status.GetSource() != mesospb.TaskStatus_SOURCE_MASTER {
			update.EndedAt = time.UnixMilli(int64(status.GetTimestamp() * 1000))
		}
	}
	labels := labelsOf(status.GetLabels())
	update.Address, update.Excluded, update.Used = labels[task.AddressLabel], labels[task.ExcludedLabel] != "", update.Used && labels[task.UnusedLabel] == ""
	update.Upgradable, update.Binary = labels[task.UpgradableLabel] != "", labels[task.BinaryLabel]
	if update.FailedUpgrade = labels[task.FailedUpgradeLabel]; update.FailedUpgrade != "" {
		update.Message = status.GetMessage()
	}
	update.HeartbeatInterval, _ = time.ParseDuration(labels[task.HeartbeatLabel]) // Without one, silence is not judged.
	return update
}

// causeOfEnd says how and why a task has ended.
func causeOfEnd(status *mesospb.TaskStatus) string {
	cause := cmp.Or(status.GetMessage(), status.GetReason().String())
	if status.GetReason() == mesospb.TaskStatus_REASON_CONTAINER_LIMITATION_MEMORY {
		cause = "out of memory, so raise nodemanager.jvmMaxMemoryMB or find the container that outgrew its size: " + cause
	}
	return fmt.Sprintf("%v: %s", status.GetState(), cause)
}
