package relay

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

type (
	request  = yarnpb.NodeHeartbeatRequestProto
	response = yarnpb.NodeHeartbeatResponseProto
)

func apps(ids ...int32) (apps []*yarnpb.ApplicationIdProto) {
	for _, id := range ids {
		apps = append(apps, &yarnpb.ApplicationIdProto{Id: &id})
	}
	return apps
}

func TestOrdersReachTheNMOnceAndTheRMsSizeNever(t *testing.T) {
	l := ledger.New(time.Time{}, resource.Amount{}, resource.Amount{})
	var o orders
	o.restart(&yarnpb.RegisterNodeManagerResponseProto{})
	o.absorb(&request{}, &response{ApplicationsToCleanup: apps(1), Resource: yarnpb.NewResource(9, 9), TokenSequenceNo: new(int64(7))})
	o.absorb(&request{}, &response{ApplicationsToCleanup: apps(2), TokenSequenceNo: new(int64(8))})

	first := o.next(math.MaxInt32, nmInterval, l, new(types), nil)
	assert.Len(t, first.GetApplicationsToCleanup(), 2)
	assert.Nil(t, first.GetResource())
	assert.Zero(t, first.GetResponseId(), "the ID wraps as Hadoop's does")
	assert.Same(t, first, o.repeat(math.MaxInt32), "a reply that was lost is sent again")
	assert.Nil(t, o.repeat(0))

	l.Grant(time.Time{}, "lease", resource.Of(1, 1024), task.LeaseData{IdleTimeout: time.Minute})
	second := o.next(0, nmInterval, l, new(types), nil)
	assert.Empty(t, second.GetApplicationsToCleanup())
	assert.EqualValues(t, 8, second.GetTokenSequenceNo())
	assert.EqualValues(t, 1024, second.GetResource().GetMemory())
	assert.EqualValues(t, 1, second.GetNextHeartBeatInterval())
}

func TestOrdersOutlastAResyncButKeysDoNot(t *testing.T) {
	l := ledger.New(time.Time{}, resource.Amount{}, resource.Amount{})
	var o orders
	o.restart(&yarnpb.RegisterNodeManagerResponseProto{})
	o.absorb(&request{}, &response{ApplicationsToCleanup: apps(1), NmTokenMasterKey: &yarnpb.MasterKeyProto{}})
	o.absorb(&request{}, &response{NodeAction: yarnpb.NodeActionProto_RESYNC.Enum()})
	require.Equal(t, yarnpb.NodeActionProto_RESYNC, o.next(4, nmInterval, l, new(types), nil).GetNodeAction())

	o.restart(&yarnpb.RegisterNodeManagerResponseProto{})
	reply := o.next(0, nmInterval, l, new(types), nil)
	assert.Equal(t, yarnpb.NodeActionProto_NORMAL, reply.GetNodeAction())
	assert.Len(t, reply.GetApplicationsToCleanup(), 1)
	assert.Nil(t, reply.GetNmTokenMasterKey())
}

func TestWhatTheNMSaysOnceReachesTheRMOnce(t *testing.T) {
	var r report
	r.absorb(&request{NodeStatus: &yarnpb.NodeStatusProto{KeepAliveApplications: apps(1)}, NodeLabels: &yarnpb.NodeLabelsProto{}})
	r.absorb(&request{NodeStatus: &yarnpb.NodeStatusProto{KeepAliveApplications: apps(2)}})

	first := r.next(ledger.Step{}, nil)
	assert.Len(t, first.GetNodeStatus().GetKeepAliveApplications(), 2)
	assert.NotNil(t, first.GetNodeLabels())

	r.absorb(&request{NodeStatus: &yarnpb.NodeStatusProto{KeepAliveApplications: apps(3)}})
	assert.Same(t, first, r.next(ledger.Step{Repeat: true}, nil), "the RM would ignore news in a repeat")

	r.answered(&response{ResponseId: new(int32(1))})
	second := r.next(ledger.Step{}, nil)
	assert.EqualValues(t, 1, second.GetNodeStatus().GetResponseId())
	assert.Len(t, second.GetNodeStatus().GetKeepAliveApplications(), 1)
	assert.Nil(t, second.GetNodeLabels())
}

func TestTheRMHearsOfAnEndAsTheLedgerSays(t *testing.T) {
	killed := &yarnpb.ContainerStatusProto{State: yarnpb.ContainerStateProto_C_COMPLETE.Enum(), ExitStatus: new(int32(-106))}

	assert.Equal(t, yarnpb.ContainerStateProto_C_RUNNING, asLedgerSays(killed, ledger.Container{}).GetState())
	aborted := asLedgerSays(killed, ledger.Container{Complete: true, ExitStatus: ledger.Aborted})
	assert.EqualValues(t, ledger.Aborted, aborted.GetExitStatus())
	assert.Contains(t, aborted.GetDiagnostics(), "Bobbin ended this container")
}
