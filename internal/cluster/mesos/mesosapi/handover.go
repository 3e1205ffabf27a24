package mesosapi

import (
	"slices"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/executorpb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
)

// Handover returns what another program in this process must subscribe with to go on in the
// executor's place. An agent takes a new subscription of a running executor at any time, with
// or without checkpointing, and then drops each staged task that it does not list.
//
// So it lists only the tasks that were taken, or that have an update. Any other is still on
// its way to the caller, and would never be ended.
func (e *Executor) Handover(taken []string) *executorpb.Call_Subscribe {
	list := e.outbox.unacknowledged()
	list.UnacknowledgedTasks = slices.DeleteFunc(list.UnacknowledgedTasks, func(t *mesospb.TaskInfo) bool {
		id := t.GetTaskId().GetValue()
		return !slices.Contains(taken, id) && !slices.ContainsFunc(list.UnacknowledgedUpdates, func(u *executorpb.Call_Update) bool {
			return u.GetStatus().GetTaskId().GetValue() == id
		})
	})
	return list
}

// Resume takes the result of Handover. It must come before Run.
func (e *Executor) Resume(list *executorpb.Call_Subscribe) {
	for _, t := range list.GetUnacknowledgedTasks() {
		e.outbox.launched(t)
	}
	for _, u := range list.GetUnacknowledgedUpdates() {
		e.outbox.add(u.GetStatus())
	}
}
