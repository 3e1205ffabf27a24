package bench

import (
	"context"

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// simUtilization stands for the two fields of that name in a node's report, which Bobbin reads past.
var simUtilization = []byte("\x5a\x0d\x08\x80\xf0\x01\x10\x80\xf0\x01\x1d\x00\x00\xf0\x40\x62\x0d\x08\x80\x80\x02\x10\x80\x80\x02\x1d\x00\x00\x00\x41")

// simClientPort serves the ResourceManager's client protocol, as far as the scheduler reads demand from it.
func simClientPort(c *simCluster) *ipc.Server {
	nodes := func(context.Context, *yarnpb.GetClusterNodesRequestProto) (*yarnpb.GetClusterNodesResponseProto, error) {
		var response yarnpb.GetClusterNodesResponseProto
		amounts := map[int]*yarnpb.ResourceProto{}
		amount := func(containers int) *yarnpb.ResourceProto {
			if amounts[containers] == nil {
				amounts[containers] = simResourceProto(containers)
			}
			return amounts[containers]
		}
		for _, a := range simSnapshot(c, &c.agents) {
			if a.node == "" {
				continue
			}
			report := &yarnpb.NodeReportProto{
				NodeId: &yarnpb.NodeIdProto{Host: new(a.host), Port: new(int32(31000))}, HttpAddress: new(a.host + ":31001"), RackName: new("/default-rack"),
				Used: amount(a.containers), Capability: amount(a.leases), NumContainers: new(int32(a.containers)),
				NodeState: yarnpb.NodeStateProto_NS_RUNNING.Enum(), HealthReport: new(""), LastHealthReportTime: new(int64(1700000000000)),
			}
			report.ProtoReflect().SetUnknown(simUtilization)
			response.NodeReports = append(response.NodeReports, report)
		}
		return &response, nil
	}
	// All applications are in one queue, so no reading of them can be narrowed.
	queue := func(_ context.Context, request *yarnpb.GetQueueInfoRequestProto) (*yarnpb.GetQueueInfoResponseProto, error) {
		c.Lock()
		defer c.Unlock()
		sums := &yarnpb.QueueStatisticsProto{
			NumAppsRunning: new(int64(len(c.apps))), AllocatedContainers: new(int64(len(c.running))), PendingContainers: new(int64(len(c.pending))),
		}
		root := &yarnpb.QueueInfoProto{QueueName: new("root"), QueueStatistics: sums}
		if request.GetIncludeChildQueues() {
			root.ChildQueues = []*yarnpb.QueueInfoProto{{QueueName: new("default"), QueueStatistics: sums}}
		}
		return &yarnpb.GetQueueInfoResponseProto{QueueInfo: root}, nil
	}
	return &ipc.Server{
		Protocol: "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB",
		Methods:  map[string]ipc.Method{"getClusterNodes": ipc.Handle(nodes), "getQueueInfo": ipc.Handle(queue)},
	}
}

// simResourceProto repeats its two fields in its list, as Hadoop does.
func simResourceProto(containers int) *yarnpb.ResourceProto {
	amount := yarnpb.NewResource(simMB(containers), int32(containers))
	amount.ResourceValueMap = []*yarnpb.ResourceInformationProto{
		{Key: new("memory-mb"), Value: new(simMB(containers)), Units: new("Mi")},
		{Key: new("vcores"), Value: new(int64(containers)), Units: new("")},
	}
	return amount
}
