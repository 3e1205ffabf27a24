package bench

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
	"github.com/bobbin-project/bobbin/test/kit/measure"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// largeMachineJVM undoes the options with which the local Hadoop saves memory, and has the NM
// size its threads and buffers as on a machine of 64 cores.
const largeMachineJVM = "nodemanager: {jvmOpts: '-XX:-UseSerialGC -XX:+UseG1GC -XX:TieredStopAtLevel=4 -XX:ActiveProcessorCount=64'}"

// BenchmarkShuffle has one node with the default overhead serve the whole of a heavy shuffle, MapReduce's and then Spark's.
func BenchmarkShuffle(b *testing.B) {
	spark, err := testhadoop.InstallSpark(b.Context(), logrus.StandardLogger())
	require.NoError(b, err)
	port, err := freeport.Reserve(1)
	require.NoError(b, err)
	defer port.Release()
	service := b.TempDir()
	sites := newBuilder(b, layout{hosts: twoMachines.hosts[:1], room: resource.Of(10, 10*1024)})
	sites.overhead, sites.hadoop.Properties = largeMachineJVM, spark.ShuffleSettings(service, port.First)
	sites.hadoop.Properties["yarn.nodemanager.aux-services"] += ",mapreduce_shuffle"
	sites.prepare = func(s *site) { require.NoError(b, spark.CompileShuffle(s.ctx, s.Hadoop, service)) }

	var afterMapReduce, afterSpark measure.Sample
	measure.Alternate(func() {
		sites.run(0, func(s *site) {
			nm, executor := s.pid("nodemanager.NodeManager"), s.pid("bobbin executor")
			peak := func() float64 { return costOf(b, nm).PeakMB + costOf(b, executor).PeakMB }
			s.sortHeavily()
			afterMapReduce.Add(peak())
			s.runSpark(spark, "shuffle.py", "spark.executor.instances=2", "spark.executor.cores=4", "spark.shuffle.service.enabled=true", "spark.shuffle.readHostLocalDisk=false")
			afterSpark.Add(peak())
			log, err := os.ReadFile(s.nmLogs()[0])
			require.NoError(b, err)
			require.Empty(b, regexp.MustCompile(`.*MemoryError.*`).FindString(string(log)))
		})
	})
	measure.Show("the node's peak resident MB, after MapReduce's shuffle", afterMapReduce.Mean())
	measure.Show("the same, after Spark's too", afterSpark.Mean())
	measure.AtMost("the peak, in any run", afterSpark.Quantile(1), float64(overhead.MemMB))
}

// sortHeavily sorts 1 GB. All eight reducers start together.
func (s *site) sortHeavily() {
	const rows, maps = 10_000_000, 16
	input, output := s.Path("unsorted"), s.Path("sorted")
	_, err := s.Hadoop.Example(s.ctx, "teragen", "-Dmapreduce.job.maps=1", fmt.Sprint(rows), input)
	require.NoError(s.b, err)
	_, err = s.Hadoop.Example(s.ctx, "terasort", "-Dmapreduce.job.working.dir=.", fmt.Sprint("-Dmapreduce.input.fileinputformat.split.minsize=", rows*100/maps),
		"-Dmapreduce.job.reduces=8", "-Dmapreduce.job.reduce.slowstart.completedmaps=1",
		"-Dmapreduce.map.maxattempts=1", "-Dmapreduce.reduce.maxattempts=1", input, output)
	require.NoError(s.b, err)
}
