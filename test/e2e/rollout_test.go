//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

func TestRollingRestartUpgradesHadoopAndBobbinUnderJobs(t *testing.T) {
	long(t)
	dir := t.TempDir()
	old, err := localhadoop.InstallVersion(t.Context(), logrus.StandardLogger(), "3.4.2")
	require.NoError(t, err)
	executor := fmt.Sprintf("image: older, yarnEnvironment: {YARN_HOME: %s, HADOOP_HOME: %[1]s}", old.Dir) // A pod sees this machine's files.
	if !*onKubernetes {
		archive := filepath.Join(dir, "hadoop-3.4.2.tar.gz")
		require.NoError(t, testhadoop.Archive(old, archive))
		executor = fmt.Sprintf("archives: [%s], yarnEnvironment: {YARN_HOME: %s, HADOOP_HOME: %[2]s}", archive, testhadoop.ArchiveHome)
	}
	program, err := os.ReadFile(binary)
	require.NoError(t, err)
	installed := filepath.Join(dir, "bobbin")
	install := func(release string) {
		require.NoError(t, os.WriteFile(installed+".new", append(program, release...), 0o700))
		require.NoError(t, os.Rename(installed+".new", installed))
	}
	install("1")

	r := newRig(t, localcluster.Options{Binary: installed, Agents: []localmesos.Agent{agentA, agentB}, Config: fmt.Sprintf(`
  legacy: {cpu: 0, mem: 0, executor: old}
nmInstances: {zero: 1, legacy: 1}
executors: {old: {%s}}
`, executor)}).up(2)
	assert.ElementsMatch(t, []string{"3.4.2", "3.5.0"}, r.hadoopVersions())

	// A new scheduler drives the old executors.
	install("2")
	r.restartScheduler(2)
	r.wordCount(5, 1)
	leased := map[string]bool{}
	for _, end := range r.ends(t) {
		leased[r.task(end.lease).Node] = true
	}
	assert.Len(t, leased, 2, "the job ran on both versions")

	r.rewrite(r.ConfigFile, "executor: old}", "executor: default}")
	require.NoError(t, syscall.Kill(r.Scheduler.Pid(), syscall.SIGHUP))
	r.await("the reload", func(t *assert.CollectT) {
		outdated := map[string][]string{}
		for _, node := range list[apiv1.Node](r, t, "nodes") {
			outdated[node.Profile] = node.Outdated
		}
		assert.Equal(t, map[string][]string{"zero": {"bobbin"}, "legacy": {"bobbin", "executor"}}, outdated)
	})

	wait := r.submit(localhadoop.WordCount{Maps: 5, Reducers: 1})
	r.await("the job to be on both nodes", func(t *assert.CollectT) { assert.GreaterOrEqual(t, len(r.tasks(t, isLiveLease)), 3) })
	call[apiv1.Change](r, t, http.MethodPost, "rollout", "{}")
	assert.EqualValues(t, 5, wait().Counters["TOTAL_LAUNCHED_MAPS"])
	assert.EqualValues(t, 2, r.submit(localhadoop.WordCount{Maps: 2, Reducers: 1})().Counters["TOTAL_LAUNCHED_MAPS"])

	r.await("the rollout", func(t *assert.CollectT) {
		rollout := call[apiv1.Rollout](r, t, http.MethodGet, "rollout", "")
		assert.Equal(t, "done 2", fmt.Sprint(rollout.State, " ", rollout.Replaced), rollout.Message)
	})
	assert.Equal(t, []string{"3.5.0", "3.5.0"}, r.hadoopVersions())
	for _, node := range list[apiv1.Node](r, t, "nodes") {
		assert.Empty(t, node.Outdated)
	}
}

// hadoopVersions asks each NM.
func (r *rig) hadoopVersions() (versions []string) {
	r.await("the nodes' versions", func(t *assert.CollectT) {
		versions = nil
		for _, node := range list[apiv1.Node](r, t, "nodes") {
			info := ask[struct {
				NodeInfo struct{ HadoopVersion string }
			}](r, t, http.MethodGet, node.URL+"/ws/v1/node/info", "")
			versions = append(versions, info.NodeInfo.HadoopVersion)
		}
	})
	return versions
}

func TestRolloutStopsWhenItsStuckSuccessorIsDrained(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA, agentB},
		Config: "nmInstances: {zero: 2}\nexecutors: {nowhere: {constraints: [rack LIKE none]}}",
	}).up(2)
	r.bobbin(t, "rollout", "start", "--executor", "nowhere")
	r.awaitNodes("zero:running", "zero:pending")

	r.bobbin(t, "drain", list[apiv1.Wait](r, t, "waits")[0].Subject)

	rollout := call[apiv1.Rollout](r, t, http.MethodGet, "rollout", "")
	assert.Equal(t, "failed 0", fmt.Sprint(rollout.State, " ", rollout.Replaced))
	assert.Contains(t, rollout.Message, "was removed before it had proved itself")
	r.awaitNodes("zero:running")
}
