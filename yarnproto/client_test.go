package yarnproto

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

type (
	heartbeat       = yarnpb.NodeHeartbeatRequestProto
	heartbeatAnswer = yarnpb.NodeHeartbeatResponseProto
)

// clientOf returns a client of one RM for each address, which has all its ports there.
func clientOf(t *testing.T, addresses ...string) *Client {
	conf := settings{rmKey + "ha.enabled": "true"}
	for i, address := range addresses {
		conf[rmKey+"ha.rm-ids"] += strconv.Itoa(i) + ","
		for _, s := range []service{trackerService, clientService, adminService, httpService} {
			conf[s.key+"."+strconv.Itoa(i)] = address
		}
	}
	c, err := NewClient(site.New(conf))
	require.NoError(t, err)
	t.Cleanup(func() { c.Close() })
	return c
}

func listen(t *testing.T, serve func(net.Listener) error) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	done := make(chan error)
	go func() { done <- serve(l) }()
	t.Cleanup(func() { assert.NoError(t, <-done) })
	return l.Addr().String()
}

// beats is a ResourceTracker that takes only heartbeats.
type beats struct {
	ResourceTracker
	answer func(context.Context, *heartbeat) (*heartbeatAnswer, error)
}

func (b beats) NodeHeartbeat(ctx context.Context, request *heartbeat) (*heartbeatAnswer, error) {
	return b.answer(ctx, request)
}

func serveBeats(t *testing.T, answer func(context.Context, *heartbeat) (*heartbeatAnswer, error)) string {
	return listen(t, func(l net.Listener) error { return ServeResourceTracker(t.Context(), l, beats{answer: answer}) })
}

func answering(calls *atomic.Int32, err error) func(context.Context, *heartbeat) (*heartbeatAnswer, error) {
	return func(context.Context, *heartbeat) (*heartbeatAnswer, error) {
		calls.Add(1)
		return &heartbeatAnswer{}, err
	}
}

func serveStandby(t *testing.T, calls *atomic.Int32) string {
	server := ipc.Server{
		Protocol: trackerProtocol,
		Throws:   "org.apache.hadoop.ipc.StandbyException",
		Methods:  map[string]ipc.Method{heartbeatMethod: ipc.Handle(answering(calls, errors.New("not active\n\tat Some.java")))},
	}
	return listen(t, func(l net.Listener) error { return server.Serve(t.Context(), l) })
}

func TestUndeclaredFieldsAreCarried(t *testing.T) {
	sent := &heartbeat{NodeAttributes: &yarnpb.NodeAttributesProto{}}
	sent.NodeAttributes.ProtoReflect().SetUnknown(protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), "gpu"))
	c := clientOf(t, serveBeats(t, func(_ context.Context, got *heartbeat) (*heartbeatAnswer, error) {
		assert.True(t, proto.Equal(sent, got), "got %v", got)
		return &heartbeatAnswer{ResponseId: new(int32(8))}, nil
	}))
	answer, err := c.NodeHeartbeat(t.Context(), sent)
	require.NoError(t, err)
	assert.EqualValues(t, 8, answer.GetResponseId())
}

func TestClientFindsTheActiveAndStaysThere(t *testing.T) {
	var passedOver, active atomic.Int32
	c := clientOf(t, serveBeats(t, answering(&passedOver, ErrHangUp)), serveStandby(t, &passedOver), serveBeats(t, answering(&active, nil)))
	for range 3 {
		_, err := c.NodeHeartbeat(t.Context(), &heartbeat{})
		require.NoError(t, err)
	}
	assert.EqualValues(t, 2, passedOver.Load())
	assert.EqualValues(t, 3, active.Load())
}

func TestErrorNamesEachAttempt(t *testing.T) {
	var calls atomic.Int32
	gone, standby := serveBeats(t, answering(&calls, ErrHangUp)), serveStandby(t, &calls)
	_, err := clientOf(t, gone, standby).NodeHeartbeat(t.Context(), &heartbeat{})
	assert.EqualError(t, err, "nodeHeartbeat at "+gone+": the connection closed without an answer; "+
		"nodeHeartbeat at "+standby+": org.apache.hadoop.ipc.StandbyException: not active")
	assert.EqualValues(t, 2, calls.Load())
}

func TestErrorOfTheActiveIsFinal(t *testing.T) {
	var calls atomic.Int32
	active := serveBeats(t, answering(&calls, errors.New("no")))
	_, err := clientOf(t, active, serveStandby(t, &calls)).NodeHeartbeat(t.Context(), &heartbeat{})
	assert.EqualError(t, err, "nodeHeartbeat at "+active+": org.apache.hadoop.yarn.exceptions.YarnException: no")
	assert.EqualValues(t, 1, calls.Load())
}

func TestCallAfterATimeoutTriesTheNextFirst(t *testing.T) {
	var calls atomic.Int32
	hung := serveBeats(t, func(ctx context.Context, _ *heartbeat) (*heartbeatAnswer, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	c := clientOf(t, hung, serveBeats(t, answering(&calls, nil)))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := c.NodeHeartbeat(ctx, &heartbeat{})
	assert.ErrorContains(t, err, hung)

	_, err = c.NodeHeartbeat(t.Context(), &heartbeat{})
	assert.NoError(t, err)
}

func TestCloseEndsCalls(t *testing.T) {
	arrived := make(chan struct{})
	c := clientOf(t, serveBeats(t, func(ctx context.Context, _ *heartbeat) (*heartbeatAnswer, error) {
		close(arrived)
		<-ctx.Done()
		return nil, ctx.Err()
	}))
	go func() {
		<-arrived
		c.Close()
	}()
	_, err := c.NodeHeartbeat(t.Context(), &heartbeat{})
	assert.ErrorIs(t, err, context.Canceled)
	_, err = c.Metrics(t.Context())
	assert.ErrorIs(t, err, net.ErrClosed)
}

func serveWeb(t *testing.T, status int, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return strings.TrimPrefix(server.URL, "http://")
}

func TestAnAnswerOverTheLimitIsRefused(t *testing.T) {
	defer func(stated int64) { maxBody = stated }(maxBody)
	maxBody = 1 << 20
	_, err := clientOf(t, serveWeb(t, http.StatusOK, strings.Repeat(" ", 1<<20)+`{"apps": null}`)).Apps(t.Context())
	assert.ErrorContains(t, err, "over the limit of 1 MiB")
}

func TestANodeManagerOrAMasterMayNotAnswerWithoutEnd(t *testing.T) {
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		digits := strings.Repeat("1", 1<<16) // A decoder holds a number whole.
		for _, err := io.WriteString(w, `{"first": `); err == nil; {
			_, err = io.WriteString(w, digits)
		}
	}))
	defer endless.Close()
	address := endless.Listener.Addr().String()

	_, err := plainNodeManagers.Apps(t.Context(), address)
	assert.ErrorContains(t, err, "over the limit of 16 MiB")
	_, err = clientOf(t, address).ownLimit(t.Context(), "application_1_0001", attemptedApp{ApplicationType: "MAPREDUCE", TrackingURL: endless.URL})
	assert.ErrorContains(t, err, "over the limit of 16 MiB")
}

func TestNodesAsksOnlyForTheStatesNamed(t *testing.T) {
	asked := make(chan []string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Query()["states"]
		_, _ = io.WriteString(w, `{"nodes": null}`)
	}))
	defer server.Close()
	c := clientOf(t, strings.TrimPrefix(server.URL, "http://"))

	_, err := c.Nodes(t.Context(), "RUNNING", "UNHEALTHY")
	require.NoError(t, err)
	assert.Equal(t, []string{"RUNNING,UNHEALTHY"}, <-asked)

	_, err = c.Nodes(t.Context())
	require.NoError(t, err)
	assert.Empty(t, <-asked)
}

func TestListsInEverySpelling(t *testing.T) {
	const request = `{"priority": 20, "resourceName": "*", "capability": {"memory": 512, "vCores": 2}, "numContainers": 3,
		"relaxLocality": true, "nodeLabelExpression": "gpu", "executionTypeRequest": {"executionType": "OPPORTUNISTIC"}}`
	one := []App{{ID: "a", Requests: []Request{{Priority: 20, ResourceName: "*", Capability: Resource{512, 2}, Containers: 3, RelaxLocality: true, Label: "gpu", Opportunistic: true}}}}
	for apps, want := range map[string][]App{
		`null`:                   nil,
		`""`:                     nil,
		`{}`:                     nil,
		`{"app": null}`:          nil,
		`{"app": [{"id": "a"}]}`: {{ID: "a"}},
		`{"app": [{"id": "a", "resourceRequests": [` + request + `]}]}`: one,
		`{"app": {"id": "a", "resourceRequests": ` + request + `}}`:     one,
	} {
		got, err := clientOf(t, serveWeb(t, http.StatusOK, `{"apps": `+apps+`}`)).Apps(t.Context())
		require.NoError(t, err, apps)
		assert.Equal(t, want, got, apps)
	}
}

func TestAppsAsTheSchedulerCountsThem(t *testing.T) {
	got, err := clientOf(t, serveWeb(t, http.StatusOK, `{"apps": {"app": [
		{"runningContainers": -1, "allocatedMB": -1, "allocatedVCores": -1},
		{"runningContainers": 2, "allocatedMB": 1536, "allocatedVCores": 3, "masterNodeId": "a:1"},
		{"resourceRequests": {"numContainers": 2, "relaxLocality": false, "placementConstraint": "notin,node,hbase"}},
		{"resourceRequests": {"resourceName": "a", "nodeLabelExpression": "<DEFAULT_PARTITION>"}}]}}`)).Apps(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []App{
		{},
		{Containers: 2, Allocated: Resource{1536, 3}, MasterNode: "a:1"},
		{Requests: []Request{{ResourceName: "*", Containers: 2, RelaxLocality: true, Scheduling: true, Constraint: "notin,node,hbase"}}},
		{Requests: []Request{{ResourceName: "a"}}},
	}, got)
}

func TestOtherResourceIsOneThatIsNeeded(t *testing.T) {
	for gpus, want := range []string{"", "yarn.io/gpu"} {
		got, err := clientOf(t, serveWeb(t, http.StatusOK, `{"apps": {"app": {"resourceRequests": {"capability": {"resourceInformations":
			{"resourceInformation": [{"name": "memory-mb", "value": 512}, {"name": "vcores", "value": 1},
			{"name": "yarn.io/gpu", "value": `+strconv.Itoa(gpus)+`}]}}}}}}`)).Apps(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, got[0].Requests[0].Other)
	}
}

func TestNodeLabelInEverySpelling(t *testing.T) {
	for labels, want := range map[string]string{`null`: "", `[]`: "", `[""]`: "", `"gpu"`: "gpu", `["gpu"]`: "gpu"} {
		got, err := clientOf(t, serveWeb(t, http.StatusOK, `{"node": {"rack": "/r1", "nodeLabels": `+labels+`}}`)).Node(t.Context(), "a:1")
		require.NoError(t, err, labels)
		assert.Equal(t, Node{Rack: "/r1", Label: want}, got, labels)
	}
}

func TestRESTPassesOverStandbys(t *testing.T) {
	redirecting := serveWeb(t, http.StatusTemporaryRedirect, "This is standby RM.")
	alone := serveWeb(t, http.StatusOK, "There is no active RM right now.\nMore")
	_, err := clientOf(t, redirecting, alone).Metrics(t.Context())
	assert.ErrorContains(t, err, redirecting+"/ws/v1/cluster/metrics: unexpected answer: 307")
	assert.ErrorContains(t, err, `"There is no active RM right now."`)

	active := serveWeb(t, http.StatusOK, `{"clusterMetrics": {"appsPending": 2}}`)
	metrics, err := clientOf(t, redirecting, alone, active).Metrics(t.Context())
	require.NoError(t, err)
	assert.Equal(t, Metrics{AppsPending: 2}, metrics)
}

// A caller registers an unknown node again, which would harm one that is there.
func TestOnlyTheResourceManagerCallsANodeUnknown(t *testing.T) {
	_, err := clientOf(t, serveWeb(t, http.StatusNotFound, "<html>is not found</html>")).Node(t.Context(), "a:1")
	assert.ErrorContains(t, err, "404")
	assert.NotErrorIs(t, err, ErrUnknownNode)
}

func TestContainersInEverySpelling(t *testing.T) {
	const attempts = `"appAttempts": {"appAttempt": [{"id": 1}]}`
	one := []Container{{ID: "c", Node: "a:1", MemoryMB: 1024, VCores: 2}}
	for containers, want := range map[string][]Container{
		`"container": {"containerId": "c", "assignedNodeId": "a:1", "allocatedMB": "1024", "allocatedVCores": "2"}`: one,
		`"container": [{"containerId": "c", "assignedNodeId": "a:1", "allocatedMB": 1024, "allocatedVCores": 2}]`:   one,
		`"container": []`: nil,
	} {
		found, err := clientOf(t, serveWeb(t, http.StatusOK, "{"+attempts+", "+containers+"}")).Containers(t.Context(), "application_1_1")
		require.NoError(t, err)
		assert.Equal(t, want, found)
	}
}
