package mesos

import (
	"cmp"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

func template(frameworkName string, e conf.Executor) []byte {
	command := &mesospb.CommandInfo{
		Uris: []*mesospb.CommandInfo_URI{{
			Value: &e.Binary, OutputFile: new("bobbin"), Executable: new(true), Extract: new(false), Cache: new(true),
		}},
		Shell:     new(false),
		Value:     new("./bobbin"),
		Arguments: []string{"bobbin", "executor"},
	}
	for _, url := range slices.Concat([]string{e.JVMURI, e.NodeManagerURI}, e.Archives, []string{e.ConfigURI}) {
		if url != "" {
			// The cache never refreshes, and a configuration changes under its name.
			command.Uris = append(command.Uris, &mesospb.CommandInfo_URI{Value: &url, Extract: new(true), Cache: new(url != e.ConfigURI)})
		}
	}
	if e.User != "" {
		command.User = &e.User
	}
	info := &mesospb.ExecutorInfo{
		Type:                mesospb.ExecutorInfo_CUSTOM.Enum(),
		Name:                new(frameworkName + " executor"),
		Command:             command,
		ShutdownGracePeriod: duration(task.StopGrace + 15*time.Second),
	}
	if e.Container != nil {
		// An image may have a working directory and an entry point of its own.
		info.Container, command.Shell, command.Value, command.Arguments = containerInfo(e.Container), new(true), new(`exec "$MESOS_SANDBOX/bobbin" executor`), nil
	}
	return encode(info)
}

func containerInfo(c *conf.Container) *mesospb.ContainerInfo {
	info := &mesospb.ContainerInfo{Type: mesospb.ContainerInfo_Type(mesospb.ContainerInfo_Type_value[cmp.Or(c.Type, "MESOS")]).Enum()}
	for _, v := range c.Volumes {
		volume := &mesospb.Volume{HostPath: &v.HostPath, ContainerPath: &v.ContainerPath, Mode: mesospb.Volume_RO.Enum()}
		if v.Writable {
			volume.Mode = mesospb.Volume_RW.Enum()
		}
		info.Volumes = append(info.Volumes, volume)
	}
	switch {
	case info.GetType() == mesospb.ContainerInfo_DOCKER:
		info.Docker = &mesospb.ContainerInfo_DockerInfo{
			Image: &c.Image, Network: mesospb.ContainerInfo_DockerInfo_HOST.Enum(), Privileged: &c.Privileged, ForcePullImage: &c.ForcePullImage,
		}
		// Docker would hold memory and swap together to twice the node's first size. Mesos does not raise that
		// limit, so it would fail to enlarge the node, and end it. Of two equal options, Docker takes the later.
		for _, p := range slices.Concat([]conf.Parameter{{Key: "memory-swap", Value: "-1"}}, c.Parameters) {
			info.Docker.Parameters = append(info.Docker.Parameters, &mesospb.Parameter{Key: &p.Key, Value: &p.Value})
		}
	case c.Image != "":
		info.Mesos = &mesospb.ContainerInfo_MesosInfo{Image: &mesospb.Image{
			Type: mesospb.Image_DOCKER.Enum(), Docker: &mesospb.Image_Docker{Name: &c.Image}, Cached: new(!c.ForcePullImage),
		}}
	}
	return info
}
