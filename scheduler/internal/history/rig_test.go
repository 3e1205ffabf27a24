package history

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

const overheadMB = 512

// rig plays a cluster with one node, its RM and a scheduler's loop, a second at a time. Each container has 1,024 MB and one vcore.
type rig struct {
	testing.TB
	path     string
	file     *File
	recorder *Recorder // It is nil while no scheduler runs.
	now      time.Time

	jobs             []*job
	idle, fixed      int64 // So many containers' room is leased beside those that run, or is the node's own.
	rmAway, noMaster bool
	events           []apiv1.Event
	untold           []core.Status // The cluster keeps the ends of leases for a scheduler.
	// charged is the MB-seconds that the cluster has granted.
	charged float64
}

type job struct {
	core.App
	delay core.Delay
	ended time.Time
}

func newRig(t testing.TB) *rig {
	r := &rig{TB: t, path: filepath.Join(t.TempDir(), "history.db"), now: epoch}
	r.file = open(t, r.path)
	r.start()
	return r
}

func open(t testing.TB, path string) *File {
	file, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, file.Close()) })
	file.db.NoSync = true
	return file
}

func containers(n int64) resource.Amount { return resource.Of(1, 1024).Times(n) }

// start begins a term, whose master confirms the leases before any new one is taken.
func (r *rig) start() {
	r.recorder = NewRecorder(r.file, "mesos")
	require.NoError(r, r.recorder.Load())
	r.noMaster = true
	r.observe()
	r.noMaster = false
	r.observe()
}

func (r *rig) submit(name, user, queue string, count int) *job {
	j := &job{App: core.App{ID: fmt.Sprintf("application_1_%04d", len(r.jobs)+1), Queue: queue, Containers: count, About: core.About{Name: name, User: user, State: "running", Started: r.now}}}
	r.jobs = append(r.jobs, j)
	return j
}

func (r *rig) end(j *job) {
	for i := range j.Containers {
		lease := task.Lease{Node: "nm.zero.1", Size: containers(1), Nonce: fmt.Sprint(len(r.untold), "x", i)}
		r.untold = append(r.untold, core.Status{ID: lease.ID(), State: core.TaskEnded, EndedAt: r.now})
	}
	j.State, j.ended, j.Containers = "succeeded", r.now, 0
}

func (r *rig) totals() core.Totals {
	var used int64
	for _, j := range r.jobs {
		used += int64(j.Containers)
	}
	t := core.Totals{Settled: !r.noMaster, Leased: containers(max(used-r.fixed, 0) + r.idle), Fixed: containers(r.fixed), Overhead: resource.Of(0.5, overheadMB)}
	if !r.rmAway {
		t.SeesRM, t.Used, t.Idle = true, containers(used), containers(max(r.fixed-used, 0))
	}
	return t
}

func (r *rig) observe() {
	yarn, delays := core.Estimate{Taken: r.now}, map[string]core.Delay{}
	for _, j := range r.jobs {
		if j.Allocated = containers(int64(j.Containers)); j.ended.IsZero() {
			yarn.Apps, delays[j.ID] = append(yarn.Apps, j.App), j.delay
		}
	}
	if !r.rmAway {
		r.recorder.See(yarn)
	}
	r.recorder.Observe(r.now, r.totals(), delays)
	for ; !r.noMaster && len(r.untold) > 0; r.untold = r.untold[1:] {
		r.recorder.Hear(r.untold[0])
	}
	if since, wanted := r.recorder.EndsWanted(r.now); wanted {
		var ends []End
		for _, j := range r.jobs {
			if !j.ended.IsZero() && !j.ended.Before(since) {
				ends = append(ends, End{j.App, j.ended, true})
			}
		}
		r.recorder.End(r.now, ends)
	}
}

func (r *rig) pass(seconds int) {
	for range seconds {
		r.now = r.now.Add(time.Millisecond) // A round follows each change at once.
		if r.recorder != nil {
			r.observe()
		}
		t := r.totals()
		r.now, r.charged = r.now.Add(time.Second-time.Millisecond), r.charged+float64(t.Leased.MemMB+t.Fixed.MemMB+overheadMB)
		for _, j := range r.jobs {
			j.MBSeconds, j.VCoreSeconds = j.MBSeconds+1024*int64(j.Containers), j.VCoreSeconds+int64(j.Containers)
		}
		if r.recorder == nil {
			continue
		}
		if r.observe(); r.now.Second()%2 == 0 {
			require.NoError(r, r.recorder.Save(r.now, r.events, false))
		}
	}
}

func (r *rig) view() *View {
	v, err := r.recorder.View(r.Context())
	require.NoError(r, err)
	return v
}

// usage returns the rows of a report by name, the total among them.
func (r *rig) usage(q Query) (apiv1.Report, map[string]apiv1.Usage) {
	if q.Limit == 0 {
		q.Limit = 1000
	}
	if q.Until.IsZero() {
		q.Until = r.now
	}
	report, err := r.view().Usage(q)
	require.NoError(r, err)
	rows := map[string]apiv1.Usage{"(total)": report.Total}
	for _, row := range report.Items {
		rows[row.Name] = row
	}
	return report, rows
}

func (r *rig) app(j *job) apiv1.Application {
	app, ok, err := r.view().Application(j.ID)
	require.NoError(r, err)
	require.True(r, ok, j.ID)
	return app
}

func partsOf(leader *File) func(context.Context, int64) (apiv1.HistoryPart, error) {
	return func(_ context.Context, after int64) (apiv1.HistoryPart, error) { return leader.Part(after) }
}
