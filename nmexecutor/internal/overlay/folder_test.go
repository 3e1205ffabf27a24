package overlay

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// die drops the locks and nothing more, as SIGKILL would.
func die(o *Overlay) {
	for _, f := range o.folders {
		f.lock.Close()
	}
	o.folders = nil
}

// nodesOn returns a way to start nodes that keep their files and logs on disk.
func nodesOn(t *testing.T, disk string) func(node string) *Overlay {
	options := newSite(t, map[string]string{"yarn.nodemanager.local-dirs": disk, "yarn.nodemanager.log-dirs": disk})
	put(t, options.Env["JAVA_HOME"]+"/bin/java", "#!/bin/sh\nexec sleep 60\n")
	return func(node string) *Overlay {
		options.Node, options.Sandbox = node, t.TempDir()
		o, _ := prepare(t, options)
		return o
	}
}

func TestEachOfTheSitesDirsGetsASubfolder(t *testing.T) {
	disk := t.TempDir()
	options := newSite(t, map[string]string{
		"yarn.nodemanager.local-dirs": "file://${env.DISK}/a, /dev/null/bad, ${env.DISK}/b, ${env.DISK}/b/",
		"yarn.nodemanager.log-dirs":   "${yarn.log.dir}/userlogs",
	})
	options.Env["DISK"] = disk
	o, config := prepare(t, options)
	assert.Equal(t, []string{disk + "/a/bobbin-local-n1", disk + "/b/bobbin-local-n1"}, config.List("yarn.nodemanager.local-dirs"))
	assert.Equal(t, options.Sandbox+"/nodemanager-logs/userlogs/bobbin-logs-n1", config.Get("yarn.nodemanager.log-dirs"))
	require.Len(t, o.Warnings, 1)
	assert.ErrorContains(t, o.Warnings[0], "/dev/null/bad")

	_, err := Prepare(options)
	assert.ErrorContains(t, err, "belongs to a live node")
}

func TestOnlyDeadNodesAreSwept(t *testing.T) {
	disk, outside := t.TempDir(), t.TempDir()
	start := nodesOn(t, disk)
	start("live")
	dead := start("dead")
	kept := []string{disk + "/usercache/x", disk + "/bobbin-local-unmarked/x", disk + "/bobbin-local-live/x", outside + "/x", outside + "/" + marker}
	for _, path := range kept {
		put(t, path, "")
	}
	require.NoError(t, os.Symlink(outside, disk+"/bobbin-local-link"))
	require.NoError(t, os.Symlink(outside, disk+"/bobbin-local-dead/link"))
	put(t, disk+"/bobbin-local-dead/filecache/10/job.jar", "")
	require.NoError(t, os.Chmod(disk+"/bobbin-local-dead/filecache/10", 0o500))
	die(dead)

	next := start("next")
	assert.Empty(t, next.Warnings)
	require.NoError(t, next.Close())
	for _, name := range []string{"local-dead", "logs-dead", "local-next", "logs-next"} {
		assert.NoDirExists(t, disk+"/bobbin-"+name)
	}
	for _, path := range kept {
		assert.FileExists(t, path)
	}
}

func TestAnNMThatOutlivesItsExecutorKeepsItsFolders(t *testing.T) {
	disk := t.TempDir()
	start := nodesOn(t, disk)
	orphan := start("orphan")
	nm := orphan.Command()
	require.NoError(t, nm.Start())
	t.Cleanup(func() {
		assert.NoError(t, nm.Process.Kill())
		assert.Error(t, nm.Wait())
	})
	die(orphan)
	start("next")
	assert.DirExists(t, disk+"/bobbin-local-orphan")
}

func TestLogsStayForTheirRetention(t *testing.T) {
	disk := t.TempDir()
	start := nodesOn(t, disk)
	first := start("first")
	log := disk + "/bobbin-logs-first/application_1/container_1/stderr"
	put(t, log, "why it failed")
	require.NoError(t, first.Close())
	start("second")
	assert.FileExists(t, log)

	require.NoError(t, os.Chtimes(log, time.Time{}, time.Now().Add(-4*time.Hour)))
	start("third")
	assert.NoDirExists(t, disk+"/bobbin-logs-first")
}
