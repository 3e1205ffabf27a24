//go:build guest

package guest_test

import (
	"maps"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/hadoop/lce"
)

func TestOnApacheMesos(t *testing.T) {
	m := startMesos(t)
	t.Run("NodeOutlastsALeaderAndItsAgent", m.outlast)
	t.Run("NodeGrowsInAnImage", m.growInAnImage)
	t.Run("ContainerInDockerHasTheNodesConfiguration", m.containerInDocker)
	if *cgroups == 1 {
		t.Run("YARNsQuotasAreRefused", m.refuseQuotas)
		return
	}
	t.Run("DockersContainerizerIsRefused", m.refuseDocker)
	t.Run("YARNsCgroupsAreRefused", m.refuseCgroups)
}

// nodeManager has pgrep find that.
const nodeManager = "-f '^/usr.*[N]odeManager'"

// nodesCgroup is where Mesos limits the node's memory.
func (f *framework) nodesCgroup() string {
	return strings.TrimSuffix(memoryCgroup(f, f.mesos.machine, nodeManager), "/leaf")
}

func (f *framework) doctor() string {
	out, _ := exec.CommandContext(f.Context(), f.mesos.program, "doctor", "--config", f.path("bobbin.yml")).CombinedOutput() // The text has its verdict.
	return string(out)
}

func (m *mesos) outlast(t *testing.T) {
	f := m.newFramework(t, withUsers(t, *cgroups == 1), "")
	node, alices, bobs := f.awaitNode(), f.startApp("alice"), f.startApp("bob")
	assert.Contains(t, f.bobbin(t, "logs", node), "NodeManager")
	assert.Contains(t, f.doctor(), "the agents end all of a node's processes with it")
	require.NoError(t, os.WriteFile(f.path("secret"), []byte("wrong"), 0o600))
	assert.Contains(t, f.doctor(), "mesosAuthenticationSecretFilename")
	require.NoError(t, os.WriteFile(f.path("secret"), []byte(secret), 0o600))

	// The kernel holds the node to its overhead, and then to that and its lease.
	cgroup := f.nodesCgroup()
	assert.Equal(t, overheadMB, memoryLimitMB(t, f.mesos.machine, cgroup))
	assert.Equal(t, "alice\n<?xml", f.run(alices, 1024, "id -un; head -c 5 $HADOOP_CONF_DIR/yarn-site.xml; "+fill(800)))
	f.awaitLeased(1024)
	assert.Equal(t, overheadMB+1024, memoryLimitMB(t, f.mesos.machine, cgroup))
	if *cgroups == 1 {
		own := memoryCgroup(t, f.mesos.machine, "-u alice sleep")
		assert.Equal(t, cgroup+"/hadoop-yarn", path.Dir(own))
		assert.Equal(t, 1024, memoryLimitMB(t, f.mesos.machine, own))
	}

	// Under that container the leader dies, and then the agent.
	leader, _ := m.leader()
	m.masters[leader].Kill()
	f.awaitLeased(1024)
	m.startMaster(t, leader)
	inGuest(t, f.mesos.machine, "systemctl kill --kill-whom=main -s KILL mesos-agent; systemctl restart mesos-agent")
	out := f.run(bobs, 512, "id -un; cat /etc/mesos-executor.key; ls /var/lib/mesos/slaves/*/frameworks/*/executors/"+node+"/runs/latest/")
	assert.True(t, strings.HasPrefix(out, "bob\n"), out)
	assert.Equal(t, 2, strings.Count(out, "Permission denied"), out)
	f.awaitLeased(1024 + 512)
	require.Equal(t, node, f.awaitNode())
	require.False(t, alices.Containers()[0].Ended)

	// A lease ends with no scheduler. Mesos leaves the node's hard limit where it was.
	f.scheduler.Kill()
	inGuest(t, f.mesos.machine, "pkill -u alice sleep")
	f.awaitLeased(512)
	assert.Equal(t, overheadMB+1024+512, memoryLimitMB(t, f.mesos.machine, cgroup))
	f.startScheduler()
	f.awaitNode()
	f.bobbin(t, "pause")

	inGuest(t, f.mesos.machine, "pkill -KILL -u hadoop -x bobbin")
	awaitNoProcess(t, f.mesos.machine, "hadoop,bob")
	m.awaitMetric(t, "master/mem_used", 0)
	awaitNoCgroup(t, f.mesos.machine, path.Base(cgroup))
}

// inAnImage is the config of nodes in the image of testdata/agent.sh.
func inAnImage(containerizer string) string {
	user := map[string]string{"DOCKER": ", parameters: [{key: user, value: hadoop}]"}[containerizer]
	return `containerInfo:
  type: ` + containerizer + `
  dockerInfo: {image: local/small` + user + `}
  volumes:
    - {hostPath: /usr, containerPath: /usr, mode: RO}
    - {hostPath: /opt, containerPath: /opt, mode: RO}
    - {hostPath: /etc/hadoop, containerPath: /etc/hadoop, mode: RO}
    - {hostPath: /var/lib/yarn, containerPath: /var/lib/yarn, mode: RW}
    - {hostPath: /tmp, containerPath: /tmp, mode: RW}`
}

// The container takes more than twice of what the node has had at its start, which is Docker's own limit.
func (m *mesos) growInAnImage(t *testing.T) {
	f := m.newFramework(t, nil, inAnImage(map[int]string{1: "DOCKER", 2: "MESOS"}[*cgroups]))
	node := f.awaitNode()
	assert.Equal(t, "hadoop\nin the image", f.run(f.startApp(""), 1536, "id -un; [ -e /root ] || echo in the image; "+fill(1300)))
	f.awaitLeased(1536)
	assert.Equal(t, overheadMB+1536, memoryLimitMB(t, f.mesos.machine, f.nodesCgroup()))
	inGuest(t, f.mesos.machine, "pkill -u hadoop -fx 'sleep 3600'")
	f.awaitLeased(0)
	assert.Equal(t, node, f.awaitNode())
}

func (m *mesos) containerInDocker(t *testing.T) {
	const runtime = "yarn.nodemanager.runtime.linux."
	properties := withUsers(t, *cgroups == 1)
	maps.Copy(properties, map[string]string{
		runtime + "allowed-runtimes": "docker", runtime + "type": "docker", runtime + "docker.image-name": "local/small",
		runtime + "docker.capabilities": "KILL", runtime + "docker.default-ro-mounts": "/usr:/usr", runtime + "docker.default-rw-mounts": "/tmp:/tmp",
	})
	f := m.newFramework(t, properties, "")
	f.awaitNode()
	app := f.startApp("alice")
	assert.Equal(t, "alice\nin the image\n<?xml", f.run(app, 512, "id -un; [ -e /root ] || echo in the image; head -c 5 $HADOOP_CONF_DIR/yarn-site.xml"))
	f.awaitLeased(512)
	require.NoError(t, app.Finish(t.Context()))
	f.awaitLeased(0)
	assert.Empty(t, inGuest(t, f.mesos.machine, "docker ps -q"))
}

func (m *mesos) refuseQuotas(t *testing.T) {
	properties := withUsers(t, true)
	properties[lce.Prefix+"cgroups.strict-resource-usage"] = "true"
	m.newFramework(t, properties, "").awaitRefusal("remove " + lce.Prefix + "cgroups.strict-resource-usage")

	// This is the reason.
	_, err := m.machine.Run("cd /sys/fs/cgroup/cpu; mkdir -p node/container; echo 30000 >node/cpu.cfs_quota_us; echo 40000 >node/container/cpu.cfs_quota_us")
	assert.ErrorContains(t, err, "Invalid argument")
}

func (m *mesos) refuseDocker(t *testing.T) {
	assert.Contains(t, m.newFramework(t, nil, inAnImage("DOCKER")).doctor(), "set containerInfo.type to MESOS")

	// This is the reason.
	out := inGuest(t, m.machine, "! "+m.home+"/sbin/mesos-agent --master=127.0.0.1:1 --ip=127.0.0.1 --port=5052 "+
		"--work_dir=/tmp/docker --no-systemd_enable_support --containerizers=docker 2>&1")
	assert.Contains(t, out, "Failed to find a mounted cgroups hierarchy")
}

// It leaves the agent dead.
func (m *mesos) refuseCgroups(t *testing.T) {
	m.newFramework(t, withUsers(t, true), "").awaitRefusal(lce.WithoutCgroups)

	// This is the reason.
	inGuest(t, m.machine, "mkdir -p /sys/fs/cgroup/mesos/node/leaf/hadoop-yarn; systemctl restart mesos-agent")
	await(t, "the agent to give up", func(t *assert.CollectT) {
		assert.Contains(t, inGuest(t, m.machine, "journalctl -u mesos-agent -n 50"), "Failed to perform recovery")
	})
}
