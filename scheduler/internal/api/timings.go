package api

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/bobbin-project/bobbin/internal/core"
)

// timings are the histograms of one term.
type timings struct {
	waits    prometheus.Histogram
	releases *prometheus.HistogramVec
}

func newTimings() timings {
	t := timings{
		waits: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "bobbin_lease_wait_seconds", Help: "The time from when a container is its application's next until the ResourceManager shows a lease for it.",
			Buckets: []float64{.05, .1, .2, .35, .5, 1, 2, 5, 10, 30, 60, 300},
		}),
		releases: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "bobbin_lease_release_seconds", Help: "The time from a lease to its release, by whether a container has used it.",
			Buckets: []float64{1, 2, 5, 10, 30, 60, 120, 300, 900, 3600, 4 * 3600},
		}, []string{"used"}),
	}
	t.releases.WithLabelValues("true")
	t.releases.WithLabelValues("false")
	return t
}

func (t timings) observe(plan core.Plan) {
	for _, wait := range plan.LeaseWaits {
		t.waits.Observe(wait.Seconds())
	}
	for _, release := range plan.Releases {
		t.releases.WithLabelValues(strconv.FormatBool(release.Used)).Observe(release.After.Seconds())
	}
}
