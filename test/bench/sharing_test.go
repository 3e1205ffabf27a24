package bench

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/resources"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/measure"
)

// jobsPerSite is how many jobs are timed on each cluster.
const jobsPerSite = 4

// weightForOverhead gives YARN the room for containers that it has on a machine of its own, though two nodes' overhead counts in its share.
const weightForOverhead = 1.25

// BenchmarkSharing has a neighbour run all the tasks of two seconds that it can, while YARN runs
// one job at a time. They share two machines, or have one each. The neighbour's work is counted
// from the first job's start, for four times as long as that job takes on its own machine.
func BenchmarkSharing(b *testing.B) {
	sites := newBuilder(b, twoMachines)
	var period time.Duration
	type results struct{ job, work measure.Sample }
	var split, shared, weighted results
	side := func(static int, weight float64, r *results) func() {
		return func() {
			sites.weight = weight
			sites.run(static, func(s *site) {
				neighbour := s.startBatch()
				defer func() { require.NoError(b, neighbour.Leave(s.ctx)) }()

				start, before := time.Now(), neighbour.Finished()
				r.job.Add(seconds(func() { s.wordCount(6, 1) }))
				period = cmp.Or(period, 4*time.Since(start))
				time.Sleep(time.Until(start.Add(period)))
				r.work.Add(float64(neighbour.Finished()-before) / time.Since(start).Minutes())
				for range jobsPerSite - 1 {
					r.job.Add(seconds(func() { s.wordCount(6, 1) }))
					s.awaitLastContainer()
				}
			})
		}
	}
	measure.AlternateUntil(func() bool { return shared.job.Ratio(split.job).Width() < 0.05 },
		side(1, 1, &split), side(0, 1, &shared), side(0, weightForOverhead, &weighted))

	show := func(name string, r results) {
		fmt.Println(name)
		measure.Show("the neighbour's tasks a minute", r.work.Mean())
		measure.Show("the job's seconds", r.job.Mean())
		r.work.Ratio(split.work).AtLeast("the neighbour's work, over that when split", 1.7)
		r.job.Ratio(split.job).AtMost("the job's time, likewise", 1.05)
	}
	measure.Show("the neighbour's tasks a minute, split", split.work.Mean())
	measure.Show("the job's seconds, split", split.job.Mean())
	show("Shared", shared)
	show("Shared, with a weight for Bobbin's role", weighted)
}

// startBatch starts that neighbour, and returns once its first task has ended.
func (s *site) startBatch() *localcluster.Neighbour {
	task := resource.Of(1, 1024)
	neighbour := s.StartNeighbour(s.ctx, "batch", "sleep 2", func(offer *mesospb.Offer) []resources.Set {
		offered := localcluster.AmountOf(offer.GetResources())
		return slices.Repeat([]resources.Set{localcluster.Unreserved(task)}, int(min(offered.MilliCPU/task.MilliCPU, offered.MemMB/task.MemMB)))
	})
	s.await("the neighbour's first task", 10*time.Millisecond, func() bool { return neighbour.Finished() > 0 })
	return neighbour
}
