package mesos

import (
	"strconv"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

var taskStates = map[cluster.State]mesospb.TaskState{
	cluster.Running:  mesospb.TaskState_TASK_RUNNING,
	cluster.Stopping: mesospb.TaskState_TASK_KILLING,
	cluster.Stopped:  mesospb.TaskState_TASK_KILLED,
	cluster.Failed:   mesospb.TaskState_TASK_FAILED,
}

// taskStatus puts into labels what statusOf reads at the scheduler's end.
func taskStatus(s cluster.Status) *mesospb.TaskStatus {
	var labels []*mesospb.Label
	add := func(has bool, key, value string) {
		if has {
			labels = append(labels, label(key, value))
		}
	}
	add(s.Address != "", task.AddressLabel, s.Address)
	add(s.HeartbeatInterval > 0, task.HeartbeatLabel, s.HeartbeatInterval.String())
	add(s.Upgradable, task.UpgradableLabel, "true")
	add(s.Binary != "", task.BinaryLabel, s.Binary)
	add(s.FailedUpgrade != "", task.FailedUpgradeLabel, s.FailedUpgrade)
	add(s.Excluded, task.ExcludedLabel, "true")
	add(s.Unused, task.UnusedLabel, "true")
	return status(s.ID, taskStates[s.State], s.Message, labels...)
}

// leaseEnd is the only status that a lease ever has. An earlier one that no
// scheduler acknowledges would hold this one back at the agent for up to ten minutes.
//
// The containers go in the message and in labels, not in data, which the master drops.
func leaseEnd(release ledger.Release) *mesospb.TaskStatus {
	state := mesospb.TaskState_TASK_FINISHED
	if release.Revoked {
		state = mesospb.TaskState_TASK_KILLED
	}
	if len(release.Containers) == 0 {
		return status(release.Lease, state, release.String(), label(task.UnusedLabel, "true"))
	}
	var labels []*mesospb.Label
	for _, c := range release.Containers {
		state = stateOf(c.ExitStatus)
		labels = append(labels, label(c.ID, strconv.Itoa(int(c.ExitStatus))))
	}
	return status(release.Lease, state, release.String(), labels...)
}

// stateOf maps YARN's ContainerExitStatus. Those from -100 to -109 each mean that
// YARN stopped the container, but for -101, a failed disk.
func stateOf(exitStatus int32) mesospb.TaskState {
	switch {
	case exitStatus == 0:
		return mesospb.TaskState_TASK_FINISHED
	case exitStatus <= -100 && exitStatus >= -109 && exitStatus != -101:
		return mesospb.TaskState_TASK_KILLED
	}
	return mesospb.TaskState_TASK_FAILED
}

func status(taskID string, state mesospb.TaskState, message string, labels ...*mesospb.Label) *mesospb.TaskStatus {
	return &mesospb.TaskStatus{
		TaskId:  &mesospb.TaskID{Value: &taskID},
		State:   &state,
		Message: &message,
		Labels:  &mesospb.Labels{Labels: labels},
	}
}

func label(key, value string) *mesospb.Label { return &mesospb.Label{Key: &key, Value: &value} }

func labelsOf(labels *mesospb.Labels) map[string]string {
	values := map[string]string{}
	for _, l := range labels.GetLabels() {
		values[l.GetKey()] = l.GetValue()
	}
	return values
}
