package relay

import (
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/test/kit/fields"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

func TestSuccessorKeepsBothSequencesAndLosesNoOrder(t *testing.T) {
	l := ledger.New(time.Now(), resource.Of(1, 1024), resource.Amount{})
	newRelay := func() *Relay {
		r := New(nil, site.New(nil), &task.NodeData{}, func(f func(time.Time, *ledger.Ledger)) { f(time.Now(), l) }, logrus.New())
		r.nmPort = nodeID.GetPort()
		return r
	}
	container := &yarnpb.ContainerStatusProto{ContainerId: &yarnpb.ContainerIdProto{Id: new(int64(1))}, Capability: yarnpb.NewResource(1024, 1)}
	beat := func(r *Relay, id int32) *response {
		reply, err := downstream{r}.NodeHeartbeat(t.Context(), &request{
			NodeStatus: &yarnpb.NodeStatusProto{NodeId: nodeID, ResponseId: &id, ContainersStatuses: []*yarnpb.ContainerStatusProto{container}},
		})
		require.NoError(t, err)
		return reply
	}

	old := newRelay()
	old.consent = &yarnpb.RegisterNodeManagerResponseProto{RmIdentifier: new(int64(7))}
	old.toNM.restart(old.consent)
	old.types.learn(new(types).toProto(resource.Amount{Other: resource.Count("licence", 2)}))
	require.ErrorContains(t, old.Unrest(), "no heartbeat")
	old.toNM.absorb(&request{}, &response{NmTokenMasterKey: key(2)})
	lost := beat(old, 0)
	fromRM := &response{ResponseId: new(int32(41)), ContainersToCleanup: []*yarnpb.ContainerIdProto{container.GetContainerId()}}
	old.toRM.answered(fromRM)
	old.toNM.absorb(&request{}, fromRM)
	require.NoError(t, old.Unrest())
	handover, err := old.Handover()
	require.NoError(t, err)

	next := newRelay()
	require.NoError(t, next.Resume(handover))
	assert.Equal(t, nodeID.Address(), next.Address())
	assert.Equal(t, resource.Count("licence", 2), (&types{granted: []string{"licence"}}).fromProto(next.types.with(resource.Amount{})).Other)
	assert.EqualValues(t, 7, next.lastConsent().GetRmIdentifier())
	upward := next.toRM.next(ledger.Step{Call: ledger.Beat, Containers: []ledger.Container{{ID: container.GetContainerId().Name()}}}, nil).GetNodeStatus()
	assert.EqualValues(t, 41, upward.GetResponseId(), "the RM drops the containers of a node that is out of sequence")
	assert.EqualValues(t, 1024, upward.GetContainersStatuses()[0].GetCapability().GetMemory())
	assert.True(t, proto.Equal(lost, beat(next, 0)), "a reply that the exec has cut off is repeated")
	assert.Len(t, beat(next, 1).GetContainersToCleanup(), 1)

	assert.ErrorContains(t, newRelay().Resume(Handover{}), "names no node")
}

func TestHandoverKnowsOfEveryField(t *testing.T) {
	const advice = "put a new field into Handover, unless New or the next heartbeat sets it, and then list it here"
	assert.Equal(t, "rm nmPort label site queueCapacity uploadsLogs keepsLogs turn outages resumed forRM forNM stirred holds node registration consent types toRM toNM", fields.Of[Relay](), advice)
	assert.Equal(t, "granted vcoresPerGB own", fields.Of[types](), advice)
	assert.Equal(t, "latest containers sent responseID", fields.Of[report](), advice)
	assert.Equal(t, "resync pending standing last", fields.Of[orders](), advice)
}
