package bench

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/test/kit/measure"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// onKubernetes has the two machines, and a profile that fills one.
func onKubernetes(b *testing.B, nodes string) builder {
	sites := newBuilder(b, twoMachines)
	sites.kubernetes, sites.config = true, fmt.Sprintf("  whole: {cpu: %g, mem: %d}\n%s", sites.room.CPUs(), sites.room.MemMB, nodes)
	return sites
}

// BenchmarkKubernetesJob runs one job on pods of a fixed size, and on pods that lease.
func BenchmarkKubernetesJob(b *testing.B) {
	type side struct {
		nodes                    string
		seconds, requested, used measure.Sample
	}
	static, leases := &side{nodes: "nmInstances: {whole: 2}"}, &side{nodes: "nmInstances: {zero: 2}"}
	run := func(t *side) func() {
		return func() {
			onKubernetes(b, t.nodes).run(0, func(s *site) {
				start := time.Now()
				t.requested.Add(s.meterLeases(func() {
					t.seconds.Add(seconds(func() { s.wordCount(24, 6) }))
					if s.awaitLastContainer(); t != static {
						s.awaitLeasedMB(0, 100*time.Millisecond)
					}
				}))
				t.used.Add(s.usedSince(start))
			})
		}
	}
	measure.AlternateUntil(func() bool { return leases.seconds.Ratio(static.seconds).Width() < 0.05 }, run(static), run(leases))

	measure.Show("seconds on static pods", static.seconds.Mean())
	measure.Show("seconds on leases", leases.seconds.Mean())
	leases.seconds.Ratio(static.seconds).AtMost("leases / static", 1.05)
	measure.Show("memory-seconds requested / used, static", static.requested.Ratio(static.used))
	leases.requested.Ratio(leases.used).AtMost("memory-seconds requested / used, on leases", 1.15)
}

// BenchmarkKubernetesSleepers compares the same two ways with a job whose tasks sleep.
func BenchmarkKubernetesSleepers(b *testing.B) {
	var static, leases, requested, used measure.Sample
	job := mapReduce(24, 6)
	measure.AlternateUntil(func() bool { return leases.Ratio(static).Width() < 0.05 }, func() {
		onKubernetes(b, "nmInstances: {whole: 2}").run(0, func(s *site) {
			s.warmMasters()
			s.awaitLastContainer()
			static.Add(seconds(func() { s.sleep(job, len(static)) }))
		})
	}, func() {
		onKubernetes(b, "nmInstances: {zero: 2}").run(0, func(s *site) {
			s.warmMasters()
			s.awaitEmpty()
			start := time.Now()
			requested.Add(s.meterLeases(func() {
				leases.Add(seconds(func() { s.sleep(job, len(leases)) }))
				s.awaitEmpty()
			}))
			used.Add(s.usedSince(start))
		})
	})
	measure.Show("seconds on static pods", static.Mean())
	measure.Show("seconds on leases", leases.Mean())
	leases.Ratio(static).AtMost("leases / static", 1.05)
	requested.Ratio(used).AtMost("memory-seconds requested / used, on leases", 1.15)
}

// BenchmarkKubernetesWrites counts Bobbin's writes to the API server while an application keeps both machines full.
func BenchmarkKubernetesWrites(b *testing.B) {
	const containers = 160
	sites := onKubernetes(b, "nmInstances: {zero: 2}")
	var writes measure.Sample
	measure.Alternate(func() {
		sites.run(0, func(s *site) {
			app, err := testhadoop.StartApp(s.ctx, s.Hadoop, testhadoop.AppOptions{})
			require.NoError(b, err)
			defer app.Kill()
			before := s.writes()
			require.NoError(b, app.Ask(s.ctx, testhadoop.Request{Count: containers, MemoryMB: 1024, Life: 2 * time.Second}))
			_, err = app.AwaitStarted(s.ctx, containers)
			require.NoError(b, err)
			s.awaitLeasedMB(0, 100*time.Millisecond)

			total := 0.0
			for kind, count := range s.writes() {
				measure.Show("writes to "+kind, count-before[kind])
				total += count - before[kind]
			}
			writes.Add(total / containers)
		})
	})
	writes.Mean().AtMost("writes for a container", 2)
}

// apiWrites matches the API server's own counts of the writes that Bobbin may have made. The few
// Leases of the machines and the control plane are among them.
var apiWrites = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(pods|configmaps|leases|secrets)",.*subresource="(|resize)",verb="(?:POST|PUT|PATCH|DELETE)".* (\S+)$`)

func (s *site) writes() map[string]float64 {
	metrics, err := s.Kubernetes.Client.Core.Get().AbsPath("/metrics").DoRaw(s.ctx)
	require.NoError(s.b, err)
	counts := map[string]float64{}
	for _, m := range apiWrites.FindAllStringSubmatch(string(metrics), -1) {
		count, err := strconv.ParseFloat(m[3], 64)
		require.NoError(s.b, err)
		counts[m[1]] += count
	}
	require.NotEmpty(s.b, counts)
	return counts
}
