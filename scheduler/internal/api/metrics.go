package api

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/rollout"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/platform/version"
)

func metric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("bobbin_"+name, help, labels, nil)
}

var (
	buildMetric          = metric("build_info", "Always 1.", "version")
	leaderMetric         = metric("leader", "Whether this scheduler leads. Only the leader has the metrics of the cluster.")
	healthMetric         = metric("healthy", "Whether the scheduler can use something that it needs.", "component")
	nodesMetric          = metric("nodes", "Nodes.", "profile", "state")
	serviceMetric        = metric("service_instances", "Instances of services.", "service", "state")
	failuresMetric       = metric("consecutive_failures", "The most failures in a row behind any node or instance of a service.")
	leasesMetric         = metric("leases", "Leases.")
	vcoresMetric         = metric("capacity_vcores", "Vcores that are in demand, leased, fixed or used.", "kind")
	memoryMetric         = metric("capacity_memory_bytes", "Memory that is in demand, leased, fixed or used.", "kind")
	overheadVCoresMetric = metric("overhead_vcores", "Vcores that nodes and services have from the cluster beside YARN's room.")
	overheadMemoryMetric = metric("overhead_memory_bytes", "Memory that nodes and services have from the cluster beside YARN's room.")
	waitingMetric        = metric("waiting", "Things that wait. Those that are stuck may do so until somebody acts.", "kind", "reason", "stuck")
	pausedMetric         = metric("paused", "Whether Bobbin is paused.")
	cordonedMetric       = metric("cordoned_hosts", "Hosts that are cordoned.")
	rolloutMetric        = metric("rollout", "1 for the state of the last rolling restart.", "state")
	sourceMetric         = metric("estimator_healthy", "Whether an estimator works.", "source")
	restartsMetric       = metric("estimator_restarts_total", "Restarts of an estimator.", "source")
	loadedMetric         = metric("config_loaded_timestamp_seconds", "When the config in force was read.")
)

// scrape is the metrics of one request, so that they are all of one moment and none outlives its subject.
type scrape []prometheus.Collector

func newScrape(leads bool) *scrape {
	s := &scrape{}
	s.gauge(buildMetric, 1, version.String())
	s.flag(leaderMetric, leads)
	return s
}

func (s *scrape) gauge(desc *prometheus.Desc, value int64, labels ...string) {
	s.add(desc, prometheus.GaugeValue, float64(value), labels...)
}

func (s *scrape) add(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
	*s = append(*s, prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { out <- prometheus.MustNewConstMetric(desc, kind, value, labels...) }))
}

func (s *scrape) flag(desc *prometheus.Desc, set bool, labels ...string) {
	if set {
		s.gauge(desc, 1, labels...)
	} else {
		s.gauge(desc, 0, labels...)
	}
}

func (s *scrape) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
			for _, m := range *s {
				m.Collect(out)
			}
		}))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// moment is what the metrics need of the core.
type moment struct {
	status apiv1.Status
	config core.Config
	nodes  []core.Node
	waits  []core.Wait
	totals core.Totals
	queues []core.QueueTotals
}

func (a *API) metrics(w http.ResponseWriter, r *http.Request) {
	now, err := read(r.Context(), a, func(c *core.Core) moment {
		return moment{statusOf(c), c.Config(), c.Nodes(), c.Waits(), c.Totals(), c.QueueTotals()}
	})
	if err != nil {
		fail(w, r, err)
		return
	}
	s := newScrape(true)
	s.addStatus(now.status)
	overhead := now.totals.Overhead.Add(now.totals.Services)
	s.add(overheadVCoresMetric, prometheus.GaugeValue, overhead.CPUs())
	s.gauge(overheadMemoryMetric, overhead.MemMB<<20)
	if *s = append(*s, a.timings.waits, a.timings.releases); now.totals.SeesRM {
		s.addQueues(a.queueLabels.sum(now.queues))
	}
	s.addNodes(now.config, now.nodes)
	s.addWaits(now.waits, a.scheduler.Manager())
	s.gauge(loadedMetric, a.scheduler.Config().At.Unix())
	for _, h := range a.scheduler.Health() {
		s.flag(healthMetric, h.OK, h.Name)
	}
	for _, e := range a.scheduler.Estimators() {
		s.flag(sourceMetric, e.State == "ok", e.Source)
		s.add(restartsMetric, prometheus.CounterValue, float64(e.Restarts), e.Source)
	}
	s.ServeHTTP(w, r)
}

func (s *scrape) addStatus(status apiv1.Status) {
	sizes := map[string]apiv1.Size{"leased": status.Leased, "fixed": status.Fixed}
	if !status.Unknown { // A zero would pass for an idle cluster.
		sizes["demand"], sizes["used"] = status.Demand, status.Used
	}
	for kind, size := range sizes {
		s.gauge(vcoresMetric, size.CPU, kind)
		s.gauge(memoryMetric, size.Mem<<20, kind)
	}
	s.gauge(leasesMetric, int64(status.Leases))
	s.gauge(cordonedMetric, int64(len(status.Cordoned)))
	s.flag(pausedMetric, status.Paused)
	for _, state := range []rollout.State{rollout.Running, rollout.Done, rollout.Failed, rollout.Cancelled} {
		s.flag(rolloutMetric, status.Rollout != nil && status.Rollout.State == string(state), string(state))
	}
}

// addNodes gives each state of all that the config has a series, so that an alert can compare with 0.
func (s *scrape) addNodes(config core.Config, nodes []core.Node) {
	type series struct {
		desc  *prometheus.Desc
		name  string
		state core.State
	}
	counts, failures := map[series]int64{}, 0
	for _, state := range states {
		for name := range config.Profiles {
			counts[series{nodesMetric, name, state}] = 0
		}
		for name := range config.Services {
			counts[series{serviceMetric, name, state}] = 0
		}
	}
	for _, n := range nodes {
		if failures = max(failures, n.Failures); n.Service {
			counts[series{serviceMetric, n.Profile, n.State}]++
		} else {
			counts[series{nodesMetric, n.Profile, n.State}]++
		}
	}
	for of, count := range counts {
		s.gauge(of.desc, count, of.name, string(of.state))
	}
	s.gauge(failuresMetric, int64(failures))
}

func (s *scrape) addWaits(waits []core.Wait, manager string) {
	counts := map[core.Wait]int64{}
	for _, w := range waits {
		counts[core.Wait{Kind: w.Kind, Reason: w.Reason}] += int64(w.Count)
	}
	for w, count := range counts {
		s.gauge(waitingMetric, count, string(w.Kind), w.Reason.On(manager), strconv.FormatBool(w.Reason.Stuck()))
	}
}
