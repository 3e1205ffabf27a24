package relay

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// heldNM calls a relay that has no RM, on the clock of a synctest bubble.
type heldNM struct {
	*Relay
	responseID int32
}

func newHeldNM() *heldNM {
	l, token := ledger.New(time.Now(), resource.Amount{}, resource.Amount{}), make(chan struct{}, 1)
	relay := New(nil, site.New(nil), &task.NodeData{}, func(f func(time.Time, *ledger.Ledger)) {
		token <- struct{}{}
		defer func() { <-token }()
		f(time.Now(), l)
	}, logrus.New())
	relay.nmPort = nodeID.GetPort()
	relay.toNM.restart(&yarnpb.RegisterNodeManagerResponseProto{})
	return &heldNM{Relay: relay}
}

func (nm *heldNM) send(ctx context.Context) (*response, error) {
	return downstream{nm.Relay}.NodeHeartbeat(ctx, &request{NodeStatus: &yarnpb.NodeStatusProto{NodeId: nodeID, ResponseId: new(nm.responseID)}})
}

// beat returns the reply, and how long it was held.
func (nm *heldNM) beat(t *testing.T) (*response, time.Duration) {
	began := time.Now()
	reply, err := nm.send(t.Context())
	require.NoError(t, err)
	nm.responseID = reply.GetResponseId()
	return reply, time.Since(began)
}

func (nm *heldNM) grant() {
	nm.turn(func(now time.Time, l *ledger.Ledger) {
		l.Grant(now, "lease", resource.Of(1, 1024), task.LeaseData{IdleTimeout: time.Minute})
	})
	nm.Wake()
}

func TestAReplyIsHeldUntilEitherSideHasNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const soon = 7 * time.Millisecond
		nm := newHeldNM()
		reply, held := nm.beat(t)
		assert.Zero(t, held, "while nothing shows that the log is followed")
		assert.Equal(t, nmInterval.Milliseconds(), reply.GetNextHeartBeatInterval())

		nm.Stir()
		_, held = nm.beat(t)
		assert.Zero(t, held, "after a line that the heartbeat may have missed")
		reply, held = nm.beat(t)
		assert.Equal(t, calmHold, held)
		assert.Equal(t, nmAtOnce.Milliseconds(), reply.GetNextHeartBeatInterval())

		time.AfterFunc(soon, nm.Stir)
		_, held = nm.beat(t)
		assert.Equal(t, soon, held)

		time.AfterFunc(soon, nm.grant)
		reply, held = nm.beat(t)
		assert.Equal(t, soon, held)
		assert.EqualValues(t, 1024, reply.GetResource().GetMemory())
		_, held = nm.beat(t)
		assert.Equal(t, nmInterval, held, "while a lease is unused")
	})
}

func TestAHeartbeatThatComesTwiceLosesNoNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nm := newHeldNM()
		nm.Stir()
		nm.beat(t)

		gone, hangUp := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, hangUp)
		_, err := nm.send(gone)
		require.ErrorIs(t, err, yarnproto.ErrHangUp)

		replies := make(chan *response)
		for range 2 {
			go func() {
				reply, _ := nm.send(t.Context())
				replies <- reply
			}()
		}
		synctest.Wait()
		nm.grant()
		for range 2 {
			assert.EqualValues(t, 1024, (<-replies).GetResource().GetMemory())
		}
	})
}
