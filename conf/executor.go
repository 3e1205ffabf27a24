package conf

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/internal/hadoop/envscript"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// nodeManagerMB leaves a heap of 387 MB, which serves a heavy shuffle: see BenchmarkShuffle.
const nodeManagerMB = 704

// defaultExecutor leaves the NodeManager's memory to fitHeaps.
func defaultExecutor() Executor {
	e := Executor{CPUs: 0.05, JVMMaxMemoryMB: 64, NodeManager: NodeManager{CPUs: 0.25, Ports: map[string]int{}}}
	for _, property := range nodeManagerPorts {
		e.NodeManager.Ports[property] = 0
	}
	return e
}

// DefaultOverhead returns what a node takes from the cluster beside its size, unless the config or the site says otherwise.
func DefaultOverhead() (cpus float64, memMB int64) {
	e := defaultExecutor()
	return e.CPUs + e.NodeManager.CPUs, e.JVMMaxMemoryMB + nodeManagerMB
}

// fitHeaps gives each NodeManager whose memory the file leaves open the default, or enough for the heap that the site asks for.
func (c *Config) fitHeaps() {
	for name, e := range c.Executors {
		if nm := &e.NodeManager; nm.JVMMaxMemoryMB == 0 {
			variables, _ := envscript.Read(c.HadoopConfDir, e.YarnEnvironment) // `bobbin doctor` names a script that cannot be read.
			nm.JVMMaxMemoryMB = max(nodeManagerMB, task.JVMFor(variables.HeapMB(nm.JVMOpts)))
			c.Executors[name] = e
		}
	}
}

func (c *Config) readExecutors(v value) {
	inherited := c.Executors[DefaultExecutor]
	for _, entry := range v.named() {
		if entry.name == DefaultExecutor {
			entry.fault("is the executor that the top level describes: write its keys there, or choose another name")
			continue
		}
		e := inherited
		written := e.keys(c.dir()).on(c).read(entry)
		e.settle(c, inherited, written["yarnEnvironment"], written["nodeManagerUri"])
		for _, name := range places {
			if dir := e.YarnEnvironment[name]; isRelative(dir) && dir == inherited.YarnEnvironment[name] && inherited.unpacks() && !e.unpacks() {
				entry.fault("has no archive, but inherits the relative %s %q: set an absolute one under its yarnEnvironment", name, dir)
			}
		}
		c.Executors[entry.name] = e
	}
}

// keys are a named executor's.
func (e *Executor) keys(dir string) section {
	s := e.ownKeys(dir)
	s["nodemanager"] = key{keys: e.NodeManager.keys()}
	s["yarnEnvironment"] = later(&e.YarnEnvironment)
	s["user"] = to(&e.User, user).mesosOnly(runAsUser)
	s["containerInfo"] = clearing(&e.Container, e.containerKey())
	maps.Copy(s, e.podKeys(dir))
	return s
}

// ownKeys are those that the default executor has under "executor".
func (e *Executor) ownKeys(dir string) section {
	read := func(v value) string { return readDownload(v, dir) }
	download := func(field *string) key {
		return clearing(field, key{field: field, reader: func(v value) { *field = read(v) }})
	}
	return section{
		"cpus":           to(&e.CPUs, cpus),
		"jvmMaxMemoryMB": to(&e.JVMMaxMemoryMB, megabytes(minMB)),
		"constraints":    clearing(&e.Constraints, constraints(&e.Constraints)),
		"binary":         download(&e.Binary),
		"nodeManagerUri": download(&e.NodeManagerURI).mesosOnly("name an image that has Hadoop"),
		"configUri":      download(&e.ConfigURI).mesosOnly("mount a ConfigMap in the podTemplate, and name its folder as HADOOP_CONF_DIR"),
		"jvmUri":         download(&e.JVMURI).mesosOnly("name an image that has Java"),
		"archives":       clearing(&e.Archives, each(&e.Archives, read)).mesosOnly("put the files into the image, or mount them in the podTemplate"),
	}
}

func (n *NodeManager) keys() section {
	return section{
		"cpus":           to(&n.CPUs, cpus),
		"jvmMaxMemoryMB": to(&n.JVMMaxMemoryMB, megabytes(task.LeastJVMMB)),
		"jvmOpts":        clearing(&n.JVMOpts, to(&n.JVMOpts, jvmOptions)),
		"ports":          {field: &n.Ports, compound: true, reader: func(v value) { n.Ports = readPorts(v, n.Ports, checkNodeManagerPort) }},
	}
}

// unpacks reports whether the sandbox will hold folders for a relative path to name.
func (e *Executor) unpacks() bool {
	return cmp.Or(e.NodeManagerURI, e.ConfigURI, e.JVMURI) != "" || len(e.Archives) > 0
}

var (
	homes = []string{"YARN_HOME", "HADOOP_HOME"}
	// places are the variables that name a folder without which no NodeManager starts.
	places = slices.Concat(homes, []string{"JAVA_HOME", "HADOOP_CONF_DIR", "YARN_CONF_DIR"})

	shellVariable = regexp.MustCompile(`(^|[=:/ ])\$\{?[A-Z][A-Z_]+\b`)
)

func isRelative(dir string) bool { return dir != "" && !path.IsAbs(dir) }

// settle lays the environment over the inherited one, and holds it against the archives.
func (e *Executor) settle(c *Config, inherited Executor, environment, nodeManagerURI value) {
	own, ok := e.readEnvironment(c, environment)
	env := map[string]string{}
	maps.Copy(env, inherited.YarnEnvironment)
	// Each pair names one folder, so an inherited half must not point into another Hadoop.
	for _, pair := range [][]string{homes, {"HADOOP_CONF_DIR", "YARN_CONF_DIR"}} {
		for _, name := range pair {
			if dir := cmp.Or(own[pair[0]], own[pair[1]]); dir != "" && env[name] != "" {
				env[name] = dir
			}
		}
	}
	if cmp.Or(own["YARN_HOME"], own["HADOOP_HOME"]) != "" {
		delete(env, "HADOOP_LIBEXEC_DIR") // The executor finds that of the new home.
	}
	maps.Copy(env, own)
	e.YarnEnvironment = env

	switch home := cmp.Or(env["YARN_HOME"], env["HADOOP_HOME"]); {
	case home == "":
		if ok && !environment.blank() && !c.OnKubernetes() {
			environment.fault("lacks YARN_HOME or HADOOP_HOME: set one to the folder on the agents that holds bin/yarn")
		}
	case nodeManagerURI.blank():
	case path.IsAbs(home):
		nodeManagerURI.warn("is fetched in vain, since Hadoop's home is %s: set YARN_HOME to the archive's top folder, such as hadoop-3.5.0", printable(home))
	case cmp.Or(e.ConfigURI, env["HADOOP_CONF_DIR"], env["YARN_CONF_DIR"]) == "":
		nodeManagerURI.warn("must hold the site's configuration, since nodes do not fetch it from the ResourceManager as Myriad's did: "+
			"if it does, set HADOOP_CONF_DIR to %s; if not, add configUri too", printable(path.Join(home, "etc/hadoop")))
	}
}

func (e *Executor) readEnvironment(c *Config, v value) (env map[string]string, ok bool) {
	entries, ok := v.entries()
	env = map[string]string{}
	for _, entry := range entries {
		if !isWord(entry.name) || strings.Contains(entry.name, "=") {
			entry.fault(`is not a variable's name: write "NAME: value"`)
			continue
		}
		if isNull(entry.node) {
			continue
		}
		text, read := parser[string](oneLine).read(entry)
		unsafe := task.CheckVariable(entry.name, text)
		switch ok = ok && read; {
		case unsafe != nil:
			entry.fault("%v", unsafe)
		case slices.Contains(places, entry.name) && isRelative(text) && !e.unpacks():
			entry.fault("is %q, which is not an absolute path: name the folder %s", text,
				either(c.OnKubernetes(), "in the pod", "on the agents, or add the archive that holds it"))
		case shellVariable.MatchString(text):
			entry.warn("holds a $NAME, which is passed on as it is, with no shell to expand it: write the value in full")
		}
		env[entry.name] = text
	}
	return env, ok
}
