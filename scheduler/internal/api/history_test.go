package api

import (
	"encoding/csv"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/scheduler/internal/history"
	"github.com/bobbin-project/bobbin/yarnproto"
)

// live records the last hour, in which 4 GB were leased beside 1 GB of overhead. One application of each name has used 1 GB throughout.
func (r *rig) live(names ...string) {
	start := time.Now().Add(-time.Hour)
	totals := core.Totals{Settled: true, SeesRM: true, Leased: resource.Of(4, 4096), Overhead: resource.Of(1, 1024), Used: resource.Of(1, 1024).Times(int64(len(names)))}
	for second := int64(0); second <= 3600; second += 2 {
		now := start.Add(time.Duration(second) * time.Second)
		yarn := core.Estimate{Taken: now}
		for i, name := range names {
			yarn.Apps = append(yarn.Apps, core.App{
				ID: fmt.Sprintf("application_1_%04d", i+1), Queue: "root.q" + strconv.Itoa(i%2), Containers: 1, Allocated: resource.Of(1, 1024),
				About: core.About{Name: name, User: name, State: "running", Started: start, MBSeconds: 1024 * second, VCoreSeconds: second},
			})
		}
		r.api.recorder.See(yarn)
		r.api.recorder.Observe(now, totals, nil)
		if second%600 == 0 {
			require.NoError(r.t, r.api.recorder.Save(now, nil, false))
		}
	}
}

func TestHistoryHasMeansAndRefusesWhatIsNoTime(t *testing.T) {
	r := newRig(t, "")
	r.live("ada")
	samples := list[apiv1.Sample](r, "history?limit=2000")
	require.Len(t, samples, 6)
	assert.Equal(t, apiv1.Sample{Time: samples[5].Time, Seconds: 600, Leased: apiv1.Size{CPU: 4, Mem: 4096}, Used: apiv1.Size{CPU: 1, Mem: 1024}}, samples[5])
	assert.Len(t, list[apiv1.Sample](r, "history?since=15m"), 2)

	for route, field := range map[string]string{
		"history?since=yesterday": "since", "usage?since=1h&until=2h": "since", "savings?until=31.1.2026": "until", "usage?by=team": "by",
		"usage.csv?by=team": "by", "usage?steps=201": "steps", "applications?state=gone": "state", "applications?after=7": "after",
	} {
		assert.Equal(t, field, r.refused(http.StatusBadRequest, http.MethodGet, route, "").Field, route)
	}
}

func TestApplicationsAreFoundWithTheirWaitsAndNodes(t *testing.T) {
	r := newRig(t, "", busy()...)
	r.live("ada", "Bob", "carol")
	r.demand("", core.Request{Size: resource.Of(1, 512), Count: 3})
	for query, want := range map[string]int{"": 3, "user=ada": 1, "queue=q0": 2, "queue=root.q1": 1, "q=bOB": 1, "q=1_0003": 1, "state=ACTIVE": 3, "state=failed": 0} {
		assert.Len(t, list[apiv1.Application](r, "applications?"+query), want, query)
	}

	r.containers = []yarnproto.Container{
		{Node: "Agent-1:4000", MemoryMB: 1024, VCores: 1},
		{Node: "static:1", MemoryMB: 512, VCores: 1},
		{Node: "Agent-1:4000", MemoryMB: 1024, VCores: 1},
	}
	app := get[apiv1.Application](r, "applications/application_1_0001")
	assert.Equal(t, "http://rm:8088/cluster/app/application_1_0001", app.URL)
	require.Len(t, app.Waits, 1)
	assert.Equal(t, []any{3, "no-master", "cluster"}, []any{app.Waits[0].Count, app.Waits[0].Reason, app.Waits[0].Party})
	assert.Equal(t, []apiv1.Placement{
		{Address: "Agent-1:4000", Node: "nm.small.up", Containers: 2, Size: apiv1.Size{CPU: 2, Mem: 2048}},
		{Address: "static:1", Containers: 1, Size: apiv1.Size{CPU: 1, Mem: 512}},
	}, app.Nodes)

	r.containers, r.rmAway = nil, errors.New("refused")
	assert.Contains(t, get[apiv1.Application](r, "applications/application_1_0001").NodesUnknown, "refused")
	r.refused(http.StatusNotFound, http.MethodGet, "applications/application_1_0009", "")
}

func TestUsageAddsUpAndNamesStayText(t *testing.T) {
	r := newRig(t, "")
	r.live("=cmd|' /C calc'!A0", "007", "Zoë, \"the\"\nbest")
	report := get[apiv1.Report](r, "usage?steps=4")
	gbHours := map[string]float64{}
	for _, row := range append(report.Items, report.Total) {
		gbHours[row.Name] = row.LeasedMBSeconds / 1024 / 3600
		assert.Len(t, row.Steps, 4)
	}
	assert.InDeltaMapValues(t, map[string]float64{"root.q0": 2, "root.q1": 1, "(idle leases)": 1, "(overhead of nodes)": 1, "(total)": 5}, gbHours, 0.01)

	for by, column := range map[string]int{history.ByUser: 0, history.ByApplication: 2} {
		answer := r.call(http.MethodGet, v1+"usage.csv?by="+by, "")
		rows, err := csv.NewReader(answer.Body).ReadAll()
		require.NoError(t, err)
		var names []string
		sum, leased := 0.0, len(rows[0])-7
		require.Equal(t, "leased GB-hours", rows[0][leased])
		for _, row := range rows[1:] {
			n, err := strconv.ParseFloat(row[leased], 64)
			require.NoError(t, err)
			names, sum = append(names, row[column]), sum+n
		}
		assert.ElementsMatch(t, []string{"'=cmd|' /C calc'!A0", "'007", "Zoë, \"the\"\nbest"}, names[:3])
		assert.InDelta(t, 5, sum, 0.01)
	}

	saved := get[apiv1.Savings](r, "savings")
	assert.Equal(t, apiv1.Size{CPU: 4, Mem: 4096}, saved.Peak)
	assert.InDelta(t, 5*3600, saved.Held.VcoreSeconds, 1)
}

func TestEventsAndEndedNodesAreReadFromTheHistory(t *testing.T) {
	r := newRig(t, "")
	gone := busy()[0]
	gone.ID = "nm.small.5b1c09e2-7b1e-4c52-9a36-5d0f8e21c4b7"
	r.api.Record(time.Now(), core.Plan{Ended: []core.Node{gone}})
	r.log.Error("it has failed")
	require.NoError(t, r.api.recorder.Save(time.Now(), r.api.journal.All(), true))
	r.api.journal = NewJournal() // So it is after a restart.

	events := list[apiv1.Event](r, "events")
	assert.Equal(t, "it has failed", events[len(events)-1].Message)
	assert.Equal(t, []string{gone.ID}, ids(list[apiv1.Node](r, "nodes?state=ended")))
	assert.Empty(t, list[apiv1.Node](r, "nodes"))

	assert.Contains(t, r.refused(http.StatusNotFound, http.MethodGet, "nodes/nm.small.5b1c09e2/log", "").Message, "no longer has its log")
	whole := strings.Repeat("a line of the log, with an é\n", 6000)
	r.sandbox = map[string]string{"stdout": whole}
	part := get[apiv1.Log](r, "nodes/nm.small.5b1c09e2/log")
	assert.True(t, part.Ended)
	text := part.Text
	for part.From > 0 {
		part = get[apiv1.Log](r, fmt.Sprint("nodes/", gone.ID, "/log?before=", part.From))
		text = part.Text + text
	}
	assert.Equal(t, whole, text)
}

func TestShortIDReadsANodeButChangesNone(t *testing.T) {
	nodes := busy()[:2]
	nodes[0].ID, nodes[1].ID = "nm.small.5b1c09e2-7b1e-4c52", "nm.small.5b1c09e2-0000-4c52"
	r := newRig(t, "", nodes...)
	assert.Equal(t, nodes[0].ID, get[apiv1.Node](r, "nodes/nm.small.5b1c09e2-7").ID)
	r.refused(http.StatusConflict, http.MethodGet, "nodes/nm.small.5b1c09e2", "")
	r.refused(http.StatusNotFound, http.MethodGet, "nodes/nm.small.5", "")
	r.refused(http.StatusNotFound, http.MethodPost, "nodes/nm.small.5b1c09e2-7/drain", "{}")
}

func TestEstimateWithoutRoomIsUnmet(t *testing.T) {
	r := newRig(t, "")
	send[apiv1.Estimate](r, http.MethodPut, "estimates/big", `{"ttl": "1h", "capacity": [{"containers": 2, "cpu": 1, "mem": 8192}]}`)
	r.core.Handle(time.Now().Add(-time.Minute), core.Connected{})
	r.demand("")
	big := list[apiv1.Estimate](r, "estimates")[0]
	assert.Equal(t, "unmet", big.State)
	assert.Contains(t, big.Message, "there is no room yet for 2 containers (no-node): each needs 8 GB and 1 vcore")
}
