// Package lce knows Hadoop's LinuxContainerExecutor, under which containers run as
// their jobs' users and may get cgroups.
package lce

import (
	"strings"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// Prefix begins the names of its properties.
const Prefix = "yarn.nodemanager.linux-container-executor."

// Used reports whether the site's NodeManagers use it.
func Used(config *site.Config) bool {
	return strings.HasSuffix(config.Get("yarn.nodemanager.container-executor.class"), ".LinuxContainerExecutor")
}

// Mount returns the properties that show a folder to each container that YARN runs in an image.
// A site has mounted its own configuration there, but HADOOP_CONF_DIR names the node's.
func Mount(config *site.Config, dir string) map[string]string {
	properties := map[string]string{}
	for _, runtime := range []string{"docker", "runc"} {
		name := "yarn.nodemanager.runtime.linux." + runtime + ".default-ro-mounts"
		properties[name] = strings.Join(append(config.List(name), dir+":"+dir), ",")
	}
	return properties
}

// CPULimits returns the properties by which the site has a NodeManager write quotas of cpu time.
func CPULimits(config *site.Config) (names []string) {
	const strict, share = Prefix + "cgroups.strict-resource-usage", "yarn.nodemanager.resource.percentage-physical-cpu-limit"
	if config.Bool(strict, false) {
		names = append(names, strict)
	}
	if percent, err := config.Int(share, 100); err == nil && percent < 100 { // The NodeManager refuses what is no number.
		names = append(names, share)
	}
	return names
}

// A Controller is one of the kernel's cgroup controllers.
type Controller struct {
	Name     string
	Isolator string // With this one, Mesos gives an executor a cgroup of its own there.
}

// Controllers returns those in which a NodeManager would make cgroups, as its
// ResourceHandlerModule decides.
func Controllers(config *site.Config) (used []Controller) {
	if !Used(config) {
		return nil
	}
	on := func(name string) bool { return config.Bool("yarn.nodemanager."+name+".enabled", false) }
	for _, c := range []struct {
		Controller
		used bool
	}{
		{Controller{"cpu", "cgroups/cpu"}, on("resource.cpu") || strings.HasSuffix(config.Get(Prefix+"resources-handler.class"), ".CgroupsLCEResourcesHandler")},
		{Controller{"memory", "cgroups/mem"}, on("resource.memory")},
		{Controller{"blkio", "cgroups/blkio"}, on("resource.disk")},
		{Controller{"net_cls", "cgroups/net_cls"}, on("resource.network") || on("network-tagging-handler")},
		{Controller{"devices", "cgroups/devices"}, config.Get("yarn.nodemanager.resource-plugins") != "" || on("pluggable-device-framework")},
	} {
		if c.used {
			used = append(used, c.Controller)
		}
	}
	return used
}
