package estimator

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

var small = yarnproto.Resource{MemoryMB: 1024, VCores: 1}

func TestEachRequestCountsOnceWithItsHints(t *testing.T) {
	row := func(priority int, name string, containers int, relax bool) yarnproto.Request {
		return yarnproto.Request{Priority: priority, ResourceName: name, Capability: small, Containers: containers, RelaxLocality: relax}
	}
	opportunistic := row(19, "*", 4, true)
	opportunistic.Opportunistic = true

	wants := requestsOf([]yarnproto.Request{
		row(20, "h1", 2, true), row(20, "/r1", 3, true), row(20, "*", 3, true),
		row(10, "h2", 1, true), row(10, "/r2", 1, false), row(10, "*", 1, false),
		row(5, "h3", 1, true), row(5, "*", 0, true), // served, with a stale hint
		opportunistic,
	}, false, "")

	assert.Equal(t, []core.Request{
		{Size: resource.Of(1, 1024), Count: 1, Hosts: map[string]int{"h2": 1}, Racks: map[string]int{}, Strict: true},
		{Size: resource.Of(1, 1024), Count: 3, Hosts: map[string]int{"h1": 2}, Racks: map[string]int{"/r1": 3}},
	}, wants)
}

func TestSchedulingRequestTakesItsLabelFromItsConstraintOrItsQueue(t *testing.T) {
	row := func(constraint string) yarnproto.Request {
		return yarnproto.Request{ResourceName: "*", Capability: small, Containers: 1, RelaxLocality: true, Scheduling: true, Tags: "a,b", Constraint: constraint}
	}
	apps := appsOf([]yarnproto.App{{Queue: "etl", Requests: []yarnproto.Request{row("notin,node,a"), row("in,node,yarn_node_partition/=[]")}}},
		[]yarnproto.Queue{{Path: "root.petl", DefaultLabel: "gpu"}, {Path: "root.etl", DefaultLabel: "ssd"}})

	first, second := apps[0].Requests[0], apps[0].Requests[1]
	assert.Equal(t, []string{"ssd", ""}, []string{first.Label, second.Label})
	assert.Equal(t, []string{"a", "b"}, first.Tags)
	assert.Equal(t, []string{"a"}, first.Rule.Tags)
}

func TestAppsComeOldestFirstAndSayWhatHoldsThem(t *testing.T) {
	master := []yarnproto.Request{{ResourceName: "*", Capability: small, Containers: 1, RelaxLocality: true}}
	apps := appsOf([]yarnproto.App{
		{ID: "application_1800000000000_0001", State: "ACCEPTED", Requests: master, Diagnostics: "Queue's AM resource limit exceeded."},
		{ID: "application_1700000000000_10000", State: "ACCEPTED", Requests: master, Diagnostics: "Skipping AM assignment as cluster resource is empty."},
		{ID: "application_1700000000000_9999", State: "RUNNING", Requests: master},
	}, nil)

	type summary struct {
		id               string
		inactive, master bool
	}
	var got []summary
	for _, app := range apps {
		got = append(got, summary{app.ID, app.Inactive, app.Requests[0].AM})
	}
	assert.Equal(t, []summary{
		{"application_1700000000000_9999", false, false},
		{"application_1700000000000_10000", false, true},
		{"application_1800000000000_0001", true, true},
	}, got)
}

func TestOnlyNodesThatMayRunContainersAreListed(t *testing.T) {
	usage := usageOf([]yarnproto.Node{
		{Address: "shrunk:9", State: "RUNNING", InScheduler: true, Used: small, Available: yarnproto.Resource{MemoryMB: -1024, VCores: 1}},
		{Address: "leaving:9", State: "DECOMMISSIONING", InScheduler: true, LastHealthUpdate: 7},
		{Address: "sick:9", State: "UNHEALTHY"},
		{Address: "127.152.11.78:1", State: "RUNNING", InScheduler: true, Available: small},
	}, nil)
	assert.Equal(t, []core.Usage{
		{Address: "shrunk:9", Used: resource.Of(1, 1024), Free: resource.Of(1, 0)},
		{Address: "leaving:9", Decommissioning: true, Heartbeat: 7},
	}, usage)
}

func TestApplicationsAreReadOnlyWithCause(t *testing.T) {
	running := sums{metrics: yarnproto.Metrics{AppsRunning: 1}}
	labelled := core.Estimate{Nodes: []core.Usage{{Label: "ssd"}}}
	wanting := core.Estimate{Apps: []core.App{{Requests: []core.Request{{Count: 1}}}}}

	assert.Equal(t, time.Minute, (&watcher{}).lifetime(sums{}))
	assert.Equal(t, 10*time.Second, (&watcher{sums: running}).lifetime(running))
	assert.Equal(t, time.Second, (&watcher{}).lifetime(running))
	assert.Equal(t, time.Second, (&watcher{sums: running, estimate: labelled}).lifetime(running))
	assert.Equal(t, interval, (&watcher{sums: running, estimate: wanting}).lifetime(running))
	assert.Zero(t, (&watcher{}).lifetime(sums{load: yarnproto.Load{AppsPending: 1}}))
	assert.Equal(t, time.Second, (&watcher{}).lifetime(sums{metrics: yarnproto.Metrics{NodesActive: 1}}), "a node of size zero changes no sum")
}

func TestRequestsWithAHostEachBecomeOneWant(t *testing.T) {
	for name, priorities := range map[string]int{"one priority": 1, "a priority each": 5000} {
		var rows []yarnproto.Request
		for i := range 5000 {
			for _, place := range []string{fmt.Sprint("h", i), "/r1", "*"} {
				rows = append(rows, yarnproto.Request{Priority: i % priorities, ResourceName: place, Capability: small, Containers: 1, RelaxLocality: true})
			}
		}
		wants := requestsOf(rows, false, "")
		require.Len(t, wants, 1, name)
		assert.Equal(t, 5000, wants[0].Count, name)
		assert.Len(t, wants[0].Hosts, 5000, name)
		assert.Equal(t, map[string]int{"/r1": 5000}, wants[0].Racks, name)
	}
}

func TestOnlyTheFirstOfManyShapesAreWanted(t *testing.T) {
	var rows []yarnproto.Request
	for i := range 10 * maxWants {
		rows = append(rows, yarnproto.Request{Priority: -i, ResourceName: "*", Capability: yarnproto.Resource{MemoryMB: int64(1 + i), VCores: 1}, Containers: 1})
	}
	wants := requestsOf(rows, false, "")
	require.Len(t, wants, maxWants)
	assert.Equal(t, resource.Of(1, 10*maxWants), wants[0].Size)
}

func TestAStrictRequestKeepsItsHostsBesideARelaxedOne(t *testing.T) {
	strict := yarnproto.Request{ResourceName: "*", Capability: small, Containers: 1}
	relaxed, host := strict, strict
	relaxed.RelaxLocality, host.ResourceName = true, "h1"
	for _, rows := range [][]yarnproto.Request{{strict, relaxed, host}, {host, relaxed, strict}} {
		wants := requestsOf(rows, false, "")
		require.Len(t, wants, 2)
		i := slices.IndexFunc(wants, func(want core.Request) bool { return want.Strict })
		assert.Equal(t, map[string]int{"h1": 1}, wants[i].Hosts)
	}
}
