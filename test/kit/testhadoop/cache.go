package testhadoop

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/local/usercache"
)

// cached returns the folder of that name in the user's cache, which fetch fills the first time.
func cached(ctx context.Context, log logrus.FieldLogger, name string, fetch func(dir string) error) (string, error) {
	return usercache.Dir(ctx, log, name, func(dir string) error {
		log.Infof("Fetching %s into the user's cache", name)
		return fetch(dir)
	})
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
