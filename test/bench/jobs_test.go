package bench

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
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
var twoMachines = layout{hosts: []string{"127.0.0.2", "127.0.0.3"}, room: resource.Of(4, 4096)}

type job struct {
	name string
	run  func(*site)

	static, elastic         measure.Sample // seconds
	leased, used, allocated measure.Sample // MB·s
}

// BenchmarkJobs runs the same jobs on nodes of size zero, and on static NMs of the size that those can reach.
func BenchmarkJobs(b *testing.B) {
	spark, err := testhadoop.InstallSpark(b.Context(), logrus.StandardLogger())
	require.NoError(b, err)
	jobs := []*job{
		{name: "word count, 12 maps", run: func(s *site) { s.wordCount(12, 2) }},
		{name: "word count, 24 maps", run: func(s *site) { s.wordCount(24, 6) }},
		{name: "TeraSort", run: (*site).teraSort},
		{name: "Spark", run: func(s *site) { s.sumInSpark(spark) }},
	}
	machines := twoMachines
	machines.hdfs = true
	sites := newBuilder(b, machines)
	side := func(static int) func() {
		return func() {
			sites.run(static, func(s *site) {
				s.teraGen() // which also warms the daemons up
				for _, j := range jobs {
					j.measure(s)
				}
			})
		}
	}
	measure.Alternate(side(len(machines.hosts)), side(0))

	for _, j := range jobs {
		measure.Show(j.name+": seconds on static NMs", j.static)
		measure.Show(j.name+": seconds on leases", j.elastic)
		measure.Show(j.name+": leases / static, pair by pair", j.elastic.Over(j.static))
		measure.AtMost(j.name+": time", j.elastic.Over(j.static).Median(), 1.05)
		measure.Show(j.name+": memory-seconds leased / allocated", j.leased.Over(j.allocated))
		measure.Show(j.name+": memory-seconds leased / used", j.leased.Over(j.used))
		measure.AtMost(j.name+": memory-seconds", j.leased.Over(j.used).Median(), 1.08)
	}
}

func (j *job) measure(s *site) {
	s.awaitEmpty()
	if !s.elastic() {
		j.static.Add(seconds(func() { j.run(s) }))
		return
	}
	start := time.Now()
	j.leased.Add(s.meterLeases(func() {
		j.elastic.Add(seconds(func() { j.run(s) }))
		s.awaitEmpty()
	}))
	j.used.Add(s.memorySeconds(start, s.entered("LOCALIZING", s.nmLogs()...), s.entered("DONE", s.nmLogs()...)))
	j.allocated.Add(s.memorySeconds(start, s.entered("ALLOCATED", s.rmLog()), s.endedAtRM()))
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
			len(s.entered("DONE", s.nmLogs()...)) >= len(s.entered("LOCALIZING", s.nmLogs()...))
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

func (s *site) sumInSpark(spark *testhadoop.Spark) {
	script, err := filepath.Abs("testdata/sums.py")
	require.NoError(s.b, err)
	require.NoError(s.b, os.Mkdir(s.Path("spark"), 0o755))
	driver, err := child.Start(testhadoop.SparkDriver(s.Hadoop, spark, s.Path("spark"), script, "spark.executor.instances=3"), s.Path("spark", "driver.log"))
	require.NoError(s.b, err)
	defer driver.Kill()
	select {
	case <-driver.Done():
	case <-s.ctx.Done():
	}
	require.NoError(s.b, s.ctx.Err(), driver.LogTail())
	require.NoError(s.b, driver.Err(), driver.LogTail())
}
