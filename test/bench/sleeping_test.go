package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// amStart is about how long an AM's JVM takes until it asks for tasks.
const amStart = 3 * time.Second

// shape is a job whose tasks only sleep, so that it leaves the cores free. A real AM's container holds
// the room of its AM, and a scripted one asks for its stages, one after the other.
type shape struct {
	amMB      int
	heartbeat time.Duration
	stages    []stage
}

// stage is so many tasks. Each lasts its seconds, and up to one more.
type stage struct{ tasks, seconds int }

// mapReduce has the sizes, the pace and about the times of MapReduce on the two machines.
func mapReduce(maps, reducers int) shape {
	return shape{amMB: 2048, heartbeat: time.Second, stages: []stage{{maps, 8}, {reducers, 4}}}
}

var sparkShape = shape{amMB: 1024, heartbeat: 200 * time.Millisecond, stages: []stage{{3, 12}}}

// BenchmarkSleepers is BenchmarkJobs with jobs of the same shapes, whose tasks sleep.
func BenchmarkSleepers(b *testing.B) {
	jobs := []*job{sleeper("12 maps", mapReduce(12, 2)), sleeper("24 maps", mapReduce(24, 6)), sleeper("8 maps", mapReduce(8, 2)), sleeper("3 executors", sparkShape)}
	compareJobs(newBuilder(b, twoMachines), jobs, (*site).warmMasters, 1.02)
}

// sleeper gives its tasks other times in each pair of runs, so that they meet the heartbeats differently.
func sleeper(name string, of shape) *job {
	j := &job{name: name}
	j.run = func(s *site) {
		pair := len(j.static)
		if s.elastic() {
			pair = len(j.elastic)
		}
		s.sleep(of, pair)
	}
	return j
}

// warmMasters starts the JVM of the scripted AMs, and has it and the daemons load their classes.
func (s *site) warmMasters() {
	var err error
	s.masters, err = testhadoop.StartMasters(s.Hadoop)
	require.NoError(s.b, err)
	s.Hadoop.AtClose(s.masters.Kill)
	s.sleep(shape{amMB: commandMB, stages: []stage{{7, 0}}}, 0)
}

// sleepingTask takes its seconds and the seed. The rest of its time follows from how many have
// started before it, and not from its container's ID, since the RM skips some of those.
const sleepingTask = `set -C
n=0
until true >"$0.$n"; do n=$((n + 1)); done 2>/dev/null
exec sleep "$1.$(((n * 37 + $2 * 53) % 90 + 10))"
`

// sleep runs a job to its end. With the same seed, its tasks take the same times.
func (s *site) sleep(job shape, seed int) {
	_, am := s.submitProbe(job.amMB)
	defer am.Close()
	time.Sleep(amStart)
	app, err := s.masters.Submit(s.ctx, testhadoop.AppOptions{Heartbeat: job.heartbeat})
	require.NoError(s.b, err)
	tasks, dir := 0, s.b.TempDir()
	require.NoError(s.b, os.WriteFile(filepath.Join(dir, "task"), []byte(sleepingTask), 0o644))
	for _, stage := range job.stages {
		script := fmt.Sprintf("sh %s/task %d %d", dir, stage.seconds, seed)
		require.NoError(s.b, app.Ask(s.ctx, testhadoop.Request{Count: stage.tasks, MemoryMB: 1024, Script: script}))
		tasks += stage.tasks
		started, err := app.AwaitStarted(s.ctx, tasks)
		require.NoError(s.b, err)
		statuses, err := app.AwaitEnded(s.ctx, started...)
		require.NoError(s.b, err)
		require.Equal(s.b, slices.Repeat([]int{0}, tasks), statuses)
	}
	require.NoError(s.b, app.Finish(s.ctx))
}
