// Package program builds Bobbin for the tests that run it as a user would.
package program

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
)

// Release is the commit whose stores, nodes and packages this Bobbin must take over.
const Release = "3a6dbe1"

// ReleaseSource writes that commit's files into dir, for a process that works inside a clone.
func ReleaseSource(ctx context.Context, dir string) error {
	const script = `set -o pipefail; git -C "$(git rev-parse --show-toplevel)" archive "$1" | tar -x -C "$2"`
	if out, err := exec.CommandContext(ctx, "bash", "-c", script, "bash", Release, dir).CombinedOutput(); err != nil {
		return fmt.Errorf("this needs the commit %s, so run it in a clone with its history (git fetch --unshallow): %w\n%s", Release, err, out)
	}
	return nil
}

// Build compiles bobbin, for a process that works inside its source tree.
func Build(ctx context.Context, output string, flags ...string) error {
	args := slices.Concat([]string{"build", "-o", output}, flags, []string{"github.com/bobbin-project/bobbin/cmd/bobbin"})
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}
