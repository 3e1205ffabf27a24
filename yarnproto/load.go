package yarnproto

import (
	"context"
	"errors"
	"strings"

	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// RootQueue is the path of the queue that has all others below it.
const RootQueue = "root"

// A Load is the sums of one queue. Containers and resources count the default partition only.
type Load struct {
	AppsSubmitted, AppsPending, AppsRunning                    int64
	ContainersPending, ContainersAllocated, ContainersReserved int64
	Pending, Allocated                                         Resource
}

// Loads returns, by path, that of the root queue alone, or with byLeaf those of the queues
// that have no others below them. It goes over IPC, and costs the ResourceManager far less
// than [Client.Metrics], but for a line in its audit log.
func (c *Client) Loads(ctx context.Context, byLeaf bool) (map[string]Load, error) {
	request := &yarnpb.GetQueueInfoRequestProto{QueueName: new(RootQueue), IncludeChildQueues: &byLeaf, Recursive: &byLeaf}
	var response yarnpb.GetQueueInfoResponseProto
	if err := c.call(ctx, clientService, "getQueueInfo", request, &response); err != nil {
		return nil, err
	}
	if response.GetQueueInfo().GetQueueStatistics() == nil {
		return nil, errors.New("the ResourceManager's scheduler keeps no sums for its queues")
	}
	loads := map[string]Load{}
	addLeaves(loads, RootQueue, response.GetQueueInfo())
	return loads, nil
}

// addLeaves builds the paths itself, since a scheduler may give a queue's path or only its last part.
func addLeaves(loads map[string]Load, path string, queue *yarnpb.QueueInfoProto) {
	for _, child := range queue.GetChildQueues() {
		name := child.GetQueueName()
		addLeaves(loads, path+"."+name[strings.LastIndex(name, ".")+1:], child)
	}
	if s := queue.GetQueueStatistics(); len(queue.GetChildQueues()) == 0 {
		loads[path] = Load{
			AppsSubmitted: s.GetNumAppsSubmitted(), AppsPending: s.GetNumAppsPending(), AppsRunning: s.GetNumAppsRunning(),
			ContainersPending: s.GetPendingContainers(), ContainersAllocated: s.GetAllocatedContainers(), ContainersReserved: s.GetReservedContainers(),
			Pending:   Resource{s.GetPendingMemoryMB(), int32(s.GetPendingVCores())},
			Allocated: Resource{s.GetAllocatedMemoryMB(), int32(s.GetAllocatedVCores())},
		}
	}
}
