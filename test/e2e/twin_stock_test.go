//go:build e2e

package e2e

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

const calculator = "yarn.scheduler.capacity.resource-calculator"

var defaultCalculator = localhadoop.Options{
	Capacity:   map[string]string{calculator: ""},
	Properties: map[string]string{"yarn.scheduler.minimum-allocation-mb": "512"},
}

func fourOnTwoVCores(s *side) string {
	return s.exits(s.app(anyApp, request{Count: 4, MemoryMB: 512, Life: 2 * life}), 4)
}

// preempt has one queue fill the cluster, and the other then take its half back.
func preempt(s *side) string {
	first := s.app(testhadoop.AppOptions{Queue: "a"}, request{Count: 8, MemoryMB: 1024})
	s.started(first, 8)
	second := s.app(testhadoop.AppOptions{Queue: "b"}, request{Count: 3, MemoryMB: 1024, Life: life})
	output := s.exits(second, 3)
	_, err := first.End(s.ctx, first.Containers()...)
	require.NoError(s.t, err)
	return fmt.Sprint(output, s.exits(first, 8))
}

// These are the RM's own settings.
var _ = addTwins(twin{
	name: "headroom beside a large request", inCI: true, machines: 3, room: resource.Of(12, 13312),
	run: func(s *side) string {
		s.started(s.app(anyApp, request{Count: 4, MemoryMB: 8192}), 3)
		s.awaitFullIfLeased()
		output := s.wordCount(localhadoop.WordCount{Maps: 2, Reducers: 1, Properties: map[string]string{slowstart: "1"}})
		s.awaitClusterMB(3 * 13312)
		return output
	},
}, twin{
	name: "small containers beside a large request", machines: 3, room: resource.Of(12, 13312), hadoop: localhadoop.Options{Capacity: manyAMs},
	run: func(s *side) string {
		s.started(s.app(anyApp, request{Count: 4, MemoryMB: 8192}), 3)
		s.began = time.Now()
		return s.exits(s.app(anyApp, request{Count: 6, MemoryMB: 1024, Life: life}), 6)
	},
}, twin{
	name: "default calculator", machines: 1, room: resource.Of(2, 2048), hadoop: defaultCalculator, run: fourOnTwoVCores,
}, twin{
	name: "default calculator on a fixed size", machines: 1, room: resource.Of(2, 2048), hadoop: defaultCalculator, run: fourOnTwoVCores,
	config: "nmInstances: {small: 1}",
}, twin{
	name: "multi-node placement", machines: 2, room: resource.Of(4, 4096), placed: onTheSameHosts,
	hadoop: localhadoop.Options{Capacity: map[string]string{
		"yarn.scheduler.capacity.multi-node-placement-enabled":                   "true",
		"yarn.scheduler.capacity.multi-node-sorting.policy.names":                "resource-based",
		"yarn.scheduler.capacity.multi-node-sorting.policy":                      "resource-based",
		"yarn.scheduler.capacity.multi-node-sorting.policy.resource-based.class": "org.apache.hadoop.yarn.server.resourcemanager.scheduler.placement.ResourceUsageMultiNodeLookupPolicy",
	}},
	run: func(s *side) string { return s.exits(s.app(anyApp, request{Count: 8, MemoryMB: 1024, Life: life}), 8) },
}, twin{
	name: "capacity preemption", machines: 2, room: resource.Of(4, 4096), run: preempt,
	hadoop: localhadoop.Options{
		Properties: map[string]string{
			"yarn.resourcemanager.scheduler.monitor.enable":                               "true",
			"yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval":        "500",
			"yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill":       "2000",
			"yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round": "1",
			"yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor": "1",
		},
		Capacity: map[string]string{
			queues + "queues": "a,b", queues + "a.capacity": "50", queues + "b.capacity": "50", queues + "a.user-limit-factor": "2",
		},
	},
}, twin{
	name: "fair preemption", machines: 2, room: resource.Of(4, 4096), run: preempt,
	hadoop: localhadoop.Options{Fair: true, Properties: map[string]string{"yarn.scheduler.fair.preemption": "true", "yarn.scheduler.fair.waitTimeBeforeKill": "2000"}},
	files: map[string]string{"fair-scheduler.xml": `<allocations>
  <defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout>
  <defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>
  <queue name="a"/><queue name="b"/>
</allocations>`},
})

func (s *side) awaitFullIfLeased() {
	if s.leased {
		s.awaitReason(map[bool]string{false: "mesos-full", true: "cluster-full"}[s.OnKubernetes()])
	}
}
