package bench

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
	"github.com/bobbin-project/bobbin/test/kit/measure"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// demandWindow holds one reading of the whole list.
const demandWindow = 10 * time.Second

// BenchmarkDemand measures what the scheduler's looks cost the RM. The cluster has no
// node, so that applications stay pending and the RM has no other work.
func BenchmarkDemand(b *testing.B) {
	home, err := localhadoop.Install(b.Context(), logrus.StandardLogger())
	require.NoError(b, err)
	cluster, err := localcluster.New(localcluster.Options{
		Binary: binary(b), Dir: folder(b), Home: home, Hadoop: localhadoop.Options{Capacity: testhadoop.CrowdQueues()},
		Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:4;mem:4096"}},
	})
	require.NoError(b, err)
	defer func() { require.NoError(b, cluster.Close()) }()
	s := &site{Cluster: cluster, b: b, ctx: b.Context()}
	require.NoError(b, s.StartManager(s.ctx))
	require.NoError(b, s.StartRM(s.ctx))

	s.warmRM("/metrics")
	measure.Show("what watching costs the RM, % of a core", s.compareLooks("An idle RM"))
	masters, err := testhadoop.StartMasters(s.Hadoop)
	require.NoError(b, err)
	defer masters.Kill()
	apps, err := masters.Crowd(s.ctx)
	require.NoError(b, err)
	ask := func(app *testhadoop.App) {
		assert.NoError(b, app.Ask(s.ctx, testhadoop.Request{Count: 1, MemoryMB: commandMB}))
	}
	var first errgroup.Group
	first.SetLimit(20)
	for _, app := range apps {
		first.Go(func() error { ask(app); return nil })
	}
	require.NoError(b, first.Wait())
	s.warmRM("/apps?queue=root.q0")
	for _, rate := range []int{1, 10, 100} {
		stop := keepAsking(apps, rate, ask)
		cost := s.compareLooks(fmt.Sprintf("An RM with 1,000 applications in 100 queues, of which %d a second ask for more", rate))
		stop()
		cost.AtMost("what watching costs the RM, % of a core", 5)
	}
}

// keepAsking has so many of the applications ask in each second, in a shuffled turn.
func keepAsking(apps []*testhadoop.App, rate int, ask func(*testhadoop.App)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	order := rand.New(rand.NewPCG(1, 1)).Perm(len(apps))
	var asking sync.WaitGroup
	asking.Go(func() {
		for i, began := 0, time.Now(); rate > 0 && sleep.For(ctx, time.Until(began.Add(time.Duration(i)*time.Second/time.Duration(rate)))); i++ {
			asking.Go(func() { ask(apps[order[i%len(apps)]]) })
		}
	})
	return func() { cancel(); asking.Wait() }
}

// activity is what a process does in a second.
type activity struct{ cpu, lines measure.Sample }

func (a activity) show(who string) {
	measure.Show(who+": % of a core", a.cpu.Mean())
	measure.Show(who+": log lines a second", a.lines.Mean())
}

// compareLooks returns what watching costs the RM, in percent of a core.
func (s *site) compareLooks(title string) measure.Estimate {
	var alone, watched, scheduler activity
	measure.Alternate(func() {
		defer s.gauge(&alone, s.RM)()
		time.Sleep(demandWindow)
	}, func() {
		require.NoError(s.b, s.StartScheduler(s.ctx))
		defer s.Scheduler.Stop(time.Minute)
		require.NoError(s.b, s.AwaitNodes(s.ctx, 0))
		time.Sleep(2 * time.Second) // for the work of a start to end
		defer s.gauge(&watched, s.RM)()
		defer s.gauge(&scheduler, s.Scheduler)()
		time.Sleep(demandWindow)
	})

	fmt.Println("\n" + title)
	alone.show("the RM alone")
	watched.show("the RM with the scheduler")
	scheduler.show("the scheduler")
	return watched.cpu.Minus(alone.cpu)
}

// gauge adds to a what a process does from now until stop.
func (s *site) gauge(a *activity, process *child.Process) (stop func()) {
	read := func() (cpu time.Duration, lines int) {
		text, err := os.ReadFile(process.Log())
		require.NoError(s.b, err)
		return costOf(s.b, process.Pid()).CPU, bytes.Count(text, []byte("\n"))
	}
	cpuBefore, linesBefore := read()
	begin := time.Now()
	return func() {
		cpu, lines := read()
		seconds := time.Since(begin).Seconds()
		a.cpu.Add(100 * (cpu - cpuBefore).Seconds() / seconds)
		a.lines.Add(float64(lines-linesBefore) / seconds)
	}
}
