package conf

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTopLevelDescribesTheDefaultExecutor(t *testing.T) {
	inScratch(t)
	require.NoError(t, os.WriteFile("jre.tgz", nil, 0o600))
	jre, err := filepath.Abs("jre.tgz")
	require.NoError(t, err)

	for text, change := range map[string]func(*Executor){
		"executor: {jvmMaxMemoryMB: 99.1}":          func(e *Executor) { e.JVMMaxMemoryMB = 100 },
		"nodemanager:\n jvmOpts: |\n  -ea\n  -Da=b": func(e *Executor) { e.NodeManager.JVMOpts = "-ea -Da=b" },
		"nodemanager: {ports: {myriad.mapreduce.shuffle.port: 7, spark.shuffle.service.port: }}": func(e *Executor) {
			delete(e.NodeManager.Ports, "mapreduce.shuffle.port")
			e.NodeManager.Ports["myriad.mapreduce.shuffle.port"] = 7
			e.NodeManager.Ports["spark.shuffle.service.port"] = 0
		},
		`yarnEnvironment: {HADOOP_HOME: /h, a.B: 1.10, On: no, Empty: "", Unset: }`: func(e *Executor) {
			e.YarnEnvironment = map[string]string{"HADOOP_HOME": "/h", "a.B": "1.10", "On": "no", "Empty": ""}
		},
		"yarnEnvironment: {YARN_HOME: h, JAVA_HOME: jre}\nexecutor: {jvmUri: jre.tgz, archives: ['HTTP://h/A.tgz?b', 'file:/c.zip']}": func(e *Executor) {
			e.YarnEnvironment = map[string]string{"YARN_HOME": "h", "JAVA_HOME": "jre"}
			e.JVMURI, e.Archives = jre, []string{"http://h/A.tgz?b", "file:///c.zip"}
		},
		"containerInfo: {type: docker, dockerInfo: {image: i, network: host, privledged: True}, volumes: [{hostPath: /a, containerPath: /b, mode: rw}]}": func(e *Executor) {
			e.Container = &Container{Type: "DOCKER", Image: "i", Privileged: true, Volumes: []Volume{{"/a", "/b", true}}}
		},
	} {
		want := mustLoad(t, minimal).Executors[DefaultExecutor]
		change(&want)
		assert.Equal(t, want, mustLoad(t, overMinimal(text)).Executors[DefaultExecutor], text)
	}
}

func TestNamedExecutorInheritsWhatItLeavesOut(t *testing.T) {
	inScratch(t)
	const top = `
yarnEnvironment: {YARN_HOME: /old, A: a, B: b}
nodemanager: {cpus: 2, jvmOpts: -ea, ports: {yarn.nodemanager.address: 7, mapreduce.shuffle.port: 8}}
executor: {cpus: 3, constraints: [a LIKE b], archives: ["http://h/a.tgz"], binary: "http://h/b"}
containerInfo: {type: DOCKER, dockerInfo: {image: old}}
`
	for text, change := range map[string]func(*Executor){
		"": func(*Executor) {},
		"{archives: , binary: , containerInfo: }":    func(*Executor) {},
		"{cpus: 1, user: u, nodemanager: {cpus: 4}}": func(e *Executor) { e.CPUs, e.User, e.NodeManager.CPUs = 1, "u", 4 },
		"{constraints: c LIKE d, containerInfo: {type: MESOS}}": func(e *Executor) {
			e.Constraints, e.Container = []string{"c LIKE d"}, &Container{Type: "MESOS"}
		},
		`{constraints: [], archives: [], binary: "", containerInfo: {}, nodemanager: {jvmOpts: ""}}`: func(e *Executor) {
			e.Constraints, e.Archives, e.Binary, e.Container, e.NodeManager.JVMOpts = nil, nil, "", nil, ""
		},
		"{yarnEnvironment: {HADOOP_HOME: new, B: c}}": func(e *Executor) {
			e.YarnEnvironment = map[string]string{"YARN_HOME": "new", "HADOOP_HOME": "new", "A": "a", "B": "c"}
		},
		"{nodemanager: {ports: {myriad.yarn.nodemanager.address: 8, mapreduce.shuffle.port: 7}}}": func(e *Executor) {
			delete(e.NodeManager.Ports, "yarn.nodemanager.address")
			e.NodeManager.Ports["myriad.yarn.nodemanager.address"], e.NodeManager.Ports["mapreduce.shuffle.port"] = 8, 7
		},
	} {
		want := mustLoad(t, overMinimal(top)).Executors
		named := mustLoad(t, overMinimal(top)).Executors[DefaultExecutor]
		change(&named)
		want["named"] = named
		assert.Equal(t, want, mustLoad(t, "executors:\n named: "+text+overMinimal(top)).Executors, text)
	}
}

func TestAnotherHadoopDoesNotInheritLibexec(t *testing.T) {
	inScratch(t)
	cfg := mustLoad(t, overMinimal(`yarnEnvironment: {YARN_HOME: /usr/lib/hadoop-yarn, HADOOP_LIBEXEC_DIR: /usr/lib/hadoop/libexec}
executors: {same: {cpus: 1}, other: {yarnEnvironment: {YARN_HOME: /opt/new}}}`))
	assert.Equal(t, "/usr/lib/hadoop/libexec", cfg.Executors["same"].YarnEnvironment["HADOOP_LIBEXEC_DIR"])
	assert.Equal(t, map[string]string{"YARN_HOME": "/opt/new"}, cfg.Executors["other"].YarnEnvironment)
}

func TestTheSitesHeapDecidesTheNodeManagersMemory(t *testing.T) {
	for name, c := range map[string]struct {
		script, keys string
		want         int64
	}{
		"no heap":         {want: 704},
		"a small heap":    {script: "YARN_NODEMANAGER_HEAPSIZE=256", want: 704},
		"a script":        {script: "export YARN_NODEMANAGER_HEAPSIZE=4g", want: 6016},
		"the environment": {keys: "executors: {other: {yarnEnvironment: {YARN_NODEMANAGER_OPTS: -Xmx1g}}}", want: 1664},
		"the options":     {script: "HADOOP_HEAPSIZE_MAX=4g", keys: "nodemanager: {jvmOpts: -Xmx1g}", want: 1664},
		"the key":         {script: "YARN_NODEMANAGER_HEAPSIZE=4g", keys: "nodemanager: {jvmMaxMemoryMB: 512}", want: 512},
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "yarn-env.sh"), []byte(c.script), 0o644))
		text := "mesosMaster: m:5050\nhadoopConfDir: " + dir + "\nyarnEnvironment: {YARN_HOME: /opt/hadoop}\nprofiles: {zero: {cpu: 0, mem: 0}}\n" + c.keys
		require.NoError(t, os.WriteFile(filepath.Join(dir, "bobbin.yml"), []byte(text), 0o644))
		config, _, err := Load(filepath.Join(dir, "bobbin.yml"))
		require.NoError(t, err, name)
		executor, named := config.Executors["other"]
		if !named {
			executor = config.Executors[DefaultExecutor]
		}
		assert.Equal(t, c.want, executor.NodeManager.JVMMaxMemoryMB, name)
	}
}
