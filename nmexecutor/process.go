package nmexecutor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/hadoop/lce"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/internal/platform/logtail"
	"github.com/bobbin-project/bobbin/internal/platform/reaper"
	"github.com/bobbin-project/bobbin/internal/security/secret"
)

// process is an NM or a service. Done means that all its descendants are gone too.
type process struct {
	*reaper.Tree
	group   int    // It is the ID of its process group, if it has its own.
	log     string // It is the path of its log.
	secrets secret.Values
}

// start gives cmd the sandbox's stdout, and leaves stderr to the executor.
func (a *assignment) start(cmd *exec.Cmd, killGroup func(reaper.Group)) (*process, error) {
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stdout
	tree, err := reaper.StartWith(cmd, killGroup)
	if err != nil {
		return nil, err
	}
	return a.processOf(tree), nil
}

// adopt takes the place of start after an upgrade.
func (a *assignment) adopt(pid int, killGroup func(reaper.Group)) (*process, error) {
	tree, err := reaper.Adopt(pid, killGroup)
	if err != nil {
		return nil, err
	}
	return a.processOf(tree), nil
}

func (a *assignment) processOf(tree *reaper.Tree) *process {
	p := &process{Tree: tree, secrets: a.secrets, log: filepath.Join(a.host.Sandbox(), "stdout")}
	if a.Data.Service != nil { // See startGroup.
		p.group = tree.Pid()
	}
	return p
}

// killThrough returns a way to kill the containers of other users, or nil if there are none.
func killThrough(binary lce.Binary, log logrus.FieldLogger) func(reaper.Group) {
	if binary == "" {
		return nil
	}
	// Early failures mean nothing. The binary refuses to act as root, which its own
	// waiting processes are, and those end with their containers.
	const tooMany = 10
	attempts := map[reaper.Group]int{}
	return func(g reaper.Group) {
		err := binary.Kill(g.UID, g.ID)
		if attempts[g]++; attempts[g] == tooMany {
			log.WithError(err).Warnf("user %d's processes in group %d do not end, and the node keeps its resources until they do: end them as root", g.UID, g.ID)
		}
	}
}

// runCommand runs the command of an overlay.Service's Shell, in a shell of its own.
const runCommand = `/bin/sh -c 'eval "$BOBBIN_COMMAND"'`

// lastToLeave runs a command, and after SIGTERM stays until no process holds the pipe
// on 3 and 4. The command's own shell ends at once, and if it stood in this place, the
// reaper would kill its children while they are still stopping.
const lastToLeave = `trap 'exec 4>&-; read -r _ <&3; exit' TERM; ` + runCommand + ` 3<&-; exit`

// startGroup starts a shell that runs lastToLeave.
func (a *assignment) startGroup(shell *exec.Cmd) (*process, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	defer w.Close()
	shell.ExtraFiles = []*os.File{r, w}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return a.start(shell, nil)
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
	case <-p.Done(): // The group's ID may be another's by now.
	default:
		if p.group == 0 {
			p.Signal(syscall.SIGTERM)
		} else {
			_ = syscall.Kill(-p.group, syscall.SIGTERM) // That fails if the group has just ended.
		}
	}
}

func (p *process) end() string {
	if status := p.Status(); status.Signaled() {
		return fmt.Sprintf("was ended by signal %d (%v)", status.Signal(), status.Signal())
	}
	return fmt.Sprintf("exited with status %d", p.Status().ExitStatus())
}

// failure adds the last lines of the log to a cause. A host that keeps the log itself adds them too.
func (p *process) failure(cause string) error {
	if _, err := os.Stat(p.log); err != nil {
		return errors.New(cause)
	}
	return fmt.Errorf("%s\n%s", cause, logtail.Without(p.secrets, p.log))
}
