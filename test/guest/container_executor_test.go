//go:build guest

package guest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newLCERelease starts the RM of a site whose containers run as their jobs' users.
func newLCERelease(t *testing.T, withCgroups bool) *release {
	needsGuest(t)
	r := newRelease(t, "privileged")
	r.startRM(withUsers(t, withCgroups))
	return r
}

// mayChangeUsers are the values that docs/container-executor.md gives.
const mayChangeUsers = `
podTemplate:
  spec:
    containers:
      - securityContext:
          allowPrivilegeEscalation: true
          capabilities: {add: [CHOWN, DAC_OVERRIDE, FOWNER, SETGID, SETUID]}
`

// awaitRefusal waits until a node has failed at its start, for that cause.
func (r *release) awaitRefusal(cause string) {
	await(r.T, "the node's refusal", func(t *assert.CollectT) { assert.Contains(t, r.kubectl(t, "logs", "deploy/bobbin-scheduler"), cause) })
}

func TestJobsOfTwoUsersAreKeptApart(t *testing.T) {
	r := newLCERelease(t, false)
	r.kubectl(t, "create", "secret", "generic", "keys", "--from-literal=nm.keytab=keys", "--from-literal=krb5.conf=")
	r.install(mayChangeUsers + "kerberos: {secret: keys}")
	node, alices, bobs := r.awaitNode(), r.startApp("alice"), r.startApp("bob")

	_, out := r.run(alices, node, 256, "id -un; echo mine >file; echo $PWD/file; cat file; head -c 5 $HADOOP_CONF_DIR/yarn-site.xml; setsid sleep 3600 &")
	lines := strings.Split(out, "\n")
	require.Len(t, lines, 4)
	assert.Equal(t, []string{"alice", lines[1], "mine", "<?xml"}, lines)

	closed := []string{"/etc/security/keytabs/nm.keytab", "/run/bobbin/account/token", "/run/bobbin/launch/launch", "/proc/1/environ"}
	assert.Contains(t, r.shell(t, node, "cat "+strings.Join(closed, " ")), "keys", "the node itself reads them")
	closed = append(closed, lines[1])
	_, out = r.run(bobs, node, 256, "id -un; cat "+strings.Join(closed, " ")+"; touch /sandbox/x /sandbox/bobbin-local-*/nodemanager-conf/core-site.xml")
	assert.True(t, strings.HasPrefix(out, "bob\n"), out)
	assert.Equal(t, len(closed)+2, strings.Count(out, "Permission denied"), out)
	r.awaitLeased(512)

	// The executor may not signal these processes itself, and must end them before it reports the node's end.
	assert.Contains(t, inGuest(t, r.machine, "pgrep -a -u alice"), "sleep")
	r.bobbin(t, "pause")
	r.shell(t, node, "pkill -KILL -f '^/usr.*[N]odeManager'")
	await(t, "the executor's report", func(t *assert.CollectT) {
		assert.Contains(t, r.kubectl(t, "logs", "deploy/bobbin-scheduler"), "the NodeManager was ended by signal 9")
	})
	awaitNoProcess(t, r.machine, "alice,bob")
}

func TestContainersGetCgroupsInsideTheirPod(t *testing.T) {
	r := newLCERelease(t, true)
	r.install(`
podTemplate:
  spec:
    containers: [{securityContext: {privileged: true, allowPrivilegeEscalation: true, runAsNonRoot: false, runAsUser: 0}, env: [{name: HADOOP_USER_NAME, value: hadoop}]}]`)
	node := r.awaitNode()
	r.run(r.startApp("alice"), node, 512, "true")
	r.awaitLeased(512)

	cgroup := memoryCgroup(t, r.machine, "-u alice sleep")
	assert.Regexp(t, `^/kubepods/burstable/pod`+string(r.nodes(t)[0].UID)+`/\w+/hadoop-yarn/container_\w+$`, cgroup)
	assert.Equal(t, 512, memoryLimitMB(t, r.machine, cgroup))

	r.bobbin(t, "pause")
	r.kubectl(t, "delete", "pod", node, "--force", "--grace-period=0")
	awaitNoProcess(t, r.machine, "alice")
	awaitNoCgroup(t, r.machine, "hadoop-yarn")
}

func TestPodThatCannotServeTheSiteIsRefusedAtItsStart(t *testing.T) {
	t.Run("users", func(t *testing.T) {
		r := newLCERelease(t, false)
		r.install("")
		r.awaitRefusal("give its container allowPrivilegeEscalation: true and capabilities: {add: [CHOWN, DAC_OVERRIDE, FOWNER, SETGID, SETUID]}")
	})
	t.Run("cgroups", func(t *testing.T) {
		r := newLCERelease(t, true)
		r.install(mayChangeUsers)
		r.awaitRefusal("read-only file system: turn YARN's cgroups off")
	})
}
