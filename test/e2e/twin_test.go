//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/test/kit/measure"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// A twin is a workload that runs twice, with the same machines and the same site files: on
// static NMs, and on Bobbin's nodes.
type twin struct {
	name string
	inCI bool // It runs without -all too.

	machines int             // They are the hosts from 127.0.0.2 on.
	room     resource.Amount // Each has so much for containers.
	hadoop   localhadoop.Options
	files    map[string]string // These are written over the site's, by name.
	// static has NAME=VALUE properties for the static NMs alone, and scalars has resources
	// for the agents alone, such as ";gpus:2".
	static  []string
	scalars string
	// config is added to the scheduler's file. The default is a node of size zero on each machine.
	config string

	// prepare runs before any node starts, and may be nil.
	prepare func(*side)
	// run returns the workload's output, and adds to the side's failures.
	run func(*side) (output string)
	// placed says what must be alike in where the containers ran. Nil leaves that to YARN.
	placed func(byHost map[string]int) string
}

func onTheSameHosts(byHost map[string]int) string { return fmt.Sprint(byHost) }
func spreadAlike(byHost map[string]int) string    { return fmt.Sprint(slices.Sorted(maps.Values(byHost))) }

var twins []twin

// addTwins is for a file's `var _ = addTwins(...)`.
func addTwins(rows ...twin) bool { //nolint:unparam // such a declaration needs a value
	twins = append(twins, rows...)
	return true
}

func TestTwins(t *testing.T) {
	for _, row := range twins {
		t.Run(row.name, func(t *testing.T) {
			if !row.inCI {
				long(t)
			}
			if row.scalars != "" {
				needsMesos(t)
			}
			var static, leased outcome
			// Each side is a test of its own, so that one cluster has ended before the next starts.
			require.True(t, t.Run("static", func(t *testing.T) { static = row.outcome(t, false) }))
			require.True(t, t.Run("leased", func(t *testing.T) { leased = row.outcome(t, true) }))
			if static.atOnce == 0 || leased.atOnce == 0 {
				t.Skip("one side has not run")
			}
			row.compare(t, static, leased)
		})
	}
}

func (row twin) compare(t testing.TB, static, leased outcome) {
	assert.Equal(t, static.output, leased.output, "the output")
	assert.LessOrEqual(t, leased.failures, static.failures, "failed attempts")
	assert.GreaterOrEqual(t, leased.atOnce, static.atOnce, "the most containers at once")
	if row.placed != nil {
		assert.Equal(t, row.placed(static.byHost), row.placed(leased.byHost), "where the containers ran")
	}
}

// BenchmarkTwins compares the times of the workloads. Each pair must also agree, as in TestTwins.
func BenchmarkTwins(b *testing.B) {
	var allStatic, allLeased measure.Sample // the mean of each twin
	for _, row := range twins {
		b.Run(row.name, func(b *testing.B) {
			var static, leased measure.Sample
			outcomes := map[bool][]outcome{}
			timed := func(name string, times *measure.Sample, onLeases bool) func() {
				return func() {
					b.Run(name, func(b *testing.B) {
						o := row.outcome(b, onLeases)
						outcomes[onLeases] = append(outcomes[onLeases], o)
						times.Add(o.took.Seconds())
					})
				}
			}
			measure.Alternate(timed("static", &static, false), timed("leased", &leased, true))
			require.Len(b, leased, len(static), "one side has not run")
			for i := range static {
				row.compare(b, outcomes[false][i], outcomes[true][i])
			}
			measure.Show(row.name+": seconds on static NMs", static.Mean())
			measure.Show(row.name+": seconds on leases", leased.Mean())
			leased.Ratio(static).AtMost(row.name+": time", 1.15)
			allStatic.Add(static.Mean().Value)
			allLeased.Add(leased.Mean().Value)
		})
	}
	measure.Show("all those twins: time", allLeased.Ratio(allStatic))
}

// side is one of a twin's two clusters. Without leases it has neither Mesos nor a scheduler.
type side struct {
	*rig
	leased bool
	hosts  []string
	nms    []*child.Process // These are the static ones, in the order of the hosts.
	// failures counts the attempts that the workload has lost, whoever was to blame.
	failures int
	// began is when the clock started. A workload may set it, to leave out what it prepares.
	began time.Time

	masters *testhadoop.Masters
}

func (row twin) start(t testing.TB, leased bool) *side {
	s := &side{leased: leased}
	var agents []localmesos.Agent
	for i := range row.machines {
		host, size := fmt.Sprint("127.0.0.", 2+i), row.room.Add(nodeOverhead)
		s.hosts = append(s.hosts, host)
		agents = append(agents, localmesos.Agent{Hostname: host, Resources: fmt.Sprintf("cpus:%g;mem:%d%s", size.CPUs(), size.MemMB, row.scalars)})
	}
	s.rig = newRig(t, localcluster.Options{
		Agents: agents, Hadoop: row.hadoop, Config: cmp.Or(row.config, fmt.Sprintf("nmInstances: {zero: %d}", row.machines)),
	})
	for name, text := range row.files {
		require.NoError(t, os.WriteFile(filepath.Join(s.Hadoop.ConfDir, name), []byte(text), 0o644))
	}
	if class, set := row.hadoop.Capacity[calculator]; set && class == "" {
		s.checker.memoryOnly.Store(true)
	}
	require.NoError(t, s.StartRM(s.ctx))
	if row.prepare != nil {
		row.prepare(s)
	}
	if leased {
		s.startManager()
		require.NoError(t, s.StartScheduler(s.ctx))
		require.NoError(t, s.AwaitNodes(s.ctx, row.machines))
		return s
	}
	var starting errgroup.Group
	s.nms = make([]*child.Process, row.machines)
	for i, host := range s.hosts {
		starting.Go(func() (err error) {
			s.nms[i], err = testhadoop.StartNM(s.ctx, s.Hadoop, host, int(row.room.MemMB), int(row.room.CPUs()), row.static...)
			return err
		})
	}
	require.NoError(t, starting.Wait())
	t.Cleanup(func() { s.signal(nmProcess, syscall.SIGTERM) }) // Each takes seconds to stop, so they do it together.
	return s
}

// outcome is what the two sides are compared by.
type outcome struct {
	output           string
	failures, atOnce int
	byHost           map[string]int
	took             time.Duration
}

func (row twin) outcome(t testing.TB, leased bool) outcome {
	s := row.start(t, leased)
	if _, timed := t.(*testing.B); timed {
		// The checker reads only the NMs that lease, which would cost that side a third of a core.
		assert.Empty(t, s.checker.stop())
	} else if leased {
		s.metered()
	}
	if leased {
		var cancel func()
		s.ctx, cancel = context.WithTimeout(s.ctx, patience/2) // No workload takes nearly as long.
		defer cancel()
	}
	s.began = time.Now()
	o := outcome{output: row.run(s)}
	o.took, o.failures = time.Since(s.began), s.failures
	o.atOnce, o.byHost = s.containersRun()
	require.Positive(t, o.atOnce, "no container has run")
	t.Logf("%v, %d failed attempts, %d containers at once, by host %v", o.took.Round(100*time.Millisecond), o.failures, o.atOnce, o.byHost)
	return o
}

// containersRun reads the NMs' logs, for the most containers that ran at once, and for how many ran on each host.
func (s *side) containersRun() (atOnce int, byHost map[string]int) {
	logs := s.SandboxFiles("stdout")
	for _, nm := range s.nms {
		logs = append(logs, nm.Log())
	}
	byHost = map[string]int{}
	var all []testhadoop.Transition
	for _, log := range logs {
		transitions, err := testhadoop.Transitions(log)
		require.NoError(s.t, err)
		for _, t := range transitions {
			if t.To == "RUNNING" {
				byHost[testhadoop.HostOfNM(s.read(log))]++
			}
		}
		all = append(all, transitions...)
	}
	slices.SortStableFunc(all, func(a, b testhadoop.Transition) int { return a.At.Compare(b.At) })
	running := 0
	for _, t := range all {
		switch "RUNNING" {
		case t.To:
			running++
		case t.From:
			running--
		}
		atOnce = max(atOnce, running)
	}
	return atOnce, byHost
}

// wordCount returns the output of a job that has counted right.
func (s *side) wordCount(job localhadoop.WordCount) string {
	counters := s.submit(job)().Counters
	s.failures += int(counters["NUM_KILLED_MAPS"] + counters["NUM_KILLED_REDUCES"])
	return fmt.Sprint(counters["REDUCE_OUTPUT_RECORDS"], " words")
}

// app starts a scripted application with those requests. The first one also starts the
// clock again, since its JVM takes seconds to compile.
func (s *side) app(options testhadoop.AppOptions, requests ...testhadoop.Request) *testhadoop.App {
	s.t.Helper()
	first := s.masters == nil
	if first {
		var err error
		s.masters, err = testhadoop.StartMasters(s.Hadoop)
		require.NoError(s.t, err)
		s.t.Cleanup(s.masters.Kill)
	}
	app, err := s.masters.Submit(s.ctx, options)
	require.NoError(s.t, err)
	if first {
		s.began = time.Now()
	}
	for _, request := range requests {
		require.NoError(s.t, app.Ask(s.ctx, request))
	}
	return app
}

// started waits until the application has started so many containers in all.
func (s *side) started(app *testhadoop.App, count int) []testhadoop.AppContainer {
	s.t.Helper()
	containers, err := app.AwaitStarted(s.ctx, count)
	require.NoError(s.t, err)
	return containers
}

// exits waits until so many of the application's containers have ended by themselves, and
// returns their statuses as its output.
func (s *side) exits(app *testhadoop.App, count int) string {
	s.t.Helper()
	statuses, err := app.AwaitEnded(s.ctx, s.started(app, count)...)
	require.NoError(s.t, err)
	for _, status := range statuses {
		if status != 0 {
			s.failures++
		}
	}
	slices.Sort(statuses)
	return fmt.Sprint(statuses)
}
