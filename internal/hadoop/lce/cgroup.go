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
	var nested []cgroup
	for _, c := range controllers {
		own, err := ownCgroup(proc, c.Name)
		switch {
		case err != nil:
			return "", err
		case own.unified && !config.Bool(V2, false):
			return "", fmt.Errorf("this machine has the controller %s in cgroups v2, where YARN does not look: set %s, which needs Hadoop 3.5, or turn YARN's cgroups off", c.Name, V2)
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
			return "", fmt.Errorf("cannot make room for YARN's cgroups in the node's: %w: turn YARN's cgroups off, since the cluster confines the node as a whole; "+
				"or run the node as root, and on Kubernetes as a privileged container", err)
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

func ownCgroup(proc, controller string) (cgroup, error) {
	fs, err := procfs.NewFS(proc)
	if err != nil {
		return cgroup{}, err
	}
	self, err := fs.Self()
	if err != nil {
		return cgroup{}, err
	}
	cgroups, errCgroups := self.Cgroups()
	mounts, errMounts := self.MountInfo()
	if err := cmp.Or(errCgroups, errMounts); err != nil {
		return cgroup{}, err
	}
	for _, own := range cgroups { // The kernel lists the hierarchy of v2 last. That has each controller which no other has.
		unified := own.HierarchyID == 0
		if !unified && !slices.Contains(own.Controllers, controller) {
			continue
		}
		for _, m := range mounts {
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
