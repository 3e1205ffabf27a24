package conf

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"time"
)

// defaults are Myriad's where it has the key, but for the name, checkpointing and the timeouts.
func defaults(file string) *Config {
	c := &Config{
		File:                     file,
		FrameworkName:            "bobbin",
		FrameworkRole:            "*",
		FrameworkFailoverTimeout: 21 * day,
		Checkpoint:               true,
		RestAPIPort:              8192,
		StateStore:               "file://" + defaultDir,
		ZKTimeout:                defaultZKTimeout,
		Executors:                map[string]Executor{},
		Services:                 map[string]Service{},
		Estimators:               map[string]Estimator{},
		Profiles:                 map[string]Profile{},
		NMInstances:              map[string]int{},
		CPUsPerVCore:             1,
		Anchor:                   true,
		Elastic:                  Elastic{IdleTimeout: 5 * time.Second, MaxLeaseAge: 5 * time.Minute},
		DrainTimeout:             10 * time.Minute,
		UnreachableTimeout:       5 * time.Minute,
	}
	if dir := os.Getenv("HADOOP_CONF_DIR"); dir != "" {
		c.HadoopConfDir, _ = filepath.Abs(dir) // If that fails, it stays unset.
	}
	return c
}

// read takes the keys in an order in which each name is defined before it is used.
// It returns their values by path.
func (c *Config) read(root value) map[string]value {
	e := defaultExecutor()
	if c.HadoopConfDir != "" {
		root.file.origins["hadoopConfDir"] = "$HADOOP_CONF_DIR"
	}
	c.chooseManager(root)
	written := c.keys(&e).on(c).read(root)
	e.settle(c, Executor{}, written["yarnEnvironment"], written["executor.nodeManagerUri"])
	c.Executors[DefaultExecutor] = e

	c.readExecutors(written["executors"])
	c.readProfiles(written["profiles"])
	c.readInstances(written["nmInstances"])
	c.readAutoscale(written["autoscale"])
	c.readServices(written["services"])
	c.Elastic.readMaxCPUs(written["nodemanager.maxCpus"])
	c.checkElection(written["haEnabled"], written["zkServers"], written["zkTimeout"])
	c.MesosTLS.settle(written["mesosMaster"])
	checkCompanions(written)
	c.checkZKAuthFile(written["zkAuthFile"])
	c.checkFailoverTimeout(written["frameworkFailoverTimeout"])
	if !c.Checkpoint { // Myriad's sample has that.
		written["checkpoint"].warn("is false, so an agent's restart kills its node and every container on it: remove it before the first start, after which it cannot change")
	}
	if len(root.file.faults) == 0 && !c.OnKubernetes() { // A misspelt frameworkUser is one fault, not two.
		c.checkFrameworkUser(root)
	}
	if c.HadoopConfDir == "" && len(root.file.faults) == 0 {
		c.guessHadoopConfDir(root)
	}
	c.fitHeaps()
	return written
}

// dir is where relative paths start.
func (c *Config) dir() string { return filepath.Dir(c.File) }

// keys is the table of the file's top level, which describes the default executor e too.
func (c *Config) keys(e *Executor) section {
	dir := c.dir()
	cgroupPath := ignored("YARN reads it from yarn.nodemanager.linux-container-executor.cgroups.mount-path in yarn-site.xml")

	nodeManager := e.NodeManager.keys()
	nodeManager["maxCpus"] = later(nil)
	nodeManager["cgroups"] = ignored(neverRead)
	// Myriad's manual has these two here, although Myriad itself refuses them.
	nodeManager["cgroupPath"] = cgroupPath
	nodeManager["user"] = refused("the key for who runs the nodes is frameworkUser: write that, at the top level").mesosOnly(runAsUser)

	executor := e.ownKeys(dir)
	executor["path"] = ignored("the scheduler serves its own binary to the agents")

	executors := maps.Clone(c.Executors)
	delete(executors, DefaultExecutor)
	var autoscale map[string]any
	if c.Autoscale.Profile != "" {
		autoscale = c.Autoscale.keys(c).values()
	}

	environment := later(&e.YarnEnvironment).asCompound()
	if !c.OnKubernetes() { // An image has an environment of its own.
		environment = environment.required("{YARN_HOME: /opt/hadoop}")
	}

	all := section{
		"kubernetes":         c.kubernetesKey(e),
		"servedConfigPath":   to(&c.ServedConfigPath, folder(dir)),
		"servedBinaryPath":   to(&c.ServedBinaryPath, folder(dir)),
		"cpusPerVcore":       to(&c.CPUsPerVCore, cpusPerVCore),
		"drainTimeout":       to(&c.DrainTimeout, duration),
		"unreachableTimeout": to(&c.UnreachableTimeout, duration),

		"yarnEnvironment": environment,
		"nodemanager":     {keys: nodeManager},
		"executor":        {keys: executor},
		"containerInfo":   e.containerKey(),
		"executors":       later(named(executors, func(e *Executor) section { return e.keys(dir).on(c) })),

		"profiles":    later(named(c.Profiles, func(p *Profile) section { return p.keys(c) })).required("{zero: {cpu: 0, mem: 0}}"),
		"nmInstances": later(&c.NMInstances).asCompound(),
		"autoscale":   later(autoscale),
		"services":    later(named(c.Services, func(s *Service) section { return s.keys(c, "") })),
		"estimators":  {reader: c.readEstimators, field: named(c.Estimators, func(e *Estimator) section { return e.keys(dir) })},
		"elastic": {keys: section{
			"max":         {keys: c.Elastic.Max.keys()},
			"maxPerNode":  {keys: c.Elastic.MaxPerNode.keys()},
			"resources":   each(&c.LeasedTypes, parser[string](leasedType).lenient).mesosOnly("a pod's extended resources cannot be resized, so remove it"),
			"idleTimeout": to(&c.Elastic.IdleTimeout, idleTimeout),
			"linger":      to(&c.Elastic.Linger, duration),
			"maxLeaseAge": to(&c.Elastic.MaxLeaseAge, positiveDuration),
		}},

		"frameworkSuperUser": ignored("Mesos starts each node as frameworkUser, with no sudo"),
		"nativeLibrary":      ignored("Bobbin speaks to Mesos over HTTP, with no libmesos"),
		"rebalancer":         ignored("autoscale takes its place"),
		"cgroupPath":         cgroupPath,
		"cgroupEnabled":      {reader: readCgroupEnabled, obsolete: true},
	}
	maps.Copy(all, c.fixedKeys())
	return all
}

// fixedKeys are those of the top level that keep their values until the scheduler restarts.
func (c *Config) fixedKeys() section {
	dir := c.dir()
	masters := c.MesosMaster
	if c.MesosTLS.Enabled && c.MasterRegistry().Scheme == "" {
		masters = mapItems(masters, func(address string) string { return "https://" + address })
	}
	master := key{reader: c.readMasters, field: &c.MesosMaster}.spelt(masters).required("10.0.0.1:5050").or("a kubernetes section in its place")
	const credentials = "remove it, since the kubeconfig or the pod's account has the credentials"
	return section{
		"mesosMaster":                       master.mesosOnly("keep either it or the kubernetes section"),
		"mesosAuthenticationPrincipal":      to(&c.MesosAuthenticationPrincipal, principal).mesosOnly(credentials),
		"mesosAuthenticationSecretFilename": to(&c.MesosAuthenticationSecretFilename, folder(dir)).mesosOnly(credentials),
		"mesosTls":                          key{keys: c.MesosTLS.keys(dir), field: &c.MesosTLS}.mesosOnly(credentials),

		"frameworkName":            to(&c.FrameworkName, c.frameworkName),
		"frameworkRole":            to(&c.FrameworkRole, role).mesosOnly("give kubernetes.namespace a ResourceQuota, or set priorityClassName in the podTemplate"),
		"frameworkUser":            to(&c.FrameworkUser, user).mesosOnly(runAsUser),
		"frameworkFailoverTimeout": to(&c.FrameworkFailoverTimeout, milliseconds(time.Minute)).mesosOnly("remove it, since pods stay however long the scheduler is away"),
		"checkpoint":               to(&c.Checkpoint, boolean).mesosOnly("remove it, since pods always survive a restart of their kubelet"),

		"restApiHost":      to(&c.RestAPIHost, host),
		"restApiPort":      to(&c.RestAPIPort, whole("a port", 1, maxPort)),
		"restApiTokenFile": to(&c.RestAPITokenFile, folder(dir)),
		"restApiAnonymous": to(&c.RestAPIAnonymous, anonymousRole),
		"restApiCleartext": to(&c.RestAPICleartext, boolean),
		"restApiHostNames": each(&c.RestAPIHostNames, parser[string](apiHostName).lenient),
		"restApiTls":       {keys: c.RestAPITLS.keys(dir), field: &c.RestAPITLS},

		"hadoopConfDir": to(&c.HadoopConfDir, folder(dir)),
		"anchor":        to(&c.Anchor, autoOrOff).spelt(either(c.Anchor, "auto", "off")),
		"stateStore":    to(&c.StateStore, c.storeURL),
		"historyFile":   to(&c.HistoryFile, folder(dir)),
		"haEnabled":     to(&c.HAEnabled, boolean),
		"zkServers":     key{reader: c.readZKServers, field: &c.ZKServers}.mesosOnly("remove it, since the election is a Lease there"),
		"zkTimeout":     to(&c.ZKTimeout, zkTimeout).emptyIf(!c.HAEnabled),
		"zkAuthFile":    to(&c.ZKAuthFile, folder(dir)),
	}
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

const (
	neverRead = "Myriad never read it either"
	runAsUser = "set securityContext.runAsUser in the podTemplate"
)

// outline returns every key, with NAME for the names that a file chooses. It cannot read.
func outline() section {
	c := new(Config)
	byName := func(s section) key { return key{keys: section{"NAME": {keys: s}}, compound: true} }

	container := new(Container).keys()
	container["volumes"] = key{keys: new(Volume).keys(), compound: true}
	container["dockerInfo"].keys["parameters"] = key{keys: new(Parameter).keys(), compound: true}
	service := new(Service).keys(c, "")
	service["healthCheck"] = key{keys: new(HealthCheck).keys(nil)}
	estimator := new(Estimator).keys("")
	estimator["fixed"] = key{keys: new(Capacity).keys()}
	estimator["schedule"] = key{keys: new(Window).keys()}

	top := c.keys(new(Executor))
	top["containerInfo"] = key{keys: container}
	top["executors"] = byName(new(Executor).keys(""))
	top["profiles"] = byName(new(Profile).keys(c))
	top["autoscale"] = key{keys: new(Autoscale).keys(c)}
	top["services"] = byName(service)
	top["estimators"] = byName(estimator)
	return top
}

var vcores = whole("a count of vcores", 0, maxAmount)

func (s *Size) keys() section {
	return section{
		"cpu": to(&s.CPU, limit(vcores)).emptyIf(s.CPU == 0),
		"mem": to(&s.Mem, limit(megabytes(0))).emptyIf(s.Mem == 0),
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
		v.file.origins["elastic.maxPerNode.cpu"] = v.origin()
	}
}

// guessHadoopConfDir takes the scheduler's machine to be laid out like the agents.
// Myriad ran inside the ResourceManager, so its files do not say where that is.
func (c *Config) guessHadoopConfDir(root value) {
	env := c.Executors[DefaultExecutor].YarnEnvironment
	home := cmp.Or(env["YARN_HOME"], env["HADOOP_HOME"])
	for _, dir := range []string{env["HADOOP_CONF_DIR"], env["YARN_CONF_DIR"], path.Join(home, "etc/hadoop"), "/etc/hadoop/conf"} {
		if clean, err := folder("")(dir); path.IsAbs(dir) && err == nil {
			c.HadoopConfDir = clean
			break
		}
	}
	root.warn("lacks hadoopConfDir, so %s is assumed: set it to the folder on this machine whose yarn-site.xml says where the ResourceManager is", c.HadoopConfDir)
}

func readCgroupEnabled(v value) {
	if on, _ := parser[bool](boolean).read(v); on {
		v.warn("is ignored: Mesos confines each node as a whole; to confine each container too, set " +
			"yarn.nodemanager.container-executor.class to org.apache.hadoop.yarn.server.nodemanager.LinuxContainerExecutor " +
			"and yarn.nodemanager.resource.cpu.enabled to true in yarn-site.xml")
	}
}
