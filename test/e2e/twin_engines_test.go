//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// These are the engines beside MapReduce.
var _ = addTwins(twin{
	name: "tez", machines: 2, room: resource.Of(3, 3072), run: (*side).tez,
}, twin{
	// The Capacity scheduler counts what it reserves for the third container as used, so the
	// machines together must have room beyond all three.
	name: "tez beside a request that cannot fit", machines: 2, room: resource.Of(11, 11264),
	run: func(s *side) string {
		s.started(s.app(testhadoop.AppOptions{}, testhadoop.Request{Count: 3, MemoryMB: 6144}), 2)
		return s.tez()
	},
}, twin{
	name: "flink", machines: 2, room: resource.Of(2, 2048), run: (*side).flink, placed: onTheSameHosts,
}, twin{
	name: "spark", machines: 2, room: resource.Of(2, 2048), placed: onTheSameHosts,
	run: func(s *side) string { return s.spark() },
}, twin{
	name: "spark with a blacklist", machines: 2, room: resource.Of(4, 4096),
	run: func(s *side) string {
		output := s.spark("spark.yarn.exclude.nodes=" + s.hosts[0])
		_, byHost := s.containersRun()
		assert.GreaterOrEqual(s.t, byHost[s.hosts[1]], sparkMaps)
		if s.leased {
			assert.NotContains(s.t, s.read(s.Path("scheduler.log")), reason.Refused.Meaning(), "the blacklist is read, and not guessed")
		}
		return output
	},
}, twin{
	name: "distributed shell", machines: 2, room: resource.Of(3, 3072), placed: onTheSameHosts,
	run: func(s *side) string { return s.shell(5, "-num_containers", "5") },
}, twin{
	name: "distributed shell with anti-affinity", machines: 3, room: resource.Of(4, 4096), hadoop: withConstraints, placed: spreadAlike,
	run: func(s *side) string { return s.shell(3, "-placement_spec", "zk(3),NOTIN,NODE,zk") },
})

// jobDir makes a folder for an engine's job. It also starts the clock again, since the engine
// may just have been fetched.
func (s *side) jobDir() string {
	dir, err := os.MkdirTemp(s.Hadoop.Path("jobs"), "engine-")
	require.NoError(s.t, err)
	s.began = time.Now()
	return dir
}

// tez counts the words of more files than there is room for tasks.
func (s *side) tez() string {
	const files, words = 16, 200
	tez, err := testhadoop.InstallTez(s.ctx, logrus.StandardLogger())
	require.NoError(s.t, err)
	dir := s.jobDir()
	var text, want strings.Builder
	for n := 1; n <= words; n++ {
		text.WriteString(strings.Repeat(fmt.Sprintf("word%d\n", n), n))
		fmt.Fprintf(&want, "word%d\t%d\n", n, n*files)
	}
	require.NoError(s.t, os.Mkdir(filepath.Join(dir, "input"), 0o755))
	for i := range files {
		require.NoError(s.t, os.WriteFile(filepath.Join(dir, "input", fmt.Sprint(i)), []byte(text.String()), 0o644))
	}

	counters, err := tez.OrderedWordCount(s.ctx, s.Hadoop, dir)
	require.NoError(s.t, err)
	s.t.Logf("%d tasks", counters["NUM_SUCCEEDED_TASKS"])
	require.Positive(s.t, counters["NUM_SUCCEEDED_TASKS"])
	s.failures += counters["TOTAL_LAUNCHED_TASKS"] - counters["NUM_SUCCEEDED_TASKS"]
	output := s.read(filepath.Join(dir, "output", "part-v002-o000-r-00000"))
	require.Equal(s.t, want.String(), output)
	return output
}

// flink runs a streaming job whose JobManager and TaskManagers fill both machines.
func (s *side) flink() string {
	const numbers, taskManagers = 3000, 3
	flink, err := testhadoop.InstallFlink(s.ctx, logrus.StandardLogger())
	require.NoError(s.t, err)
	dir := s.jobDir()
	require.NoError(s.t, flink.SubmitRemainders(s.ctx, s.Hadoop, dir, numbers, taskManagers))
	s.await("the application to end", func(t *assert.CollectT) {
		metrics, err := s.rm.Metrics(s.ctx)
		require.NoError(t, err)
		assert.Zero(t, metrics.AppsRunning)
	})
	var sums [3]int
	for n := range numbers {
		sums[n%3] += n
	}
	output := s.read(filepath.Join(dir, "sums"))
	require.Equal(s.t, fmt.Sprintf("[%d, %d, %d]", sums[0], sums[1], sums[2]), output)
	return output
}

// spark runs a shuffle on three executors.
func (s *side) spark(properties ...string) string {
	spark, err := testhadoop.InstallSpark(s.ctx, logrus.StandardLogger())
	require.NoError(s.t, err)
	s.began = time.Now()
	driver := s.startDriver(spark, append(properties, fmt.Sprint("spark.executor.instances=", sparkMaps))...)
	driver.ask("only")
	driver.await("a map on each executor", func() bool { return len(driver.mapRuns("")) >= sparkMaps })
	require.NoError(s.t, os.WriteFile(driver.path("go"), nil, 0o644))
	driver.requireSums("only")
	driver.end()
	s.failures += len(driver.mapRuns("")) - sparkMaps
	return s.read(driver.path("only"))
}

// shell runs as many scripts as the options ask for. Each waits until all have begun, and then sleeps.
func (s *side) shell(scripts int, options ...string) string {
	shell, err := testhadoop.InstallShell(s.ctx, logrus.StandardLogger())
	require.NoError(s.t, err)
	dir := s.jobDir()
	script := filepath.Join(dir, "meet")
	require.NoError(s.t, os.WriteFile(script, fmt.Appendf(nil, `#!/bin/sh
cd %s && touch "began-$CONTAINER_ID"
while set -- began-* && [ -e "$1" ] && [ $# -lt %d ]; do sleep 0.1; done
echo "met $#" >>output
sleep %g
`, dir, scripts, life.Seconds()), 0o755))
	require.NoError(s.t, shell.Run(s.ctx, s.Hadoop, dir, append(options, "-shell_command", script, "-container_memory", "1024")...))
	output := s.read(filepath.Join(dir, "output"))
	require.Equal(s.t, strings.Repeat(fmt.Sprintln("met", scripts), scripts), output)
	return output
}
