package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesosapi"
	"github.com/bobbin-project/bobbin/internal/hadoop/lce"
)

// askAgents learns the flags of those that show them. A firewall may keep this machine
// from all agents, so it takes only a part of the survey's time.
func askAgents(ctx context.Context, access mesosapi.Access, agents []agent) {
	access.Secret = "" // It is not for every agent to learn.
	const timeout, atOnce = 2 * time.Second, 128
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var all sync.WaitGroup
	for chunk := range slices.Chunk(agents, len(agents)/atOnce+1) {
		all.Go(func() {
			for i := range chunk {
				chunk[i].flags = pageOf(ctx, access, chunk[i].endpoint, "/flags").Flags
			}
		})
	}
	all.Wait()
}

// hostsWhere returns the hosts of the agents that show their flags and have such.
func (s *survey) hostsWhere(match func(flags map[string]string) bool) []string {
	return hostsOf(only(s.master.agents.value, func(a agent) bool { return a.flags != nil && match(a.flags) }))
}

// checkConfinement looks for ways in which a node's processes could outlive it, use
// what Mesos does not count, or run as the wrong user.
func (s *survey) checkConfinement(v *verdict) {
	const runtimes = "yarn.nodemanager.runtime.linux.allowed-runtimes"
	files := s.files.value
	if lce.Used(files.Config) && slices.Contains(files.List(runtimes), "docker") {
		v.warn("YARN may start containers through Docker's daemon, where neither the executor nor %s can end them, so they could outlive their node", s.manager()).
			fix("in the agents' yarn-site.xml take docker out of %s", runtimes)
	}
	if s.config.OnKubernetes() {
		return
	}
	if hosts := s.hostsWhere(func(flags map[string]string) bool { return flags["launcher"] == "posix" }); len(hosts) > 0 {
		v.warn("the agents on %s use the posix launcher, so containers would outlive a node whose executor is killed", some(hosts)).
			fix("run them as root, with --launcher=linux")
	}
	s.checkCgroups(v)
	s.checkUsers(v)
	s.checkDocker(v)

	agents := s.master.agents.value
	if silent := hostsOf(only(agents, func(a agent) bool { return a.flags == nil })); len(silent) > 0 {
		v.note("the agents on %s do not show their flags: without --launcher=linux, containers would outlive a node whose executor is killed", some(silent))
	} else if len(agents) > 0 {
		v.pass("the agents end all of a node's processes with it")
	}
}

func (s *survey) checkCgroups(v *verdict) {
	files := s.files.value
	controllers := lce.Controllers(files.Config)
	for _, c := range controllers {
		if hosts := s.hostsWhere(func(flags map[string]string) bool {
			isolators := strings.Split(flags["isolation"], ",")
			return !slices.Contains(isolators, c.Isolator) && !slices.Contains(isolators, "cgroups/all")
		}); len(hosts) > 0 {
			v.warn("YARN gives containers %s cgroups, and on %s a node has none of its own to hold them", c.Name, some(hosts)).
				fix("add %s to those agents' --isolation", c.Isolator)
		}
	}
	if len(controllers) == 0 {
		return
	}
	if files.Bool(lce.V2, false) {
		v.warn("on cgroups v2, a node with YARN's cgroups refuses to start, since its agent could not restart beside them").
			fix("turn YARN's cgroups off in the agents' yarn-site.xml: Mesos confines each node as a whole")
	}
	limits := lce.CPULimits(files.Config)
	if hosts := s.hostsWhere(func(flags map[string]string) bool { return flags["cgroups_enable_cfs"] == "true" }); len(hosts) > 0 && len(limits) > 0 {
		v.warn("the agents on %s give a node a quota of cpu time, and the kernel refuses YARN's own where those are larger, so a node refuses to start there", some(hosts)).
			fix("remove %s from the agents' yarn-site.xml", strings.Join(limits, " and "))
	}
}

func (s *survey) checkDocker(v *verdict) {
	hosts := s.hostsWhere(func(flags map[string]string) bool { return !strings.Contains(flags["containerizers"], "docker") })
	for _, name := range slices.Sorted(maps.Keys(s.config.Executors)) {
		c := s.config.Executors[name].Container
		if c == nil || c.Type != "DOCKER" {
			continue
		}
		if !s.nodesAreRoot() && !slices.ContainsFunc(c.Parameters, func(p conf.Parameter) bool { return p.Key == "user" }) {
			v.note("Docker runs the executor %s as the user of the image %s, and a node refuses to be root: if that is root, give dockerInfo the parameter user", name, c.Image)
		}
		if len(hosts) > 0 {
			v.warn("the agents on %s lack Docker's containerizer, so the executor %s cannot start there", some(hosts), name).
				fix("set containerInfo.type to MESOS, which runs the same image; only on cgroups v1 can an agent have docker in its --containerizers")
		}
	}
}

func (s *survey) nodesAreRoot() bool { return slices.Equal(nodeUsers(s.config), []string{"root"}) }

func (s *survey) checkUsers(v *verdict) {
	if hosts := s.hostsWhere(func(flags map[string]string) bool { return flags["switch_user"] == "false" }); len(hosts) > 0 && !s.nodesAreRoot() {
		v.warn("the agents on %s run each task as their own user and not as %s, and a node refuses to be root instead", some(hosts), some(nodeUsers(s.config))).
			fix("run them with --switch_user")
	}
}
