//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

const (
	sparkMaps    = 3
	sparkNumbers = 100_000
)

func TestSparkGivesExecutorsBackAndKeepsTheirShuffleData(t *testing.T) {
	long(t)
	spark, err := testhadoop.InstallSpark(t.Context(), logrus.StandardLogger())
	require.NoError(t, err)
	spark.UI = true
	port, err := freeport.Reserve(1)
	require.NoError(t, err)
	t.Cleanup(port.Release)
	service := t.TempDir()

	// Each agent has room for two containers, so the AM and three executors need both.
	a, b := agentA, agentB
	a.Resources, b.Resources = "cpus:4;mem:2624", "cpus:4;mem:2624"
	room := resource.Of(4, 2624).Beyond(nodeOverhead)
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{a, b},
		Config: "nmInstances: {zero: 2}",
		Hadoop: localhadoop.Options{Properties: spark.ShuffleSettings(service, port.First)},
	}).metered()
	require.NoError(t, spark.CompileShuffle(r.ctx, r.Hadoop, service))
	driver := r.up(2).startDriver(spark,
		"spark.dynamicAllocation.enabled=true",
		"spark.dynamicAllocation.executorIdleTimeout=3s",
		"spark.shuffle.service.enabled=true",
		// On a real cluster only the service can reach another host's files.
		"spark.shuffle.readHostLocalDisk=false",
	)

	// It grows: no map ends before all run at once.
	driver.ask("first")
	driver.await("a map on each executor", func() bool { return len(driver.mapRuns("")) == sparkMaps })
	require.Len(t, r.tasks(t, isLiveLease), 1+sparkMaps)
	r.requireAttemptLeft()
	require.NoError(t, os.WriteFile(driver.path("go"), nil, 0o644))
	driver.requireSums("first")

	// It shrinks to its AM.
	var am localcluster.Task
	driver.await("the executors' leases to end", func() bool {
		live := r.tasks(t, isLiveLease)
		if len(live) == 1 {
			am = live[0]
		}
		return len(live) == 1
	})
	emptied := r.tasks(t, func(t localcluster.Task) bool { return t.ID == t.Node && t.Node != am.Node })
	require.Len(t, emptied, 1)
	host, _, _ := strings.Cut(emptied[0].Address, ":")
	require.Len(t, driver.mapRuns(host), 2, "maps whose output lies on %s", host)

	// A rival takes what the executors had there, which keeps that node at zero while a
	// new executor reads from it.
	leave := r.occupy(map[string]resource.Amount{host: room})
	driver.ask("second")
	driver.requireSums("second")
	assert.Len(t, driver.mapRuns(""), sparkMaps, "no map ran again")
	leave()

	driver.end()
	r.awaitOverheadOnly(2)
	assert.GreaterOrEqual(t, r.requireEveryContainerNamed(), 1+sparkMaps+1)
}

// requireAttemptLeft requires that Bobbin can tell that the only application may lose its AM.
func (r *rig) requireAttemptLeft() {
	r.t.Helper()
	apps, err := r.rm.Apps(r.ctx)
	require.NoError(r.t, err)
	attempt, err := r.rm.Attempt(r.ctx, apps[0].ID)
	require.NoError(r.t, err)
	require.False(r.t, attempt.Last)
	require.Regexp(r.t, `^container_.*_01_000001$`, attempt.Container)
}

// sparkDriver is testdata/spark/driver.py, in client mode.
type sparkDriver struct {
	rig     *rig
	process *child.Process
	stdin   io.WriteCloser
}

func (r *rig) startDriver(spark *testhadoop.Spark, properties ...string) *sparkDriver {
	r.t.Helper()
	d := &sparkDriver{rig: r}
	require.NoError(r.t, os.MkdirAll(d.path("maps"), 0o755))
	script, err := filepath.Abs("testdata/spark/driver.py")
	require.NoError(r.t, err)
	cmd := testhadoop.SparkDriver(r.Hadoop, spark, d.path(), script, append([]string{d.path(), fmt.Sprint(sparkMaps), fmt.Sprint(sparkNumbers)}, properties...)...)
	d.stdin, err = cmd.StdinPipe()
	require.NoError(r.t, err)
	d.process, err = child.Start(cmd, d.path("driver.log"))
	require.NoError(r.t, err)
	r.t.Cleanup(func() {
		_ = syscall.Kill(-d.process.Pid(), syscall.SIGKILL) // the group has the driver's JVM too
		<-d.process.Done()
	})
	return d
}

func (d *sparkDriver) path(names ...string) string {
	return d.rig.Path("spark", filepath.Join(names...))
}

// await fails at once if the driver ends.
func (d *sparkDriver) await(what string, done func() bool) {
	d.rig.t.Helper()
	require.NoError(d.rig.t, d.process.Await(d.rig.ctx, what, func() error {
		if !done() {
			return fmt.Errorf("the maps so far are %v", d.mapRuns(""))
		}
		return nil
	}))
}

// mapRuns lists every run of a map on that host, or on any.
func (d *sparkDriver) mapRuns(host string) []string {
	runs, _ := filepath.Glob(d.path("maps", host+"*"))
	return runs
}

// ask starts a job.
func (d *sparkDriver) ask(job string) {
	d.rig.t.Helper()
	_, err := fmt.Fprintln(d.stdin, job)
	require.NoError(d.rig.t, err)
}

// requireSums waits for the job's result, and checks it.
func (d *sparkDriver) requireSums(job string) {
	d.rig.t.Helper()
	var result []byte
	d.await("the "+job+" job's result", func() bool {
		result, _ = os.ReadFile(d.path(job))
		return len(result) > 0
	})
	var sums [2]int
	for n := range sparkNumbers {
		sums[n%2] += n
	}
	require.Equal(d.rig.t, fmt.Sprintln(sums[0], sums[1]), string(result))
}

// end lets the application finish.
func (d *sparkDriver) end() {
	d.rig.t.Helper()
	require.NoError(d.rig.t, d.stdin.Close())
	select {
	case <-d.process.Done():
		require.NoError(d.rig.t, d.process.Err(), d.process.LogTail())
	case <-d.rig.ctx.Done():
		require.Fail(d.rig.t, "the driver did not end", d.process.LogTail())
	}
}
