package history

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// near allows for the millisecond by which each of the rig's rounds is late.
func near(t *testing.T, want, got float64, what ...any) {
	t.Helper()
	assert.InDelta(t, want, got, 20+want/1000, what...)
}

func TestRowsAddUpToWhatTheClusterCharged(t *testing.T) {
	r := newRig(t)
	r.idle = 1
	etl, query := r.submit("etl", "ada", "root.batch", 3), r.submit("query", "bob", "root.adhoc", 1)
	r.pass(100)
	r.end(etl)
	r.submit("load", "bob", "root.batch", 2)
	r.pass(50)
	r.end(query)
	r.pass(10)

	for by, want := range map[string]map[string]float64{
		ByQueue:       {"root.batch": 420, "root.adhoc": 150},
		ByUser:        {"ada": 300, "bob": 270},
		ByApplication: {etl.ID: 300, query.ID: 150, r.jobs[2].ID: 120},
	} {
		report, rows := r.usage(Query{By: by})
		require.Len(t, report.Items, len(want)+2, by)
		for name, seconds := range want {
			near(t, 1024*seconds, rows[name].UsedMBSeconds, name)
			near(t, 1024*seconds, rows[name].LeasedMBSeconds, name)
			assert.InDelta(t, seconds, rows[name].UsedVcoreSeconds, 0.1, name)
		}
		near(t, 1024*160, rows["(idle leases)"].LeasedMBSeconds)
		near(t, overheadMB*160, rows["(overhead of nodes)"].LeasedMBSeconds)
		near(t, r.charged, report.Total.LeasedMBSeconds)
		assert.Zero(t, report.GapSeconds)
	}
	report, rows := r.usage(Query{By: ByApplication, Limit: 1})
	assert.Equal(t, apiv1.Usage{Name: etl.ID, Kind: ByApplication, Title: "etl", User: "ada", Queue: "root.batch", Consumption: report.Items[0].Consumption}, report.Items[0])
	near(t, 1024*270, rows["(others)"].UsedMBSeconds)
}

func TestFixedRoomIsChargedToItsUsersAndTheRestIsIdle(t *testing.T) {
	r := newRig(t)
	r.fixed = 4
	r.submit("small", "ada", "q", 1)
	r.pass(100)
	_, rows := r.usage(Query{By: ByUser})
	near(t, 1024*100, rows["ada"].LeasedMBSeconds)
	near(t, 3*1024*100, rows["(idle fixed sizes)"].LeasedMBSeconds)
	near(t, 0, rows["(idle leases)"].LeasedMBSeconds)
}

func TestUseOfStaticNodesIsNotLeased(t *testing.T) {
	r := newRig(t)
	j := r.submit("split", "ada", "q", 4)
	totals := r.totals()
	totals.Used, totals.Leased, totals.StaticUsed = containers(1), containers(1), containers(3)
	for range 10 {
		r.recorder.Observe(r.now, totals, nil)
		r.now, j.MBSeconds = r.now.Add(time.Second), j.MBSeconds+4096
	}
	r.recorder.Observe(r.now, totals, nil)
	r.recorder.End(r.now, []End{{j.App, r.now, true}})
	_, rows := r.usage(Query{By: ByUser})
	near(t, 4*10240, rows["ada"].UsedMBSeconds)
	near(t, 10240, rows["ada"].LeasedMBSeconds)
}

func TestAPeriodGetsItsPartOfALongApplication(t *testing.T) {
	r := newRig(t)
	j := r.submit("stream", "ada", "q", 1)
	r.pass(2048)
	j.Containers = 5
	r.pass(2048)
	r.end(j)
	r.pass(4)
	_, first := r.usage(Query{By: ByQueue, Until: epoch.Add(2048 * time.Second)})
	report, second := r.usage(Query{By: ByQueue, Since: epoch.Add(2048 * time.Second), Until: epoch.Add(4096 * time.Second), Steps: 4})
	near(t, 1024*2048, first["q"].UsedMBSeconds)
	near(t, 5*1024*2048, second["q"].UsedMBSeconds)
	require.Len(t, report.Total.Steps, 4)
	near(t, (5*1024+overheadMB)*512, report.Total.Steps[2].LeasedMBSeconds)
}

func TestAGapIsFilledFromWhatTheRMAndTheClusterRemember(t *testing.T) {
	for name, gap := range map[string]func(r *rig) (end func()){
		"no scheduler": func(r *rig) func() { r.recorder = nil; return r.start },
		"no master":    func(r *rig) func() { r.noMaster = true; return func() { r.noMaster = false } },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			stays, goes := r.submit("stays", "ada", "q", 1), r.submit("goes", "bob", "q", 4)
			r.pass(50)
			end := gap(r)
			r.pass(200)
			r.end(goes)
			r.pass(400)
			end()
			stays.Containers = 6 // That is no sign of what it had in the gap.
			r.pass(50)

			report, rows := r.usage(Query{By: ByUser})
			assert.InDelta(t, 600, report.GapSeconds, 1)
			near(t, 4*1024*250, rows["bob"].UsedMBSeconds)
			near(t, float64(stays.MBSeconds), rows["ada"].UsedMBSeconds)
			near(t, r.charged, report.Total.LeasedMBSeconds)
			samples := r.view().Samples(epoch)
			assert.Len(t, keep(samples, func(s apiv1.Sample) bool { return s.Gap && s.Unknown }), 1)
		})
	}
}

func TestAGapHasWhatWasAtBothEndsIfNobodyRemembersMore(t *testing.T) {
	r := newRig(t)
	j := r.submit("job", "ada", "q", 4)
	r.pass(10)
	r.recorder, r.rmAway, j.Containers = nil, true, 1
	r.pass(100)
	r.start()
	r.pass(20)
	r.start() // The gap has been stored without the ends of its leases.
	report, _ := r.usage(Query{By: ByUser})
	near(t, r.charged+3*1024, report.Total.LeasedMBSeconds) // Each lease that is gone counts for half the time between two saves.
	assert.True(t, r.view().Samples(r.now.Add(-time.Second))[0].Unknown)
}

func keep[T any](all []T, wanted func(T) bool) (kept []T) {
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func TestAnyReportAddsUpAndSplitsInTwo(t *testing.T) {
	r := newRig(t)
	for i := range 60 {
		r.idle = int64(i % 3)
		r.submit("job", fmt.Sprint("user", i%7), fmt.Sprint("queue", i%4), 1+i%5)
		if r.pass(1 + i%11); i >= 4 {
			r.end(r.jobs[i-4])
		}
	}
	length := int(r.now.Sub(epoch).Milliseconds())
	rapid.Check(t, func(t *rapid.T) {
		by, steps := rapid.SampledFrom([]string{ByQueue, ByUser, ByApplication}).Draw(t, "by"), rapid.IntRange(0, 9).Draw(t, "steps")
		cut := epoch.Add(time.Duration(rapid.IntRange(1, length).Draw(t, "cut")) * time.Millisecond)
		var both apiv1.Consumption
		for _, q := range []Query{{Until: cut}, {Since: cut}} {
			q.By, q.Steps, q.Limit = by, steps, rapid.IntRange(1, 70).Draw(t, "limit")
			report, _ := r.usage(q)
			var sum apiv1.Consumption
			for _, row := range report.Items {
				require.GreaterOrEqual(t, row.LeasedMBSeconds, 0.0)
				sum = consumptionOf(sum).plus(consumptionOf(row.Consumption)).export()
			}
			q.Steps = 0
			plain, _ := r.usage(q)
			require.InDelta(t, plain.Items[0].LeasedMBSeconds, report.Items[0].LeasedMBSeconds, 1, "the steps change no figure")
			require.InDelta(t, report.Total.LeasedMBSeconds, sum.LeasedMBSeconds, 100)
			require.InDelta(t, report.Total.UsedMBSeconds, sum.UsedMBSeconds, 100)
			both = consumptionOf(both).plus(consumptionOf(report.Total.Consumption)).export()
		}
		require.InEpsilon(t, r.charged, both.LeasedMBSeconds, 0.001)
	})
}

func TestEachUsageHasTheRowsOfTheReport(t *testing.T) {
	r := newRig(t)
	r.submit("a", "ada", "q", 1)
	r.submit("b", "bob", "q", 2)
	r.pass(10)
	for _, by := range []string{ByUser, ByApplication} {
		report, _ := r.usage(Query{By: by})
		var rows []apiv1.Usage
		require.NoError(t, r.view().EachUsage(Query{By: by, Until: r.now}, func(_ apiv1.Period, row apiv1.Usage) { rows = append(rows, row) }))
		assert.ElementsMatch(t, report.Items, rows)
	}
}

func TestAPeriodBeforeTheHistoryIsEmpty(t *testing.T) {
	r := newRig(t)
	old := r.submit("old", "ada", "q", 0)
	old.Started, old.MBSeconds, old.State, old.ended = epoch.Add(-time.Hour), 1<<30, "succeeded", epoch.Add(-30*time.Second)
	r.pass(30)
	report, rows := r.usage(Query{By: ByUser, Since: epoch.Add(-day)})
	assert.Equal(t, epoch, report.Since)
	assert.NotContains(t, rows, "ada")
	report, _ = r.usage(Query{By: ByUser, Since: epoch.Add(-day), Until: epoch.Add(-time.Minute), Steps: 3})
	assert.Equal(t, report.Since, report.Until)
	assert.Zero(t, report.Total.Consumption)
}

func TestSavingsCompareWithThePeak(t *testing.T) {
	r := newRig(t)
	j := r.submit("burst", "ada", "q", 10)
	r.pass(100)
	r.end(j)
	r.pass(900)
	s := r.view().Savings(time.Time{}, r.now)
	assert.Equal(t, int64(10*1024+overheadMB), s.Peak.Mem)
	near(t, (10*1024+overheadMB)*1000, s.Static.MBSeconds)
	near(t, r.charged, s.Held.MBSeconds)
}
