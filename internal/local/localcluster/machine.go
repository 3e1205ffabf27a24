package localcluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes"
)

// FrameworkDirs returns the folders that have the sandboxes of this cluster's frameworks, or its pods.
func (c *Cluster) FrameworkDirs() (dirs []string) {
	if c.OnKubernetes() {
		return []string{c.Path("kubernetes", "pods")}
	}
	for _, agent := range append([]string{c.Path("mesos", "slaves", "*")}, c.loan.workDirs...) {
		found, _ := filepath.Glob(filepath.Join(agent, "frameworks", "*"))
		dirs = append(dirs, found...)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return c.loan.foreign[filepath.Base(dir)] })
}

// SandboxFiles returns the file of that name in each node's sandbox.
func (c *Cluster) SandboxFiles(name string) (paths []string) {
	if c.OnKubernetes() {
		return c.podFiles(name)
	}
	for _, dir := range c.FrameworkDirs() {
		found, _ := filepath.Glob(filepath.Join(dir, "executors/nm.*/runs/latest", name))
		paths = append(paths, found...)
	}
	return paths
}

func (c *Cluster) podFiles(name string) (paths []string) {
	if name == "stdout" || name == "stderr" {
		name = "node." + name
	} else {
		name = filepath.Join("bobbin", kubernetes.SandboxName, name)
	}
	tasks, _ := c.pods.list() // Those that were seen before an outage are still there.
	for _, t := range tasks {
		if t.ID == t.Node {
			found, _ := filepath.Glob(c.Path("kubernetes", "pods", Namespace+"_"+t.Pod, name))
			paths = append(paths, found...)
		}
	}
	return paths
}

// Processes returns the command lines of all the cluster's processes, by ID.
func (c *Cluster) Processes() map[int]string {
	return ProcessesIn(append(c.FrameworkDirs(), c.Path())...)
}

// ProcessesIn returns the command lines of the processes that work in one of dirs or name it, by ID.
func ProcessesIn(dirs ...string) map[int]string {
	found := map[int]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		cwd, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
		args, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		if slices.ContainsFunc(dirs, func(dir string) bool {
			return strings.HasPrefix(cwd, dir+"/") || strings.Contains(string(args), dir+"/")
		}) {
			found[pid] = strings.ReplaceAll(string(args), "\x00", " ")
		}
	}
	return found
}
