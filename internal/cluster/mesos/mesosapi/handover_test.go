package mesosapi

import (
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
)

func TestSuccessorListsWhatWasTakenOrEndedAndNoOtherTask(t *testing.T) {
	newExecutor := func() *Executor {
		e, err := NewExecutor(agentVariables("127.0.0.1:0", nil).get, logrus.New())
		require.NoError(t, err)
		return e
	}
	old, next := newExecutor(), newExecutor()
	for _, id := range []string{"taken", "ended", "on its way"} {
		old.outbox.launched(&mesospb.TaskInfo{TaskId: &mesospb.TaskID{Value: &id}})
	}
	old.Update(&mesospb.TaskStatus{TaskId: &mesospb.TaskID{Value: new("ended")}, State: mesospb.TaskState_TASK_FINISHED.Enum()})

	next.Resume(old.Handover([]string{"taken"}))

	subscribe := next.outbox.unacknowledged()
	var listed []string
	for _, task := range subscribe.GetUnacknowledgedTasks() {
		listed = append(listed, task.GetTaskId().GetValue())
	}
	assert.ElementsMatch(t, []string{"taken", "ended"}, listed)
	require.Len(t, subscribe.GetUnacknowledgedUpdates(), 1)
	assert.Equal(t, old.outbox.updates[0].status.GetUuid(), subscribe.GetUnacknowledgedUpdates()[0].GetStatus().GetUuid())
	assert.Len(t, old.outbox.tasks, 3, "the old executor runs on if the exec fails")
}
