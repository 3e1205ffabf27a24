package overlay

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/bobbin-project/bobbin/internal/hadoop/lce"
)

// findBinary sets o.Binary, if the site uses LinuxContainerExecutor.
func (o *Overlay) findBinary() (err error) {
	if !lce.Used(o.Site) {
		return nil
	}
	for _, name := range []string{"YARN_HOME", "JAVA_HOME"} {
		if within(o.sandbox, o.env[name]) {
			return fmt.Errorf("%s, where %s is: install that where the nodes run, and name it in yarnEnvironment", closedSandbox, name)
		}
	}
	o.Binary, err = lce.Find(o.Site, cmp.Or(o.env["HADOOP_YARN_HOME"], o.env["YARN_HOME"]))
	return err
}

// closedSandbox holds because a sandbox has the mode 0750.
const closedSandbox = "under LinuxContainerExecutor, jobs cannot enter the node's sandbox"

// admitJobUsers returns a place for the NM's configuration, which containers read too.
// It adds to the settings what keeps their cgroups inside the executor's.
func (o *Overlay) admitJobUsers(settings map[string]string, local, logs []string) (confDir string, err error) {
	if slices.ContainsFunc(slices.Concat(local, logs), func(dir string) bool { return within(o.sandbox, dir) }) {
		return "", errors.New(closedSandbox + ": name folders outside it in yarn.nodemanager.local-dirs and yarn.nodemanager.log-dirs")
	}
	hierarchy, err := lce.Nest(o.Site, "/proc/self")
	if hierarchy != "" {
		settings[lce.Hierarchy] = hierarchy
	}
	return filepath.Join(local[0], nodeConf), err
}

// removeJobFolders removes the folders in dir that belong to other users.
func removeJobFolders(binary lce.Binary, dir string) error {
	var errs []error
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // remove reports what is left
		}
		if info, err := entry.Info(); err == nil && owner(info) != os.Geteuid() {
			errs = append(errs, binary.Remove(owner(info), path))
			return fs.SkipDir
		}
		return nil
	})
	return errors.Join(errs...)
}

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// within reports whether path is dir or lies in it.
func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
