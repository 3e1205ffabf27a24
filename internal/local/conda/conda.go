// Package conda fetches programs from conda-forge, for the demo and the tests.
package conda

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bobbin-project/bobbin/internal/platform/child"
)

const rattler = "py-rattler==0.30.0"

//go:embed install.py
var installScript string

// Fetch installs packages in a folder, with their programs in its bin. It uses Rattler, a conda client that pip can install.
func Fetch(ctx context.Context, prefix string, packages ...string) error {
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
