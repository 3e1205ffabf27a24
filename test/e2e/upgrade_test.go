//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// install restarts the scheduler on a binary that differs from every other by the name at its end.
func (r *rig) install(release string, nodes int) {
	r.t.Helper()
	require.NoError(r.t, os.WriteFile(r.Path(release), []byte(r.read(binary)+release), 0o700))
	r.UseBinary(r.Path(release))
	r.restartScheduler(nodes)
}

// upgradeTo has the scheduler and all executors run that release, and checks that no other process has changed.
// It returns as soon as they say so, while the rollout still has them on trial.
func (r *rig) upgradeTo(release string) {
	r.t.Helper()
	pids := func(text string) []int { return slices.Sorted(slices.Values(r.processes(text))) }
	nms, executors := pids(nmProcess), pids(executorProcess)
	require.Len(r.t, executors, 1)

	r.install(release, 1)
	out := r.bobbin(r.t, "rollout", "start", "--batch", "1")
	assert.Contains(r.t, out, "in place")
	assert.NotContains(r.t, out, "Replacing")
	r.await("the executors' word", func(t *assert.CollectT) {
		for _, node := range list[apiv1.Node](r, t, "nodes") {
			assert.Empty(t, node.Outdated, call[apiv1.Rollout](r, t, http.MethodGet, "rollout", ""))
		}
	})

	assert.Equal(r.t, nms, pids(nmProcess), "the NodeManagers' processes")
	require.Equal(r.t, executors, pids(executorProcess), "the executors' processes")
	for _, pid := range executors {
		program, err := os.ReadFile(fmt.Sprintf("/proc/%d/exe", pid))
		require.NoError(r.t, err)
		assert.True(r.t, bytes.HasSuffix(program, []byte(release)), "an executor does not run %s", release)
	}
}

func TestContainersOutliveUpgradesOfBobbin(t *testing.T) {
	long(t)
	if !*onKubernetes {
		breaksMesos(t)
	}
	r := newRig(t, localcluster.Options{Agents: fourGB, Config: "nmInstances: {zero: 1}"}).up(1)
	node := r.nodes()[0]
	app, err := testhadoop.StartApp(r.ctx, r.Hadoop, testhadoop.AppOptions{})
	require.NoError(t, err)
	defer app.Kill()
	run := func(request testhadoop.Request) []testhadoop.AppContainer {
		before := len(app.Containers())
		require.NoError(t, app.Ask(r.ctx, request))
		containers, err := app.AwaitStarted(r.ctx, before+request.Count)
		require.NoError(t, err)
		return containers[before:]
	}
	endless := run(testhadoop.Request{Count: 2, MemoryMB: 1024})

	// A rollout that would restart the NM names the application first.
	preview := call[apiv1.Change](r, t, http.MethodPost, "rollout", `{"all": true, "dryRun": true}`)
	require.Len(t, preview.Hit, 1)
	assert.Equal(t, apiv1.Hit{Application: app.ID, User: preview.Hit[0].User, Containers: 2, Nodes: 1}, preview.Hit[0])
	assert.Regexp(t, app.ID+` of \S+: 2 containers on 1 node`, r.bobbin(t, "rollout", "start", "--all", "--dry-run"))

	// A binary that cannot take over fails the rollout, and stops nothing.
	broken := r.Path("broken")
	require.NoError(t, os.WriteFile(broken, []byte("#!/bin/sh\necho out of order >&2\n"), 0o700))
	r.rewrite(r.ConfigFile, "executor: {", "executor: {binary: "+broken+", ")
	r.bobbin(t, "reload")
	r.bobbin(t, "rollout", "start")
	r.await("the rollout to fail", func(t *assert.CollectT) {
		rollout := call[apiv1.Rollout](r, t, http.MethodGet, "rollout", "")
		assert.Equal(t, "failed: "+node+" runs on under its old binary: the new binary cannot take over: out of order", rollout.State+": "+rollout.Message)
	})
	r.rewrite(r.ConfigFile, "binary: "+broken+", ", "")

	// Short containers come and go all the while, so that leases are in every phase.
	const short = 40
	require.NoError(t, app.Ask(r.ctx, testhadoop.Request{Count: short, MemoryMB: 1024, Life: 300 * time.Millisecond}))
	r.upgradeTo("second")
	assert.Less(t, len(app.Containers()), 2+short, "the node was idle during the upgrade")
	r.bobbin(t, "rollout", "status", "--wait")
	r.upgradeTo("third")
	r.bobbin(t, "rollout", "status", "--wait")
	all, err := app.AwaitStarted(r.ctx, 2+short)
	require.NoError(t, err)
	statuses, err := app.AwaitEnded(r.ctx, all[2:]...)
	require.NoError(t, err)
	assert.Equal(t, make([]int, short), statuses)

	// The new binary accounts for the old leases to an agent that restarts, and ends them with no scheduler.
	if !r.OnKubernetes() {
		require.NoError(t, r.faults().StopAgent(r.ctx, fourGB[0].Hostname))
		require.NoError(t, r.faults().StartAgent(r.ctx, fourGB[0].Hostname))
	}
	endless = append(endless, run(testhadoop.Request{Count: 1, MemoryMB: 2048})...)
	r.Scheduler.Stop(patience)
	statuses, err = app.End(r.ctx, endless...)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 0, 0}, statuses)
	r.awaitOverheadOnly(1)
	require.NoError(t, r.StartScheduler(r.ctx))
	require.NoError(t, r.AwaitNodes(r.ctx, 1))
	assert.Equal(t, []string{node}, r.nodes())
	r.await("each container to be named by a lease's end", func(t *assert.CollectT) { assert.Len(t, r.ends(t), 3+short) })

	// It also cleans up after an NM that it has not started.
	orphan := run(testhadoop.Request{Count: 1, MemoryMB: 1024})[0]
	r.await("the container's process", func(t *assert.CollectT) { assert.NotEmpty(t, r.processes(orphan.ID)) })
	r.bobbin(t, "pause")
	r.signal(nmProcess, syscall.SIGKILL)
	r.awaitOverheadOnly(0)
	assert.Empty(t, r.processes(orphan.ID))
	assert.Contains(t, r.task(node).Message, "the NodeManager was ended by signal 9")
}

func TestUpgradedExecutorServesASecuredCluster(t *testing.T) {
	long(t)
	r, _ := newSecuredRig(t, localhadoop.Security{Protection: "privacy", Truststore: "jks"}, localcluster.Options{Config: "nmInstances: {zero: 1}"})
	r.up(1).upgradeTo("next")
	r.runPastTheFirstTickets()
}
