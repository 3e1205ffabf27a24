package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/measure"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

var floodRequests = flag.Int("requests", 20_000, "how many requests the large application of BenchmarkFlood has")

// BenchmarkFlood has one application make many requests, each with an ID and a host of its
// own. Its queue is capped at one container, so the rest stay, and a small application can run.
func BenchmarkFlood(b *testing.B) {
	var peak, restarted, leased, static measure.Sample
	sites := newBuilder(b, layout{hosts: []string{"127.0.0.2"}, room: resource.Of(4, 4096), hadoop: localhadoop.Options{Capacity: map[string]string{
		"yarn.scheduler.capacity.root.queues":                 "default,large",
		"yarn.scheduler.capacity.root.default.capacity":       "75",
		"yarn.scheduler.capacity.root.large.capacity":         "25",
		"yarn.scheduler.capacity.root.large.maximum-capacity": "25",
	}}})
	measure.Alternate(func() {
		sites.run(0, func(s *site) {
			small := s.flood()
			leased.Add(s.waitsOf(small)...)
			peak.Add(costOf(b, s.Scheduler.Pid()).PeakMB)

			s.Scheduler.Kill()
			require.NoError(b, s.StartScheduler(s.ctx))
			s.awaitDemand()
			s.waitsOf(small)
			restarted.Add(costOf(b, s.Scheduler.Pid()).PeakMB)
		})
	}, func() {
		sites.run(1, func(s *site) { static.Add(s.waitsOf(s.flood())...) })
	})

	fmt.Printf("\nOne application with %d requests\n", *floodRequests)
	measure.Show("the scheduler's peak, MB", peak.Mean())
	measure.Show("that of one that starts meanwhile, MB", restarted.Mean())
	measure.Show("a small application's wait on leases, s", leased.Middle())
	measure.Show("the same on a static NM, s", static.Middle())
	measure.AtMost("the highest peak, MB", max(peak.Quantile(1), restarted.Quantile(1)), 200)
}

// flood starts the large application, and returns the small one.
func (s *site) flood() *testhadoop.App {
	start := func(queue string) *testhadoop.App {
		app, err := testhadoop.StartApp(s.ctx, s.Hadoop, testhadoop.AppOptions{Queue: queue})
		require.NoError(s.b, err)
		s.b.Cleanup(app.Kill)
		return app
	}
	large, small := start("large"), start("default")
	require.NoError(s.b, large.Ask(s.ctx, testhadoop.Request{Count: *floodRequests, MemoryMB: 1024, OwnHosts: true}))
	large.Kill() // its requests stay, and the machine has only two cores
	if s.elastic() {
		s.awaitDemand()
	}
	return small
}

// awaitDemand returns once the scheduler has read all the requests, but for those that the queue has room for.
func (s *site) awaitDemand() {
	s.await("the scheduler to see the demand", 100*time.Millisecond, func() bool {
		status, err := s.Status(s.ctx)
		return err == nil && status.Demand.CPU >= int64(*floodRequests-1)
	})
}

// waitsOf runs three containers one after the other, and returns how long each took to start.
func (s *site) waitsOf(app *testhadoop.App) (waits measure.Sample) {
	for range 3 {
		before := len(app.Containers())
		waits.Add(seconds(func() {
			require.NoError(s.b, app.Ask(s.ctx, testhadoop.Request{Count: 1, MemoryMB: 2048}))
			_, err := app.AwaitStarted(s.ctx, before+1)
			require.NoError(s.b, err)
		}))
		_, err := app.End(s.ctx, app.Containers()[before])
		require.NoError(s.b, err)
	}
	return waits
}
