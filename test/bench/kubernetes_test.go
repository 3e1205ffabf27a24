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
	// Autoscaling keeps a node for as long as that serves a job's logs.
	sites.hadoop.Properties = map[string]string{"yarn.nodemanager.log.retain-seconds": "0"}
	return sites
}

// BenchmarkKubernetesJob runs one job on pods of a fixed size, on pods that lease, and on whole pods that come and go with the demand.
func BenchmarkKubernetesJob(b *testing.B) {
	type side struct {
		name, nodes              string
		seconds, requested, used measure.Sample
	}
	static, leases := &side{name: "static pods", nodes: "nmInstances: {whole: 2}"}, &side{name: "leases", nodes: "nmInstances: {zero: 2}"}
	whole := &side{name: "whole-pod autoscaling", nodes: "autoscale: {profile: whole, max: 2, idleTimeout: 5s}"}
	run := func(t *side) func() {
		return func() {
			sites := onKubernetes(b, t.nodes)
			sites.fromNone = t == whole
			sites.run(0, func(s *site) {
				start := time.Now()
				t.requested.Add(s.meterLeases(func() {
					t.seconds.Add(seconds(func() { s.wordCount(24, 6) }))
					if s.awaitLastContainer(); t != static {
						s.awaitLeasedMB(0, 100*time.Millisecond)
					}
				}))
				t.used.Add(s.memorySeconds(start, s.entered("LOCALIZING", s.nmLogs()...), s.entered("DONE", s.nmLogs()...)))
			})
		}
	}
	measure.Alternate(run(static), run(leases), run(whole))

	for _, t := range []*side{static, leases, whole} {
		measure.Show(t.name+": seconds", t.seconds)
		measure.Show(t.name+": memory-seconds requested / used", t.requested.Over(t.used))
	}
	measure.Show("leases / static, pair by pair", leases.seconds.Over(static.seconds))
	measure.AtMost("time", leases.seconds.Over(static.seconds).Median(), 1.10)
	measure.AtMost("memory-seconds", leases.requested.Over(leases.used).Median(), 1.25)
}

// BenchmarkKubernetesWrites counts Bobbin's writes to the API server while an application keeps both machines full.
func BenchmarkKubernetesWrites(b *testing.B) {
	const containers = 160
	onKubernetes(b, "nmInstances: {zero: 2}").run(0, func(s *site) {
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
		measure.AtMost("writes for a container", total/containers, 2)
	})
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
