package conf

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const minimal = `mesosMaster: m
hadoopConfDir: /etc/hadoop
yarnEnvironment: {YARN_HOME: /opt/hadoop}
profiles: {zero: {cpu: 0, mem: 0}}
`

// overMinimal adds to text the required keys that it lacks.
func overMinimal(text string) string {
	text += "\n"
	for line := range strings.Lines(minimal) {
		if name, _, _ := strings.Cut(line, ":"); !strings.Contains(text, name+":") {
			text += line
		}
	}
	return text
}

// inScratch makes relative paths, and $HADOOP_CONF_DIR, the test's own.
func inScratch(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HADOOP_CONF_DIR", "")
}

func load(t require.TestingT, text string) (*Config, []Fault, error) {
	require.NoError(t, os.WriteFile("bobbin.yml", []byte(text), 0o600))
	return Load("bobbin.yml")
}

func mustLoad(t require.TestingT, text string) *Config {
	cfg, warnings, err := load(t, text)
	require.NoError(t, err)
	require.Empty(t, warnings)
	return cfg
}

func TestFaults(t *testing.T) {
	script, err := filepath.Abs("testdata/faults")
	require.NoError(t, err)
	inScratch(t)
	datadriven.RunTest(t, script, func(t *testing.T, d *datadriven.TestData) string {
		text := d.Input
		if d.HasArg("over") {
			text = overMinimal(text)
		}
		var out strings.Builder
		_, warnings, err := load(t, text)
		for _, warning := range warnings {
			fmt.Fprintln(&out, "warning:", warning)
		}
		if err != nil {
			return out.String() + err.Error()
		}
		return out.String() + "ok"
	})
}

func TestMissingFile(t *testing.T) {
	inScratch(t)
	_, _, err := Load("absent.yml")
	assert.EqualError(t, err, "absent.yml: cannot be read (no such file or directory): give the path of a readable YAML file")
}

func TestErrorHoldsFaults(t *testing.T) {
	inScratch(t)
	_, _, err := load(t, minimal+"frameworkName: caf\xe9")
	fault, _ := errors.AsType[Fault](err)
	assert.Equal(t, Fault{"bobbin.yml", 5, "frameworkName is \"caf\ufffd\", which is not UTF-8: save the file as UTF-8"}, fault)
}

func TestDefaults(t *testing.T) {
	inScratch(t)
	t.Setenv("HADOOP_CONF_DIR", "/site")
	cfg := mustLoad(t, strings.Replace(minimal, "/etc/hadoop", "", 1))
	assert.Equal(t, &Config{
		MesosMaster:              []string{"m:5050"},
		FrameworkName:            "bobbin",
		FrameworkRole:            "*",
		FrameworkFailoverTimeout: 24 * time.Hour,
		Checkpoint:               true,
		RestAPIPort:              8192,
		HadoopConfDir:            "/site",
		StateStore:               "file:///var/lib/bobbin",
		YarnEnvironment:          map[string]string{"YARN_HOME": "/opt/hadoop"},
		NodeManager: NodeManager{CPUs: 1, JVMMaxMemoryMB: 2253, Ports: map[string]int{
			"mapreduce.shuffle.port": 0, "yarn.nodemanager.address": 0,
			"yarn.nodemanager.localizer.address": 0, "yarn.nodemanager.webapp.address": 0,
		}},
		Executor:           Executor{CPUs: 0.2, JVMMaxMemoryMB: 282},
		Profiles:           map[string]Profile{"zero": {Elastic: true}},
		NMInstances:        map[string]int{},
		CPUsPerVCore:       1,
		Anchor:             true,
		Elastic:            Elastic{IdleTimeout: 5 * time.Second, MaxLeaseAge: 5 * time.Minute},
		DrainTimeout:       10 * time.Minute,
		UnreachableTimeout: 5 * time.Minute,
		ZKTimeout:          8 * time.Second,
	}, cfg)
	assert.Equal(t, Place{Scheme: "file", Path: "/var/lib/bobbin"}, cfg.Store())
	assert.Equal(t, "/var/lib/bobbin/api-token", cfg.TokenFile())
}

func TestValues(t *testing.T) {
	inScratch(t)
	here, err := os.Getwd()
	require.NoError(t, err)
	for text, change := range map[string]func(*Config){
		"mesosMaster: http://a:1/, b,":     func(c *Config) { c.MesosMaster = []string{"a:1", "b:5050"} },
		`mesosMaster: ["[::1]:1", "::2"]`:  func(c *Config) { c.MesosMaster = []string{"[::1]:1", "[::2]:5050"} },
		"frameworkFailoverTimeout: 4.32e7": func(c *Config) { c.FrameworkFailoverTimeout = 12 * time.Hour },
		"frameworkFailoverTimeout: 1h 30m": func(c *Config) { c.FrameworkFailoverTimeout = 90 * time.Minute },
		"frameworkRole: yarn/etl":          func(c *Config) { c.FrameworkRole = "yarn/etl" },
		"checkpoint: No":                   func(c *Config) { c.Checkpoint = false },
		"anchor: off":                      func(c *Config) { c.Anchor = false },
		"restApiPort: 010":                 func(c *Config) { c.RestAPIPort = 10 },
		`restApiPort: " 80.0"`:             func(c *Config) { c.RestAPIPort = 80 },
		"restApiHost: '[::]'":              func(c *Config) { c.RestAPIHost = "::" },
		"stateStore: state":                func(c *Config) { c.StateStore = "file://" + here + "/state" },
		"stateStore: file:/a b/":           func(c *Config) { c.StateStore = "file:///a b" },
		"stateStore: hdfs://Pair/a/b/":     func(c *Config) { c.StateStore = "hdfs://Pair/a/b" },
		"stateStore: hdfs:///a":            func(c *Config) { c.StateStore = "hdfs:///a" },
		"mesosMaster: ZK://a,b:1/Mesos/":   func(c *Config) { c.MesosMaster = []string{"zk://a:2181,b:1/Mesos"} },
		"restApiTokenFile: token":          func(c *Config) { c.RestAPITokenFile = here + "/token" },
		"zkTimeout: 20000":                 func(c *Config) { c.ZKTimeout = 20 * time.Second },
		"stateStore: zk://a/b\nhaEnabled: true": func(c *Config) {
			c.StateStore, c.HAEnabled, c.ZKServers = "zk://a:2181/b", true, []string{"a:2181"}
		},
		"stateStore: hdfs:///b\nhaEnabled: true\nzkServers: y, z:1": func(c *Config) {
			c.StateStore, c.HAEnabled, c.ZKServers = "hdfs:///b", true, []string{"y:2181", "z:1"}
		},
		"drainTimeout: 0":                  func(c *Config) { c.DrainTimeout = 0 },
		"elastic: {max: {mem: 1.5 GiB}}":   func(c *Config) { c.Elastic.Max.Mem = 1536 },
		"elastic: {maxPerNode: {mem: 1g}}": func(c *Config) { c.Elastic.MaxPerNode.Mem = 1024 },
		"elastic: {linger: 2s}":            func(c *Config) { c.Elastic.Linger = 2 * time.Second },
		"elastic: {maxLeaseAge: 1h}":       func(c *Config) { c.Elastic.MaxLeaseAge = time.Hour },
		"nodemanager: {maxCpus: 24.0}":     func(c *Config) { c.Elastic.MaxPerNode.CPU = 24 },
		"cpusPerVcore: 1.001":              func(c *Config) { c.CPUsPerVCore = 1.001 },
		"profiles: {zero: {cpu: 0, mem: 0, label: 0_a-B}}": func(c *Config) {
			c.Profiles["zero"] = Profile{Elastic: true, Label: "0_a-B"}
		},
		"executor: {jvmMaxMemoryMB: 99.1}":          func(c *Config) { c.Executor.JVMMaxMemoryMB = 100 },
		"nodemanager:\nanchor: ''\nelastic:":        func(*Config) {},
		"nodemanager:\n jvmOpts: |\n  -ea\n  -Da=b": func(c *Config) { c.NodeManager.JVMOpts = "-ea -Da=b" },
		"nodemanager: {ports: {myriad.mapreduce.shuffle.port: 7, spark.shuffle.service.port: }}": func(c *Config) {
			delete(c.NodeManager.Ports, "mapreduce.shuffle.port")
			c.NodeManager.Ports["myriad.mapreduce.shuffle.port"] = 7
			c.NodeManager.Ports["spark.shuffle.service.port"] = 0
		},
		`yarnEnvironment: {HADOOP_HOME: /h, a.B: 1.10, On: no, Empty: "", Unset: }`: func(c *Config) {
			c.YarnEnvironment = map[string]string{"HADOOP_HOME": "/h", "a.B": "1.10", "On": "no", "Empty": ""}
		},
		"x-a: &a {cpu: 1, mem: 1g}\nx-b: &b {cpu: 9, elastic: yes}\nprofiles: {Same: *a, mixed: {mem: 2, <<: [*a, *b]}}": func(c *Config) {
			c.Profiles = map[string]Profile{"Same": {CPU: 1, Mem: 1024}, "mixed": {CPU: 1, Mem: 2, Elastic: true}}
		},
	} {
		want := mustLoad(t, minimal)
		change(want)
		assert.Equal(t, want, mustLoad(t, overMinimal(text)), text)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	data, err := os.ReadFile("bobbin.yml")
	require.NoError(t, err)
	sample := string(data)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)

	inScratch(t)
	want := mustLoad(t, sample)
	assert.Equal(t, map[string]int{"zero": 1}, want.NMInstances)
	for name, text := range map[string]string{
		"BOM":              "\ufeff" + sample,
		"UTF-16":           utf16,
		"Latin-1 comment":  "# caf\xe9\n" + sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"trailing tabs":    strings.ReplaceAll(sample, "\n", "\t\n"),
		"tabbed comments":  strings.ReplaceAll(sample, "\n#", "\n\t#"),
		"no-break spaces":  strings.NewReplacer("\n  ", "\n\u00a0\u00a0", ": ", ":\u00a0").Replace(sample),
		"document markers": "---\n" + sample + "---\n",
		"quoted numbers":   regexp.MustCompile(`: ([\d.]+)([,}\n])`).ReplaceAllString(sample, `: "$1"$2`),
	} {
		assert.Equal(t, want, mustLoad(t, text), name)
	}

	json := "{\n\t\"mesosMaster\":\"m\",\n\t\"hadoopConfDir\": \"\\/etc\\/hadoop\",\n\t\"anchor\": null,\n" +
		"\t\"yarnEnvironment\": {\"YARN_HOME\": \"/opt/hadoop\"},\n\t\"profiles\": {\"zero\": {\"cpu\":0,\"mem\":0}}\n}"
	assert.Equal(t, mustLoad(t, minimal), mustLoad(t, json))
}

func TestMyriadsFiles(t *testing.T) {
	const dir = "../../shared/myriad/configs"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("Myriad's sample files are absent")
	}
	t.Setenv("HADOOP_CONF_DIR", "/etc/hadoop")

	cfg, warnings, err := Load(dir + "/default.yml")
	require.NoError(t, err)
	assert.Len(t, warnings, 6)
	assert.Equal(t, 12*time.Hour, cfg.FrameworkFailoverTimeout)
	assert.Equal(t, Profile{CPU: 4, Mem: 4096}, cfg.Profiles["medium"])

	for name, want := range map[string][]string{
		"docker.yml":   {"executor.nodeManagerUri", "services", "containerInfo"},
		"services.yml": {"servedConfigPath", "servedBinaryPath", "executor.nodeManagerUri", "services"},
	} {
		_, _, err := Load(dir + "/" + name)
		require.Error(t, err)
		var keys []string
		for line := range strings.Lines(err.Error()) {
			assert.Contains(t, line, "Bobbin does not support")
			keys = append(keys, strings.Fields(line)[1])
		}
		assert.Equal(t, want, keys)
	}
}

func TestManualListsEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../docs/configuration.md")
	require.NoError(t, err)
	inScratch(t)

	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\| (.*?) \\|").FindAllStringSubmatch(string(manual), -1) {
		listed = append(listed, strings.Split(row[1], "`, `")...)

		// A default that is shown as code changes nothing when it is written out.
		if fallback := strings.Trim(row[2], "`"); row[2] == "`"+fallback+"`" && !strings.HasPrefix(row[1], "profiles.") {
			text := strings.ReplaceAll(row[1], ".", ":\n  ") + ": " + fallback
			assert.Equal(t, mustLoad(t, minimal), mustLoad(t, minimal+text), row[1])
		}
	}
	sections := []string{"nodemanager", "executor", "elastic", "elastic.max", "elastic.maxPerNode"}
	assert.ElementsMatch(t, everyPath(), slices.Concat(listed, sections))
}
