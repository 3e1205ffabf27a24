package yarnproto

import "context"

// Metrics are the cluster's sums. Containers and resources count the default partition only.
type Metrics struct {
	// NodesKnown includes the unhealthy ones, and those that have left.
	NodesActive, NodesKnown                int
	AppsPending, AppsRunning               int
	ContainersPending, ContainersAllocated int
	Pending, Allocated, Total              Resource
}

// Metrics returns the cluster's sums, which cost the ResourceManager little.
func (c *Client) Metrics(ctx context.Context) (Metrics, error) {
	m, err := get[struct {
		ActiveNodes, TotalNodes                                       int
		AppsPending, AppsRunning                                      int
		ContainersPending, ContainersAllocated                        int
		PendingMB, AllocatedMB, TotalMB                               int64
		PendingVirtualCores, AllocatedVirtualCores, TotalVirtualCores int32
	}](ctx, c, "metrics", nil, "clusterMetrics")
	return Metrics{
		NodesActive:         m.ActiveNodes,
		NodesKnown:          m.TotalNodes,
		AppsPending:         m.AppsPending,
		AppsRunning:         m.AppsRunning,
		ContainersPending:   m.ContainersPending,
		ContainersAllocated: m.ContainersAllocated,
		Pending:             Resource{m.PendingMB, m.PendingVirtualCores},
		Allocated:           Resource{m.AllocatedMB, m.AllocatedVirtualCores},
		Total:               Resource{m.TotalMB, m.TotalVirtualCores},
	}, err
}
