//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/hadoop/anchorsite"
	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
	"github.com/bobbin-project/bobbin/test/kit/program"
)

// buildRelease compiles the last release from the repository's history.
func buildRelease(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, program.ReleaseSource(t.Context(), dir))
	outputOf(t, dir, "env", "CGO_ENABLED=0", "go", "build", "-buildvcs=false", "-o", "bobbin", "./cmd/bobbin")
	return filepath.Join(dir, "bobbin")
}

// export returns what that program reads in the store.
func (r *rig) export(program string) string {
	r.t.Helper()
	backup, err := exec.CommandContext(r.ctx, program, "state", "export", "--config", r.ConfigFile).Output()
	require.NoError(r.t, err)
	return string(backup)
}

// refusedStart runs a scheduler on a changed copy of the config, and returns what it has said.
func (r *rig) refusedStart(oldNew ...string) string {
	r.t.Helper()
	config := r.Path("refused.yml")
	require.NoError(r.t, os.WriteFile(config, []byte(strings.NewReplacer(oldNew...).Replace(r.read(r.ConfigFile))), 0o600))
	out, err := exec.CommandContext(r.ctx, binary, "scheduler", "--config", config).CombinedOutput()
	require.Error(r.t, err)
	require.NoError(r.t, r.ctx.Err(), "it has started: %s", out)
	return string(out)
}

func (r *rig) status() apiv1.Status {
	r.t.Helper()
	return call[apiv1.Status](r, r.t, http.MethodGet, "status", "")
}

// wholeAgent is the size of a container that leaves no room for another like it.
const wholeAgent = 2048

func TestStoreAndNodesOfTheReleaseAreTakenOverWhole(t *testing.T) {
	needsMesos(t)
	released := buildRelease(t)
	t.Run("file", func(t *testing.T) { takeOver(t, released, "") })
	t.Run("journals", func(t *testing.T) {
		long(t)
		z, fs := startStores(t)
		t.Run("ZooKeeper", func(t *testing.T) { takeOver(t, released, "zk://"+z.Address+"/bobbin") })
		t.Run("HDFS", func(t *testing.T) { takeOver(t, released, fs.URL+"/bobbin") })
	})
}

func takeOver(t *testing.T, released, store string) {
	installed := filepath.Join(t.TempDir(), "bobbin")
	install := func(program string) {
		require.NoError(t, os.RemoveAll(installed))
		require.NoError(t, os.Symlink(program, installed))
	}
	install(binary)
	r := newRig(t, localcluster.Options{Binary: installed, Store: store, Agents: []localmesos.Agent{agentA, agentB}, Config: "nmInstances: {zero: 2}\n"})
	r.startManager()
	require.NoError(t, r.StartRM(r.ctx))
	install(released)
	require.NoError(t, r.StartScheduler(r.ctx))
	require.NoError(t, r.AwaitNodes(r.ctx, 2))
	call[apiv1.Change](r, t, http.MethodPut, "cordons/elsewhere", "")
	r.flex("up", `{"profile": "small", "instances": 1, "constraints": ["rack LIKE z"]}`)
	app := r.startApp()
	old := r.startContainers(app, 2, wholeAgent)
	id, nodes := r.status().Framework.ID, r.nodes()

	r.Scheduler.Stop(patience)
	install(binary)
	assert.JSONEq(t, r.export(released), r.export(binary), "the store opens whole")
	assert.Contains(t, r.refusedStart("frameworkRole: yarn", "frameworkRole: etl"), `frameworkRole has changed to "etl"`)
	r.restartScheduler(2)
	assert.Equal(t, id, r.status().Framework.ID)
	assert.Equal(t, []string{"elsewhere"}, r.status().Cordoned)
	assert.ElementsMatch(t, nodes, r.nodes())
	r.awaitNodes("zero:running", "zero:running", "small:pending")

	// Each old executor has room for one more, on a lease of the new scheduler.
	fresh := r.startContainers(app, 2, 1024)
	assert.NotEqual(t, fresh[0].Node, fresh[1].Node)
	r.finishContainers(app, append(old, fresh...)...)
	r.awaitOverheadOnly(2)

	r.Scheduler.Stop(patience)
	if strings.HasPrefix(store, "zk:") {
		assert.Error(t, exec.CommandContext(r.ctx, released, "state", "export", "--config", r.ConfigFile).Run(), "the old znodes are closed now")
		r.rewrite(r.ConfigFile, "nmInstances:", "zkAuthFile: "+filepath.Join(os.Getenv("STATE_DIRECTORY"), "zk-auth")+"\nnmInstances:")
	}
	assert.Contains(t, r.export(released), id, "the upgrade can be undone")
}

// awaitAdopted waits until just those nodes are shown as ones whose launch the store lacks.
func (r *rig) awaitAdopted(want ...string) {
	r.t.Helper()
	r.await("the adopted nodes", func(t *assert.CollectT) {
		var adopted []string
		for _, wait := range list[apiv1.Wait](r, t, "waits") {
			if wait.Kind == "node" && wait.Reason == "adopted" {
				adopted = append(adopted, wait.Subject)
			}
		}
		assert.ElementsMatch(t, want, adopted)
	})
}

// The same two containers live through an old store and a lost one.
func TestOldOrLostStoreStopsNoContainerAndMakesNoTwin(t *testing.T) {
	needsMesos(t)
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA, agentB}, Config: "nmInstances: {zero: 1}\n"}).up(1)
	id, first := r.status().Framework.ID, r.nodes()[0]
	store, copied := r.Path("state"), r.Path("copy")
	r.Scheduler.Stop(patience)
	require.NoError(t, os.CopyFS(copied, os.DirFS(store)))
	r.restartScheduler(1)
	r.flex("up", `{"profile": "zero", "instances": 1}`)
	require.NoError(t, r.AwaitNodes(r.ctx, 2))
	nodes := r.nodes()
	app := r.startApp()
	containers := r.startContainers(app, 2, wholeAgent)
	requireUnharmed := func() {
		t.Helper()
		require.Equal(t, id, r.status().Framework.ID)
		r.awaitNodes("zero:running", "zero:running")
		require.ElementsMatch(t, nodes, r.nodes())
	}

	spare, err := freeport.Reserve(1)
	require.NoError(t, err)
	defer spare.Release()
	port := "restApiPort: " + r.API[strings.LastIndex(r.API, ":")+1:]
	assert.Contains(t, r.refusedStart(store, copied, port, fmt.Sprint("restApiPort: ", spare.First)), copied+" is a copy")
	requireUnharmed()

	r.rewrite(r.ConfigFile, store, copied)
	r.restartScheduler(2)
	r.awaitAdopted(slices.DeleteFunc(slices.Clone(nodes), func(id string) bool { return id == first })...)
	requireUnharmed()
	containers = append(containers, r.startContainers(app, 1, 1024)...)
	assert.Equal(t, call[apiv1.Node](r, t, http.MethodGet, "nodes/"+first, "").Address, containers[2].Node, "the node that the store knows takes leases")

	require.NoError(t, os.RemoveAll(copied))
	select {
	case <-r.Scheduler.Done():
	case <-r.ctx.Done():
		require.Fail(t, "the scheduler goes on without its store")
	}
	r.restartScheduler(2)
	r.awaitAdopted(nodes...)
	requireUnharmed()
	r.finishContainers(app, containers...)
	r.awaitOverheadOnly(2)

	// A node that an application has used may stay until that is over.
	require.NoError(t, app.Finish(r.ctx))
	call[apiv1.Change](r, t, http.MethodPost, "rollout", "{}")
	r.await("the rollout", func(t *assert.CollectT) {
		rollout := call[apiv1.Rollout](r, t, http.MethodGet, "rollout", "")
		assert.Equal(t, "done 2", fmt.Sprint(rollout.State, " ", rollout.Replaced), rollout.Message)
	})
	r.awaitAdopted()
	r.awaitNodes("zero:running", "zero:running")
}

func TestAnchorIsOneAfterARenameAndCountsNoAgentWithGPUs(t *testing.T) {
	breaksMesos(t)
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA, {Hostname: agentB.Hostname, Resources: "cpus:64;mem:65536;gpus:1"}},
		Config: "frameworkName: before\nautoscale: {profile: zero, min: 0, max: 2}\n",
	}).up(0)
	room := 4096 - nodeOverhead.MemMB
	r.awaitClusterMB(room)

	r.rewrite(r.ConfigFile, "frameworkName: before", "frameworkName: after")
	r.restartScheduler(0)
	r.awaitClusterMB(room)
	nodes, err := r.rm.Nodes(r.ctx)
	require.NoError(t, err)
	var running []string
	for _, node := range nodes {
		if node.State == "RUNNING" {
			running = append(running, node.Address)
		}
	}
	host := anchorsite.Host("after")
	assert.ElementsMatch(t, []string{fmt.Sprint(host, ":1"), fmt.Sprint(host, ":2")}, running)
}
