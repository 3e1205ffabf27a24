package testhadoop

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/bobbin-project/bobbin/internal/platform/child"
)

// jvm has the options of the engines' containers, which suit short runs on few cores.
const jvm = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"

// runClient runs an engine's client in dir to its end, and returns what it has printed.
func runClient(ctx context.Context, cmd *exec.Cmd, dir string) (string, error) {
	log := filepath.Join(dir, "client.log")
	cmd.Dir = dir
	client, err := child.Start(cmd, log)
	if err != nil {
		return "", err
	}
	defer client.Kill()
	select {
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-client.Done():
		err = client.Err()
	}
	if err != nil {
		return "", fmt.Errorf("the job's client: %w\n%s", err, client.LogTail())
	}
	printed, err := os.ReadFile(log)
	return string(printed), err
}
