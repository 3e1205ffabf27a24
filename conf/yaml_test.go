package conf

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const everyKey = `mesosMaster: [a, "[::1]:1"]
frameworkName: "null"
frameworkRole: yarn/etl
frameworkUser: "0"
frameworkFailoverTimeout: 360000000.5
checkpoint: true
restApiHost: "::"
restApiPort: 1
hadoopConfDir: conf
restApiTokenFile: token
historyFile: past.db
stateStore: zk://[::1],b/c
haEnabled: true
zkServers: [a, "b:1"]
zkTimeout: 2500
yarnEnvironment: {YARN_HOME: /h, "No": " a: #b ", LINES: "a\n\t# b\n", EMPTY: ""}
nodemanager: {cpus: 0.125, jvmMaxMemoryMB: 1g, jvmOpts: -Da=*, ports: {myriad.yarn.nodemanager.address: 9}}
executor: {cpus: 1, jvmMaxMemoryMB: 64, constraints: ["a LIKE b{1,2}"], binary: "http://h/b", archives: ["file:///a.zip"]}
containerInfo:
  type: DOCKER
  dockerInfo: {image: i, forcePullImage: true, privileged: true, parameters: [{key: k, value: v}, {key: init}]}
  volumes: [{hostPath: /a, containerPath: /b, mode: RW}, {hostPath: /c, containerPath: /d}]
executors:
  bare: {nodemanager: {jvmOpts: ""}, constraints: [], binary: "", archives: [], containerInfo: {}}
  packed:
    user: u
    nodeManagerUri: hdfs:///h.tgz
    configUri: http://h/c.tgz
    jvmUri: http://h/j.tgz
    yarnEnvironment: {YARN_HOME: h}
    nodemanager: {ports: {yarn.nodemanager.address: 0}}
    containerInfo: {type: MESOS}
servedConfigPath: c.tgz
servedBinaryPath: b.tgz
autoscale: {profile: "1", min: 1, max: 2, idleTimeout: 1m, constraints: [a LIKE b]}
estimators:
  f: {fixed: [{containers: 1, cpu: 2, mem: 3, label: l}]}
  s: {schedule: [{cron: "* * * * *", for: 1s, containers: 1}]}
  c: {command: "a\n b", timeout: 1s}
services:
  web:
    command: a
    jvmOpts: -ea
    ports: {a: 1}
    maxInstances: 0
    executor: bare
    priority: 1
    constraints: [a LIKE b]
    healthCheck: {path: /a, interval: 1s, timeout: 2s, gracePeriod: 3s, failures: 4}
  probed: {command: a, ports: {a: 0}, healthCheck: {command: b}}
  unprobed: {command: a, ports: {a: 0}, healthCheck: {port: ""}}
profiles: {"1": {cpu: 1, mem: 2, elastic: true, label: "null", revocable: cpus},
  "off": {cpu: 3, mem: 4, label: l, executor: packed, priority: 1, maxPerHost: 2, revocable: true, gpus: 1}}
nmInstances: {"1": 0, "off": 2}
anchor: auto
elastic: {max: {cpu: 5, mem: 6}, maxPerNode: {cpu: 7, mem: 8}, idleTimeout: 1s, linger: 1ms, maxLeaseAge: 1h, resources: [licence, x.org/seat]}
cpusPerVcore: 0.333
drainTimeout: 1h1s
unreachableTimeout: 90s
restApiAnonymous: Viewer
restApiCleartext: true
restApiHostNames: [Bobbin.example, "::1"]
restApiTls: {certFile: c.pem, keyFile: k.pem, clientCaFile: ca.pem, operators: Ops Team}
mesosAuthenticationPrincipal: yarn
mesosAuthenticationSecretFilename: secret
mesosTls: {caFile: ca.pem, certFile: c.pem, keyFile: k.pem}
zkAuthFile: zk-auth
`

// everyKubernetesKey has those that Mesos refuses.
const everyKubernetesKey = `kubernetes: {kubeconfig: k, namespace: "0", image: i, podTemplate: p.yml, bobbinImage: b, hostNetwork: true, claims: true}
hadoopConfDir: conf
haEnabled: true
zkTimeout: 3s
executors: {own: {image: j, podTemplate: q.yml}, bare: {podTemplate: ""}, heir: {cpus: 1}}
profiles: {zero: {cpu: 0, mem: 0}}
`

// A field that is added to Config must join the round trip below.
func TestEveryKeySetsEveryField(t *testing.T) {
	inScratch(t)
	set := map[string]bool{}
	noteFields(reflect.ValueOf(mustLoad(t, everyKey)), set)
	noteFields(reflect.ValueOf(mustLoad(t, everyKubernetesKey)), set)
	delete(set, "Config.Set") // It is no key.
	for field, isSet := range set {
		assert.True(t, isSet, field)
	}
}

// noteFields notes for each field in or below v whether it has a value anywhere.
func noteFields(v reflect.Value, set map[string]bool) {
	switch v.Kind() {
	case reflect.Pointer:
		noteFields(v.Elem(), set)
	case reflect.Map, reflect.Slice:
		for _, member := range v.Seq2() {
			noteFields(member, set)
		}
	case reflect.Struct:
		for field, member := range v.Fields() {
			name := v.Type().Name() + "." + field.Name
			set[name] = set[name] || !member.IsZero() && (member.Kind() != reflect.Map || member.Len() > 0)
			noteFields(member, set)
		}
	}
}

func TestEffectiveConfigAddsNoWarning(t *testing.T) {
	inScratch(t)
	for _, text := range []string{minimal, everyKey, onKubernetes, everyKubernetesKey} {
		out, err := mustLoad(t, text).YAML()
		require.NoError(t, err)
		mustLoad(t, string(out))
	}
}

// Any text is either a configuration that survives a round trip, or faults of one line each.
func FuzzLoad(f *testing.F) {
	f.Add(minimal)
	f.Add(everyKey)
	f.Add(everyKubernetesKey)
	f.Add(strings.ReplaceAll(everyKubernetesKey, "true", "false") + "stateStore: zk://z/s\nelastic: {linger: 0}")
	f.Add(overMinimal("mesosMaster: zk://u:P@/w@z/m\nstateStore: zk://v:w@z/s\nmesosTls: {caFile: c}"))
	f.Add(overMinimal("mesosMaster: https://m"))
	f.Add(minimal + "anchor: off\ncheckpoint: false\ndrainTimeout: 0\nframeworkFailoverTimeout: 0")
	f.Add("\"a\\nb\": &a [*a]\n? [x]\n: y\n<<: *a")
	f.Fuzz(func(t *testing.T, text string) {
		inScratch(t)
		cfg, _, err := load(t, text)
		if err != nil {
			for line := range strings.Lines(err.Error()) {
				assert.Regexp(t, `^bobbin\.yml:[1-9]\d*: `, line)
			}
			return
		}
		out, err := cfg.YAML()
		require.NoError(t, err)
		again, _, err := load(t, string(out))
		require.NoError(t, err, string(out))
		assert.Equal(t, cfg, again, string(out))
	})
}
