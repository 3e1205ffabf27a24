//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// This test is meant for Hadoop's own bin/yarn, bin/mapred and libexec. Maven has none of those,
// so it runs them only if HADOOP_HOME names a distribution, and otherwise the local Hadoop's.
func TestJobRunsThroughHadoopsScriptsAsAUserWhoIsNotRoot(t *testing.T) {
	needsMesos(t)
	long(t)
	worker := stranger(t)
	r := newRig(t, localcluster.Options{
		Home: sharedHadoop(t), Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:5;mem:5632"}},
		Config: `
nmInstances: {zero: 1}
frameworkUser: ` + worker + `
services:
  jobhistory:
    jvmMaxMemoryMB: 512
    command: bin/mapred historyserver
    ports: {mapreduce.jobhistory.admin.address: 0, mapreduce.jobhistory.address: 0, mapreduce.jobhistory.webapp.address: 0}
`,
	})
	for _, dir := range []string{"", "hadoop", "hadoop/tmp", "hadoop/logs"} {
		require.NoError(t, os.Chmod(r.Path(dir), 0o777|os.ModeSticky))
	}
	// The site's scripts point to its own folders, and the user cannot write its folder of logs.
	for name, script := range map[string]string{
		"hadoop-env.sh": fmt.Sprintf("export HADOOP_CONF_DIR=%s HADOOP_LOG_DIR=%s HADOOP_HEAPSIZE_MAX=2g", r.Hadoop.ConfDir, r.Path("site-logs")),
		"yarn-env.sh":   fmt.Sprintf("export YARN_CONF_DIR=%s YARN_NODEMANAGER_USER=%s YARN_NODEMANAGER_OPTS=-Xms1g", r.Hadoop.ConfDir, worker),
		"mapred-env.sh": "export MAPRED_HISTORYSERVER_USER=" + worker,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(r.Hadoop.ConfDir, name), []byte(script+"\n"), 0o644))
	}
	require.NoError(t, os.Mkdir(r.Path("site-logs"), 0o755))
	r.up(2)

	// The local file system is the job's, so its client must be its containers' user.
	client := r.Hadoop.Command("jar", r.Hadoop.Examples(), "pi", "-Dmapreduce.jobhistory.address=", "2", "1000")
	runAs(t, client, worker)
	out, err := client.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Contains(t, string(out), "Estimated value of Pi is 3.144")

	job := regexp.MustCompile(`job_\d+_\d+`).FindString(string(out))
	web := list[apiv1.Service](r, t, "services")[0].Addresses["mapreduce.jobhistory.webapp.address"]
	r.await("the job's history", func(t *assert.CollectT) {
		answer := ask[struct{ Job struct{ User, State string } }](r, t, http.MethodGet, "http://"+web+"/ws/v1/history/mapreduce/jobs/"+job, "")
		assert.Equal(t, worker, answer.Job.User)
		assert.Equal(t, "SUCCEEDED", answer.Job.State)
	})
	r.await("the leases to end", func(t *assert.CollectT) { assert.Empty(t, r.tasks(t, isLiveLease)) })
	r.requireContainersSeen(4)
	nm := r.Processes()[r.processes(nmProcess)[0]]
	assert.Regexp(t, `-Xms1g .*-Xms32m`, nm, "the site's options come first, and Bobbin's limits last")
	assert.NotContains(t, nm, "-Xmx2g")
}

// sharedHadoop returns a copy of the tests' Hadoop that all users can read.
func sharedHadoop(t *testing.T) *localhadoop.Home {
	dir := t.TempDir()
	out, err := exec.Command("sh", "-c", `cp -RL "$1/." "$2" && chmod -R a+rX "$2/.."`, "sh", hadoop.Dir, dir).CombinedOutput()
	require.NoError(t, err, "%s", out)
	t.Setenv("HADOOP_HOME", dir)
	home, err := localhadoop.Install(t.Context(), logrus.StandardLogger())
	require.NoError(t, err)
	return home
}

func runAs(t *testing.T, cmd *exec.Cmd, name string) {
	u, err := user.Lookup(name)
	require.NoError(t, err)
	uid, _ := strconv.Atoi(u.Uid)
	gid, _ := strconv.Atoi(u.Gid)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid), NoSetGroups: uid == os.Getuid()}}
}
