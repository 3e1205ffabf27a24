//go:build e2e

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/yarnproto"
)

func TestFixedNodeComesAndGoesAtARealSite(t *testing.T) {
	long(t)
	disk := t.TempDir()
	theirs := []string{"local/filecache/10/lib.jar", "local/nmPrivate/tokens", "local/usercache/etl/appcache/file.out", "logs/application_1_0001/stdout"}
	for _, name := range theirs {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(disk, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(disk, name), []byte("another NM's"), 0o644))
	}
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA},
		Hadoop: localhadoop.Options{Properties: map[string]string{
			"yarn.nodemanager.local-dirs": disk + "/local",
			"yarn.nodemanager.log-dirs":   disk + "/logs",
		}},
	})
	require.NoError(t, os.WriteFile(filepath.Join(r.Hadoop.ConfDir, "yarn-env.sh"), []byte("export HADOOP_CONF_DIR="+r.Hadoop.ConfDir), 0o644))
	r.up(0)

	r.flex("up", `{"profile": "medium", "instances": 1}`)
	require.NoError(t, r.AwaitNodes(r.ctx, 1))
	address := r.task(r.nodes()[0]).Address
	node, err := r.rm.Node(r.ctx, address)
	require.NoError(t, err)
	assert.Equal(t, yarnproto.Resource{MemoryMB: 3072, VCores: 3}, node.Total)

	r.wordCount(2, 1)
	assert.Empty(t, r.tasks(t, isLease))
	require.NotEmpty(t, localcluster.ProcessesIn(r.FrameworkDirs()...))

	id := r.nodes()[0]
	r.flex("down", `{"profile": "medium", "instances": 1}`)
	r.awaitOverheadOnly(0)
	assert.Equal(t, "the node has stopped", r.task(id).Message)
	assert.Empty(t, localcluster.ProcessesIn(r.FrameworkDirs()...))
	assert.Empty(t, localcluster.ProcessesIn(disk))
	r.await("the RM and the scheduler to forget the node", func(t *assert.CollectT) {
		node, err := r.rm.Node(r.ctx, address)
		require.NoError(t, err)
		assert.Equal(t, "SHUTDOWN", node.State)
		state, err := r.State(r.ctx)
		require.NoError(t, err)
		assert.Empty(t, state.KillableTasks)
		assert.Empty(t, state.PendingTasks)
	})
	for container, run := range r.history() {
		assert.False(t, isAM(container) && run.outcome != "EXITED_WITH_SUCCESS", "the drain must wait for the AM: %v", run)
	}

	var left []string
	require.NoError(t, fs.WalkDir(os.DirFS(disk), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(path, "logs/bobbin-") {
			left = append(left, path)
			assert.Equal(t, "another NM's", r.read(filepath.Join(disk, path)))
		}
		return err
	}))
	assert.Equal(t, theirs, left)
}

func TestDeadNodeManagerTakesItsContainersAlongAndIsReplaced(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA}, Config: "nmInstances: {zero: 1}"}).up(1)
	first := r.nodes()[0]
	wait := r.submit(localhadoop.WordCount{Maps: 1, Reducers: 1})
	var running map[string]string
	r.await("the AM", func(t *assert.CollectT) {
		running, _ = r.checker.containers()
		assert.NotEmpty(t, running)
	})

	r.signal(nmProcess, syscall.SIGKILL)

	r.await("the node's end", func(t *assert.CollectT) { assert.True(t, r.task(first).Ended) })
	assert.Contains(t, r.task(first).Message, "the NodeManager was ended by signal 9")
	for container := range running {
		assert.Equal(t, ledger.Aborted, r.ends(t)[container].exitStatus)
		for _, args := range r.Processes() {
			assert.NotContains(t, args, container)
		}
	}
	wait()
	r.awaitOverheadOnly(1)
	assert.NotContains(t, r.nodes(), first)
}
