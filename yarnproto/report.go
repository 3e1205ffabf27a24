package yarnproto

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// statePrefix is what the name of a node's state has in IPC, and lacks in the REST API.
const statePrefix = "NS_"

// NodeReports is like [Client.Nodes], but goes over IPC, which costs both ends a fraction. Its
// nodes have no Marks, and their Size is the one last set, which the scheduler may not have applied yet.
func (c *Client) NodeReports(ctx context.Context, states ...string) ([]Node, error) {
	var request yarnpb.GetClusterNodesRequestProto
	for _, name := range states {
		state, known := yarnpb.NodeStateProto_value[statePrefix+name]
		if !known {
			return nil, fmt.Errorf("%q is not the state of a node", name)
		}
		request.NodeStates = append(request.NodeStates, yarnpb.NodeStateProto(state))
	}
	var response yarnpb.GetClusterNodesResponseProto
	if err := c.call(ctx, clientService, "getClusterNodes", &request, &response); err != nil {
		return nil, err
	}
	return convert(response.GetNodeReports(), nodeOf), nil
}

func nodeOf(report *yarnpb.NodeReportProto) Node {
	total, used, state := report.GetCapability(), report.GetUsed(), report.GetNodeState()
	node := Node{
		Address:          report.GetNodeId().Address(),
		HTTPAddress:      report.GetHttpAddress(),
		Rack:             report.GetRackName(),
		Label:            partition(cmp.Or(report.GetNodeLabels()...)),
		State:            strings.TrimPrefix(state.String(), statePrefix),
		Total:            Resource{total.GetMemory(), total.GetVirtualCores()},
		LastHealthUpdate: report.GetLastHealthReportTime(),
		HealthReport:     fmt.Sprintf("%.*s", longestText, report.GetHealthReport()),
		InScheduler:      state == yarnpb.NodeStateProto_NS_RUNNING || state == yarnpb.NodeStateProto_NS_DECOMMISSIONING,
	}
	node.OtherTotal, node.types = otherOf(total)
	if node.InScheduler {
		node.Used, node.Containers = Resource{used.GetMemory(), used.GetVirtualCores()}, int(report.GetNumContainers())
		node.Available = Resource{node.Total.MemoryMB - node.Used.MemoryMB, node.Total.VCores - node.Used.VCores}
		node.OtherUsed, _ = otherOf(used)
		node.OtherAvailable = node.OtherTotal.Sub(node.OtherUsed)
	}
	return node
}

// otherOf returns the other resource types of an amount, and 1 for each that it names.
func otherOf(amount *yarnpb.ResourceProto) (counts, named Counts) {
	for _, entry := range amount.GetResourceValueMap() {
		if name := entry.GetKey(); isOther(name) {
			counts, named = counts.Add(resource.Count(name, entry.GetValue())), named.Add(resource.Count(name, 1))
		}
	}
	return counts, named
}
