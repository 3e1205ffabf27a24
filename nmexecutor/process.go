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

// process is an NM or a service. Done means that all its descendants are gone too.
type process struct {
	*reaper.Tree
	group int // the ID of its process group, if it has its own
}

// start gives cmd the sandbox's stdout, and leaves stderr to the executor.
func start(cmd *exec.Cmd) (*process, error) {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
	tree, err := reaper.Start(cmd)
	if err != nil {
		return nil, err
	}
	p := &process{Tree: tree}
	if cmd.SysProcAttr != nil && cmd.SysProcAttr.Setpgid {
		p.group = cmd.Process.Pid
	}
	return p, nil
}

// lastToLeave runs a command, and after SIGTERM stays until no process holds the pipe
// on 3 and 4. The command's own shell ends at once, and if it stood in this place, the
// reaper would kill its children while they are still stopping.
const lastToLeave = `trap 'exec 4>&-; read -r _ <&3; exit' TERM; /bin/sh -c "$1" 3<&-; exit`

// startGroup starts a shell that runs lastToLeave.
func startGroup(shell *exec.Cmd) (*process, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	defer w.Close()
	shell.ExtraFiles = []*os.File{r, w}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return start(shell)
}

// stop ends the process and all its descendants.
func (p *process) stop(gently bool) {
	if gently {
		p.terminate()
		select {
		case <-p.Done():
		case <-time.After(task.StopGrace):
		}
	}
	p.Signal(syscall.SIGKILL)
	<-p.Done()
}

func (p *process) terminate() {
	select {
	case <-p.Done(): // the group's ID may be another's by now
	default:
		if p.group == 0 {
			p.Signal(syscall.SIGTERM)
		} else {
			_ = syscall.Kill(-p.group, syscall.SIGTERM) // fails if the group has just ended
		}
	}
}

func (p *process) end() string {
	if status := p.Status(); status.Signaled() {
		return fmt.Sprintf("was ended by signal %d (%v)", status.Signal(), status.Signal())
	}
	return fmt.Sprintf("exited with status %d", p.Status().ExitStatus())
}

// failure adds the last lines of the log to a cause.
func (p *process) failure(cause string) error {
	return fmt.Errorf("%s\n%s", cause, logtail.Of(filepath.Join(os.Getenv("MESOS_SANDBOX"), "stdout")))
}
