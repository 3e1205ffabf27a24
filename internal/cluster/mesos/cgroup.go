package mesos

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// hasCgroupsV2 tells the two versions apart as an agent does.
func hasCgroupsV2() bool {
	var fs unix.Statfs_t
	return unix.Statfs("/sys/fs/cgroup", &fs) == nil && fs.Type == unix.CGROUP2_SUPER_MAGIC
}

var errChildCgroups = errors.New("on cgroups v2 a Mesos agent takes each cgroup inside a node's for a container of its own, and then fails to restart")

// checkGrowthOnV2 refuses a node that would keep the limits of its start, and be killed for what it has leased.
func checkGrowthOnV2(executor *mesospb.ExecutorInfo, data task.Data) error {
	if data.Node == nil || !data.Node.Elastic || executor.GetContainer().GetDocker() == nil {
		return nil
	}
	return errors.New("on cgroups v2, Mesos's Docker containerizer cannot enlarge a container, so this node could not use its leases: " +
		"set containerInfo.type to MESOS, which runs the same image, or use a profile that is not elastic")
}
