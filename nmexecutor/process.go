package nmexecutor

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/bobbin-project/bobbin/internal/logtail"
	"github.com/bobbin-project/bobbin/internal/reaper"
	"github.com/bobbin-project/bobbin/internal/task"
)

// nodeManager is the NM's process. Done means that its containers are gone too.
type nodeManager struct{ *reaper.Tree }

// startNodeManager gives the NM the sandbox's stdout, and leaves stderr to the executor.
func startNodeManager(cmd *exec.Cmd) (*nodeManager, error) {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
	tree, err := reaper.Start(cmd)
	if err != nil {
		return nil, fmt.Errorf("start the NodeManager: %w: check YARN_HOME in yarnEnvironment", err)
	}
	return &nodeManager{tree}, nil
}

// stop ends the NM and its containers. An NM that never registered has nothing to
// finish, and would not act on SIGTERM while it waits for the RM.
func (nm *nodeManager) stop(gently bool) {
	if gently {
		nm.Signal(syscall.SIGTERM)
		select {
		case <-nm.Done():
		case <-time.After(task.StopGrace):
		}
	}
	nm.Signal(syscall.SIGKILL)
	<-nm.Done()
}

func (nm *nodeManager) end() string {
	if status := nm.Status(); status.Signaled() {
		return fmt.Sprintf("was ended by signal %d (%v)", status.Signal(), status.Signal())
	}
	return fmt.Sprintf("exited with status %d", nm.Status().ExitStatus())
}

// failure adds the last lines of the NM's log to a cause.
func (nm *nodeManager) failure(cause string) error {
	return fmt.Errorf("%s\n%s", cause, logtail.Of(filepath.Join(os.Getenv("MESOS_SANDBOX"), "stdout")))
}
