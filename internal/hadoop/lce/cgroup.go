package lce

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const (
	// Hierarchy is the property that names the parent of the containers' cgroups.
	Hierarchy = Prefix + "cgroups.hierarchy"
	// V2 is the property without which a NodeManager looks only for cgroups v1.
	V2 = Prefix + "cgroups.v2.enabled"

	// WithoutCgroups is the way out wherever YARN's cgroups cannot work.
	WithoutCgroups = "turn YARN's cgroups off, since the cluster confines the node as a whole"

	containers = "hadoop-yarn"
)

// Nest returns a Hierarchy inside the caller's own cgroup, or "" if the site's containers get
// no cgroups. The site's would take them out of the cluster's accounts, and on cgroups v2 out
// of its reach. On v2, Nest moves the caller, which must have no children yet. proc is /proc.
func Nest(config *site.Config, proc string) (string, error) {
	controllers := Controllers(config)
	if len(controllers) == 0 {
		return "", nil
	}
	self, err := readProcess(proc)
	if err != nil {
		return "", err
	}
	limits := CPULimits(config)
	var nested []cgroup
	for _, c := range controllers {
		own, err := self.cgroup(c.Name)
		switch {
		case err != nil:
			return "", err
		case own.unified && !config.Bool(V2, false):
			return "", fmt.Errorf("this machine has the controller %s in cgroups v2, where YARN does not look: set %s, which needs Hadoop 3.5, or turn YARN's cgroups off", c.Name, V2)
		case len(limits) > 0 && own.hasQuota():
			return "", fmt.Errorf("the cluster holds this node to a quota of cpu time, and cgroups v1 refuse one of YARN's that is larger: "+
				"remove %s; or lift the node's quota, which comes from a Mesos agent's --cgroups_enable_cfs or from a pod's limit on cpu", strings.Join(limits, " and "))
		case len(nested) > 0 && own.path != nested[0].path:
			first := controllers[0]
			return "", fmt.Errorf("YARN has one path for all its cgroups, but the executor is in %s for %s and in %s for %s: give the agent's --isolation both %s and %s",
				nested[0].path, first.Name, own.path, c.Name, first.Isolator, c.Isolator)
		case !slices.Contains(nested, own):
			nested = append(nested, own)
		}
	}
	for _, own := range nested {
		if err := own.makeRoom(); err != nil {
			return "", fmt.Errorf("cannot make room for YARN's cgroups in the node's: %w: %s; "+
				"or run the node as root, and on Kubernetes as a privileged container", err, WithoutCgroups)
		}
	}
	return path.Join(nested[0].path, containers), nil
}

// cgroup is a process's place in one hierarchy.
type cgroup struct {
	mount string
	// path is below the mount. In a container that is often shorter than the one which the kernel names.
	path    string
	unified bool
}

// process is what the kernel says of the caller.
type process struct {
	cgroups []procfs.Cgroup
	mounts  []*procfs.MountInfo
}

func readProcess(proc string) (process, error) {
	fs, err := procfs.NewFS(proc)
	if err != nil {
		return process{}, err
	}
	self, err := fs.Self()
	if err != nil {
		return process{}, err
	}
	cgroups, errCgroups := self.Cgroups()
	mounts, errMounts := self.MountInfo()
	return process{cgroups, mounts}, cmp.Or(errCgroups, errMounts)
}

func (p process) cgroup(controller string) (cgroup, error) {
	for _, own := range p.cgroups { // The kernel lists the hierarchy of v2 last. That has each controller which no other has.
		unified := own.HierarchyID == 0
		if !unified && !slices.Contains(own.Controllers, controller) {
			continue
		}
		for _, m := range p.mounts {
			_, named := m.SuperOptions[controller]
			shows := unified && m.FSType == "cgroup2" || !unified && m.FSType == "cgroup" && named
			if below, _ := filepath.Rel(m.Root, own.Path); shows && filepath.IsLocal(below) {
				return cgroup{m.MountPoint, path.Join("/", below), unified}, nil
			}
		}
		break
	}
	return cgroup{}, fmt.Errorf("YARN wants the cgroup controller %s, which is not mounted where the node runs: mount it, or turn that part of YARN's cgroups off", controller)
}

// hasQuota reports whether it is a cgroup of v1 with a quota of cpu time. In v2 a child's quota may exceed its parent's.
func (c cgroup) hasQuota() bool {
	quota, err := os.ReadFile(filepath.Join(c.mount, c.path, "cpu.cfs_quota_us"))
	return err == nil && strings.TrimSpace(string(quota)) != "-1"
}

// makeRoom makes the parent of the containers' cgroups. On v2 it hands the controllers to the
// cgroup's children, which the kernel allows only once it holds no process itself.
func (c cgroup) makeRoom() error {
	dir := filepath.Join(c.mount, c.path)
	if err := os.MkdirAll(filepath.Join(dir, containers), 0o755); err != nil || !c.unified {
		return err
	}
	controllers, err := os.ReadFile(filepath.Join(dir, "cgroup.controllers"))
	if err := errors.Join(err, os.MkdirAll(filepath.Join(dir, "executor"), 0o755)); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "executor", "cgroup.procs"), []byte(strconv.Itoa(os.Getpid())), 0o644); err != nil {
		return err
	}
	// All of them, because Hadoop overlooks the last in a list.
	all := "+" + strings.Join(strings.Fields(string(controllers)), " +")
	return os.WriteFile(filepath.Join(dir, "cgroup.subtree_control"), []byte(all), 0o644)
}
