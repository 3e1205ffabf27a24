package doctor

import (
	"testing"

	"github.com/bobbin-project/bobbin/internal/hadoop/resourcetype"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

func TestResourceTypes(t *testing.T) {
	const leased, cuda = "elastic: {resources: [licence]}\n", "profiles: {zero: {cpu: 0, mem: 0, gpus: 2}}"
	agentsHave := func(name string) func(*survey) {
		return eachAgent(func(a *agent) { a.firm.Other, a.gpus = resource.Count(name, 2), name == resource.GPU })
	}
	licences, gpus := agentsHave("licence"), agentsHave(resource.GPU)
	declared, withGPUs := properties{resourcetype.Property: "licence"}, properties{resourcetype.Property: resource.GPU}
	given := properties{resourcetype.Property: "licence", resourcetype.NodePrefix + "licence": "2"}
	play(t, map[string]scene{
		"of the NodeManagers": {hadoop: given},
		"leased":              {config: leased, hadoop: given, change: licences, notes: []string{`resource-type.licence is ignored`}},
		"undeclared":          {config: leased, change: licences, want: []string{`^fault resources: .*no such resource type.*yarn.resource-types:licence`}},
		"unknown to the ResourceManager": {
			config: leased, hadoop: declared, want: []string{`^fault resources: the running ResourceManager does not know`},
			change: func(s *survey) { licences(s); s.rm.nodes = []yarnproto.Node{{State: "LOST"}} },
		},
		"given and undeclared": {hadoop: properties{resourcetype.NodePrefix + "seat": "1"}, want: []string{`^fault resources: no NodeManager would start: .*seat`}},
		"no scalar":            {config: leased, hadoop: declared, want: []string{`^warning resources: .*no agent has a scalar.*licence:2`}},
		"nothing is elastic": {
			config: leased + "profiles: {zero: {cpu: 4, mem: 8192}}", hadoop: declared, change: licences, want: []string{`^warning resources: .*no profile is elastic`},
		},
		"not leased":          {hadoop: declared, change: licences, want: []string{`^warning resources: .*no node would have any => add licence to elastic.resources`}},
		"given and in Mesos":  {hadoop: given, change: licences, want: []string{`^warning resources: .*at the same time on h1.*elastic.resources`}},
		"GPUs":                {config: cuda, hadoop: withGPUs, change: gpus, notes: []string{`lets each container see all`}},
		"GPUs that none have": {config: cuda, hadoop: withGPUs, want: []string{`^fault fit: profile zero fits no agent: none has 2 GPUs`}},
		"the plugin without a GPU": {
			config: "profiles: {zero: {cpu: 0, mem: 0}, cuda: {cpu: 0, mem: 0, gpus: 1}}", change: gpus,
			hadoop: properties{resourcetype.Property: resource.GPU, resourcePlugins: resource.GPU}, want: []string{`^warning resources: .*fail-fast:false`},
		},
	})
}
