//go:build e2e

package yarnproto

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

func eventually(t *testing.T, condition func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, condition, time.Minute, 50*time.Millisecond)
}

// troubledRelay passes a NodeManager's calls on, but for the first of each kind.
type troubledRelay struct {
	*Client
	registrations, heartbeats atomic.Int32
	ended                     atomic.Pointer[yarnpb.ContainerStatusProto]
}

func (r *troubledRelay) RegisterNodeManager(ctx context.Context, request *yarnpb.RegisterNodeManagerRequestProto) (*yarnpb.RegisterNodeManagerResponseProto, error) {
	if r.registrations.Add(1) == 1 {
		return nil, ErrHangUp
	}
	return r.Client.RegisterNodeManager(ctx, request)
}

func (r *troubledRelay) NodeHeartbeat(ctx context.Context, request *heartbeat) (*heartbeatAnswer, error) {
	if r.heartbeats.Add(1) == 1 {
		return nil, errors.New("not this one")
	}
	for _, status := range request.GetNodeStatus().GetContainersStatuses() {
		if status.GetState() == yarnpb.ContainerStateProto_C_COMPLETE {
			r.ended.Store(status)
		}
	}
	return r.Client.NodeHeartbeat(ctx, request)
}

// submit submits an application whose master exits with status 7.
func submit(t *testing.T, c *Client) (id string) {
	var created yarnpb.GetNewApplicationResponseProto
	require.NoError(t, c.call(t.Context(), clientService, "getNewApplication", new(yarnpb.GetNewApplicationRequestProto), &created))
	id = created.GetApplicationId().Name()
	body := fmt.Sprintf(`{"application-id": %q, "max-app-attempts": 1, "resource": {"memory": 2048, "vCores": 2},
		"am-container-spec": {"commands": {"command": "exit 7"}}}`, id)
	response, err := http.Post(c.rms[0].web.String()+"/ws/v1/cluster/apps?user.name="+c.user, "application/json", strings.NewReader(body))
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusAccepted, response.StatusCode)
	return id
}

func TestRealHadoop(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	home, err := localhadoop.Install(ctx, logrus.New())
	require.NoError(t, err)
	cluster, err := home.NewCluster(dir, localhadoop.Options{Properties: settings{
		"yarn.nodemanager.resource.memory-mb":  "4096",
		"yarn.nodemanager.resource.cpu-vcores": "4",
		"yarn.acl.enable":                      "true",
		"yarn.admin.acl":                       "operator",
	}})
	require.NoError(t, err)
	defer cluster.Close()
	conf, err := site.Load(cluster.ConfDir)
	require.NoError(t, err)
	t.Setenv("HADOOP_USER_NAME", "operator")
	c, err := NewClient(conf)
	require.NoError(t, err)
	defer c.Close()
	_, err = cluster.StartRM(ctx)
	require.NoError(t, err)

	t.Run("an empty cluster", func(t *testing.T) {
		configured, err := MaximumContainer(conf)
		require.NoError(t, err)
		maximum, err := c.MaximumAllocation(ctx)
		require.NoError(t, err)
		assert.Equal(t, configured, maximum)

		nodes, err := c.Nodes(ctx)
		assert.NoError(t, err)
		assert.Empty(t, nodes)
		apps, err := c.Apps(ctx)
		assert.NoError(t, err)
		assert.Empty(t, apps)
		_, err = c.Node(ctx, "127.0.0.1:1")
		assert.ErrorIs(t, err, ErrUnknownNode)
	})

	t.Run("refused resizes and labels", func(t *testing.T) {
		unknown, err := yarnpb.ParseNodeID("127.0.0.1:1")
		require.NoError(t, err)
		eventually(t, func(t *assert.CollectT) { // a starting RM is a standby for a while
			assert.ErrorIs(t, c.UpdateNodeResource(ctx, unknown, yarnpb.NewResource(0, 0)), ErrUnknownNode)
		})

		t.Setenv("HADOOP_USER_NAME", "guest")
		guest, err := NewClient(conf)
		require.NoError(t, err)
		defer guest.Close()
		err = guest.UpdateNodeResource(ctx, unknown, yarnpb.NewResource(0, 0))
		require.ErrorContains(t, err, "YarnException")
		assert.ErrorContains(t, err, "guest")
		assert.ErrorContains(t, err, "yarn.admin.acl")
		assert.NotContains(t, err.Error(), "\n")

		assert.ErrorContains(t, guest.SetNodeLabel(ctx, unknown, "gpu"), "add guest to the ResourceManager's yarn.admin.acl")
		assert.ErrorContains(t, c.SetNodeLabel(ctx, unknown, "gpu"), "set yarn.node-labels.enabled")
	})

	app := submit(t, c)
	t.Run("demand", func(t *testing.T) {
		want := Request{ID: -1, ResourceName: "*", Capability: Resource{2048, 2}, Containers: 1, RelaxLocality: true}
		eventually(t, func(t *assert.CollectT) {
			apps, err := c.Apps(ctx)
			require.NoError(t, err)
			require.Len(t, apps, 1)
			got := apps[0]
			assert.Equal(t, App{
				ID: app, Queue: "root.default", Name: got.Name, User: got.User, Started: got.Started,
				State: "ACCEPTED", Diagnostics: got.Diagnostics, Requests: []Request{want},
			}, got)
			assert.NotEmpty(t, got.Diagnostics)
			assert.NotEmpty(t, got.User)
			assert.WithinDuration(t, time.Now(), got.Started, time.Hour)
			metrics, err := c.Metrics(ctx)
			require.NoError(t, err)
			assert.Equal(t, Metrics{AppsPending: 1, ContainersPending: 1, Pending: want.Capability}, metrics)

			load := Load{AppsSubmitted: 1, AppsPending: 1, ContainersPending: 1, Pending: want.Capability}
			for byLeaf, path := range map[bool]string{false: "root", true: "root.default"} {
				loads, err := c.Loads(ctx, byLeaf)
				require.NoError(t, err)
				assert.Equal(t, map[string]Load{path: load}, loads)
			}
		})
	})

	t.Run("a NodeManager behind a relay", func(t *testing.T) {
		relay := &troubledRelay{Client: c}
		address := listen(t, func(l net.Listener) error { return ServeResourceTracker(t.Context(), l, relay) })
		nm, err := child.Start(cluster.Command("nodemanager", "-D"+trackerService.key+"="+address), filepath.Join(dir, "nm.log"))
		require.NoError(t, err)
		defer nm.Kill()

		eventually(t, func(t *assert.CollectT) { assert.NotNil(t, relay.ended.Load(), nm.LogTail()) })
		ended := relay.ended.Load()
		assert.EqualValues(t, 7, ended.GetExitStatus())
		assert.Contains(t, ended.GetDiagnostics(), ended.GetContainerId().Name())
		assert.EqualValues(t, 2, relay.registrations.Load())

		nodes, err := c.Nodes(ctx)
		require.NoError(t, err)
		require.Len(t, nodes, 1)
		assert.NotEmpty(t, nodes[0].HTTPAddress)
		id, err := yarnpb.ParseNodeID(nodes[0].Address)
		require.NoError(t, err)
		size := Resource{3072, 3}
		require.NoError(t, c.UpdateNodeResource(ctx, id, yarnpb.NewResource(size.MemoryMB, size.VCores)))
		shows := func(want Node) {
			eventually(t, func(t *assert.CollectT) {
				node, err := c.Node(ctx, id.Address())
				require.NoError(t, err)
				assert.WithinDuration(t, time.Now(), time.UnixMilli(node.LastHealthUpdate), time.Hour)
				want.LastHealthUpdate = node.LastHealthUpdate
				assert.Equal(t, want, node)
				assert.Equal(t, size, node.Size())

				reports, err := c.NodeReports(ctx, want.State)
				require.NoError(t, err)
				require.Len(t, reports, 1)
				want.LastHealthUpdate, want.HTTPAddress = reports[0].LastHealthUpdate, nodes[0].HTTPAddress
				assert.Equal(t, want, reports[0], "over IPC")
			})
		}
		shows(Node{Address: id.Address(), HTTPAddress: nodes[0].HTTPAddress, Rack: "/default-rack", State: "RUNNING", Total: size, InScheduler: true, Available: size})

		go nm.Stop(time.Minute)
		shows(Node{Address: id.Address(), Rack: "/default-rack", State: "SHUTDOWN", Total: size})
	})
}
