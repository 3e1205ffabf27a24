package bench

import (
	"cmp"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/measure"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

const (
	probesPerRun = 20
	// quietTime is longer than the scheduler expects a request after the last change.
	quietTime = 12 * time.Second
)

// BenchmarkLatency starts containers one at a time, and ends them one at a time.
func BenchmarkLatency(b *testing.B) {
	sites := newBuilder(b, layout{hosts: twoMachines.hosts[:1], room: resource.Of(64, 64*commandMB), hadoop: manyAMs})
	var staticAsks, staticStarts, staticEnds, asks, lateAsks, starts, ends, endsAlone measure.Sample
	measure.Alternate(func() {
		sites.run(1, func(s *site) {
			staticEnds.Add(s.endProbes(s.startProbes(&staticStarts))...)
			s.askOneByOne(&staticAsks, nil)
		})
	}, func() {
		sites.run(0, func(s *site) {
			ends.Add(s.endProbes(s.startProbes(&starts))...)
			s.askOneByOne(&asks, &lateAsks)
			probes := s.startProbes(new(measure.Sample))
			s.Scheduler.Kill()
			endsAlone.Add(s.endProbes(probes)...)
		})
	})

	measure.Show("ms from a running application's request, on a static NM", staticAsks.Middle())
	asks.Middle().AtMost("ms from a running application's request, on a lease", 30)
	measure.Show("the same, after a quiet time", lateAsks.Middle())
	measure.Show("ms from a new application's request, on a static NM", staticStarts.Middle())
	measure.Show("ms from a new application's request, on a lease", starts.Middle())
	measure.Show("ms from a container's end to the RM, on a static NM", staticEnds.Middle())
	measure.Show("the p99", staticEnds.Quantile(0.99))
	for i, sample := range []measure.Sample{ends, endsAlone} {
		sample.Middle().AtMost("ms from a container's end to the master, scheduler "+[]string{"up", "down"}[i], 50)
		measure.AtMost("the p99", sample.Quantile(0.99), 250)
	}
}

// askOneByOne has an application ask for containers that stay, and adds their waits at the RM to waits.
// Unless late is nil, it gets those of a few more, each of which follows a quiet time.
func (s *site) askOneByOne(waits, late *measure.Sample) {
	app, err := testhadoop.StartApp(s.ctx, s.Hadoop, testhadoop.AppOptions{})
	require.NoError(s.b, err)
	defer app.Kill()
	random := rand.New(rand.NewPCG(uint64(len(*waits)), 3))
	ask := func() float64 {
		stagger(random)
		before := len(app.Containers())
		require.NoError(s.b, app.Ask(s.ctx, testhadoop.Request{Count: 1, MemoryMB: commandMB, Life: time.Hour}))
		started, err := app.AwaitStarted(s.ctx, before+1)
		require.NoError(s.b, err)
		return milliseconds(app.AskedAt(), s.entered("ALLOCATED", s.rmLog())[started[before].ID])
	}
	ask() // That one loads the AM's classes.
	s.warmRM("/apps")
	for range probesPerRun {
		waits.Add(ask())
	}
	for i := 0; late != nil && i < 2; i++ {
		time.Sleep(quietTime)
		late.Add(ask())
	}
	require.NoError(s.b, app.Finish(s.ctx))
	s.awaitEmpty()
}

// probe is an application whose AM only waits at a pipe.
type probe struct {
	container string
	pipe      *os.File
}

// stagger keeps the probes out of step with every timer.
func stagger(random *rand.Rand) {
	time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
}

// startProbes adds each one's wait at the RM to waits.
func (s *site) startProbes(waits *measure.Sample) (probes []probe) {
	random := rand.New(rand.NewPCG(1, 1))
	for range probesPerRun {
		stagger(random)
		app, pipe := s.submitProbe(commandMB)
		number := strings.TrimPrefix(app, "application")
		p := probe{"container" + number + "_01_000001", pipe}
		probes = append(probes, p)

		log, err := os.ReadFile(s.rmLog())
		require.NoError(s.b, err)
		line := regexp.MustCompile(`(?m)^(\S+ \S+) .*appattempt` + number + `_000001 State change from SUBMITTED to SCHEDULED`).FindSubmatch(log)
		require.NotNil(s.b, line)
		asked, err := testhadoop.LogTime(string(line[1]))
		require.NoError(s.b, err)
		waits.Add(milliseconds(asked, s.entered("ALLOCATED", s.rmLog())[p.container]))
	}
	return probes
}

// submitProbe returns once the container runs.
func (s *site) submitProbe(memoryMB int) (app string, pipe *os.File) {
	path := s.Path(uuid.NewString())
	require.NoError(s.b, syscall.Mkfifo(path, 0o600))
	app = s.submit("cat "+path, memoryMB)
	s.await("the container to open its pipe", 10*time.Millisecond, func() bool {
		pipe, _ = os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return pipe != nil
	})
	return app, pipe
}

// endProbes returns how long after the NM was done with each, which it reports at once, the
// master had its lease back. On a static NM, it is until the RM had it as completed.
func (s *site) endProbes(probes []probe) (delays measure.Sample) {
	random := rand.New(rand.NewPCG(2, 2))
	for i, p := range probes {
		stagger(random)
		require.NoError(s.b, p.pipe.Close())
		var freed time.Time
		if s.elastic() {
			s.awaitLeasedMB(int64(len(probes)-i-1)*commandMB, 2*time.Millisecond)
			freed = time.Now()
		}
		s.await("the RM to hear of the end", 100*time.Millisecond, func() bool {
			heard, ok := s.entered("COMPLETED", s.rmLog())[p.container]
			freed = cmp.Or(freed, heard)
			return ok
		})
		delays.Add(milliseconds(s.entered("DONE", s.nmLogs()...)[p.container], freed))
	}
	return delays
}

func milliseconds(from, to time.Time) float64 { return to.Sub(from).Seconds() * 1000 }
