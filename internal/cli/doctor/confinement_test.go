package doctor

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesosapi"
	"github.com/bobbin-project/bobbin/internal/hadoop/lce"
)

func TestConfinementRules(t *testing.T) {
	flags := func(flags properties) func(*survey) { return eachAgent(func(a *agent) { a.flags = flags }) }
	linux := func(name, value string) properties {
		return properties{"yarn.nodemanager.container-executor.class": "a.LinuxContainerExecutor", "yarn.nodemanager.resource.cpu.enabled": "true", name: value}
	}
	const runtimes = "yarn.nodemanager.runtime.linux.allowed-runtimes"
	memory, v2 := linux("yarn.nodemanager.resource.memory.enabled", "true"), linux(lce.Prefix+"cgroups.v2.enabled", "true")
	quotas := flags(properties{"isolation": "cgroups/all", "cgroups_enable_cfs": "true"})
	play(t, map[string]scene{
		"silent agents":   {notes: []string{`confinement: the agents on h1, h2 do not show`}},
		"linux launcher":  {change: flags(properties{"launcher": "linux", "switch_user": "true"})},
		"posix launcher":  {change: flags(properties{"launcher": "posix"}), want: []string{`^warning confinement: .*h1, h2.*outlive.*--launcher=linux`}},
		"YARN's Docker":   {hadoop: linux(runtimes, "default, docker"), want: []string{`^warning confinement: .*outlive.*allowed-runtimes`}},
		"idle Docker":     {hadoop: properties{runtimes: "docker"}},
		"one isolator":    {hadoop: memory, change: flags(properties{"isolation": "cgroups/cpu,posix/mem"}), want: []string{`memory cgroups.*add cgroups/mem`}},
		"all isolators":   {hadoop: memory, change: flags(properties{"isolation": "cgroups/all"})},
		"v2":              {hadoop: v2, want: []string{`^warning confinement: on cgroups v2`}},
		"root":            {config: "frameworkUser: root", change: flags(properties{"switch_user": "false"})},
		"Mesos's quota":   {hadoop: memory, change: quotas},
		"two quotas":      {hadoop: linux(lce.Prefix+"cgroups.strict-resource-usage", "true"), change: quotas, want: []string{`h1, h2.*quota.*remove .*strict-resource-usage`}},
		"no switch":       {change: flags(properties{"switch_user": "false"}), want: []string{`not as yarn.*--switch_user`}},
		"an image's user": {config: "containerInfo: {type: DOCKER, dockerInfo: {image: i}}", change: flags(properties{"containerizers": "mesos,docker"}), notes: []string{`the image i.*parameter user`}},
		"no Docker":       {config: "frameworkUser: root\ncontainerInfo: {type: DOCKER, dockerInfo: {image: i}}", change: flags(properties{"containerizers": "mesos"}), want: []string{`h1, h2 lack Docker's.*type to MESOS`}},
	})
}

func TestAgentsAreAskedForTheirFlags(t *testing.T) {
	open := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		if r.URL.Path == "/flags" {
			fmt.Fprint(w, `{"flags":{"launcher":"posix"}}`)
		}
	})
	agents := []agent{{endpoint: closed(t)}, {endpoint: open}}
	askAgents(t.Context(), mesosapi.Access{Principal: "yarn", Secret: "word"}, agents)
	assert.Nil(t, agents[0].flags)
	assert.Equal(t, properties{"launcher": "posix"}, agents[1].flags)
}
