//go:build e2e

package e2e

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

type request = testhadoop.Request

// life is long enough for all of a row's containers to meet.
const life = 20 * time.Second

var (
	anyApp = testhadoop.AppOptions{}

	// manyAMs lets several applications run on a small cluster. An unmanaged AM counts against the limit too.
	manyAMs = map[string]string{"yarn.scheduler.capacity.maximum-am-resource-percent": "1"}

	withConstraints = localhadoop.Options{Capacity: manyAMs, Properties: map[string]string{"yarn.resourcemanager.placement-constraints.handler": "scheduler"}}

	withOpportunistic = localhadoop.Options{Capacity: manyAMs, Properties: map[string]string{
		"yarn.resourcemanager.opportunistic-container-allocation.enabled": "true",
		"yarn.nodemanager.opportunistic-containers-max-queue-length":      "10",
	}}
)

// These are the kinds of request.
var _ = addTwins(twin{
	name: "gang", machines: 2, room: resource.Of(6, 6144), placed: onTheSameHosts,
	run: func(s *side) string {
		return s.exits(s.app(anyApp, request{Count: 12, MemoryMB: 1024, Life: life}), 12)
	},
}, twin{
	name: "anti-affinity", machines: 2, room: resource.Of(4, 4096), hadoop: withConstraints, placed: onTheSameHosts,
	run: func(s *side) string {
		return s.exits(s.app(anyApp, request{Count: 2, MemoryMB: 1024, Life: life, Tags: []string{"zk"}, Constraint: "NOTIN,NODE,zk"}), 2)
	},
}, twin{
	name: "affinity and cardinality", machines: 3, room: resource.Of(6, 6144), hadoop: withConstraints, placed: spreadAlike,
	run: func(s *side) string {
		// The other application's containers have the same tag, and count for nothing.
		web := request{Count: 6, MemoryMB: 1024, Life: life, Tags: []string{"web"}, Constraint: "CARDINALITY,NODE,web,0,1"}
		other := s.app(anyApp, request{Count: 3, MemoryMB: 1024, Life: life, Tags: []string{"web"}, Constraint: "NOTIN,NODE,web"})
		s.started(other, 3)
		app := s.app(anyApp, web,
			request{Count: 1, MemoryMB: 1024, Life: life, Priority: 1, Tags: []string{"db"}},
			request{Count: 2, MemoryMB: 1024, Life: life, Priority: 2, Tags: []string{"cache"}, Constraint: "IN,NODE,db"})
		return s.exits(other, 3) + s.exits(app, 9)
	},
}, twin{
	name: "strict locality", machines: 3, room: resource.Of(2, 2048), placed: onTheSameHosts,
	run: func(s *side) string {
		// The third container for the last host must wait, and holds back none for the second.
		on := func(host, count, priority int) request {
			return request{Count: count, MemoryMB: 1024, Life: life / 2, Priority: priority, Hosts: s.hosts[host : host+1], Strict: true}
		}
		return s.exits(s.app(anyApp, on(2, 3, 0), on(1, 2, 1)), 5)
	},
}, twin{
	name: "blacklist", machines: 2, room: resource.Of(4, 4096), placed: onTheSameHosts,
	run: func(s *side) string {
		app := s.app(anyApp)
		require.NoError(s.t, app.Blacklist(s.ctx, s.hosts[0]))
		require.NoError(s.t, app.Ask(s.ctx, request{Count: 4, MemoryMB: 1024, Life: life}))
		return s.exits(app, 4)
	},
}, twin{
	name: "resize", machines: 2, room: resource.Of(4, 4096),
	run: func(s *side) string {
		app := s.app(anyApp, request{Count: 1, MemoryMB: 1024, Life: life})
		container := s.started(app, 1)[0]
		for _, memoryMB := range []int{4096, 1024} {
			require.NoError(s.t, app.Resize(s.ctx, container, memoryMB))
			s.awaitLeasedMB(int64(memoryMB))
		}
		return s.exits(app, 1)
	},
}, twin{
	name: "label", machines: 2, room: resource.Of(4, 4096), placed: spreadAlike,
	config: "  fast: {cpu: 0, mem: 0, label: ssd}\nnmInstances: {zero: 1, fast: 1}",
	hadoop: localhadoop.Options{
		Properties: map[string]string{"yarn.node-labels.enabled": "true"},
		Capacity: map[string]string{
			queues + "accessible-node-labels.ssd.capacity":                 "100",
			queues + "default.accessible-node-labels":                      "ssd",
			queues + "default.accessible-node-labels.ssd.capacity":         "100",
			queues + "default.accessible-node-labels.ssd.maximum-capacity": "100",
			queues + "default.user-limit-factor":                           "0.5",
		},
	},
	prepare: func(s *side) { s.labelLastHost("ssd") },
	run: func(s *side) string {
		// The user's limit is a share of the whole partition, and not of what runs there.
		return s.exits(s.app(anyApp, request{Count: 3, MemoryMB: 1024, Life: life, Label: "ssd"}), 3)
	},
}, twin{
	name: "opportunistic maps", machines: 2, room: resource.Of(8, 8192), hadoop: withOpportunistic,
	run: func(s *side) string {
		return s.wordCount(localhadoop.WordCount{Maps: 4, Reducers: 1, Properties: map[string]string{"mapreduce.job.num-opportunistic-maps-percent": "100", slowstart: "1"}})
	},
}, twin{
	name: "opportunistic containers give way", machines: 1, room: resource.Of(4, 4096), hadoop: withOpportunistic,
	run: func(s *side) string {
		spare := s.app(anyApp, request{Count: 3, MemoryMB: 1024, Life: life, Opportunistic: true})
		s.started(spare, 3)
		s.awaitLeasedMB(3072)
		// The machine has room for the first of these beside them, but not for the second.
		firm := s.app(anyApp, request{Count: 2, MemoryMB: 1024, Life: life})
		output := s.exits(firm, 2)
		s.exits(spare, 3)
		return fmt.Sprint(output, s.failures, " stopped")
	},
})

// labelLastHost adds the label. On leases a profile gives it to its node, wherever that starts.
func (s *side) labelLastHost(label string) {
	s.addLabel(label)
	if !s.leased {
		require.NoError(s.t, s.Hadoop.RunTool(s.ctx, "rmadmin.log", "rmadmin", "-replaceLabelsOnNode", s.hosts[len(s.hosts)-1]+"="+label))
	}
}

// awaitLeasedMB returns at once on static NMs.
func (s *side) awaitLeasedMB(want int64) {
	s.t.Helper()
	if !s.leased {
		return
	}
	s.await("the leases", func(t *assert.CollectT) {
		var leased int64
		for _, lease := range s.tasks(t, isLiveLease) {
			leased += lease.Size.MemMB
		}
		assert.Equal(t, want, leased)
	})
}
