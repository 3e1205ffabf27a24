package mesos

import (
	"errors"

	"golang.org/x/sys/unix"
)

// hasCgroupsV2 tells the two versions apart as an agent does.
func hasCgroupsV2() bool {
	var fs unix.Statfs_t
	return unix.Statfs("/sys/fs/cgroup", &fs) == nil && fs.Type == unix.CGROUP2_SUPER_MAGIC
}

var errChildCgroups = errors.New("on cgroups v2 a Mesos agent takes each cgroup inside a node's for a container of its own, and then fails to restart")
