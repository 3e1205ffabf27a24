//go:build guest

package guest_test

import (
	"archive/tar"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/test/kit/guest"
)

// inGuest runs a script that must succeed.
func inGuest(t require.TestingT, g *guest.Guest, script string) string {
	out, err := g.Run(script)
	require.NoError(t, err)
	return out
}

// awaitNoProcess waits until the machine has none of those users.
func awaitNoProcess(t *testing.T, g *guest.Guest, users string) {
	await(t, "the jobs' processes to end", func(t *assert.CollectT) { assert.Empty(t, inGuest(t, g, "pgrep -a -u "+users+" || true")) })
}

func awaitNoCgroup(t *testing.T, g *guest.Guest, name string) {
	await(t, "the cgroups to go", func(t *assert.CollectT) { assert.Empty(t, inGuest(t, g, "find /sys/fs/cgroup -name "+name)) })
}

// memoryCgroup returns that of the newest process which pgrep finds with those arguments.
func memoryCgroup(t require.TestingT, g *guest.Guest, pgrep string) string {
	mark := map[int]string{1: ":memory:", 2: "0::"}[*cgroups]
	_, cgroup, _ := strings.Cut(inGuest(t, g, "grep "+mark+" /proc/$(pgrep -n "+pgrep+")/cgroup"), mark)
	return cgroup
}

func memoryLimitMB(t require.TestingT, g *guest.Guest, cgroup string) int {
	file := map[int]string{1: "/memory" + cgroup + "/memory.limit_in_bytes", 2: cgroup + "/memory.max"}[*cgroups]
	return number(t, inGuest(t, g, "cat /sys/fs/cgroup"+file)) >> 20
}

// copyConf gives the guest a cluster's configuration, in /etc/hadoop/conf.
func copyConf(t *testing.T, g *guest.Guest, c *localhadoop.Cluster) {
	for _, name := range []string{"core-site.xml", "yarn-site.xml", "mapred-site.xml", "capacity-scheduler.xml"} {
		require.NoError(t, g.Copy("/etc/hadoop/conf/"+name, filepath.Join(c.ConfDir, name)))
	}
}

const javaHome = "/usr/lib/jvm/java-17-openjdk-amd64"

// executorVariable names Hadoop's container-executor. Only Apache's distribution has one, and not Maven.
const executorVariable = "BOBBIN_CONTAINER_EXECUTOR"

// hadoopFiles is a tar archive that has Hadoop in /opt/hadoop.
func hadoopFiles(t *testing.T) []byte {
	return []byte(output(t, exec.CommandContext(t.Context(), "tar", "-c", "-C", hadoop.Dir, "--owner=0", "--group=0", `--transform=s,^\.,opt/hadoop,S`, ".")))
}

// quickJava shortens the start of an emulated JVM.
const quickJava = "-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"

// additions is a tar archive of what a distribution has beyond Maven's jars.
func additions(t *testing.T) []byte {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	add := func(name string, mode int64, content []byte) {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: "opt/hadoop/" + name, Mode: mode, Gid: 1000, Size: int64(len(content))}))
		_, err := archive.Write(content)
		require.NoError(t, err)
	}
	// HDFS's daemons insist on their folders of web pages.
	add("share/hadoop/hdfs/webapps/hdfs/index.html", 0o644, nil)
	add("share/hadoop/hdfs/webapps/datanode/index.html", 0o644, nil)
	if path := os.Getenv(executorVariable); path != "" {
		add("bin/container-executor", 0o6050, read(t, path))
		add("etc/hadoop/container-executor.cfg", 0o400, read(t, "testdata/container-executor.cfg"))
	}
	require.NoError(t, archive.Close())
	return layer.Bytes()
}
