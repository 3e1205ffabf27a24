package estimator

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// switchedRM returns an estimator of an empty RM that answers only while up is set.
func switchedRM(t *testing.T, s *runningSet, up *atomic.Bool) *YARN {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if up.Load() {
			_, _ = io.WriteString(w, `{"clusterMetrics": {}, "nodes": {}}`)
		} else {
			http.Error(w, "starting", http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	return NewYARN(clientOf(t, server), outage.New(s.log, "the ResourceManager"))
}

// clientOf takes the server for an RM's web port, and for a client port that fails every call.
func clientOf(t *testing.T, server *httptest.Server) *yarnproto.Client {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() {
		for conn, err := closed.Accept(); err == nil; conn, err = closed.Accept() {
			conn.Close()
		}
	}()
	rm, err := yarnproto.NewClient(site.New(map[string]string{
		"yarn.resourcemanager.hostname":       "127.0.0.1",
		"yarn.resourcemanager.address":        closed.Addr().String(),
		"yarn.resourcemanager.webapp.address": server.Listener.Addr().String(),
	}))
	require.NoError(t, err)
	t.Cleanup(func() {
		rm.Close()
		closed.Close()
	})
	return rm
}

func TestYARNWakesTheLoopAndOutlastsAReload(t *testing.T) {
	s := runSet(t)
	var up atomic.Bool
	up.Store(true)
	y := switchedRM(t, s, &up)
	assert.ErrorIs(t, y.Away(), errNoAnswerYet)
	s.AddYARN(y)
	s.Configure(nil, "")
	require.Eventually(t, func() bool { return s.wakes.Load() > 1 }, eventual, poll)

	assert.NoError(t, y.Away())
	assert.Equal(t, "yarn", s.Take()[0].Source)
	assert.Equal(t, "ok", s.item("yarn").State)
}

func TestOnlyALargeClusterIsLookedAtLessOften(t *testing.T) {
	assert.Less(t, restAfter(5*time.Second, 500), interval)
	assert.Equal(t, 700*time.Millisecond, restAfter(700*time.Millisecond, 10_000))
}

func TestLongListsAreKeptWhileTheMetricsStayTheSame(t *testing.T) {
	still := sums{metrics: yarnproto.Metrics{AppsPending: 1000}}
	w := watcher{sums: still, rest: restAfter(100*time.Millisecond, 1000)}
	assert.Equal(t, 2*time.Second, w.restGiven(still))
	assert.Equal(t, 100*time.Millisecond, w.restGiven(sums{metrics: yarnproto.Metrics{AppsPending: 1001}}))

	w.rest = restAfter(time.Second, 20)
	assert.Less(t, w.restGiven(still), interval)
}

func TestDemandThatStandsStillIsReadOnceASecond(t *testing.T) {
	still := sums{metrics: yarnproto.Metrics{AppsRunning: 1, ContainersPending: 6}}
	since := time.Unix(100, 0)
	w := watcher{sums: still, since: since, estimate: core.Estimate{Taken: since.Add(interval)}}
	assert.Equal(t, interval, w.lifetime(still), "just after a change")

	w.estimate.Taken = since.Add(settleTime)
	assert.Equal(t, time.Second, w.lifetime(still))
	assert.Zero(t, w.lifetime(sums{still.metrics, yarnproto.Load{ContainersPending: 5}}), "at the next change")

	w.estimate.Nodes = []core.Usage{{Label: "gpu"}}
	assert.Equal(t, interval, w.lifetime(still), "where the metrics may miss a change")
}

func TestAFullClusterIsNotLookedAtBriskly(t *testing.T) {
	var y YARN
	var w watcher
	now := time.Unix(100, 0)
	w.pace.stir(now)
	assert.Equal(t, briskInterval, y.pause(&w, now, now))
	y.SetFull(true)
	assert.Equal(t, interval, y.pause(&w, now, now))
}

func TestAnRMThatIsAwayIsNoFaultOfItsEstimator(t *testing.T) {
	s := runSet(t)
	var up atomic.Bool
	y := switchedRM(t, s, &up)
	y.away.Store(&io.EOF) // or a slow first look would count against this short patience
	const patience = 800 * time.Millisecond
	s.locked(func() { s.put(&source{name: "yarn", estimator: y, patience: patience, news: s.urgentNews}) })

	require.Eventually(t, func() bool { return len(s.messages()) > 0 }, eventual, poll)
	assert.Never(t, func() bool { return len(s.messages()) > 1 }, patience+patience/8, poll)
	assert.ErrorContains(t, y.Away(), "503")
	assert.Equal(t, "failed", s.item("yarn").State)
	assert.Contains(t, s.item("yarn").Message, "503")

	up.Store(true)
	require.Eventually(t, func() bool { return s.item("yarn").State == "ok" }, eventual, poll)
	assert.Zero(t, s.item("yarn").Restarts)
	require.Len(t, s.messages(), 2)
	assert.Contains(t, s.messages()[0], "waiting for the ResourceManager")
	assert.Contains(t, s.messages()[1], "reached the ResourceManager")
}
