package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cli/doctor/hadoopconf"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// checkNodeManagers takes the files here for those on the agents.
func (s *survey) checkNodeManagers(v *verdict) {
	files := s.files.value
	if user := files.NodeManagerUser(); user != "" && s.config.OnKubernetes() {
		v.note("the site's YARN_NODEMANAGER_USER lets only %s run a NodeManager, so that must be the pods' user", user)
	} else if user != "" && !slices.Equal(nodeUsers(s.config), []string{user}) {
		v.fault("the site's YARN_NODEMANAGER_USER lets only %s run a NodeManager, and nodes would run as %s", user, some(nodeUsers(s.config))).
			fix("in %s set this, and no other user for an executor", s.config.File).set("frameworkUser", user)
	}
	s.checkAddresses(v)
	s.checkPatience(v)
	s.checkShuffle(v)

	for _, name := range slices.Sorted(maps.Keys(s.config.Executors)) {
		if len(s.labelsOf(func(p conf.Profile) bool { return p.Executor == name })) > 0 {
			s.checkExecutor(v, name)
		}
	}
	overridden := only([]string{"yarn.nodemanager.vmem-check-enabled", "yarn.nodemanager.recovery.enabled"}, func(name string) bool { return files.Bool(name, false) })
	if len(overridden) > 0 {
		v.note("Bobbin turns off %s on its own nodes, so the site's value holds for static ones only", strings.Join(overridden, " and "))
	}
	v.pass("the site's user, heap and auxiliary services suit Bobbin's nodes")
}

func (s *survey) checkAddresses(v *verdict) {
	const (
		nodeHost = "yarn.nodemanager.hostname"
		rmHost   = "yarn.resourcemanager.hostname"
	)
	files := s.files.value
	if name := files.Get(nodeHost); !isLocal(name) && !strings.Contains(name, "${") && len(hostsOf(s.master.agents.value)) > 1 {
		v.warn("%s is %s, so each node with a copy of this file would claim to be that host", nodeHost, name).
			fix("remove it from %s, and nodes take their agents' names", files.Origin(nodeHost))
	}
	tracker := cmp.Or(files.Get("yarn.resourcemanager.resource-tracker.address"), files.Get(rmHost))
	if remote := s.remoteHosts(); len(remote) > 0 && isLocal(tracker) && !files.Bool("yarn.resourcemanager.ha.enabled", false) {
		v.warn("the files put the ResourceManager at %s, so with a copy of them the nodes on %s would look for it on their own machines", cmp.Or(tracker, "0.0.0.0"), some(remote)).
			fix("name its host in %s and its *.address properties, in yarn-site.xml", rmHost)
	}
}

// checkPatience finds the sites at which a node cannot shorten its AMs' wait for a dead one.
func (s *survey) checkPatience(v *verdict) {
	const (
		wait           = "yarn.client.nodemanager-connect.max-wait-ms"
		longest, short = 30_000, "10000"
		stall          = "a MapReduce job stands still for minutes when one of its nodes dies or is revoked"
	)
	files, level := s.files.value, Note
	if len(s.labelsOf(func(p conf.Profile) bool { return p.RevocableCPUs })) > 0 {
		level = Warning
	}
	ms, err := files.Int(wait, 0)
	switch {
	case err == nil && (ms < 0 || ms > longest):
		v.add(level, "%s is %d, which Bobbin leaves alone, so %s", wait, ms, stall).
			fix("remove it from %s, and from the agents' copies", files.Origin(wait))
	case files.Get(wait) == "" && !files.JobsReadNodesFiles():
		v.add(level, "MapReduce's class path lacks $HADOOP_CONF_DIR, so Bobbin's settings do not reach it, and %s", stall).
			fix("set this in the yarn-site.xml of those who submit jobs").set(wait, short)
	}
}

func (s *survey) checkShuffle(v *verdict) {
	files := s.files.value
	if !files.LacksShuffle() {
		return
	}
	level := Note // The site may not use MapReduce at all.
	if files.Get("mapreduce.framework.name") == "yarn" {
		level = Warning
	}
	v.add(level, "%s lacks mapreduce_shuffle, so each MapReduce job with a reducer would fail", auxServices).
		fix("in the agents' yarn-site.xml, and in the copy here, set this").
		set(auxServices, strings.Join(append(files.List(auxServices), "mapreduce_shuffle"), ","))
}

// sharesHosts reports whether a node may start beside another.
func (s *survey) sharesHosts() bool {
	return len(s.labelsOf(func(p conf.Profile) bool { return p.MaxPerHost > 1 })) > 0
}

func (s *survey) checkExecutor(v *verdict, name string) {
	files, nm, key := s.files.value, s.config.Executors[name].NodeManager, "nodemanager."
	if name != conf.DefaultExecutor {
		key = "executors." + name + "." + key
	}
	for _, port := range files.Ports() {
		taken, ok := portIn(nm.Ports, port.Property)
		switch {
		case !ok && s.onOwnNetwork(): // A pod has all its ports to itself.
		case !ok && port.Fixed && !s.sharesHosts() && !slices.ContainsFunc(s.master.agents.value, func(a agent) bool { return a.hasPort(port.Number) }):
			v.note("%s listens on port %d, %s", port.Service, port.Number,
				s.per("which no agent offers, so Mesos gives it to no other task", "which lies outside the machines' bobbin/ports, so Kubernetes keeps no other pod off it"))
		case !ok:
			v.warn("%s listens on a port that %s does not know of, so another %s may have it, and the service then fails", port.Service, s.manager(), s.per("task", "pod")).
				fix("in %s add this under %sports", s.config.File, key).set(port.Property, strconv.Itoa(port.Number))
		case port.Fixed && taken != port.Number:
			v.warn("the clients of %s expect it on port %d, and %sports says %d", port.Service, port.Number, key, taken).
				fix("in %s set this under %sports", s.config.File, key).set(port.Property, strconv.Itoa(port.Number))
		}
	}
	for _, options := range [][2]string{{"YARN_NODEMANAGER_OPTS or another of the site's options", files.Options()}, {key + "jvmOpts", nm.JVMOpts}} {
		if ports := hadoopconf.FixedPorts(options[1]); len(ports) > 0 && !s.onOwnNetwork() {
			v.warn("%s fixes the port %s, so a second NodeManager on a host would fail to start", options[0], some(ports)).
				fix("remove that option, or give it the port 0")
		}
	}
	given, _ := task.SplitJVM(nm.JVMMaxMemoryMB)
	if heap := files.HeapMB(); heap > given {
		v.warn("the site gives a NodeManager a heap of %d MB, and Bobbin would cut that to %d to fit its overhead", heap, given).
			fix("in %s set this", s.config.File).set(key+"jvmMaxMemoryMB", strconv.FormatInt(task.JVMFor(heap), 10))
	}
}

// portIn finds a property under its own name or Myriad's.
func portIn(ports map[string]int, property string) (int, bool) {
	if port, ok := ports["myriad."+property]; ok {
		return port, true
	}
	port, ok := ports[property]
	return port, ok
}
