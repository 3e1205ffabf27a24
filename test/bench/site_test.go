package bench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// patience only bounds a run that has gone wrong.
const patience = 10 * time.Minute

// overhead is a node's by default.
var overhead = resource.Of(conf.DefaultOverhead())

// layout is like machines, each with so much for containers beside a NodeManager's overhead.
type layout struct {
	hosts  []string
	room   resource.Amount
	hadoop localhadoop.Options
	hdfs   bool // a DataNode on each host
}

// site is one run's cluster.
type site struct {
	*localcluster.Cluster
	b       *testing.B
	ctx     context.Context
	fs      *testhadoop.HDFS
	static  []*child.Process
	masters *testhadoop.Masters // It is nil until warmMasters.
}

// builder starts the sites of a benchmark, one at a time.
type builder struct {
	layout
	b      *testing.B
	binary string
	home   *localhadoop.Home

	kubernetes bool
	weight     float64 // It is that of Bobbin's role, if it is not 1.
	// config takes the place of a node of size zero on each host, and nodes is how many that starts with.
	config string
	nodes  *int
	// overhead has the keys nodemanager and executor, if a node is to have any.
	overhead string
	// prepare runs before any daemon, unless it is nil.
	prepare func(*site)
}

func newBuilder(b *testing.B, l layout) builder {
	home, err := localhadoop.Install(b.Context(), logrus.StandardLogger())
	require.NoError(b, err)
	return builder{layout: l, b: b, binary: binary(b), home: home}
}

// run gives f a new site. So many of its first hosts have a static NM, and the others are
// the cluster's. With no static NM, each has a node of size zero.
func (u builder) run(static int, f func(*site)) {
	ctx, cancel := context.WithTimeout(u.b.Context(), patience)
	defer cancel()
	var agents []localmesos.Agent
	for _, host := range u.hosts[static:] {
		size := u.room.Add(overhead)
		agents = append(agents, localmesos.Agent{Hostname: host, Resources: fmt.Sprintf("cpus:%g;mem:%d", size.CPUs(), size.MemMB)})
	}
	cluster, err := localcluster.New(localcluster.Options{
		Binary: u.binary, Dir: folder(u.b), Home: u.home, Hadoop: u.hadoop, Agents: agents, Weight: u.weight, Master: os.Getenv("BOBBIN_MESOS"),
		Overhead: cmp.Or(u.overhead, "# The default overhead."), Kubernetes: u.kubernetes, Config: cmp.Or(u.config, fmt.Sprintf("nmInstances: {zero: %d}", len(agents))),
	})
	require.NoError(u.b, err)
	defer func() { require.NoError(u.b, cluster.Close()) }()

	s := &site{Cluster: cluster, b: u.b, ctx: ctx}
	if u.prepare != nil {
		u.prepare(s)
	}
	if u.hdfs {
		s.fs, err = testhadoop.StartHDFS(ctx, s.Hadoop, testhadoop.HDFSOptions{Hosts: u.hosts})
		require.NoError(u.b, err)
		defer s.fs.Close()
	}
	require.NoError(u.b, s.StartRM(ctx))
	if len(agents) > 0 {
		require.NoError(u.b, s.StartManager(ctx))
	}
	for _, host := range u.hosts[:static] {
		nm, err := testhadoop.StartNM(ctx, s.Hadoop, host, int(u.room.MemMB), int(u.room.CPUs()))
		require.NoError(u.b, err)
		defer nm.Kill() // No container is left by then, and it takes long to stop when asked.
		s.static = append(s.static, nm)
	}
	if static == 0 {
		require.NoError(u.b, s.StartScheduler(ctx))
		require.NoError(u.b, s.AwaitNodes(ctx, *cmp.Or(u.nodes, new(len(agents)))))
	}
	f(s)
}

func (s *site) elastic() bool { return len(s.static) == 0 }

func (s *site) rmLog() string { return s.RM.Log() }

func (s *site) nmLogs() []string {
	logs := s.SandboxFiles("stdout")
	for _, nm := range s.static {
		logs = append(logs, nm.Log())
	}
	return logs
}

// entered returns when each container came into a state, as those logs tell it.
func (s *site) entered(state string, logs ...string) map[string]time.Time {
	transitions, err := testhadoop.Transitions(logs...)
	require.NoError(s.b, err)
	times := map[string]time.Time{}
	for _, t := range transitions {
		if t.To == state {
			times[t.Container] = t.At
		}
	}
	return times
}

// arrived returns when each container came to its NM. One that has no files to fetch skips that state.
func (s *site) arrived() map[string]time.Time {
	times := s.entered("SCHEDULED", s.nmLogs()...)
	maps.Copy(times, s.entered("LOCALIZING", s.nmLogs()...))
	return times
}

// leasedMB asks the master what the nodes hold beyond their overhead.
func (s *site) leasedMB() (leased int64, err error) {
	agents, err := s.Agents(s.ctx)
	for _, agent := range agents {
		leased += agent.Allocated.Beyond(overhead).MemMB
	}
	return leased, err
}

// usedSince sums, in MB-seconds, the containers that NMs have had since then.
func (s *site) usedSince(start time.Time) float64 {
	return s.memorySeconds(start, s.arrived(), s.entered("DONE", s.nmLogs()...))
}

func (s *site) await(what string, pause time.Duration, done func() bool) {
	for !done() {
		require.NoError(s.b, s.ctx.Err(), "waiting for %s", what)
		time.Sleep(pause)
	}
}

func (s *site) awaitLeasedMB(most int64, pause time.Duration) {
	s.await("leases to end", pause, func() bool {
		leased, err := s.leasedMB()
		require.NoError(s.b, err)
		return leased <= most
	})
}

func seconds(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}
