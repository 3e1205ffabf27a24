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
frameworkFailoverTimeout: 1500.5
checkpoint: true
restApiHost: "::"
restApiPort: 1
hadoopConfDir: conf
restApiTokenFile: token
stateStore: zk://[::1],b/c
haEnabled: true
zkServers: [a, "b:1"]
zkTimeout: 2500
yarnEnvironment: {YARN_HOME: /h, "No": " a: #b ", LINES: "a\n\t# b\n", EMPTY: ""}
nodemanager: {cpus: 0.125, jvmMaxMemoryMB: 1g, jvmOpts: -Da=*, ports: {myriad.yarn.nodemanager.address: 9}}
executor: {cpus: 1, jvmMaxMemoryMB: 64}
profiles: {"1": {cpu: 1, mem: 2, elastic: true, label: "null"}, "off": {cpu: 3, mem: 4}}
nmInstances: {"1": 0, "off": 2}
anchor: auto
elastic: {max: {cpu: 5, mem: 6}, maxPerNode: {cpu: 7, mem: 8}, idleTimeout: 1s, linger: 1ms, maxLeaseAge: 1h}
cpusPerVcore: 0.333
drainTimeout: 1h1s
unreachableTimeout: 90s
`

// A field that is added to Config must join the round trip below.
func TestEveryKeySetsEveryField(t *testing.T) {
	inScratch(t)
	for field, value := range reflect.ValueOf(*mustLoad(t, everyKey)).Fields() {
		assert.False(t, value.IsZero(), field.Name)
	}
}

// Any text is either a configuration that survives a round trip, or faults of one line each.
func FuzzLoad(f *testing.F) {
	f.Add(minimal)
	f.Add(everyKey)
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
		assert.Equal(t, cfg, mustLoad(t, string(out)), string(out))
	})
}
