package doctor

import (
	"maps"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/hadoop/resourcetype"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	resourcePlugins = "yarn.nodemanager.resource-plugins"
	pluginsFailFast = resourcePlugins + ".fail-fast"
)

// checkResourceTypes compares the config, the agents and the site, as to the resource types
// besides memory and vcores. It says nothing of a site that has none.
func (s *survey) checkResourceTypes(v *verdict) {
	files, granted := s.files.value, s.config.GrantedTypes()
	declared := resourcetype.Declared(files.Config)
	ofNM, err := resourcetype.OfNodeManager(files.Config)
	if err != nil {
		v.fault("no NodeManager would start: %v", strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	for _, name := range granted {
		s.checkGranted(v, name, declared)
		if ofNM.Get(name) > 0 {
			v.note("%s%s is ignored on Bobbin's nodes, which have only what %s grants them of that type", resourcetype.NodePrefix, name, s.manager())
		}
	}
	for _, name := range s.config.LeasedTypes {
		s.checkLeased(v, name)
	}
	for _, name := range only(declared, func(name string) bool { return !slices.Contains(granted, name) }) {
		s.checkOwn(v, name, ofNM.Get(name) > 0 || slices.Contains(files.List(resourcePlugins), name))
	}
	s.checkGPUPlugin(v)
	if len(declared) > 0 {
		v.pass("the config, the agents and the site agree on %s", some(declared))
	}
}

func (s *survey) checkGranted(v *verdict, name string, declared []string) {
	switch {
	case !slices.Contains(declared, name):
		v.fault("the nodes are to take %s from %s, but the site has no such resource type, so none would start", name, s.manager()).
			fix("in resource-types.xml, for the ResourceManager, the agents and the clients, set this, and restart the ResourceManager").
			set(resourcetype.Property, strings.Join(append(slices.Clone(declared), name), ","))
	case slices.ContainsFunc(s.rm.nodes, func(n yarnproto.Node) bool { return !n.Knows(name) }):
		v.fault("the running ResourceManager does not know the resource type %s, so no job could ask for it", name).
			fix("add it to %s in its resource-types.xml, and restart it", resourcetype.Property)
	}
}

func (s *survey) checkLeased(v *verdict, name string) {
	switch {
	case !s.hasProfile(func(p conf.Profile) bool { return p.Elastic }):
		v.warn("elastic.resources names %s, but no profile is elastic, so no node would have any", name).fix("give a profile `elastic: true`, or remove that name")
	case len(s.master.agents.value) > 0 && len(s.hostsWith(name)) == 0:
		v.warn("elastic.resources names %s, but no agent has a scalar of that name for the role, so YARN would refuse each request for it", name).
			fix("add one to the agents' --resources, as in %s:2; or remove that name, and the NodeManagers' own settings count", name)
	case !s.config.Anchor:
		v.warn("the anchor is off, so YARN refuses a request for %s unless a static NodeManager has that much", name).fix("set `anchor: auto`")
	}
}

// checkOwn judges a type that Bobbin does not take from Mesos. given says whether the NMs have some.
func (s *survey) checkOwn(v *verdict, name string, given bool) {
	hosts, fix := s.hostsWith(name), "add "+name+" to elastic.resources"
	if name == resource.GPU {
		fix = "give a profile a line such as `gpus: 1`"
	}
	switch {
	case len(hosts) == 0:
	case given:
		v.warn("the NodeManagers' settings give YARN %s, which %s may give to others at the same time on %s", name, s.manager(), some(hosts)).fix("%s", fix)
	default:
		v.warn("%s has %s on %s and the site has such a resource type, but no node would have any", s.manager(), name, some(hosts)).fix("%s", fix)
	}
}

// checkGPUPlugin minds that YARN's plugin stops an NM that sees no GPU, and that Mesos hides them from a node that has taken none.
func (s *survey) checkGPUPlugin(v *verdict) {
	files := s.files.value
	switch plugged := slices.Contains(files.List(resourcePlugins), resource.GPU); {
	case !s.config.HasGPUs():
	case !plugged:
		v.note("%s lacks %s, so YARN counts GPUs, but lets each container see all of its node's", resourcePlugins, resource.GPU)
	case files.Bool(pluginsFailFast, true) && s.hasProfile(func(p conf.Profile) bool { return p.GPUs == 0 }):
		v.warn("YARN's plugin for GPUs stops a NodeManager that finds none, and some profiles have none").
			fix("in the agents' yarn-site.xml set this, or give those profiles an executor whose files lack the plugin").set(pluginsFailFast, "false")
	}
}

func (s *survey) hasProfile(is func(conf.Profile) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.config.Profiles)), is)
}

// hostsWith returns those whose agents have a scalar for the type.
func (s *survey) hostsWith(name string) []string {
	return hostsOf(only(s.master.agents.value, func(a agent) bool { return a.firm.Other.Get(name) > 0 }))
}
