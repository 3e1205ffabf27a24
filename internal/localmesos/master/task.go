package master

import (
	"bytes"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/localmesos/link"
	"github.com/bobbin-project/bobbin/internal/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/mesos/schedulerpb"
)

// task holds its resources until its State is terminal, and its ID until the
// scheduler has acknowledged that. StatusUpdateState is what the scheduler was
// last told, and may lag behind State.
type task struct {
	holding
	*mesospb.Task
}

// newStatus returns a status from the master, which takes no acknowledgement and so has no UUID.
func newStatus(task *mesospb.TaskID, agent *mesospb.AgentID, state mesospb.TaskState, reason mesospb.TaskStatus_Reason, message string) *mesospb.TaskStatus {
	return &mesospb.TaskStatus{
		TaskId: task, AgentId: agent, State: &state, Reason: &reason, Message: &message,
		Source: mesospb.TaskStatus_SOURCE_MASTER.Enum(), Timestamp: link.Timestamp(),
	}
}

func (t *task) status(state mesospb.TaskState, reason mesospb.TaskStatus_Reason, message string) *mesospb.TaskStatus {
	status := newStatus(t.TaskId, t.AgentId, state, reason, message)
	status.ExecutorId = t.ExecutorId
	return status
}

// record keeps a status as Mesos does: without its data, and in place of the
// last if that has the same state.
func (t *task) record(status *mesospb.TaskStatus, latest mesospb.TaskState) {
	if !t.GetState().Terminal() {
		t.State = &latest
	}
	if last := len(t.Statuses) - 1; last >= 0 && t.Statuses[last].GetState() == status.GetState() {
		t.Statuses = t.Statuses[:last]
	}
	status = proto.CloneOf(status)
	status.Data = nil
	t.Statuses = append(t.Statuses, status)
}

func (f *framework) sendStatus(status *mesospb.TaskStatus) {
	f.send(&schedulerpb.Event{Type: schedulerpb.Event_UPDATE.Enum(), Update: &schedulerpb.Event_Update{Status: status}})
}

func (f *framework) update(from *agent, update link.Update) {
	f.sendStatus(update.Status)
	t := f.tasks[update.Status.TaskId.GetValue()]
	if t == nil || t.agent != from {
		return
	}
	if f.events != nil {
		t.StatusUpdateState, t.StatusUpdateUuid = update.Status.State, update.Status.Uuid
	}
	t.record(update.Status, update.Latest)
}

func (f *framework) complete(t *task) {
	delete(f.tasks, t.TaskId.GetValue())
	f.completed = appendBounded(f.completed, t.Task, maxCompletedTasks)
}

func (m *Master) acknowledge(f *framework, call *schedulerpb.Call_Acknowledge) {
	a := m.agent(call.AgentId)
	if a == nil {
		return
	}
	if t := f.tasks[call.TaskId.GetValue()]; t != nil && t.agent == a {
		if t.StatusUpdateState == nil {
			return // this master has passed on no update that could be meant
		}
		if t.StatusUpdateState.Terminal() && bytes.Equal(t.StatusUpdateUuid, call.Uuid) {
			f.complete(t)
		}
	}
	a.ToAgent.Put(link.Acknowledge{Framework: f.id, Task: call.TaskId.GetValue(), UUID: call.Uuid})
}

func (m *Master) kill(f *framework, call *schedulerpb.Call_Kill) {
	switch t := f.tasks[call.TaskId.GetValue()]; {
	case t == nil:
		f.sendStatus(m.reconciled(f, call.TaskId, call.AgentId))
	case call.AgentId == nil || m.agent(call.AgentId) == t.agent:
		t.agent.ToAgent.Put(link.Kill{Framework: f.id, Task: call.TaskId.GetValue(), Policy: call.KillPolicy})
	}
}

func (m *Master) reconcile(f *framework, named []*schedulerpb.Call_Reconcile_Task) {
	for _, t := range named {
		f.sendStatus(m.reconciled(f, t.TaskId, t.AgentId))
	}
	if len(named) == 0 {
		for _, t := range f.tasks {
			f.sendStatus(m.reconciled(f, t.TaskId, t.AgentId))
		}
	}
}

func (m *Master) reconciled(f *framework, id *mesospb.TaskID, agent *mesospb.AgentID) *mesospb.TaskStatus {
	const reason = mesospb.TaskStatus_REASON_RECONCILIATION
	t := f.tasks[id.GetValue()]
	switch {
	case t == nil && m.agent(agent) != nil:
		return newStatus(id, agent, link.Lost(f.info, mesospb.TaskState_TASK_GONE), reason, "Reconciliation: the agent has no such task")
	case t == nil:
		return newStatus(id, agent, link.Lost(f.info, mesospb.TaskState_TASK_UNKNOWN), reason, "Reconciliation: the task is unknown")
	}
	state := t.GetState()
	if t.StatusUpdateState != nil {
		state = *t.StatusUpdateState // an answer must not overtake the stream of updates
	}
	status := t.status(state, reason, "Reconciliation: the task's latest state")
	if len(t.Statuses) > 0 {
		status.Healthy = t.Statuses[len(t.Statuses)-1].Healthy
	}
	return status
}
