package history

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/test/kit/measure"
)

// BenchmarkHistory fills a history through its recorder, ten minutes at a time, and then times
// each page with its JSON. The applications are of 200 users in 50 queues, and last from 20 s to three hours.
func BenchmarkHistory(b *testing.B) {
	const days, perDay, stride = 92, 10_000, 10 * time.Minute
	r, random := newRig(b), rand.New(rand.NewPCG(1, 1))
	serial := 0
	for r.now.Sub(epoch) < days*day {
		r.now = r.now.Add(stride)
		for ; serial < int(r.now.Sub(epoch).Hours()*perDay/24); serial++ {
			r.recorder.ended = append(r.recorder.ended, madeUp(random, serial, r.now))
		}
		for from := r.now.Add(-stride); from.Before(r.now); from = from.Add(Interval) {
			s := span{From: from, To: from}
			s.extend(from.Add(Interval), core.Totals{SeesRM: true, Leased: containers(4000 + random.Int64N(999)), Used: containers(3900), Demand: containers(random.Int64N(99)), Overhead: containers(200)})
			r.recorder.spans, r.recorder.unsaved = append(r.recorder.spans, s), r.recorder.unsaved+1
		}
		if days*day-r.now.Sub(epoch) > time.Hour { // Pruning would join them anyway, and take most of the time.
			r.recorder.spans = thin(r.recorder.spans, r.now.Add(2*time.Hour))
			r.recorder.unsaved = 10
		}
		r.recorder.open, r.events = nil, r.events[:0]
		for i := range 20 {
			r.events = append(r.events, apiv1.Event{ID: r.now.UnixMicro() + int64(i), Time: r.now, Level: "warning", Message: fmt.Sprintf("%0150d", i)})
		}
		require.NoError(b, r.recorder.Save(r.now, r.events, false))
		if r.now.Sub(epoch)%(6*time.Hour) == 0 {
			require.NoError(b, r.file.Prune(r.now))
		}
	}
	for range 1000 {
		a := madeUp(random, serial, r.now)
		a.Ended, a.State, r.recorder.apps[a.ID], serial = time.Time{}, "running", a, serial+1
	}
	r.recorder.at = r.now
	info, err := os.Stat(r.path)
	require.NoError(b, err)

	usage := func(by string) func(*View) (any, error) {
		return func(v *View) (any, error) {
			return v.Usage(Query{By: by, Since: r.now.Add(-Retention), Until: r.now, Steps: 48, Limit: 100})
		}
	}
	list := func(f Filter) func(*View) (any, error) {
		return func(v *View) (any, error) { return v.Applications(f, "", 100) }
	}
	for _, page := range []struct {
		name string
		read func(*View) (any, error)
	}{
		{"applications", list(Filter{})},
		{"applications by name", list(Filter{Text: "Orders_1234"})},
		{"applications by user", list(Filter{User: "user-017"})},
		{"an old application", func(v *View) (any, error) {
			app, ok, err := v.Application("application_1767225600000_030000")
			require.True(b, ok)
			return app, err
		}},
		{"usage by queue", usage(ByQueue)},
		{"usage by user", usage(ByUser)},
		{"usage by application", usage(ByApplication)},
		{"savings", func(v *View) (any, error) { return v.Savings(r.now.Add(-Retention), r.now), nil }},
		{"chart", func(v *View) (any, error) { return v.Samples(r.now.Add(-Retention)), nil }},
		{"events", func(*View) (any, error) { return r.file.Events() }},
	} {
		var ms measure.Sample
		measure.Alternate(func() {
			began := time.Now()
			found, err := page.read(r.view())
			require.NoError(b, err)
			_, err = json.Marshal(found)
			require.NoError(b, err)
			ms.Add(time.Since(began).Seconds() * 1000)
		})
		ms.Mean().AtMost("ms for "+page.name, 200)
	}
	measure.AtMost("MB of the file", float64(info.Size())/1e6, 500)
}

// madeUp returns an application that has just ended, and whose use and waiting have varied throughout.
func madeUp(random *rand.Rand, serial int, now time.Time) *app {
	life := time.Duration(20 * math.Pow(540, math.Pow(random.Float64(), 2)) * float64(time.Second))
	a := newApp(fmt.Sprintf("application_1767225600000_%06d", serial), now.Add(-life), now)
	listed := core.App{
		Queue: fmt.Sprintf("root.teams.team-%02d", random.IntN(50)), Containers: 1, Requests: []core.Request{{Size: containers(1), Count: 1}, {Size: containers(2), Count: 40}},
		About: core.About{Name: fmt.Sprintf("INSERT OVERWRITE TABLE Orders_%d (Stage-1)", random.IntN(99999)), User: fmt.Sprintf("user-%03d", random.IntN(200)), Type: "MAPREDUCE", State: "succeeded"},
	}
	const phases = 12
	for i := range phases + 1 {
		at, why := a.Started.Add(life*time.Duration(i)/phases), []reason.Reason{reason.None, reason.OnItsWay, reason.ClusterFull, reason.QueueMax}[random.IntN(4)]
		more := random.Int64N(40) * int64(life.Seconds()) / phases
		listed.MBSeconds, listed.VCoreSeconds = listed.MBSeconds+2048*more, listed.VCoreSeconds+more
		a.see(at, listed, tally{0.9, 0.9})
		a.watch(at, true, core.Delay{Reason: why, Party: why.Party()}, "mesos")
	}
	a.Ended = now
	a.settle(a.Total.Used)
	return a
}
