//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

const leasesLicences = "elastic: {resources: [licence]}\n"

// Each NM's settings give it two licences, and 5G of a type that is counted in M.
var licensedSite = map[string]string{
	"yarn.resource-types": "licence,net", "yarn.resource-types.net.units": "M",
	"yarn.nodemanager.resource-type.licence": "2", "yarn.nodemanager.resource-type.net": "5G",
}

func needing(count int, other map[string]int64) testhadoop.Request {
	return testhadoop.Request{Count: count, MemoryMB: 1024, Other: other, Life: life / 2}
}

// exitsAndPeak adds to the statuses how many containers ran at once, which must not be more on leases either.
func (s *side) exitsAndPeak(app *testhadoop.App, count int) string {
	statuses := s.exits(app, count)
	atOnce, _ := s.containersRun()
	return fmt.Sprint(statuses, ", ", atOnce, " at once")
}

// awaitScalar waits until Bobbin's tasks have so much of one of Mesos's scalars.
func (r *rig) awaitScalar(name string, want float64) {
	r.t.Helper()
	r.await(fmt.Sprint("Mesos to have granted ", want, " of ", name), func(t *assert.CollectT) {
		var held float64
		for _, task := range r.tasks(t, func(task localcluster.Task) bool { return !task.Ended }) {
			for _, granted := range task.Proto.GetResources() {
				if granted.GetName() == name {
					held += granted.GetScalar().GetValue()
				}
			}
		}
		assert.Equal(t, want, held)
	})
}

func leasedLicences(s *side) string {
	app := s.app(testhadoop.AppOptions{}, needing(8, map[string]int64{"licence": 1}))
	if s.leased {
		s.started(app, 4)
		s.awaitScalar("licence", 4)
		defer s.awaitScalar("licence", 0)
	}
	return s.exitsAndPeak(app, 8)
}

// These are the resource types besides memory and vcores.
var _ = addTwins(twin{
	name: "licences of the NMs", machines: 2, room: resource.Of(3, 3072), placed: onTheSameHosts,
	hadoop: localhadoop.Options{Properties: licensedSite}, config: "nmInstances: {zero: 1, medium: 1}",
	run: func(s *side) string {
		app := s.app(testhadoop.AppOptions{}, needing(8, map[string]int64{"licence": 1, "net": 2500}))
		if s.leased {
			s.awaitReason("resource-taken", "1 licence and 2500 net; ", " 0 licence")
		}
		return s.exitsAndPeak(app, 8)
	},
}, twin{
	name: "leased licences", machines: 2, room: resource.Of(4, 4096), placed: onTheSameHosts, run: leasedLicences,
	hadoop: localhadoop.Options{Properties: licensedSite}, scalars: ";licence:2", config: leasesLicences + "nmInstances: {zero: 2}",
}, twin{
	name: "leased licences under the Fair scheduler", machines: 2, room: resource.Of(4, 4096), placed: onTheSameHosts, run: leasedLicences,
	hadoop: localhadoop.Options{Properties: licensedSite, Fair: true}, scalars: ";licence:2", config: leasesLicences + "nmInstances: {zero: 2}",
}, twin{
	name: "leased licences under a queue's limit", machines: 2, room: resource.Of(8, 8192),
	hadoop: localhadoop.Options{Properties: licensedSite, Capacity: map[string]string{
		queues + "queues": "default,half", queues + "default.capacity": "50", queues + "half.capacity": "50", queues + "half.maximum-capacity": "50",
	}},
	scalars: ";licence:2", config: leasesLicences + "nmInstances: {zero: 2}",
	run: func(s *side) string {
		return s.exitsAndPeak(s.app(testhadoop.AppOptions{Queue: "half"}, needing(4, map[string]int64{"licence": 1})), 4)
	},
}, twin{
	name: "GPUs of a profile", machines: 1, room: resource.Of(6, 6144),
	hadoop:  localhadoop.Options{Properties: map[string]string{"yarn.resource-types": resource.GPU}},
	static:  []string{"yarn.nodemanager.resource-type." + resource.GPU + "=2"},
	scalars: ";gpus:3", config: "  fast: {cpu: 0, mem: 0, gpus: 2}\nnmInstances: {fast: 1}",
	run: func(s *side) string {
		output := s.exitsAndPeak(s.app(testhadoop.AppOptions{}, needing(4, map[string]int64{resource.GPU: 1})), 4)
		if s.leased {
			s.awaitScalar("gpus", 2)
			assert.Contains(s.t, s.bobbin(s.t, "nodes"), "2 yarn.io/gpu")
		}
		return output
	},
})

// The type net is the NM's own, and licence is leased.
func TestResourceTypesOutlastRestartsAndLeaveWithADrain(t *testing.T) {
	needsMesos(t)
	long(t)
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{{Hostname: agentA.Hostname, Resources: "cpus:6;mem:6144;licence:3"}},
		Hadoop: localhadoop.Options{Properties: licensedSite, Recovery: true}, Config: leasesLicences + "nmInstances: {zero: 1}",
	}).up(1)
	node := list[apiv1.Node](r, t, "nodes")[0]
	shows := func(onNode, inCluster string) {
		t.Helper()
		r.await("the RM to show "+onNode+" of "+inCluster, func(t *assert.CollectT) {
			nodes, err := r.rm.Nodes(r.ctx, "RUNNING")
			require.NoError(t, err)
			var total resource.Counts
			sizes := map[string]string{}
			for _, n := range nodes {
				total, sizes[n.Address] = total.Add(n.OtherSize()), n.OtherSize().String()
			}
			assert.Contains(t, sizes, node.Address)
			assert.Equal(t, []string{onNode, inCluster}, []string{sizes[node.Address], total.String()})
		})
	}
	shows("net=5000", "licence=3 net=5000")
	report, _ := exec.CommandContext(r.ctx, binary, "doctor", "--config", r.ConfigFile).CombinedOutput() // Other checks may fail.
	assert.Regexp(t, `agree on licence`, string(report))

	// A real job's AM and maps ask for both types.
	r.submit(localhadoop.WordCount{Maps: 3, Reducers: 1, Properties: map[string]string{
		"yarn.app.mapreduce.am.resource.licence": "1", "mapreduce.map.resource.licence": "1", "mapreduce.map.resource.net": "2G",
	}})()
	r.awaitScalar("licence", 0)
	require.Error(t, r.Hadoop.WordCount(r.ctx, localhadoop.WordCount{Maps: 1, Properties: map[string]string{"yarn.app.mapreduce.am.resource.licence": "4"}}),
		"no agent has four, so YARN refuses the job")

	app, err := testhadoop.StartApp(r.ctx, r.Hadoop, testhadoop.AppOptions{})
	require.NoError(t, err)
	t.Cleanup(app.Kill)
	require.NoError(t, app.Ask(r.ctx, testhadoop.Request{Count: 1, MemoryMB: 1024, Other: map[string]int64{"licence": 2, "net": 1000}}))
	containers, err := app.AwaitStarted(r.ctx, 1)
	require.NoError(t, err)
	r.restartScheduler(1)
	assert.True(t, slices.ContainsFunc(list[apiv1.Lease](r, t, "leases"), func(l apiv1.Lease) bool { return l.Other == resource.Count("licence", 2) }))
	r.RM.Kill()
	require.NoError(t, r.StartRM(r.ctx))
	shows("licence=2 net=5000", "licence=3 net=5000")

	r.bobbin(t, "drain", node.ID)
	shows("", "")
	r.awaitScalar("licence", 2)
	running, _ := r.checker.containers()
	assert.Contains(t, running, containers[0].ID)
}
