package nmexecutor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/mesos/executorpb"
	"github.com/bobbin-project/bobbin/internal/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/resource"
	"github.com/bobbin-project/bobbin/internal/task"
)

func TestLeaseThatComesWhileTheNodeManagerStopsIsReleased(t *testing.T) {
	const lease = "lease.a.1x1024." + nodeID
	n := &node{ledger: ledger.New(time.Now(), resource.Amount{}, resource.Amount{})}
	events := make(chan *executorpb.Event)
	launch := &executorpb.Event{Type: executorpb.Event_LAUNCH.Enum(), Launch: &executorpb.Event_Launch{Task: &mesospb.TaskInfo{
		TaskId: &mesospb.TaskID{Value: new(lease)}, Data: task.Data{Lease: &task.LeaseData{IdleTimeout: time.Hour}}.Encode(),
	}}}

	n.stop(func(bool) {
		select {
		case events <- launch:
		case <-time.After(patience):
			assert.Fail(t, "the agent's event went unread")
		}
	}, events)

	n.ledger.Close(time.Now())
	require.Equal(t, []ledger.Release{{Lease: lease}}, n.ledger.Released())
}
