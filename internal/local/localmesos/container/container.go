// Package container runs a command as Mesos's containerizer does: in a sandbox,
// with its files fetched, and so that no process of it outlives it. It enforces
// no limits.
package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Container is a running command and all its descendants.
type Container struct {
	init   *exec.Cmd
	orders *json.Encoder
	report io.Reader
}

// Start runs command in the sandbox. The command's own variables go over env,
// and nothing is inherited. The end of ctx kills the container.
func (s Sandbox) Start(ctx context.Context, command *mesospb.CommandInfo, env []string) (*Container, error) {
	p := Program{Path: command.GetValue(), Args: command.GetArguments(), Credential: s.credential}
	if command.GetShell() {
		p.Path, p.Args = "/bin/sh", []string{"sh", "-c", command.GetValue()}
	}
	p.Env = slices.Concat([]string{"PATH=" + defaultPath, "MESOS_SANDBOX=" + s.Dir}, env)
	for _, variable := range command.GetEnvironment().GetVariables() {
		p.Env = append(p.Env, variable.GetName()+"="+variable.GetValue())
	}

	stdout, err := s.openLog("stdout")
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	stderr, err := s.openLog("stderr")
	if err != nil {
		return nil, err
	}
	defer stderr.Close()
	return p.Start(ctx, s.Dir, stdout, stderr)
}

// Start runs the program in dir. The end of ctx kills the container. The caller closes both files.
func (p Program) Start(ctx context.Context, dir string, stdout, stderr *os.File) (*Container, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Args, cmd.Env, cmd.Dir = []string{initName}, []string{}, dir
	cmd.Stderr, cmd.ExtraFiles = stderr, []*os.File{stdout}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // That puts it out of reach of a signal to this process's group.
	orders, errIn := cmd.StdinPipe()
	report, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	cmd.Cancel = orders.Close
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	c := &Container{cmd, json.NewEncoder(orders), report}
	_ = c.orders.Encode(p) // An init that is gone shows in Wait.
	return c, nil
}

func (s Sandbox) openLog(name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(s.Dir, name), os.O_WRONLY|os.O_APPEND, 0)
}

// Terminate sends SIGTERM to the command's process group, or with Program.SignalAlone to the command.
func (c *Container) Terminate() { _ = c.orders.Encode(syscall.SIGTERM) }

// Wait returns the command's status once all processes have ended. Call it once.
func (c *Container) Wait() (status syscall.WaitStatus) {
	if _, err := fmt.Fscan(c.report, &status); err != nil {
		status = syscall.WaitStatus(syscall.SIGKILL) // The init was killed, and the command with it.
	}
	_ = c.init.Wait() // The report says more.
	return status
}
