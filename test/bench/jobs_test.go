package bench

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
	"github.com/bobbin-project/bobbin/test/kit/measure"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// twoMachines has room for an AM and six tasks.
var twoMachines = layout{hosts: []string{"127.0.0.2", "127.0.0.3"}, room: resource.Of(4, 4096), hadoop: manyAMs}

// manyAMs lifts YARN's limit on AMs, under which so small a cluster would run one application at a time.
var manyAMs = localhadoop.Options{Capacity: map[string]string{"yarn.scheduler.capacity.maximum-am-resource-percent": "1"}}

type job struct {
	name string
	run  func(*site)

	static, elastic             measure.Sample // seconds
	leased, used, allocated     measure.Sample // MB·s
	staticUsed, staticAllocated measure.Sample // likewise
}

// BenchmarkJobs runs the same jobs on nodes of size zero, and on static NMs of the size that those can reach.
func BenchmarkJobs(b *testing.B) {
	spark, err := testhadoop.InstallSpark(b.Context(), logrus.StandardLogger())
	require.NoError(b, err)
	jobs := []*job{
		{name: "word count, 12 maps", run: func(s *site) { s.wordCount(12, 2) }},
		{name: "word count, 24 maps", run: func(s *site) { s.wordCount(24, 6) }},
		{name: "TeraSort", run: (*site).teraSort},
		{name: "Spark", run: func(s *site) { s.runSpark(spark, "sums.py", "spark.executor.instances=3") }},
	}
	machines := twoMachines
	machines.hdfs = true
	compareJobs(newBuilder(b, machines), jobs, (*site).teraGen, 1.05) // teraGen also warms the daemons up.
}

// compareJobs runs pairs until each job's interval is narrower than the margin that the target leaves.
func compareJobs(sites builder, jobs []*job, begin func(*site), target float64) {
	side := func(static int) func() {
		return func() {
			sites.run(static, func(s *site) {
				begin(s)
				for _, j := range jobs {
					j.measure(s)
				}
			})
		}
	}
	undecided := func(j *job) bool { return j.elastic.Ratio(j.static).Width() >= target-1 }
	measure.AlternateUntil(func() bool { return !slices.ContainsFunc(jobs, undecided) }, side(len(sites.hosts)), side(0))

	for _, j := range jobs {
		fmt.Println(j.name)
		measure.Show("seconds on static NMs", j.static.Mean())
		measure.Show("seconds on leases", j.elastic.Mean())
		j.elastic.Ratio(j.static).AtMost("leases / static", target)
		j.leased.Ratio(j.used).AtMost("memory-seconds leased / used", 1.06)
		measure.Show("memory-seconds leased / allocated", j.leased.Ratio(j.allocated))
		measure.Show("memory-seconds allocated / used, on static NMs", j.staticAllocated.Ratio(j.staticUsed))
	}
}

func (j *job) measure(s *site) {
	s.awaitEmpty()
	start, times, used, allocated := time.Now(), &j.static, &j.staticUsed, &j.staticAllocated
	run := func() {
		times.Add(seconds(func() { j.run(s) }))
		s.awaitEmpty()
	}
	if s.elastic() {
		times, used, allocated = &j.elastic, &j.used, &j.allocated
		j.leased.Add(s.meterLeases(run))
	} else {
		run()
	}
	used.Add(s.usedSince(start))
	allocated.Add(s.memorySeconds(start, s.entered("ALLOCATED", s.rmLog()), s.endedAtRM()))
	last := len(*times) - 1
	fmt.Printf("%s, with leases %t: %.1f s\n", j.name, s.elastic(), (*times)[last])
	if s.elastic() {
		measure.Show("memory-seconds leased / used", j.leased[last]/j.used[last])
	}
}

func (s *site) endedAtRM() map[string]time.Time {
	ended := s.entered("COMPLETED", s.rmLog())
	maps.Copy(ended, s.entered("RELEASED", s.rmLog()))
	maps.Copy(ended, s.entered("KILLED", s.rmLog()))
	return ended
}

// awaitEmpty waits for the AM, which outlives its job, and for leases that were never used.
func (s *site) awaitEmpty() {
	if s.awaitLastContainer(); s.elastic() {
		s.awaitLeasedMB(0, 100*time.Millisecond)
	}
}

func (s *site) awaitLastContainer() {
	s.await("the last container's end", 250*time.Millisecond, func() bool {
		return len(s.endedAtRM()) == len(s.entered("ALLOCATED", s.rmLog())) &&
			len(s.entered("DONE", s.nmLogs()...)) >= len(s.arrived())
	})
}

// meterLeases sums what the master says is leased, every 100 ms while f runs.
func (s *site) meterLeases(f func()) (mbSeconds float64) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	failed := make(chan error, 1)
	go func() {
		defer close(failed)
		for last := time.Now(); sleep.For(ctx, 100*time.Millisecond); {
			leased, err := s.leasedMB()
			if err != nil {
				failed <- err
				return
			}
			mbSeconds, last = mbSeconds+float64(leased)*time.Since(last).Seconds(), time.Now()
		}
	}()
	f()
	cancel()
	require.NoError(s.b, <-failed)
	return mbSeconds
}

var assigned = regexp.MustCompile(`Assigned container (container_\w+) of capacity <memory:(\d+)`)

// memorySeconds sums over the containers that began after start.
func (s *site) memorySeconds(start time.Time, began, ended map[string]time.Time) (mbSeconds float64) {
	log, err := os.ReadFile(s.rmLog())
	require.NoError(s.b, err)
	for _, m := range assigned.FindAllStringSubmatch(string(log), -1) {
		if container := m[1]; began[container].After(start) {
			mb, err := strconv.ParseFloat(m[2], 64)
			require.NoError(s.b, err)
			require.Contains(s.b, ended, container)
			mbSeconds += mb * ended[container].Sub(began[container]).Seconds()
		}
	}
	require.Positive(s.b, mbSeconds)
	return mbSeconds
}

func (s *site) wordCount(maps, reducers int) {
	require.NoError(s.b, s.Hadoop.WordCount(s.ctx, localhadoop.WordCount{Maps: maps, Reducers: reducers}))
}

func (s *site) teraGen() {
	const blocks = 8
	_, err := s.Hadoop.Example(s.ctx, "teragen", "-Dmapreduce.job.maps=1", fmt.Sprint(blocks*testhadoop.BlockSize/100), s.fs.URL+"/input")
	require.NoError(s.b, err)
}

func (s *site) teraSort() {
	_, err := s.Hadoop.Example(s.ctx, "terasort", "-Dmapreduce.job.working.dir=.", "-Dmapreduce.job.reduces=2", s.fs.URL+"/input", s.fs.URL+"/sorted")
	require.NoError(s.b, err)
}

func (s *site) runSpark(spark *testhadoop.Spark, name string, settings ...string) {
	script, err := filepath.Abs(filepath.Join("testdata", name))
	require.NoError(s.b, err)
	require.NoError(s.b, os.Mkdir(s.Path("spark"), 0o755))
	driver, err := child.Start(testhadoop.SparkDriver(s.Hadoop, spark, s.Path("spark"), script, settings...), s.Path("spark", "driver.log"))
	require.NoError(s.b, err)
	defer driver.Kill()
	select {
	case <-driver.Done():
	case <-s.ctx.Done():
	}
	require.NoError(s.b, s.ctx.Err(), driver.LogTail())
	require.NoError(s.b, driver.Err(), driver.LogTail())
}
