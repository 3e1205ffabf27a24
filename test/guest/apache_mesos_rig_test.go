//go:build guest

package guest_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/test/kit/guest"
	"github.com/bobbin-project/bobbin/test/kit/testca"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// mesosVariable names the prefix at which an Apache Mesos with TLS is installed. No registry has one.
const mesosVariable = "BOBBIN_MESOS_HOME"

const (
	principal, secret = "bobbin", "swordfish"
	firstMasterPort   = 5050
)

// mesos is Apache Mesos as a careful site runs it. It has three masters, and all its parts
// demand TLS, a client's certificate and a secret. Its one agent is the guest.
type mesos struct {
	home, dir, zk, program string
	authority              testca.Authority
	certificate            testca.Pair // All parts share it.
	masters                [3]*child.Process
	machine                *guest.Guest
}

func startMesos(t *testing.T) *mesos {
	needsGuest(t)
	leaveCluster()
	m := &mesos{home: os.Getenv(mesosVariable), dir: keptOnFailure(t), authority: testca.New(t)}
	require.NotEmpty(t, m.home, "name the folder that has sbin/mesos-master in %s", mesosVariable)
	m.program, m.certificate = unpackDeb(t, m.dir), m.authority.IssueRSA("mesos", "outside", "guest", guest.Outside, guest.Address)
	require.NoError(t, os.WriteFile(m.path("credentials"), encode(t, map[string][]map[string]string{
		"credentials": {{"principal": principal, "secret": secret}},
	}), 0o600))

	files, err := hadoop.NewCluster(m.path("zookeeper"), localhadoop.Options{})
	require.NoError(t, err)
	t.Cleanup(files.Close)
	zk, err := testhadoop.StartZooKeeper(t.Context(), files)
	require.NoError(t, err)
	t.Cleanup(zk.Close)
	m.zk = "zk://" + zk.Address + "/mesos"
	for i := range m.masters {
		m.startMaster(t, i)
		t.Cleanup(func() { m.masters[i].Kill() })
	}

	m.machine, err = guest.Boot(t.Context(), image, *cgroups, m.path("console.log"))
	require.NoError(t, err)
	t.Cleanup(m.machine.Close)
	require.NoError(t, m.machine.Lend(zk.Address))
	m.startAgent(t)
	return m
}

func (m *mesos) path(name string) string { return filepath.Join(m.dir, name) }

func (m *mesos) startMaster(t *testing.T, i int) {
	name := m.path(fmt.Sprint("master", i))
	cmd := exec.Command(filepath.Join(m.home, "sbin/mesos-master"), "--zk="+m.zk, "--quorum=2", "--work_dir="+name,
		"--ip="+guest.Outside, "--hostname=outside", fmt.Sprint("--port=", firstMasterPort+i), "--credentials="+m.path("credentials"),
		"--authenticate_http_frameworks", "--http_framework_authenticators=basic", "--authenticate_http_readonly", "--authenticate_http_readwrite")
	cmd.Env = []string{
		"LIBPROCESS_SSL_ENABLED=true", "LIBPROCESS_SSL_CA_FILE=" + m.authority.CertFile,
		"LIBPROCESS_SSL_CERT_FILE=" + m.certificate.CertFile, "LIBPROCESS_SSL_KEY_FILE=" + m.certificate.KeyFile,
		"LIBPROCESS_SSL_VERIFY_SERVER_CERT=true", "LIBPROCESS_SSL_REQUIRE_CLIENT_CERT=true",
		"LIBPROCESS_SSL_HOSTNAME_VALIDATION_SCHEME=openssl", "LIBPROCESS_SSL_VERIFY_IPADD=true",
	}
	var err error
	m.masters[i], err = child.Start(cmd, name+".log")
	require.NoError(t, err)
}

func (m *mesos) startAgent(t *testing.T) {
	// This archive has the agent's programs, and the libraries that they need.
	const programs = `set -- "$1"/sbin/mesos-agent "$1"/libexec/mesos/mesos-*; ldd "$@" | grep -o '/[^ :]*' | sort -u | tar -c --dereference -T -`
	for _, archive := range [][]byte{[]byte(output(t, exec.CommandContext(t.Context(), "bash", "-c", programs, "bash", m.home))), hadoopFiles(t), additions(t)} {
		require.NoError(t, m.machine.Unpack(archive))
	}
	for path, from := range map[string]string{
		"/opt/tls/ca.pem": m.authority.CertFile, "/opt/tls/cert.pem": m.certificate.CertFile, "/opt/tls/key.pem": m.certificate.KeyFile,
		"/etc/mesos-credentials": m.path("credentials"), "/root/agent.sh": "testdata/agent.sh",
	} {
		require.NoError(t, m.machine.Copy(path, from))
	}
	inGuest(t, m.machine, fmt.Sprintf("MESOS='%s' MASTER=%s ADDRESS=%s /root/agent.sh", m.home, m.zk, guest.Address))
	m.awaitMetric(t, "master/slaves_active", 1)
}

// leader returns the index of the leading master and its metrics, or -1.
func (m *mesos) leader() (int, map[string]float64) {
	config := m.authority.Client(m.certificate)
	config.CipherSuites = []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA}
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	for i := range m.masters {
		response, err := client.Get(fmt.Sprintf("https://%s:%s@outside:%d/metrics/snapshot", principal, secret, firstMasterPort+i))
		if err != nil {
			continue
		}
		var metrics map[string]float64
		err = json.NewDecoder(response.Body).Decode(&metrics)
		if response.Body.Close(); err == nil && metrics["master/elected"] == 1 {
			return i, metrics
		}
	}
	return -1, nil
}

func (m *mesos) awaitMetric(t *testing.T, name string, want int) {
	await(t, fmt.Sprintf("the leader's %s to be %d", name, want), func(t *assert.CollectT) {
		_, metrics := m.leader()
		require.Contains(t, metrics, name)
		assert.Equal(t, want, int(metrics[name]))
	})
}

// framework is one Bobbin on that Mesos, with one elastic node.
type framework struct {
	*yarn
	mesos     *mesos
	scheduler *child.Process
}

// newFramework starts the RM of a site that has those properties, and a scheduler whose file ends in more.
func (m *mesos) newFramework(t *testing.T, properties map[string]string, more string) *framework {
	f := &framework{yarn: &yarn{T: t, dir: keptOnFailure(t), host: guest.Outside}, mesos: m}
	site := map[string]string{"yarn.nodemanager.local-dirs": "/var/lib/yarn", "yarn.nodemanager.log-dirs": "/var/lib/yarn"}
	maps.Copy(site, properties)
	f.startRM(site)
	copyConf(t, m.machine, f.hadoop)

	require.NoError(t, os.WriteFile(f.path("secret"), []byte(secret), 0o600))
	require.NoError(t, os.WriteFile(f.path("bobbin.yml"), fmt.Appendf(nil, `mesosMaster: %s
mesosAuthenticationPrincipal: %s
mesosAuthenticationSecretFilename: %s
mesosTls: {caFile: %s, certFile: %s, keyFile: %s}
frameworkName: %s
frameworkUser: hadoop
restApiHost: %s
hadoopConfDir: %s
stateStore: %s
yarnEnvironment: {YARN_HOME: /opt/hadoop, HADOOP_CONF_DIR: /etc/hadoop/conf, JAVA_HOME: %s, JAVA_TOOL_OPTIONS: %s}
# The agent enforces these, and an emulated JVM needs both cores to start.
nodemanager: {cpus: 2, jvmMaxMemoryMB: 512}
executor: {cpus: 0.1, jvmMaxMemoryMB: 64}
profiles: {zero: {cpu: 0, mem: 0}}
nmInstances: {zero: 1}
%s`, m.zk, principal, f.path("secret"), m.authority.CertFile, m.certificate.CertFile, m.certificate.KeyFile,
		filepath.Base(f.dir), guest.Outside, f.hadoop.ConfDir, f.path("state"), javaHome, quickJava, more), 0o600))
	f.startScheduler()
	t.Cleanup(f.leave)
	return f
}

func (f *framework) path(name string) string { return filepath.Join(f.dir, name) }

func (f *framework) startScheduler() {
	var err error
	f.scheduler, err = child.Start(exec.Command(f.mesos.program, "scheduler", "--config", f.path("bobbin.yml")), f.path("scheduler.log"))
	require.NoError(f, err)
}

// leave removes the framework, so that the next test has the agent to itself.
func (f *framework) leave() {
	if f.Failed() {
		logs, _ := f.mesos.machine.Run("journalctl -u mesos-agent; tail -n 100 /var/lib/mesos/slaves/*/frameworks/*/executors/*/runs/latest/std*") // It shows its own failure.
		assert.NoError(f, os.WriteFile(f.path("agent.log"), []byte(logs), 0o644))
	}
	defer f.scheduler.Kill()
	f.bobbin(f, "teardown", "--yes", "--force", "--wait")
	f.mesos.awaitMetric(f.T, "master/frameworks_active", 0)
	awaitNoProcess(f.T, f.mesos.machine, "hadoop,alice,bob")
}

func (f *framework) bobbin(t require.TestingT, args ...string) string {
	return output(t, exec.Command(f.mesos.program, append(args, "--token-file", f.path("state/api-token"))...))
}

// awaitNode returns the ID of the one node, once YARN has it.
func (f *framework) awaitNode() (id string) {
	await(f.T, "a node to run", func(t *assert.CollectT) {
		var nodes []apiv1.Node
		require.NoError(t, json.Unmarshal([]byte(f.bobbin(t, "nodes", "--json")), &nodes))
		require.Len(t, nodes, 1)
		require.Equal(t, "running", nodes[0].State)
		id = nodes[0].ID
	})
	return id
}

func (f *framework) awaitLeased(memoryMB int) {
	f.mesos.awaitMetric(f.T, "master/mem_used", overheadMB+memoryMB)
}

// awaitRefusal waits until a node has failed at its start, for that cause.
func (f *framework) awaitRefusal(cause string) {
	await(f.T, "the node's refusal", func(t *assert.CollectT) { assert.Contains(t, string(read(f.T, f.scheduler.Log())), cause) })
}

// run is yarn.run, for a container that has the machine's /tmp.
func (f *framework) run(app *testhadoop.App, memoryMB int, script string) string {
	_, out := f.yarn.run(app, memoryMB, script, func(t require.TestingT, script string) string { return inGuest(t, f.mesos.machine, script) })
	return out
}
