//go:build guest

package guest_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// CI holds the stand-in to the same checks.
func TestKubeletConforms(t *testing.T) {
	c := joinCluster(t)
	t.Log(output(t, exec.CommandContext(t.Context(), "go", "test", "-tags", "e2e", "-v", "-count=1", "-timeout=1h",
		"../../internal/local/localkubernetes", "-kubeconfig", c.kubeconfig, "-image", c.hadoopImage)))
}

// pi is what Hadoop's example makes of 4,000 points.
const pi = "Estimated value of Pi is 3.14000000000000000000"

func TestJobOnAVolumeOutlivesItsScheduler(t *testing.T) {
	r := newRelease(t, "privileged")
	r.startRM(map[string]string{"yarn.nodemanager.local-dirs": "/scratch"})
	hdfs, err := testhadoop.StartHDFS(t.Context(), r.hadoop, testhadoop.HDFSOptions{})
	require.NoError(t, err)
	defer hdfs.Close()
	require.NoError(t, r.hadoop.Write("core-site.xml", map[string]string{"fs.defaultFS": hdfs.URL}))
	r.install(`
podTemplate:
  spec:
    volumes: [{name: scratch, emptyDir: {}}]
    containers: [{volumeMounts: [{name: scratch, mountPath: /scratch}]}]`)
	node := r.awaitNode()
	assert.Contains(t, r.bobbin(t, "doctor", "--config", "/etc/bobbin/config/bobbin.yml"), "resizes pods in place")

	job, err := child.Start(r.hadoop.Command("jar", r.hadoop.Examples(), "pi", "-Dmapreduce.jobhistory.address=",
		"-Dmapreduce.map.memory.mb=512", "-Dmapreduce.reduce.memory.mb=768", "1", "4000"), filepath.Join(r.dir, "job.log"))
	require.NoError(t, err)
	defer job.Kill()
	const amMB = 768
	await(t, "the map to run", func(t *assert.CollectT) {
		assert.Equal(t, "1", r.shell(t, node, "pgrep -fc '^/usr.*YarnChild'"))
	})
	assert.NotEmpty(t, r.shell(t, node, "ls /scratch/bobbin-local-*/usercache/*/appcache"))

	// The map's lease ends with no scheduler. The reducer is too large for it, and so needs the next scheduler.
	r.kubectl(t, "scale", "deploy/bobbin-scheduler", "--replicas=0")
	r.kubectl(t, "delete", "pods", "-l", "app.kubernetes.io/component=scheduler", "--force", "--grace-period=0", "--ignore-not-found")
	r.awaitLeased(amMB)
	r.kubectl(t, "scale", "deploy/bobbin-scheduler", "--replicas=1")
	await(t, "the job to end", func(t *assert.CollectT) { assert.Contains(t, string(read(r.T, job.Log())), pi) })
	assert.NotContains(t, string(read(t, job.Log())), "Status : FAILED")
	r.awaitLeased(0)
	assert.Equal(t, node, r.awaitNode())

	output(t, r.tool("helm", "-n", r.namespace, "uninstall", "bobbin"))
	await(t, "the namespace to empty", func(t *assert.CollectT) {
		assert.Equal(t, "configmap/kube-root-ca.crt\nconfigmap/site", r.kubectl(t, "get", "pods,configmaps,leases,secrets", "-o", "name"))
	})
}

// This is what the chart's notes tell a newcomer to do. All of it is on the pods' network.
func TestTrialRunsAJob(t *testing.T) {
	r := newRelease(t, "restricted")
	r.install("trial: true")
	r.kubectl(t, "rollout", "status", "deploy/bobbin-trial", "--timeout", (2 * patience).String())
	node := r.awaitNode()
	await(t, "the scheduler to hear of it", func(t *assert.CollectT) {
		assert.Contains(t, r.kubectl(t, "logs", "deploy/bobbin-scheduler"), "is running at "+node+".bobbin-node."+r.namespace+".svc.")
	})
	assert.Contains(t, r.kubectl(t, "exec", "deploy/bobbin-trial", "-c", "resourcemanager", "--", "sh", "-c",
		"$HADOOP_HOME/bin/yarn jar $HADOOP_HOME/share/hadoop/mapreduce/hadoop-mapreduce-examples-*.jar pi 1 4000"), pi)
	r.awaitLeased(0)
	await(t, "the JobHistory server to know the job", func(t *assert.CollectT) {
		assert.Contains(t, r.kubectl(t, "exec", "deploy/bobbin-trial", "-c", "resourcemanager", "--", "bash", "-c",
			`exec 3<>/dev/tcp/bobbin-trial/19888; printf 'GET /ws/v1/history/mapreduce/jobs HTTP/1.0\r\n\r\n' >&3; cat <&3`), "SUCCEEDED")
	})
}

func TestNodeUnderAShortageOfMemory(t *testing.T) {
	needsGuest(t)
	r := newRelease(t, "privileged")
	r.startRM(map[string]string{"yarn.nodemanager.pmem-check-enabled": "false"})
	r.install("podTemplate: {spec: {containers: [{resources: {limits: {memory: 3Gi}}}]}}")
	node, app := r.awaitNode(), r.startApp("")
	score, weight := "cat /proc/1/oom_score_adj", "cat /sys/fs/cgroup/cpu.weight /sys/fs/cgroup/cpu/cpu.shares 2>/dev/null || true"
	firstScore, firstWeight := r.shell(t, node, score), r.shell(t, node, weight)
	within, _ := r.run(app, node, 2048, fill(1800))
	r.awaitLeased(2048)

	// The cgroup follows the requests. The kernel's score stays that of the first, small ones.
	await(t, "the cgroup to follow", func(t *assert.CollectT) {
		assert.Greater(t, number(t, r.shell(t, node, weight)), number(t, firstWeight))
	})
	assert.Equal(t, firstScore, r.shell(t, node, score))
	assert.Greater(t, number(t, firstScore), 850)

	// The kubelet goes by the present requests. By the first ones, the node would be further beyond its own than this neighbour is.
	neighbour := r.tool("kubectl", "-n", r.namespace, "create", "-f", "-")
	neighbour.Stdin = strings.NewReader(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: neighbour}, spec: {restartPolicy: Never, containers: [
  {name: main, image: %q, workingDir: /tmp, command: [sh, -c, %q], resources: {requests: {memory: 1700Mi}}}]}}`, r.hadoopImage, fill(2700)+"; sleep 3600"))
	output(t, neighbour)
	await(t, "the neighbour's eviction", func(t *assert.CollectT) {
		assert.Equal(t, "Evicted", r.kubectl(t, "get", "pod", "neighbour", "-o", "jsonpath={.status.reason}"))
	})
	await(t, "the pressure to end", func(t *assert.CollectT) {
		assert.Empty(t, r.kubectl(t, "get", "node", "guest", "-o", "jsonpath={.spec.taints}"))
	})
	require.Equal(t, node, r.awaitNode())
	require.False(t, app.Containers()[0].Ended)

	// A container takes the pod past its limit.
	require.NoError(t, app.Ask(t.Context(), testhadoop.Request{Count: 1, MemoryMB: 256, Script: "dd if=/dev/zero of=/dev/null bs=2800M count=1 iflag=fullblock"}))
	if *cgroups == 1 { // The kernel kills the largest process alone.
		await(t, "a process to be killed", func(t *assert.CollectT) { assert.Contains(t, inGuest(t, r.machine, "dmesg"), "(dd)") })
		assert.Equal(t, node, r.awaitNode())
		return
	}
	await(t, "the node's end", func(t *assert.CollectT) {
		assert.Contains(t, r.kubectl(t, "logs", "deploy/bobbin-scheduler"), "run out of memory")
	})
	statuses, err := app.AwaitEnded(t.Context(), within)
	require.NoError(t, err)
	assert.Negative(t, statuses[0], "YARN is to count it as no failure of the application's")
	// A pod shows as running for some time after its container's end.
	await(t, "the pod to go", func(t *assert.CollectT) { assert.NotContains(t, r.kubectl(t, "get", "pods", "-o", "name"), node) })
	r.awaitNode()
}

func number(t require.TestingT, text string) int {
	n, err := strconv.Atoi(text)
	require.NoError(t, err)
	return n
}
