//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
	"github.com/bobbin-project/bobbin/internal/platform/logtail"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

var flexProfiles = []string{"a", "b", "c"}

// startStores starts a ZooKeeper and an HDFS that end with the test.
func startStores(t *testing.T) (*testhadoop.ZooKeeper, *testhadoop.HDFS) {
	z, cluster := startZooKeeper(t)
	fs, err := testhadoop.StartHDFS(t.Context(), cluster, testhadoop.HDFSOptions{})
	require.NoError(t, err)
	t.Cleanup(fs.Close)
	return z, fs
}

// startZooKeeper also returns the cluster of its own in which that runs.
func startZooKeeper(t *testing.T) (*testhadoop.ZooKeeper, *localhadoop.Cluster) {
	cluster, err := hadoop.NewCluster(t.TempDir(), localhadoop.Options{})
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	z, err := testhadoop.StartZooKeeper(t.Context(), cluster)
	require.NoError(t, err)
	t.Cleanup(z.Close)
	return z, cluster
}

// storeRig is local-mesos and a store. There is no YARN: a node's NodeManager is a
// script that sleeps, so the node stays staging.
type storeRig struct {
	*localcluster.Cluster
	t   *testing.T
	url string // of the store
}

func newStoreRig(t *testing.T, url string) *storeRig {
	var agents []localmesos.Agent
	for i := range 4 {
		agents = append(agents, localmesos.Agent{Hostname: fmt.Sprint("127.0.0.", i+2), Resources: "cpus:4;mem:4096"})
	}
	cluster, err := localcluster.New(localcluster.Options{Binary: binary, Home: hadoop, Dir: t.TempDir(), Agents: agents, Master: borrowedMesos})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	require.NoError(t, os.MkdirAll(cluster.Path("sleeper", "bin"), 0o755))
	require.NoError(t, os.WriteFile(cluster.Path("sleeper", "bin", "yarn"), fmt.Appendf(nil, "#!/bin/sh\necho >>%q\nexec sleep 3600\n", cluster.Path("sleeper", "starts")), 0o755))
	startManager(t, cluster)
	return &storeRig{cluster, t, url}
}

// contender is one scheduler, through any number of processes.
type contender struct {
	*child.Process
	t                       *testing.T
	api, token, config, log string
	env                     []string // beside the test's
}

// contender writes a scheduler's file, and starts nothing. Each change is a line that
// takes the place of the one with its key.
func (r *storeRig) contender(changes ...string) *contender {
	ports, err := freeport.Reserve(1)
	require.NoError(r.t, err)
	r.t.Cleanup(ports.Release)
	name := fmt.Sprint("scheduler-", ports.First)
	c := &contender{t: r.t, token: r.Token, api: fmt.Sprint("http://127.0.0.1:", ports.First), config: r.Path(name + ".yml"), log: r.Path(name + ".log")}

	lines := []string{
		"mesosMaster: " + r.Master,
		fmt.Sprint("restApiPort: ", ports.First),
		"restApiTokenFile: " + r.TokenFile(),
		"hadoopConfDir: " + r.Hadoop.ConfDir,
		"stateStore: " + r.url,
		"anchor: off",
		fmt.Sprintf("yarnEnvironment: {YARN_HOME: %q, HADOOP_CONF_DIR: %q, PATH: %q}", r.Path("sleeper"), r.Hadoop.ConfDir, os.Getenv("PATH")),
		"nodemanager: {cpus: 0.2, jvmMaxMemoryMB: 512}",
		"profiles: {" + strings.Join(flexProfiles, ": {cpu: 0, mem: 0}, ") + ": {cpu: 0, mem: 0}}",
	}
	for _, change := range changes {
		key, _, _ := strings.Cut(change, " ")
		lines = append(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, key) }), change)
	}
	require.NoError(r.t, os.WriteFile(c.config, []byte(strings.Join(lines, "\n")), 0o644))
	r.t.Cleanup(func() {
		if c.Process != nil {
			c.Kill()
		}
		if r.t.Failed() {
			r.t.Log(logtail.Of(c.log))
		}
	})
	return c
}

func (c *contender) start() *contender {
	var err error
	cmd := exec.Command(binary, "scheduler", "--config", c.config)
	cmd.Env = append(os.Environ(), c.env...)
	c.Process, err = child.Start(cmd, c.log)
	require.NoError(c.t, err)
	return c
}

// call returns status 0 if nothing answers.
func (c *contender) call(method, path, body string) (status int, answer string) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.api+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // a body that a kill has cut fails whoever reads it
	return response.StatusCode, string(text)
}

// await waits until a route answers with the status and says the text.
func (c *contender) await(path string, status int, text string) *contender {
	c.t.Helper()
	require.EventuallyWithT(c.t, func(t *assert.CollectT) {
		got, answer := c.call(http.MethodGet, path, "")
		assert.Equal(t, status, got, answer)
		assert.Contains(t, answer, text)
	}, patience/2, poll/2)
	return c
}

func (c *contender) ready() *contender { return c.await("/readyz", http.StatusOK, "") }

// flex adds a node, or with -1 removes one.
func (c *contender) flex(profile string, by int) (status int, answer string) {
	if by > 0 {
		return c.call(http.MethodPut, "/api/cluster/flexup", fmt.Sprintf(`{"profile": %q, "instances": 1}`, profile))
	}
	return c.call(http.MethodPut, "/api/cluster/flexdown", fmt.Sprintf(`{"profile": %q, "instances": 1}`, profile))
}

func (c *contender) add(profile string) {
	c.t.Helper()
	status, answer := c.flex(profile, 1)
	require.Equal(c.t, http.StatusAccepted, status, answer)
}

func (c *contender) state() (state localcluster.State, ok bool) {
	status, answer := c.call(http.MethodGet, "/api/state", "")
	return state, status == http.StatusOK && json.Unmarshal([]byte(answer), &state) == nil
}

// count returns how many nodes of the profile are wanted, or -1 if there is no answer.
func (c *contender) count(profile string) int {
	state, ok := c.state()
	if !ok {
		return -1
	}
	return strings.Count(fmt.Sprint(state.PendingTasks, state.StagingTasks, state.ActiveTasks), "nm."+profile+".")
}

func (c *contender) logged() string {
	text, err := os.ReadFile(c.log)
	require.NoError(c.t, err)
	return string(text)
}

// awaitLaunched waits until the master runs that many nodes, the very ones that c has launched.
func (r *storeRig) awaitLaunched(c *contender, count int) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		tasks, err := r.Tasks(r.t.Context())
		require.NoError(t, err)
		var live []string
		for _, task := range tasks {
			if !task.Ended {
				live = append(live, task.ID)
			}
		}
		require.Len(t, live, count)
		state, _ := c.state()
		assert.ElementsMatch(t, state.StagingTasks, live)
	}, patience/2, poll/2)
}

// awaitSleeper waits until a node has fetched its executor, and so needs no scheduler.
func (r *storeRig) awaitSleeper() {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return exists(r.Path("sleeper", "starts")) }, patience/2, poll)
}

// requireOneStartEach returns how many nodes the master has been asked to launch.
func (r *storeRig) requireOneStartEach() int {
	r.t.Helper()
	tasks, err := r.Tasks(r.t.Context())
	require.NoError(r.t, err)
	seen := map[string]bool{}
	for _, task := range tasks {
		require.False(r.t, seen[task.ID], "%s was launched twice", task.ID)
		seen[task.ID] = true
	}
	// The master forgets old tasks, and the agents keep every sandbox.
	var sandboxes []string
	for _, dir := range r.FrameworkDirs() {
		runs, err := filepath.Glob(dir + "/executors/*/runs/*-*")
		require.NoError(r.t, err)
		sandboxes = append(sandboxes, runs...)
	}
	require.NotEmpty(r.t, sandboxes)
	started := map[string]bool{}
	for _, sandbox := range sandboxes {
		node := filepath.Base(filepath.Dir(filepath.Dir(sandbox)))
		require.False(r.t, started[node], "%s was started twice", node)
		started[node] = true
	}
	return len(started)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
