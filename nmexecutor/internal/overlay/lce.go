package overlay

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/bobbin-project/bobbin/internal/hadoop/lce"
)

// findBinary sets o.Binary, if the site uses LinuxContainerExecutor.
func (o *Overlay) findBinary(options Options) (err error) {
	if !lce.Used(o.Site) {
		return nil
	}
	for _, name := range []string{"YARN_HOME", "JAVA_HOME"} {
		if o.shutsOut(o.env[name]) {
			return fmt.Errorf("%s, where %s is: install that where the nodes run, and name it in yarnEnvironment", closedSandbox, name)
		}
	}
	for _, path := range options.Private {
		if othersMay(read, path) {
			return fmt.Errorf("under LinuxContainerExecutor, jobs could read %s, which is the node's alone: give the pod's securityContext an fsGroup that no job's user is in", path)
		}
	}
	if options.NoCgroups != nil && len(lce.Controllers(o.Site)) > 0 {
		return fmt.Errorf("YARN's containers cannot have cgroups here, since %w: %s", options.NoCgroups, lce.WithoutCgroups)
	}
	o.Binary, err = lce.Find(o.Site, cmp.Or(o.env["HADOOP_YARN_HOME"], o.env["YARN_HOME"]))
	return err
}

const closedSandbox = "under LinuxContainerExecutor, jobs cannot enter the node's sandbox"

// shutsOut reports whether the path is in a sandbox that other users cannot enter. That of Mesos has the mode 0750.
func (o *Overlay) shutsOut(path string) bool {
	return within(o.sandbox, path) && !othersMay(enter, o.sandbox)
}

// These are what a file's mode may allow to anybody.
const enter, write, read fs.FileMode = 0o001, 0o002, 0o004

// othersMay takes a sticky folder for one in which they may not write, since they cannot touch what is not theirs.
func othersMay(act fs.FileMode, path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&act != 0 && (act != write || info.Mode()&fs.ModeSticky == 0)
}

// admitJobUsers returns a place for the NM's configuration, which containers read too.
// It adds to the settings the binary that the executor uses too, what shows that place
// to containers in an image, and what keeps their cgroups inside the executor's.
func (o *Overlay) admitJobUsers(settings map[string]string, local, logs []string) (confDir string, err error) {
	if slices.ContainsFunc(slices.Concat(local, logs), o.shutsOut) {
		return "", errors.New(closedSandbox + ": name folders outside it in yarn.nodemanager.local-dirs and yarn.nodemanager.log-dirs")
	}
	if parent := filepath.Dir(local[0]); othersMay(write, parent) {
		return "", fmt.Errorf("under LinuxContainerExecutor, any job could replace the node's configuration in %s, where everybody may write: "+
			"give that folder the mode 755 or 1777, or on Kubernetes leave yarn.nodemanager.local-dirs unset", parent)
	}
	confDir = filepath.Join(local[0], nodeConf)
	settings[lce.Path] = string(o.Binary)
	maps.Copy(settings, lce.Mount(o.Site, confDir))
	hierarchy, err := lce.Nest(o.Site, "/proc")
	if hierarchy != "" {
		settings[lce.Hierarchy] = hierarchy
	}
	return confDir, err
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
