package api

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

func (r *rig) scrape() string {
	answer := r.call(http.MethodGet, "/metrics", "")
	require.Equal(r.t, http.StatusOK, answer.Code, answer.Body.String())
	return answer.Body.String()
}

func TestMetricsFollowTheCluster(t *testing.T) {
	r := newRig(t, "", busy()...)
	r.demand("", core.Request{Size: resource.Of(1, 512), Count: 3})
	r.command(http.MethodPut, "pause")
	text := r.scrape()
	assert.Subset(t, strings.Split(text, "\n"), []string{
		`bobbin_leader 1`, `bobbin_paused 1`, `bobbin_healthy{component="store"} 1`, `bobbin_estimator_healthy{source="nightly"} 1`,
		`bobbin_nodes{profile="small",state="running"} 1`, `bobbin_nodes{profile="small",state="pending"} 0`,
		`bobbin_service_instances{service="history",state="running"} 1`,
		`bobbin_capacity_vcores{kind="demand"} 3`, `bobbin_capacity_memory_bytes{kind="used"} 1.073741824e+09`,
		`bobbin_waiting{kind="containers",reason="no-master",stuck="false"} 3`,
	})
	problems, err := promlint.New(strings.NewReader(text)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)
}

func TestStandbyHasOnlyItsOwnMetrics(t *testing.T) {
	r, _ := standby(t, newRig(t, "", busy()...), "")
	assert.Contains(t, r.scrape(), "bobbin_leader 0\n")
	assert.NotContains(t, r.scrape(), "bobbin_nodes")
}

func TestMetricsOfAnAbsentRMAreAbsent(t *testing.T) {
	r := newRig(t, "", busy()...)
	assert.NotRegexp(t, `kind="(used|demand)"`, r.scrape())
	assert.Nil(t, get[apiv1.Status](r, "status").YARN)
}

func TestQueuesHaveBoundedLabels(t *testing.T) {
	r := newRig(t, "")
	yarn := core.Estimate{Source: "yarn", Taken: time.Now(), Expires: time.Now().Add(time.Hour)}
	for i := range 500 {
		yarn.Apps = append(yarn.Apps, core.App{ID: strconv.Itoa(i), Queue: "q" + strconv.Itoa(i), Allocated: resource.Of(1, 1024)})
	}
	r.core.Estimate(yarn)
	r.core.Plan(time.Now())
	text := r.scrape()
	assert.Equal(t, mostQueues+1, strings.Count(text, `bobbin_queue_vcores{kind="used"`))
	assert.Contains(t, text, `bobbin_queue_vcores{kind="used",queue="(others)"} 450`)
}

func TestLeasesAreTimed(t *testing.T) {
	r := newRig(t, "")
	r.api.Record(time.Now(), core.Plan{LeaseWaits: []time.Duration{150 * time.Millisecond}, Releases: []core.Release{{After: 4 * time.Second, Used: true}}})
	assert.Subset(t, strings.Split(r.scrape(), "\n"), []string{
		`bobbin_lease_wait_seconds_bucket{le="0.1"} 0`, `bobbin_lease_wait_seconds_bucket{le="0.2"} 1`,
		`bobbin_lease_release_seconds_sum{used="true"} 4`, `bobbin_lease_release_seconds_count{used="false"} 0`,
	})
}
