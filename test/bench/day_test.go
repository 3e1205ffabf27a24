package bench

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/test/kit/measure"
)

var plotFile = flag.String("plot", "", "the SVG file in which BenchmarkDay draws its last day")

// A day lasts two minutes, so an hour has five seconds.
const (
	dayLength  = 2 * time.Minute
	sampleStep = 250 * time.Millisecond
)

// executorMB is the part of a node's default overhead that is not its task's.
const executorMB = 64

// arrival is a job of the day, with the hour at which it is submitted.
type arrival struct {
	hour           float64
	maps, reducers int
}

// arrivals are a batch at night, a burst in the morning, one query at noon and a burst in the evening.
var arrivals = []arrival{{1, 6, 1}, {8, 4, 1}, {8.5, 2, 1}, {13, 1, 1}, {17, 2, 1}, {17.5, 6, 2}}

// way is one way to run YARN, and its results.
type way struct {
	name   string
	static int // So many of the machines have a static NM.
	config string
	nodes  int // So many run before any job.

	heldMB, usedMB, work measure.Sample // by day
	jobSeconds           measure.Sample // the mean of each day's
	trace                []float64      // the MB held at each step of the last day
}

// BenchmarkDay replays a bursty day on three machines, beside a neighbour that takes all it can get.
// YARN may have two of them: for good, as whole nodes that come and go, or container by container.
func BenchmarkDay(b *testing.B) {
	machines := twoMachines
	machines.hosts = append(slices.Clone(machines.hosts), "127.0.0.4")
	// Autoscaling keeps a node for as long as that serves a job's logs.
	machines.hadoop.Properties = map[string]string{"yarn.nodemanager.log.retain-seconds": "0"}
	whole := fmt.Sprintf("  whole: {cpu: %g, mem: %d}\n", machines.room.CPUs(), machines.room.MemMB)
	ways := []*way{
		{name: "Static NodeManagers", static: 2},
		{name: "Whole nodes that autoscale", config: whole + "autoscale: {profile: whole, max: 2, idleTimeout: 5s}"},
		{name: "Leases", config: "nmInstances: {zero: 2}", nodes: 2},
	}
	sites := newBuilder(b, machines)
	var sides []func()
	for _, w := range ways {
		sides = append(sides, func() {
			sites.config, sites.nodes = w.config, &w.nodes
			sites.run(w.static, w.live)
		})
	}
	measure.Alternate(sides...)

	for _, w := range ways {
		fmt.Println(w.name)
		measure.Show("mean MB that YARN holds, with its overhead", w.heldMB.Mean())
		measure.Show("mean MB that its containers use", w.usedMB.Mean())
		measure.Show("mean seconds of a job", w.jobSeconds.Mean())
		measure.Show("the same, over that on static NMs", w.jobSeconds.Ratio(ways[0].jobSeconds))
		measure.Show("the neighbour's tasks", w.work.Mean())
	}
	if *plotFile != "" {
		require.NoError(b, os.WriteFile(*plotFile, plot(b, ways), 0o644))
	}
}

// live goes through one day, and waits for the jobs that outlast it. Those have the cluster to themselves.
func (w *way) live(s *site) {
	s.warmMasters()
	s.awaitEmpty()
	s.await("the nodes of that job to go", sampleStep, func() bool { return s.heldMB() == int64(w.nodes)*overhead.MemMB })
	neighbour := s.startBatch()
	defer func() { require.NoError(s.b, neighbour.Leave(s.ctx)) }()

	start, before, times := time.Now(), neighbour.Finished(), make(measure.Sample, len(arrivals))
	day := len(w.work)
	var jobs sync.WaitGroup
	for i, a := range arrivals {
		jobs.Go(func() {
			time.Sleep(time.Duration(a.hour / 24 * float64(dayLength)))
			job := mapReduce(a.maps, a.reducers)
			job.amMB = commandMB // Two larger ones would fill a node, and the neighbour may never leave room for a second.
			times[i] = seconds(func() { s.sleep(job, day) })
		})
	}
	w.trace = nil
	for at := sampleStep; at <= dayLength; at += sampleStep {
		time.Sleep(time.Until(start.Add(at)))
		w.trace = append(w.trace, float64(s.heldMB()+int64(w.static)*(twoMachines.room.MemMB+overhead.MemMB)))
	}
	w.work.Add(float64(neighbour.Finished() - before))
	require.NoError(s.b, neighbour.Leave(s.ctx))
	jobs.Wait()
	s.awaitLastContainer()
	w.heldMB.Add(measure.Sample(w.trace).Mean().Value)
	w.usedMB.Add(s.usedSince(start) / dayLength.Seconds())
	w.jobSeconds.Add(times.Mean().Value)
}

// heldMB asks the master for the memory of Bobbin's tasks and executors.
func (s *site) heldMB() (held int64) {
	tasks, err := s.Tasks(s.ctx)
	require.NoError(s.b, err)
	for _, t := range tasks {
		if t.Node != "" && !t.Ended {
			held += t.Size.MemMB
		}
		if t.Node == t.ID && !t.Ended {
			held += executorMB
		}
	}
	return held
}
