//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cli/doctor"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// TestStores shares one ZooKeeper and one HDFS, which take long to start.
func TestStores(t *testing.T) {
	needsMesos(t)
	z, fs := startStores(t)
	inZK := func(t *testing.T, name string) *storeRig { return newStoreRig(t, "zk://"+z.Address+"/"+name) }
	inHDFS := func(t *testing.T, name string) *storeRig { return newStoreRig(t, fs.URL+"/"+name) }

	together(t, map[string]func(*testing.T){
		"kills on a file":    func(t *testing.T) { newStoreRig(t, t.TempDir()).killsLoseNothing() },
		"kills on ZooKeeper": func(t *testing.T) { inZK(t, "kills").killsLoseNothing() },
		"kills on HDFS":      func(t *testing.T) { inHDFS(t, "kills").killsLoseNothing() },
		"default znodes":     func(t *testing.T) { inZK(t, "closed").znodesAreClosed(z.Address, "/closed") },
		"a killed leader":    func(t *testing.T) { inHDFS(t, "killed").standbyTakesOver(z.Address) },
		"a paused leader":    func(t *testing.T) { inZK(t, "paused").pausedLeaderDoesNothing() },
		"doctor on HDFS":     func(t *testing.T) { inHDFS(t, "examined").doctorNeedsTheRightToWrite() },
	})
	together(t, map[string]func(*testing.T){
		"ZooKeeper away": func(t *testing.T) { inZK(t, "away").outageLosesNothing(z.Daemon) },
		"HDFS away":      func(t *testing.T) { inHDFS(t, "away").outageLosesNothing(fs.NameNodes[0].Daemon) },
	})
	t.Run("an election outlasts ZooKeeper", func(t *testing.T) { inZK(t, "restart").electionOutlasts(z) })
}

// together runs tests that mostly wait, however few the cores.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
		if borrowedMesos != "" { // which has room for one
			running.Wait()
		}
	}
	running.Wait()
}

// Everybody may read the root of HDFS, and only this user may write to it.
func (r *storeRig) doctorNeedsTheRightToWrite() {
	config := r.contender().config
	examine := func(user string) *doctor.Finding {
		cmd := exec.CommandContext(r.t.Context(), binary, "doctor", "--json", "--timeout", "1m", "--config", config)
		cmd.Env = append(os.Environ(), "HADOOP_USER_NAME="+user)
		output, _ := cmd.Output() // which fails, since there is no ResourceManager
		var report doctor.Report
		require.NoError(r.t, json.Unmarshal(output, &report))
		i := slices.IndexFunc(report.Findings, func(f *doctor.Finding) bool { return f.Check == "store" })
		require.GreaterOrEqual(r.t, i, 0, "%s", output)
		return report.Findings[i]
	}
	refused := examine("guest")
	assert.Equal(r.t, doctor.Fault, refused.Level)
	assert.Contains(r.t, refused.Message, "make guest the owner of /examined")
	assert.Contains(r.t, examine("").Message, "can be written, and is ready for a first start")
}

func (r *storeRig) killsLoseNothing() {
	t, kills, began := r.t, 5, time.Now()
	if *all {
		kills = 200
	}
	c := r.contender()
	var acknowledged atomic.Int64
	var clients sync.WaitGroup
	ctx, cancel := context.WithCancel(t.Context())
	defer clients.Wait()
	defer cancel()
	for _, profile := range flexProfiles {
		clients.Go(func() { c.flexAtRandom(ctx, profile, &acknowledged) })
	}

	var slowest time.Duration
	for kill := 0; kill < kills && !t.Failed(); kill++ {
		started := time.Now()
		c.start()
		if kill%5 == 4 { // also while it takes the store
			time.Sleep(rand.N(5 * time.Second))
		} else {
			c.await("/api/state", http.StatusOK, "")
			slowest = max(slowest, time.Since(started))
			time.Sleep(rand.N(3 * time.Second))
		}
		require.NoError(t, c.Err(), "it has ended by itself")
		c.Kill()
	}
	c.start().ready()
	cancel()
	clients.Wait()

	c.add("a") // at least one
	wanted := 0
	for _, profile := range flexProfiles {
		wanted += c.count(profile)
	}
	r.awaitLaunched(c, min(wanted, 4))
	t.Logf("%d kills in %v: %d requests acknowledged, %d nodes started, and the slowest restart took %v",
		kills, time.Since(began).Round(time.Second), acknowledged.Load(), r.requireOneStartEach(), slowest.Round(time.Millisecond))
}

// flexAtRandom is a profile's only client, so it knows how many nodes there must be.
func (c *contender) flexAtRandom(ctx context.Context, profile string, acknowledged *atomic.Int64) {
	count, perhaps := 0, 0 // which differ after a request that got no answer
	for ; ; time.Sleep(rand.N(100 * time.Millisecond)) {
		last := ctx.Err() != nil
		found := c.count(profile)
		if found >= 0 && !assert.Contains(c.t, []int{count, perhaps}, found, "nodes of profile %s", profile) || last {
			return
		}
		if found < 0 {
			continue
		}
		by := 1
		if rand.N(4) < found {
			by = -1
		}
		count, perhaps = found, found+by
		if status, _ := c.flex(profile, by); status == http.StatusAccepted {
			count = perhaps
			acknowledged.Add(1)
		}
	}
}

func (r *storeRig) outageLosesNothing(server *localhadoop.Daemon) {
	t, c := r.t, r.contender().start().ready()
	second, err := exec.CommandContext(t.Context(), binary, "scheduler", "--config", r.contender().config).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(second), "another scheduler is using "+r.url)

	status, answer := c.call(http.MethodPut, "/api/cluster/flexup", `{"profile": "c", "instances": 1, "constraints": ["rack LIKE none"]}`)
	require.Equal(t, http.StatusAccepted, status, "a node that waits keeps the offers coming: %s", answer)

	require.NoError(t, testhadoop.Pause(t.Context(), server.Process))
	defer testhadoop.Resume(server.Process) //nolint:errcheck // for the next test, if this one fails
	paused := time.Now()
	answered := make(chan int, 1)
	go func() { status, _ := c.flex("a", 1); answered <- status }()
	c.await("/readyz", http.StatusServiceUnavailable, "waiting for the store")
	c.await("/api/v1/status", http.StatusOK, `"name":"store","ok":false`)
	c.await("/healthz", http.StatusOK, "")
	require.Eventually(t, func() bool {
		_, answer := c.call(http.MethodDelete, "/api/v1/pause", "") // which changes nothing either way
		return strings.Contains(answer, "has had no effect")
	}, patience, poll)
	status, answer = c.flex("b", 1)
	assert.Equal(t, http.StatusServiceUnavailable, status, answer)
	if *all {
		time.Sleep(time.Until(paused.Add(35 * time.Second)))
	}
	require.Eventually(t, func() bool { return strings.Contains(c.logged(), "waiting for the store") }, patience, poll)
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		agents, err := r.Agents(t.Context())
		require.NoError(collect, err)
		offered := 0
		for _, agent := range agents {
			if !agent.Offered.IsZero() {
				offered++
			}
		}
		assert.LessOrEqual(collect, offered, 1, "only the offer for a launch that waits may be kept")
	}, patience/8, poll)

	require.NoError(t, testhadoop.Resume(server.Process))
	assert.Contains(t, []int{http.StatusAccepted, http.StatusServiceUnavailable}, <-answered, "it waits, or is told that it may yet take effect")
	r.awaitLaunched(c.ready(), 1)
	assert.Equal(t, 1, strings.Count(c.logged(), "waiting for the store"))

	backup, err := exec.CommandContext(t.Context(), binary, "state", "export", "--config", c.config).Output()
	require.NoError(t, err, "a backup needs no stop")
	assert.Equal(t, 1, strings.Count(string(backup), `"profile": "a"`))
	assert.NotContains(t, string(backup), `"profile": "b"`)
}

func (c *contender) leads() *contender {
	return c.await("/api/v1/role", http.StatusOK, `"role":"leader"`).ready()
}

func (c *contender) follows(leader *contender) *contender {
	return c.await("/api/v1/role", http.StatusOK, `"role":"standby","leader":"`+leader.api+`"`).ready()
}

// registerMaster does what Mesos's masters do, and returns their URL.
func (r *storeRig) registerMaster(zooKeeper string) string {
	quiet, _ := test.NewNullLogger()
	conn, _, err := zk.Connect([]string{zooKeeper}, time.Minute, zk.WithLogger(quiet))
	require.NoError(r.t, err)
	r.t.Cleanup(conn.Close)
	create := func(path, data string, flags int32) {
		_, err := conn.Create(path, []byte(data), flags, zk.WorldACL(zk.PermAll))
		require.NoError(r.t, err)
	}
	_, port, _ := net.SplitHostPort(r.Master)
	create("/mesos", "", zk.FlagPersistent)
	create("/mesos/log_replicas", "", zk.FlagPersistent)
	create("/mesos/json.info_", fmt.Sprintf(`{"address":{"hostname":"localhost","ip":"127.0.0.1","port":%s},"hostname":"localhost",`+
		`"id":"5f1c","ip":16777343,"pid":"master@127.0.0.1:%[1]s","port":%[1]s,"version":"1.11.0"}`, port), zk.FlagEphemeralSequential)
	return "zk://" + zooKeeper + "/mesos"
}

func (r *storeRig) standbyTakesOver(zooKeeper string) {
	t, settings := r.t, []string{"haEnabled: true", "mesosMaster: " + r.registerMaster(zooKeeper)}
	first := r.contender(settings...).start().leads()
	second := r.contender(settings...).start().follows(first)
	second.add("a")
	r.awaitSleeper()

	// A node is launched under the same conditions as a lease.
	first.Kill()
	killed := time.Now()
	second.leads().add("b")
	r.awaitLaunched(second, 2)
	t.Logf("the standby launched %v after the kill", time.Since(killed))
	assert.Less(t, time.Since(killed), 15*time.Second)

	first.start().follows(second)
	stopped := time.Now()
	second.Stop(patience)
	require.NoError(t, second.Err())
	first.leads()
	t.Logf("and was ready %v after a SIGTERM", time.Since(stopped))
	assert.Less(t, time.Since(stopped), 6*time.Second, "a leader that stops hands over without the timeout")
	r.requireOneStartEach()

	status, answer := second.start().follows(first).call(http.MethodPost, "/api/framework/shutdown/framework", "")
	require.Equal(t, http.StatusOK, status, answer)
	for _, c := range []*contender{first, second} {
		select {
		case <-c.Done():
			assert.NoError(t, c.Err())
		case <-time.After(patience):
			t.Fatal("a scheduler outlives the teardown")
		}
	}
	first.start().leads()
	assert.Zero(t, first.count("a"))
}

func (r *storeRig) pausedLeaderDoesNothing() {
	t, ha := r.t, []string{"haEnabled: true", "zkTimeout: 4s"}
	master, rm, conf, addresses := newTap(t, r.Master), newTap(t, ""), t.TempDir(), map[string]string{}
	for _, service := range []string{"address", "resource-tracker.address", "admin.address", "webapp.address"} {
		addresses["yarn.resourcemanager."+service] = rm.address
	}
	require.NoError(t, site.File{Properties: addresses}.Write(filepath.Join(conf, "yarn-site.xml")))
	first := r.contender(append(ha, "mesosMaster: "+master.address, "hadoopConfDir: "+conf, "anchor: auto")...).start()
	first.await("/readyz", http.StatusServiceUnavailable, "the anchor waits").add("a")
	second := r.contender(ha...).start().await("/api/v1/role", http.StatusOK, "standby")
	r.awaitSleeper()

	require.NoError(t, testhadoop.Pause(t.Context(), first.Process))
	answered := make(chan int, 1)
	go func() { status, _ := first.flex("b", 1); answered <- status }()
	second.leads().add("c")
	r.awaitLaunched(second, 2)
	toMaster, toRM := master.sent.Load(), rm.sent.Load()
	require.Positive(t, min(toMaster, toRM))

	require.NoError(t, syscall.Kill(first.Pid(), syscall.SIGCONT))
	first.follows(second).add("a")
	if <-answered == http.StatusAccepted { // it went to the new leader
		r.awaitLaunched(first, 4)
	} else {
		r.awaitLaunched(first, 3)
	}
	assert.Equal(t, toMaster, master.sent.Load(), "bytes to the master")
	assert.Equal(t, toRM, rm.sent.Load(), "bytes to the ResourceManager")
	assert.Contains(t, first.logged(), "no longer leads")
	assert.Equal(t, 1, strings.Count(second.logged(), "this scheduler leads"))
	r.requireOneStartEach()
}

func (r *storeRig) electionOutlasts(z *testhadoop.ZooKeeper) {
	require.NoError(r.t, os.WriteFile(r.Path("zk-auth"), []byte("bobbin:planted\n"), 0o600))
	c := r.contender("haEnabled: true", "zkTimeout: 3s", "zkAuthFile: zk-auth").start().leads()
	c.add("a")
	r.awaitSleeper()

	z.Kill()
	c.await("/readyz", http.StatusServiceUnavailable, "no scheduler leads")
	require.NoError(r.t, z.Start(r.t.Context()))
	c.leads().add("b")
	r.awaitLaunched(c, 2)
	r.requireOneStartEach()
	assert.NotContains(r.t, c.logged(), "planted")
}
