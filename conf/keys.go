package conf

import (
	"errors"
	"os"
	"path/filepath"
	"time"
)

// defaults are Myriad's where it has the key, but for the name, checkpointing and zkTimeout.
func defaults() *Config {
	c := &Config{
		FrameworkName:            "bobbin",
		FrameworkRole:            "*",
		FrameworkFailoverTimeout: 24 * time.Hour,
		Checkpoint:               true,
		RestAPIPort:              8192,
		StateStore:               "file://" + defaultDir,
		ZKTimeout:                8 * time.Second,
		YarnEnvironment:          map[string]string{},
		NodeManager:              NodeManager{CPUs: 1, JVMMaxMemoryMB: 2253, Ports: map[string]int{}},
		Executor:                 Executor{CPUs: 0.2, JVMMaxMemoryMB: 282},
		Profiles:                 map[string]Profile{},
		NMInstances:              map[string]int{},
		CPUsPerVCore:             1,
		Anchor:                   true,
		Elastic:                  Elastic{IdleTimeout: 5 * time.Second, MaxLeaseAge: 5 * time.Minute},
		DrainTimeout:             10 * time.Minute,
		UnreachableTimeout:       5 * time.Minute,
	}
	if dir := os.Getenv("HADOOP_CONF_DIR"); dir != "" {
		c.HadoopConfDir, _ = filepath.Abs(dir) // on failure it stays unset, and so required
	}
	return c
}

func read(root value) *Config {
	c := defaults()
	written := c.keys(filepath.Dir(root.file.path)).read(root)
	c.readInstances(written["nmInstances"])
	c.Elastic.readMaxCPUs(written["nodemanager.maxCpus"])
	c.checkElection(written["haEnabled"], written["zkServers"])
	c.NodeManager.addDefaultPorts()
	return c
}

// A NodeManager does not start in less.
const minNodeManagerMB = 256

// keys is the table of the file's keys. Relative paths start at dir.
func (c *Config) keys(dir string) section {
	hadoopConfDir := to(&c.HadoopConfDir, folder(dir))
	if c.HadoopConfDir == "" {
		hadoopConfDir = hadoopConfDir.required("/etc/hadoop/conf")
	}
	var (
		download       = unsupported("downloads to the agents", "remove it, install Hadoop and Java on each agent, and name them in yarnEnvironment")
		authentication = unsupported("Mesos authentication", "remove it, and use a master without --authenticate_http_frameworks")
	)
	return section{
		"mesosMaster":              key{reader: c.readMasters}.required("10.0.0.1:5050"),
		"frameworkName":            to(&c.FrameworkName, oneLine),
		"frameworkRole":            to(&c.FrameworkRole, role),
		"frameworkUser":            to(&c.FrameworkUser, user),
		"frameworkFailoverTimeout": to(&c.FrameworkFailoverTimeout, milliseconds),
		"checkpoint":               to(&c.Checkpoint, boolean),
		"restApiHost":              to(&c.RestAPIHost, host),
		"restApiPort":              to(&c.RestAPIPort, whole("a port", 1, maxPort)),
		"restApiTokenFile":         to(&c.RestAPITokenFile, folder(dir)),
		"hadoopConfDir":            hadoopConfDir,
		"stateStore":               to(&c.StateStore, store(dir)),
		"haEnabled":                to(&c.HAEnabled, boolean),
		"zkServers":                {reader: c.readZKServers},
		"zkTimeout":                to(&c.ZKTimeout, zkTimeout),
		"yarnEnvironment":          key{reader: c.readEnvironment}.required("{YARN_HOME: /opt/hadoop}"),
		"profiles":                 key{reader: c.readProfiles}.required("{zero: {cpu: 0, mem: 0}}"),
		"nmInstances":              {reader: func(value) {}}, // read once the profiles are known
		"cpusPerVcore":             to(&c.CPUsPerVCore, cpusPerVCore),
		"anchor":                   to(&c.Anchor, autoOrOff),
		"drainTimeout":             to(&c.DrainTimeout, duration),
		"unreachableTimeout":       to(&c.UnreachableTimeout, duration),

		"nodemanager": {keys: section{
			"cpus":           to(&c.NodeManager.CPUs, cpus),
			"jvmMaxMemoryMB": to(&c.NodeManager.JVMMaxMemoryMB, megabytes(minNodeManagerMB)),
			"jvmOpts":        to(&c.NodeManager.JVMOpts, oneLine),
			"ports":          {reader: c.NodeManager.readPorts},
			"cgroups":        ignored("Myriad never read it either"),
			"maxCpus":        {reader: func(value) {}}, // read once elastic.maxPerNode is known,
		}},
		"executor": {keys: section{
			"cpus":           to(&c.Executor.CPUs, cpus),
			"jvmMaxMemoryMB": to(&c.Executor.JVMMaxMemoryMB, megabytes(minMB)),
			"path":           ignored("the scheduler serves its own binary to the agents"),
			"nodeManagerUri": download,
			"configUri":      download,
			"jvmUri":         download,
		}},
		"elastic": {keys: section{
			"max":         {keys: c.Elastic.Max.keys()},
			"maxPerNode":  {keys: c.Elastic.MaxPerNode.keys()},
			"idleTimeout": to(&c.Elastic.IdleTimeout, idleTimeout),
			"linger":      to(&c.Elastic.Linger, duration),
			"maxLeaseAge": to(&c.Elastic.MaxLeaseAge, positiveDuration),
		}},

		"frameworkSuperUser": ignored("Mesos starts each node as frameworkUser, with no sudo"),
		"nativeLibrary":      ignored("Bobbin speaks to Mesos over HTTP, with no libmesos"),
		"rebalancer":         ignored("nodes come from nmInstances and flexup, and elastic ones grow with demand"),
		"cgroupPath":         ignored("Bobbin leaves cgroups to the Mesos agent"),

		"cgroupEnabled":                     onlyZero(boolean, "YARN's own cgroups"),
		"services":                          unsupported("services", "remove it, and run them apart from Bobbin"),
		"containerInfo":                     unsupported("container images", "remove it, and install Hadoop on each agent"),
		"autoscale":                         unsupported("autoscaling", "remove it, and start elastic nodes with nmInstances or flexup"),
		"servedConfigPath":                  download,
		"servedBinaryPath":                  download,
		"mesosAuthenticationPrincipal":      authentication,
		"mesosAuthenticationSecretFilename": authentication,
	}
}

var vcores = whole("a count of vcores", 0, maxAmount)

func (p *Profile) keys() section {
	return section{
		"cpu":     to(&p.CPU, vcores).required("2"),
		"mem":     to(&p.Mem, megabytes(0)).required("2048"),
		"elastic": to(&p.Elastic, boolean),
		"label":   to(&p.Label, label),
	}
}

func (s *Size) keys() section {
	return section{
		"cpu": to(&s.CPU, limit(vcores)),
		"mem": to(&s.Mem, limit(megabytes(0))),
	}
}

// readMaxCPUs reads what Myriad meant as the ceiling of a node's fine-grained scaling.
func (e *Elastic) readMaxCPUs(v value) {
	switch {
	case v.blank():
	case e.MaxPerNode.CPU != 0:
		v.warn("is ignored: elastic.maxPerNode.cpu takes its place")
	default:
		e.MaxPerNode.CPU, _ = limit(vcores).read(v)
	}
}

// checkElection finds the election a ZooKeeper, and its candidates a store to share.
func (c *Config) checkElection(enabled, servers value) {
	if !c.HAEnabled {
		if !servers.blank() {
			servers.warn("is ignored: only haEnabled uses it")
		}
		return
	}
	if c.Store().Scheme == "file" {
		enabled.fault("needs a store that a standby can reach: set stateStore to hdfs://... or zk://..., or remove haEnabled, since a lone scheduler keeps its state too")
		return
	}
	if !servers.blank() {
		return
	}
	for _, place := range []Place{c.Store(), c.MasterRegistry()} {
		if place.Scheme == "zk" {
			c.ZKServers = place.Servers
			return
		}
	}
	enabled.fault("needs a ZooKeeper: add a line such as `zkServers: z1:2181,z2:2181,z3:2181`")
}

// everyPath returns the full name of every key.
func everyPath() []string {
	return append(new(Config).keys("").paths(""), new(Profile).keys().paths("profiles.NAME")...)
}

// onlyZero returns a key that may only turn its feature off.
func onlyZero[T comparable](parse parser[T], feature string) key {
	return to(new(T), func(text string) (zero T, err error) {
		parsed, err := parse(text)
		if err == nil && parsed != zero {
			err = errors.New("asks for " + feature + ", and Bobbin does not support that: remove it")
		}
		return zero, err
	})
}
