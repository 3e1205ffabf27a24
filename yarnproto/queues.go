package yarnproto

import (
	"context"
	"math"
	"strings"
)

// A Queue is a queue of the RM's scheduler.
type Queue struct {
	Path string // An example is root.default.
	Fair bool   // It is the Fair scheduler's, and has only the fields from MostApps on.

	// These are the Capacity scheduler's settings for the default partition.
	Labels      []string // The queue may use these, and "*" stands for all.
	MaxCapacity float64  // It is in percent of its parent's.
	// These three are zero for a queue that has others below it.
	UserLimitFactor float64
	MasterShare     float64 // ApplicationMasters may take this share of the queue.
	DefaultLabel    string  // It is for the requests that name none, and is empty for the default partition.

	// MostApps is how many applications may run at once. It is 0 if there is no limit, or the RM does not show it.
	MostApps int
	// Containers has, by label, the partitions of which the queue may not use all. Masters has
	// those in which its ApplicationMasters have a limit.
	Containers, Masters map[string]Share
	Users               map[string]QueueUser // These are for the default partition.
}

// A Share is how much somebody has now, and may have.
type Share struct{ Used, Most Resource }

// A QueueUser is one who has applications in a queue.
type QueueUser struct {
	Containers, Masters Share
	// Inactive is true if the limit on ApplicationMasters holds back all of the user's applications there.
	Inactive bool
}

// Queues returns the queues below the root, each before its children. Under another
// scheduler than Capacity there are none.
func (c *Client) Queues(ctx context.Context) ([]Queue, error) {
	queues, err := c.AllQueues(ctx)
	if len(queues) > 0 && queues[0].Fair {
		return nil, err
	}
	return queues, err
}

// AllQueues is like [Client.Queues], and knows the Fair scheduler too.
func (c *Client) AllQueues(ctx context.Context) ([]Queue, error) {
	scheduler, err := get[struct {
		SchedulerInfo struct {
			queueJSON
			RootQueue fairQueueJSON
		}
	}](ctx, c, "scheduler", nil, "scheduler")
	return append(scheduler.SchedulerInfo.below("root"), scheduler.SchedulerInfo.RootQueue.below()...), err
}

type queueJSON struct {
	QueueName, DefaultNodeLabelExpression                      string
	NodeLabels                                                 list[string]
	MaxCapacity, UserLimitFactor, ConfiguredMaxAMResourceLimit float64
	MaxParallelApps                                            int
	Queues                                                     struct{ Queue list[queueJSON] }

	Capacities struct {
		QueueCapacitiesByPartition list[struct {
			PartitionName        string
			AbsoluteMaxCapacity  float64
			EffectiveMaxResource resourceJSON
		}]
	}
	Resources struct {
		ResourceUsagesByPartition list[struct {
			PartitionName         string
			Used, AMUsed, AMLimit resourceJSON
		}]
	}
	UserAMResourceLimit resourceJSON
	Users               struct {
		User list[struct {
			Username                                         string
			ResourcesUsed, UserResourceLimit, AMResourceUsed resourceJSON
			NumActiveApplications, NumPendingApplications    int
		}]
	}
}

// below builds the paths itself, since Hadoop 3.3 does not give them.
func (q queueJSON) below(path string) (queues []Queue) {
	for _, child := range q.Queues.Queue {
		path := path + "." + child.QueueName
		queues = append(append(queues, child.export(path)), child.below(path)...)
	}
	return queues
}

func (q queueJSON) export(path string) Queue {
	queue := Queue{
		Path: path, Labels: q.NodeLabels, MaxCapacity: q.MaxCapacity, UserLimitFactor: q.UserLimitFactor, MasterShare: q.ConfiguredMaxAMResourceLimit,
		DefaultLabel: strings.TrimSpace(strings.TrimPrefix(q.DefaultNodeLabelExpression, "<DEFAULT_PARTITION>")),
		MostApps:     q.MaxParallelApps % math.MaxInt32, Containers: map[string]Share{}, Masters: map[string]Share{}, Users: map[string]QueueUser{},
	}
	used := map[string]resourceJSON{}
	for _, p := range q.Resources.ResourceUsagesByPartition {
		used[p.PartitionName], queue.Masters[p.PartitionName] = p.Used, shareOf(p.AMUsed, p.AMLimit)
	}
	for _, p := range q.Capacities.QueueCapacitiesByPartition {
		if p.AbsoluteMaxCapacity < 100 {
			queue.Containers[p.PartitionName] = shareOf(used[p.PartitionName], p.EffectiveMaxResource)
		}
	}
	for _, u := range q.Users.User {
		queue.Users[u.Username] = QueueUser{
			Containers: shareOf(u.ResourcesUsed, u.UserResourceLimit), Masters: shareOf(u.AMResourceUsed, q.UserAMResourceLimit),
			Inactive: u.NumActiveApplications == 0 && u.NumPendingApplications > 0,
		}
	}
	return queue
}

type fairQueueJSON struct {
	QueueName                                     string // It is the whole path.
	MaxApps                                       int
	UsedResources, MaxResources, ClusterResources resourceJSON
	AMUsedResources, AMMaxResources               resourceJSON
	ChildQueues                                   struct{ Queue list[fairQueueJSON] }
}

func (q fairQueueJSON) below() (queues []Queue) {
	for _, child := range q.ChildQueues.Queue {
		queue := Queue{Path: child.QueueName, Fair: true, MostApps: child.MaxApps % math.MaxInt32}
		if child.MaxResources != child.ClusterResources {
			queue.Containers = map[string]Share{"": shareOf(child.UsedResources, child.MaxResources)}
		}
		if child.AMMaxResources.MemoryMB > 0 {
			queue.Masters = map[string]Share{"": shareOf(child.AMUsedResources, child.AMMaxResources)}
		}
		queues = append(append(queues, queue), child.below()...)
	}
	return queues
}

func shareOf(used, most resourceJSON) Share { return Share{Resource(used), Resource(most)} }
