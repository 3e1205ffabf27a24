package relay

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/test/kit/measure"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// realRM is a real RM, and its gauges.
type realRM struct {
	*localhadoop.Cluster
	b      *testing.B
	conf   *site.Config
	client *yarnproto.Client
	pid    int

	log     *bufio.Reader
	resized int // as far as the log is read
}

func startRM(b *testing.B, queues map[string]string) *realRM {
	home, err := localhadoop.Install(b.Context(), logrus.New())
	require.NoError(b, err)
	cluster, err := home.NewCluster(b.TempDir(), localhadoop.Options{
		Capacity:   queues,
		Properties: map[string]string{"yarn.nm.liveness-monitor.expiry-interval-ms": "14400000"}, // for the anchor
	})
	require.NoError(b, err)
	b.Cleanup(cluster.Close)
	process, err := cluster.StartRM(b.Context())
	require.NoError(b, err)

	rm := &realRM{Cluster: cluster, b: b, pid: process.Pid()}
	rm.conf, err = site.Load(cluster.ConfDir)
	require.NoError(b, err)
	rm.client, err = yarnproto.NewClient(rm.conf)
	require.NoError(b, err)
	b.Cleanup(func() { rm.client.Close() })
	log, err := os.Open(process.Log())
	require.NoError(b, err)
	b.Cleanup(func() { log.Close() })
	rm.log = bufio.NewReader(log)

	// A node that never sends a heartbeat gets no container, and does what the scheduler's anchor does.
	anchor := &yarnpb.NodeIdProto{Host: new(hostOf(nodes)), Port: nodeID.Port}
	_, err = rm.client.RegisterNodeManager(b.Context(), &yarnpb.RegisterNodeManagerRequestProto{NodeId: anchor, Resource: new(types).toProto(containerSize)})
	require.NoError(b, err)
	require.NoError(b, process.Await(b.Context(), "the RM to accept resizes", func() error {
		return rm.client.UpdateNodeResource(b.Context(), anchor, yarnpb.NewResource(nodes*16*1024, nodes*16))
	}))
	return rm
}

// resizes returns how many the RM's scheduler has applied. It logs a line for each.
func (rm *realRM) resizes() int {
	for {
		line, err := rm.log.ReadBytes('\n')
		if bytes.Contains(line, []byte("Update resource on node: ")) {
			rm.resized++
		}
		if err != nil {
			return rm.resized
		}
	}
}

func (rm *realRM) awaitResizes(count int) {
	require.Eventually(rm.b, func() bool { return rm.resizes() >= count }, 2*time.Minute, 20*time.Millisecond)
}

// queued returns the events that wait for the RM's dispatcher and for its scheduler.
// The RM renews the figures every second.
func (rm *realRM) queued() float64 {
	response, err := http.Get(rm.WebURL() + "/ws/v1/cluster/metrics")
	require.NoError(rm.b, err)
	defer response.Body.Close()
	var answer struct {
		ClusterMetrics struct{ RMEventQueueSize, SchedulerEventQueueSize *float64 }
	}
	require.NoError(rm.b, json.NewDecoder(response.Body).Decode(&answer))
	m := answer.ClusterMetrics
	require.NotNil(rm.b, m.SchedulerEventQueueSize, "this Hadoop does not show its event queues")
	return *m.RMEventQueueSize + *m.SchedulerEventQueueSize
}

func (rm *realRM) cpu() time.Duration {
	cost, err := measure.CostOf(rm.pid)
	require.NoError(rm.b, err)
	return cost.CPU
}
