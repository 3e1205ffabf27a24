package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/reason"
)

func TestWaitingIsPutDownToItsParties(t *testing.T) {
	r := newRig(t)
	j := r.submit("job", "ada", "q", 1)
	j.Requests = []core.Request{{Size: containers(2), Count: 7}}
	for _, phase := range []struct {
		seconds int
		core.Delay
	}{{2, core.Delay{Reason: reason.OnItsWay}}, {30, core.Delay{Reason: reason.ClusterFull, Party: reason.Cluster}}, {8, core.Delay{Reason: reason.QueueMax, Party: reason.YARN}}, {20, core.Delay{}}} {
		j.delay = phase.Delay
		r.pass(phase.seconds)
		j.Requests = []core.Request{{Size: containers(2), Count: 3}}
	}
	r.rmAway = true
	r.pass(5)
	r.rmAway = false
	r.pass(5)

	check := func() apiv1.Application {
		app := r.app(j)
		assert.InDeltaSlice(t, []float64{2, 30, 8, 5}, []float64{app.Waited.Bobbin, app.Waited.Cluster, app.Waited.YARN, app.Waited.Unwatched}, 0.1)
		return app
	}
	assert.Equal(t, 1, check().Leases)
	r.end(j)
	r.pass(4)
	r.start()
	app := check()
	assert.Equal(t, "succeeded", app.State)
	assert.Equal(t, []apiv1.Capacity{{Containers: 7, Size: apiv1.Size{CPU: 2, Mem: 2048}}}, app.Asked)
	assert.InDeltaMapValues(t, map[string]float64{"on-its-way": 2, "mesos-full": 30, "queue-max": 8}, app.Reasons, 0.01)
	require.Len(t, app.Timeline, 35)
	assert.Equal(t, apiv1.Step{Time: app.Timeline[5].Time, Seconds: 2, Holds: apiv1.Size{CPU: 1, Mem: 1024}, Waited: apiv1.Waited{Cluster: 2}}, app.Timeline[5])

	// Once the details are gone, the sums stay.
	require.NoError(t, r.file.Prune(r.now.Add(15*day)))
	app = check()
	assert.Len(t, app.Timeline, 1)
	assert.Equal(t, []any{"job", float64(j.MBSeconds)}, []any{app.Name, app.UsedMBSeconds})
}

func TestTheRMsLastWordCounts(t *testing.T) {
	r := newRig(t)
	j := r.submit("job", "ada", "q", 2)
	r.pass(10)
	ended := r.now
	j.State, j.ended, j.Containers = "succeeded", ended, 1
	// Its AM lives on, and a container that has ended is counted twice for a moment.
	r.now, j.MBSeconds = r.now.Add(3*time.Second), 30*1024
	r.recorder.End(r.now, []End{{j.App, ended, false}})
	since, _ := r.recorder.EndsWanted(r.now)
	assert.True(t, since.Before(ended))
	r.now, j.MBSeconds, j.Containers = r.now.Add(3*time.Second), 26*1024, 0
	r.pass(4)
	app := r.app(j)
	assert.Equal(t, 26.0*1024, app.UsedMBSeconds)
	assert.True(t, ended.Equal(app.Ended))
}

func TestAnApplicationThatTheRMForgetsEnds(t *testing.T) {
	r := newRig(t)
	j := r.submit("job", "ada", "q", 1)
	r.pass(10)
	r.jobs = nil
	r.pass(70)
	app := r.app(j)
	assert.Equal(t, []any{"ended", 10240.0, 0}, []any{app.State, app.UsedMBSeconds, app.Containers})
}

func TestNoRestartRecordsAnApplicationTwice(t *testing.T) {
	for before := range 25 {
		r := newRig(t)
		j := r.submit("job", "ada", "q", 1)
		r.pass(30)
		r.end(j)
		r.pass(before)
		r.start()
		r.pass(30)
		page, err := r.view().Applications(Filter{}, "", 10)
		require.NoError(t, err)
		require.Len(t, page.Items, 1, before)
		assert.Equal(t, 30.0*1024, page.Items[0].UsedMBSeconds)
	}
}

func TestListsAreFilteredAndPaged(t *testing.T) {
	r := newRig(t)
	for i := range 25 {
		j := r.submit(fmt.Sprint("Nightly ÉTL ", i), []string{"ada", "bob"}[i%2], []string{"root.a.x", "root.ax"}[i%2], 1)
		if r.pass(1); i < 20 {
			r.end(j)
		}
	}
	r.end(r.jobs[20])
	r.now = r.now.Add(time.Millisecond)
	r.observe() // One has ended, and is not stored yet.

	list := func(f Filter) (ids []string) {
		for after := ""; ; {
			page, err := r.view().Applications(f, after, 2)
			require.NoError(t, err)
			for _, app := range page.Items {
				ids = append(ids, strings.TrimLeft(strings.TrimPrefix(app.ID, "application_1_"), "0"))
			}
			if after = page.Next; after == "" {
				assert.Len(t, ids, page.Total)
				return ids
			}
		}
	}
	assert.Equal(t, "25 24 23 22 21 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1", strings.Join(list(Filter{}), " "))
	assert.Equal(t, []string{"25", "23"}, list(Filter{State: Active, User: "ada"}))
	assert.Equal(t, []string{"8"}, list(Filter{Text: "étl 7"}))
	assert.Equal(t, []string{"7"}, list(Filter{Text: "1_0007"}))
	assert.Len(t, list(Filter{Queue: "x"}), 13)
	assert.Len(t, list(Filter{State: "succeeded"}), 21)
}

func TestOneApplicationTakesBoundedRoom(t *testing.T) {
	a := newApp("application_1_0001", epoch, epoch)
	for i := range 1000 {
		a.see(epoch.Add(time.Duration(i)*time.Hour), core.App{
			About: core.About{Name: strings.Repeat("x", 5000), MBSeconds: int64(i) << 20}, Requests: []core.Request{{Size: containers(int64(i)), Count: 1}},
		}, whole)
	}
	assert.LessOrEqual(t, len(a.Steps), mostSteps)
	assert.Len(t, a.Asked, mostAsked)
	assert.InEpsilon(t, 999<<20, a.sum().Used.MB, 1e-9)
	assert.Less(t, len(a.row(epoch.Add(1000*time.Hour))), 1500)
}
