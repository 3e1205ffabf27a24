package testhadoop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
)

// cached returns the folder of that name in the user's cache. The first time, fetch fills
// an empty one beside it, which is then renamed, so that the folder is whole or absent.
func cached(ctx context.Context, log logrus.FieldLogger, name string, fetch func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "bobbin", name)
	lock, err := localhadoop.Lock(ctx, log, dir+".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	log.Infof("Fetching %s into %s", name, dir)
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return "", err
	}
	if err := fetch(partial); err != nil {
		return "", fmt.Errorf("could not fetch %s: %w", name, err)
	}
	return dir, os.Rename(partial, dir)
}

// pip installs a package from PyPI into dir.
func pip(ctx context.Context, dir, requirement string) error {
	return run(exec.CommandContext(ctx, "python3", "-m", "pip", "install", "--no-cache-dir", "--target", dir, requirement))
}

// run puts the output of a command that fails into the error.
func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, out)
	}
	return nil
}
