package conf

import (
	"errors"
	"fmt"
	"maps"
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
	"go.yaml.in/yaml/v3"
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

func TestEveryConstraintIsChecked(t *testing.T) {
	inScratch(t)
	for path, text := range map[string]string{
		"executor":    "executor: {%s}",
		"executors.e": "executors: {e: {%s}}",
		"autoscale":   "autoscale: {profile: zero, max: 1, %s}",
		"services.s":  "services: {s: {command: c, %s}}",
	} {
		_, _, err := load(t, minimal+fmt.Sprintf(text, "constraints: [a LIKE b, a IS b]"))
		assert.Regexp(t, `^bobbin.yml:5: `+path+`.constraints cannot be used: .*"a IS b".*$`, err)
	}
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
	file, err := filepath.Abs("bobbin.yml")
	require.NoError(t, err)
	assert.Equal(t, &Config{
		File:                     file,
		MesosMaster:              []string{"m:5050"},
		FrameworkName:            "bobbin",
		FrameworkRole:            "*",
		FrameworkFailoverTimeout: 21 * 24 * time.Hour,
		Checkpoint:               true,
		RestAPIPort:              8192,
		HadoopConfDir:            "/site",
		StateStore:               "file:///var/lib/bobbin",
		Executors: map[string]Executor{DefaultExecutor: {
			CPUs: 0.05, JVMMaxMemoryMB: 64,
			YarnEnvironment: map[string]string{"YARN_HOME": "/opt/hadoop"},
			NodeManager: NodeManager{CPUs: 0.25, JVMMaxMemoryMB: 704, Ports: map[string]int{
				"mapreduce.shuffle.port": 0, "yarn.nodemanager.address": 0,
				"yarn.nodemanager.localizer.address": 0, "yarn.nodemanager.webapp.address": 0,
			}},
		}},
		Services:           map[string]Service{},
		Estimators:         map[string]Estimator{},
		Profiles:           map[string]Profile{"zero": {Elastic: true, Executor: DefaultExecutor, MaxPerHost: 1}},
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
		"frameworkFailoverTimeout: 4.32e8": func(c *Config) { c.FrameworkFailoverTimeout = 120 * time.Hour },
		"frameworkFailoverTimeout: 1h 30m": func(c *Config) { c.FrameworkFailoverTimeout = 90 * time.Minute },
		"frameworkRole: yarn/etl":          func(c *Config) { c.FrameworkRole = "yarn/etl" },
		"checkpoint: Yes":                  func(*Config) {},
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
		"stateStore: zk://a/b\nhaEnabled: true\nzkTimeout: 20000": func(c *Config) {
			c.ZKTimeout = 20 * time.Second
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
			c.Profiles["zero"] = Profile{Elastic: true, Label: "0_a-B", Executor: DefaultExecutor, MaxPerHost: 1}
		},
		"profiles: {zero: {cpu: 0, mem: 0, label: spot, priority: -1, maxPerHost: 2, revocable: Yes}}": func(c *Config) {
			c.Profiles["zero"] = Profile{Elastic: true, Label: "spot", Executor: DefaultExecutor, Priority: -1, MaxPerHost: 2, RevocableCPUs: true, RevocableMem: true}
		},
		"profiles: {zero: {cpu: 0, mem: 0, label: spot, revocable: cpus, executor: }}": func(c *Config) {
			c.Profiles["zero"] = Profile{Elastic: true, Label: "spot", Executor: DefaultExecutor, MaxPerHost: 1, RevocableCPUs: true}
		},
		"autoscale: {profile: zero, max: 3, constraints: rack LIKE a}": func(c *Config) {
			c.Autoscale = Autoscale{Profile: "zero", Max: 3, IdleTimeout: 5 * time.Minute, Constraints: []string{"rack LIKE a"}}
		},
		"estimators: {warm: {fixed: {containers: 2}}}": func(c *Config) {
			c.Estimators["warm"] = Estimator{Fixed: []Capacity{{Containers: 2, CPU: 1, Mem: 1024}}, Timeout: time.Minute}
		},
		"estimators: {night: {schedule: [{cron: CRON_TZ=UTC  0 1 29 2 *, for: 1h, containers: 3, cpu: 2, mem: 4g, label: gpu}]}}": func(c *Config) {
			c.Estimators["night"] = Estimator{Schedule: []Window{{"CRON_TZ=UTC 0 1 29 2 *", time.Hour, Capacity{3, 2, 4096, "gpu"}}}, Timeout: time.Minute}
		},
		"estimators:\n a:\n  command: |\n   cd /\n   ./b\n c: {command: [./d, ' e', 010], timeout: 5s}": func(c *Config) {
			c.Estimators["a"] = Estimator{Command: []string{"sh", "-c", "cd /\n./b"}, Timeout: time.Minute}
			c.Estimators["c"] = Estimator{Command: []string{here + "/d", " e", "010"}, Timeout: 5 * time.Second}
		},
		"servedConfigPath: dist/c.tgz": func(c *Config) { c.ServedConfigPath = here + "/dist/c.tgz" },
		"nodemanager:\nanchor: ''\nelastic:\nservices: {}\nautoscale:\ncontainerInfo:": func(*Config) {},
		"x-a: &a {cpu: 1, mem: 1g}\nx-b: &b {cpu: 9, elastic: yes}\nprofiles: {Same: *a, mixed: {mem: 2, <<: [*a, *b]}}": func(c *Config) {
			c.Profiles = map[string]Profile{
				"Same":  {CPU: 1, Mem: 1024, Executor: DefaultExecutor, MaxPerHost: 1},
				"mixed": {CPU: 1, Mem: 2, Elastic: true, Executor: DefaultExecutor, MaxPerHost: 1},
			}
		},
	} {
		want := mustLoad(t, minimal)
		change(want)
		assert.Equal(t, want, mustLoad(t, overMinimal(text)), text)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, path := range []string{"bobbin.yml", "testdata/full.yml"} {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		t.Run(path, func(t *testing.T) { testAsPeopleSaveIt(t, string(data)) })
	}
}

func testAsPeopleSaveIt(t *testing.T, sample string) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)

	inScratch(t)
	want := mustLoad(t, sample)
	assert.True(t, want.Profiles["zero"].Elastic)
	for name, text := range map[string]string{
		"BOM":              "\ufeff" + sample,
		"UTF-16":           utf16,
		"Latin-1 comment":  "# caf\xe9\n" + sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"trailing tabs":    regexp.MustCompile(`(?m).$`).ReplaceAllString(sample, "$0\t"),
		"CR":               strings.ReplaceAll(sample, "\n", "\r"),
		"document markers": "---\n" + sample + "---\n",
		"yes for true":     strings.ReplaceAll(sample, ": true", ": Yes"),
		"units":            strings.ReplaceAll(sample, ": 2048", ": 2g"),
		"quoted numbers":   regexp.MustCompile(`: ([\d.]+)([,}\n])`).ReplaceAllString(sample, `: "$1"$2`),
	} {
		assert.Equal(t, want, mustLoad(t, text), name)
	}
}

func TestJSON(t *testing.T) {
	inScratch(t)
	json := "{\n\t\"mesosMaster\":\"m\",\n\t\"hadoopConfDir\": \"/etc/hadoop\",\n\t\"anchor\": null,\n" +
		"\t\"yarnEnvironment\": {\"YARN_HOME\": \"/opt/hadoop\"},\n\t\"profiles\": {\"zero\": {\"cpu\":0,\"mem\":0}}\n}"
	assert.Equal(t, mustLoad(t, minimal), mustLoad(t, json))
}

func TestManualListsEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../docs/configuration.md")
	require.NoError(t, err)
	inScratch(t)

	// Each section of the manual may name the key under which its own stand.
	under, row := regexp.MustCompile("(?m)^Under `(.+?)`"), regexp.MustCompile("(?m)^\\| `(.+?)` \\| (.*?) \\|")
	listed := map[string]bool{}
	for part := range strings.SplitSeq(string(manual), "\n## ") {
		parent, hasDefaults := "", strings.Contains(part, "| Default |")
		if match := under.FindStringSubmatch(part); match != nil {
			parent = match[1]
		}
		for _, cells := range row.FindAllStringSubmatch(part, -1) {
			for name := range strings.SplitSeq(cells[1], "`, `") {
				path := strings.Split(join(parent, name), ".")
				for i := range path {
					listed[strings.Join(path[:i+1], ".")] = true
				}
				if fallback := strings.Trim(cells[2], "`"); cells[2] == "`"+fallback+"`" && hasDefaults {
					assertDefault(t, path, fallback)
				}
			}
		}
	}
	assert.ElementsMatch(t, outline().paths(""), slices.Collect(maps.Keys(listed)))
}

// assertDefault checks that to write fallback at path changes nothing.
func assertDefault(t *testing.T, path []string, fallback string) {
	const base = `mesosMaster: m
hadoopConfDir: /etc/hadoop
yarnEnvironment: {YARN_HOME: /opt/hadoop}
profiles: {NAME: {cpu: 1, mem: 1}}
autoscale: {profile: NAME, max: 1}
services: {s: {command: c}}
containerInfo: {type: MESOS, volumes: {hostPath: /a, containerPath: /b}}
`
	text := base + "estimators: {NAME: {command: c}}\n"
	switch {
	case path[0] == "zkTimeout":
		text += "haEnabled: true\nstateStore: zk://z/s"
	case path[0] == "kubernetes":
		text = onKubernetes
	case path[0] == "services":
		path = slices.Replace(slices.Clone(path), 1, 2, "s")
	case slices.Contains(path, "fixed"):
		text = base + "estimators: {NAME: {fixed: {containers: 1}}}"
	case slices.Contains(path, "schedule"):
		text = base + "estimators: {NAME: {schedule: {cron: 0 0 * * *, for: 1h, containers: 1}}}"
	}
	var tree map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(text), &tree))
	branch := tree
	for _, name := range path[:len(path)-1] {
		if branch[name] == nil {
			branch[name] = map[string]any{}
		}
		branch = branch[name].(map[string]any)
	}
	branch[path[len(path)-1]] = strings.Trim(fallback, `"`)
	spelt, err := yaml.Marshal(tree)
	require.NoError(t, err)
	assert.Equal(t, mustLoad(t, text), mustLoad(t, string(spelt)), path)
}
