package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// demand has the RM report an application with its AM on the node that runs.
func (r *rig) demand(web string, wants ...core.Request) {
	r.core.Estimate(core.Estimate{
		Source: "yarn", Taken: time.Now(), Expires: time.Now().Add(time.Hour),
		Apps:  []core.App{{ID: "application_1_0001", Containers: 1, AMNode: "Agent-1:4000", Requests: wants}},
		Nodes: []core.Usage{{Address: "Agent-1:4000", Web: web, Used: resource.Of(1, 1024)}},
	})
	r.core.Plan(time.Now())
}

func TestStatusSumsTheCluster(t *testing.T) {
	r := newRig(t, "", busy()...)
	r.demand("", core.Request{Size: resource.Of(1, 512), Count: 3})
	status := get[apiv1.Status](r, "status")
	assert.Equal(t, apiv1.Framework{Name: "test", ID: "f1", Role: "yarn"}, status.Framework)
	assert.Equal(t, map[string]int{"pending": 1, "staging": 0, "running": 1, "stopping": 0}, status.Nodes)
	assert.Equal(t, apiv1.Sample{Time: status.Time, Demand: apiv1.Size{CPU: 3, Mem: 1536}, Fixed: apiv1.Size{CPU: 2, Mem: 2048}, Used: apiv1.Size{CPU: 1, Mem: 1024}}, status.Sample)
	assert.True(t, get[apiv1.Status](r, "status").Time.After(status.Time))
}

func TestNodeShowsItsLaunchLoadAndLeases(t *testing.T) {
	r := newRig(t, "", busy()...)
	r.demand("agent-1:8042")
	lease := task.Lease{Node: "nm.small.up", Size: resource.Of(1, 512), Nonce: "x"}.ID()
	r.core.Handle(time.Now(), core.Status{ID: lease, State: core.TaskStaging})

	n := get[apiv1.Node](r, "nodes/nm.small.up")
	require.Len(t, n.Leases, 1)
	assert.Equal(t, apiv1.Node{
		ID: "nm.small.up", Profile: "small", State: "running", Executor: "next", Constraints: []string{},
		Host: "Agent-1", Agent: "a1", Address: "Agent-1:4000", URL: "http://agent-1:8042", Elastic: true, Masters: 1,
		Fixed: apiv1.Size{CPU: 2, Mem: 2048}, Leased: apiv1.Size{CPU: 1, Mem: 512}, Used: apiv1.Size{CPU: 1, Mem: 1024}, Cost: apiv1.Cost{CPUs: 2.2, Mem: 2560},
		Leases:   []apiv1.Lease{{ID: lease, Node: n.ID, Size: n.Leased, Since: n.Leases[0].Since}},
		Outdated: []string{"addresses", "bobbin", "executor", "profile"},
	}, n)
	assert.Equal(t, n.Leases, list[apiv1.Lease](r, "leases"))
}

func TestCatalogCountsWhatThereIs(t *testing.T) {
	r := newRig(t, "", busy()...)
	assert.Equal(t, []apiv1.Profile{
		{Name: "small", Size: apiv1.Size{CPU: 2, Mem: 2048}, Executor: "default", Cost: apiv1.Cost{CPUs: 2.3, Mem: 2624}, Count: 1},
		{Name: "zero", Elastic: true, Executor: "default", Cost: apiv1.Cost{CPUs: 0.3, Mem: 576}, Count: 1},
	}, list[apiv1.Profile](r, "profiles"))
	assert.Equal(t, []apiv1.Executor{{Name: "default", Overhead: apiv1.Cost{CPUs: 0.3, Mem: 576}, Nodes: 1}, {Name: "next", Nodes: 1}}, list[apiv1.Executor](r, "executors"))

	instance := get[apiv1.Node](r, "nodes/history.history.up")
	assert.Equal(t, "http://agent-2:19888", instance.URL)
	assert.Equal(t, []apiv1.Service{{
		Name: instance.Service, Cost: apiv1.Cost{CPUs: 0.6, Mem: 320}, MaxInstances: 2, Instances: []apiv1.Node{instance},
		Addresses: map[string]string{"mapreduce.jobhistory.webapp.address": "agent-2:19888"},
	}}, list[apiv1.Service](r, "services"))
}

func TestNodesAreFiltered(t *testing.T) {
	r := newRig(t, "", busy()...)
	for query, want := range map[string][]string{
		"":                   {"nm.small.up", "nm.zero.waits"},
		"state=pending":      {"nm.zero.waits"},
		"profile=small":      {"nm.small.up"},
		"q=AGENT-1":          {"nm.small.up"},
		"q=wait":             {"nm.zero.waits"},
		"q=wait&profile=old": {},
	} {
		assert.Equal(t, want, ids(list[apiv1.Node](r, "nodes?"+query)), query)
	}
}

func TestCursorStaysRightWhenItemsVanish(t *testing.T) {
	for _, route := range []string{"nodes", "waits"} {
		r := newRig(t, "")
		want := ids(send[apiv1.Change](r, http.MethodPost, "profiles/small/flex", `{"by": 25}`).Added)
		var seen []string
		for query := "?limit=10"; ; {
			page := get[apiv1.Page[struct{ ID, Subject string }]](r, route+query)
			assert.Equal(t, 25-len(seen), page.Total)
			for _, item := range page.Items {
				seen = append(seen, item.ID+item.Subject)
				send[apiv1.Change](r, http.MethodPost, "nodes/"+item.ID+item.Subject+"/drain", "")
			}
			if query = "?limit=10&after=" + page.Next; page.Next == "" {
				break
			}
		}
		assert.ElementsMatch(t, want, seen, route)
	}
}

func TestStuckWaitsComeFirstAndLikeOnesAreOne(t *testing.T) {
	r := newRig(t, "", busy()...)
	want := core.Request{Size: resource.Of(1, 512), Count: 3}
	r.demand("", want, want)
	send[apiv1.Change](r, http.MethodPost, "rollout", "")
	r.command(http.MethodPut, "pause")

	waits := list[apiv1.Wait](r, "waits")
	assert.Equal(t, []string{"rollout 2 paused true", "containers 6 no-master false", "node 1 no-master false"}, each(waits, func(w apiv1.Wait) string {
		return fmt.Sprintf("%s %d %s %t", w.Kind, w.Count, w.Reason, w.Stuck)
	}))
	assert.Equal(t, waits[1:2], list[apiv1.Wait](r, "demand"))
}

func TestContainersAreReadInEachOfHadoopsSpellings(t *testing.T) {
	const one = `{"id": "container_e07_1798_0012_01_000003", "state": "RUNNING", "user": "etl", "totalMemoryNeededMB": 1024, "totalVCoresNeeded": 1, "containerLogsLink": "http://nm/logs"}`
	running := []apiv1.Container{{
		ID: "container_e07_1798_0012_01_000003", Application: "application_1798_0012", User: "etl", State: "RUNNING", Size: apiv1.Size{CPU: 1, Mem: 1024}, Logs: "http://nm/logs",
	}}
	r := newRig(t, "", busy()...)
	for containers, want := range map[string][]apiv1.Container{
		`null`: {}, `""`: {}, `{}`: {}, `{"container": ` + one + `}`: running, `{"container": [` + one + `, {"state": "DONE"}]}`: running,
	} {
		nm := httptest.NewServer(document("application/json", []byte(`{"containers": `+containers+`}`)))
		r.demand(nm.Listener.Addr().String())
		assert.Equal(t, want, list[apiv1.Container](r, "nodes/nm.small.up/containers"), containers)
		nm.Close()
	}
	assert.Contains(t, r.refused(http.StatusBadGateway, http.MethodGet, "nodes/nm.small.up/containers", "").Message, "refused")
}

func TestLogComesInWholeCharactersAndItsEndInWholeLines(t *testing.T) {
	r := newRig(t, "", busy()...)
	const line = "€€€€€€€€\n"
	text := "." + strings.Repeat(line, logPart/10)
	r.sandbox = map[string]string{"stderr": text}

	var all strings.Builder
	for part := (apiv1.Log{}); part.Next < int64(len(text)); all.WriteString(part.Text) {
		part = get[apiv1.Log](r, fmt.Sprint("nodes/nm.small.up/log?file=stderr&offset=", part.Next))
		require.NotEmpty(t, part.Text)
	}
	assert.Equal(t, text, all.String())
	assert.Equal(t, apiv1.Log{Text: strings.Repeat(line, logPart/len(line)), From: int64(len(text) - logPart/len(line)*len(line)), Next: int64(len(text))}, get[apiv1.Log](r, "nodes/nm.small.up/log?file=stderr"))
}

func TestConfigHidesSecrets(t *testing.T) {
	assert.Contains(t, get[apiv1.Config](newRig(t, ""), "config").YAML, "DB_PASSWORD: '***'")
}
