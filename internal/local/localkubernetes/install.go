package localkubernetes

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/local/usercache"
	"github.com/bobbin-project/bobbin/internal/platform/child"
)

const (
	version = "1.34.3"
	rattler = "py-rattler==0.30.0"
)

var (
	servers  = []string{"etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager"}
	programs = slices.Concat(servers, []string{"kubectl", "helm"})
	packages = []string{"kubernetes-server==" + version, "kubernetes-client==" + version, "etcd", "kubernetes-helm"}

	//go:embed install.py
	installScript string
)

// Install returns a folder in the user's cache that has etcd, kube-apiserver, kube-scheduler,
// kube-controller-manager, kubectl and helm, and nothing else. If PATH has them all, it holds
// links to those. Otherwise they are fetched from conda-forge the first time.
func Install(ctx context.Context, log logrus.FieldLogger) (binDir string, err error) {
	if paths := inPath(programs); paths != nil {
		sum := sha256.Sum256(fmt.Append(nil, paths))
		return cached(ctx, log, fmt.Sprintf("kubernetes-links-%x", sum[:4]), func(_, bin string) error {
			err := os.Mkdir(bin, 0o755)
			for name, path := range paths {
				err = errors.Join(err, os.Symlink(path, filepath.Join(bin, name)))
			}
			return err
		})
	}
	return cached(ctx, log, "kubernetes-"+version, func(prefix, bin string) error {
		log.Infof("Fetching Kubernetes %s from conda-forge into the user's cache (about 130 MB, once)", version)
		if err := fetch(ctx, prefix, packages...); err != nil {
			return fmt.Errorf("fetch Kubernetes: put %s into PATH, or check that python3 has pip and reaches PyPI and conda-forge: %w", strings.Join(programs, ", "), err)
		}
		// The packages also have programs that would change this machine, such as kubeadm.
		files, err := os.ReadDir(bin)
		for _, file := range files {
			if !slices.Contains(programs, file.Name()) {
				err = errors.Join(err, os.Remove(filepath.Join(bin, file.Name())))
			}
		}
		return err
	})
}

// InstallNode returns a folder in the user's cache that has coredns, the kubelet and kube-proxy. The last
// two are for a virtual machine. They would change this one, so their files cannot be run.
func InstallNode(ctx context.Context, log logrus.FieldLogger) (binDir string, err error) {
	return cached(ctx, log, "kubernetes-node-"+version, func(prefix, bin string) error {
		log.Infof("Fetching the kubelet of Kubernetes %s from conda-forge into the user's cache (once)", version)
		if err := fetch(ctx, prefix, "kubernetes-node=="+version, "coredns"); err != nil {
			return err
		}
		files, err := os.ReadDir(bin)
		for _, file := range files {
			if file.Name() != "coredns" && file.Type().IsRegular() {
				err = errors.Join(err, os.Chmod(filepath.Join(bin, file.Name()), 0o644))
			}
		}
		return err
	})
}

// findServers returns the path of each server. Those in PATH will do without kubectl and helm.
func findServers(ctx context.Context, log logrus.FieldLogger) (map[string]string, error) {
	if paths := inPath(servers); paths != nil {
		return paths, nil
	}
	bin, err := Install(ctx, log)
	paths := map[string]string{}
	for _, name := range servers {
		paths[name] = filepath.Join(bin, name)
	}
	return paths, err
}

// inPath returns nil unless it finds them all.
func inPath(names []string) map[string]string {
	paths := map[string]string{}
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			return nil
		}
		paths[name] = path
	}
	return paths
}

// cached returns the bin of a folder in the user's cache.
func cached(ctx context.Context, log logrus.FieldLogger, name string, fill func(prefix, bin string) error) (string, error) {
	dir, err := usercache.Dir(ctx, log, name, func(dir string) error { return fill(dir, filepath.Join(dir, "bin")) })
	return filepath.Join(dir, "bin"), err
}

// fetch uses Rattler, a conda client that pip can install.
func fetch(ctx context.Context, prefix string, packages ...string) error {
	scratch := filepath.Join(prefix, "scratch")
	defer os.RemoveAll(scratch)
	for _, args := range [][]string{
		{"-m", "pip", "install", "--no-cache-dir", "--target", scratch, rattler},
		append([]string{"-c", installScript, prefix, filepath.Join(scratch, "cache")}, packages...),
	} {
		cmd := exec.CommandContext(ctx, "python3", args...)
		cmd.Dir, cmd.Env = prefix, append(os.Environ(), "PYTHONPATH="+scratch)
		python, err := child.Start(cmd, filepath.Join(prefix, "install.log"))
		if err != nil {
			return err
		}
		<-python.Done()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := python.Err(); err != nil {
			return fmt.Errorf("%w\n%s", err, python.LogTail())
		}
	}
	return nil
}
