// Package container runs a command as Mesos's containerizer does: in a sandbox,
// with its files fetched, and so that no process of it outlives it. It enforces
// no limits.
package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/bobbin-project/bobbin/internal/mesos/mesospb"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Container is a running command and all its descendants.
type Container struct {
	orders *json.Encoder
	wait   func() (syscall.WaitStatus, error)
}

// Start runs command in the sandbox. The command's own variables go over env,
// and nothing is inherited. The end of ctx kills the container.
func (s Sandbox) Start(ctx context.Context, command *mesospb.CommandInfo, env []string) (*Container, error) {
	p := program{Path: command.GetValue(), Args: command.GetArguments(), Credential: s.credential}
	if command.GetShell() {
		p.Path, p.Args = "/bin/sh", []string{"sh", "-c", command.GetValue()}
	}
	p.Env = slices.Concat([]string{"PATH=" + defaultPath, "MESOS_SANDBOX=" + s.Dir}, env)
	for _, variable := range command.GetEnvironment().GetVariables() {
		p.Env = append(p.Env, variable.GetName()+"="+variable.GetValue())
	}

	self, errSelf := os.Executable()
	stdout, errOut := s.openLog("stdout")
	defer stdout.Close()
	stderr, errErr := s.openLog("stderr")
	defer stderr.Close()
	if err := errors.Join(errSelf, errOut, errErr); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Args, cmd.Env, cmd.Dir = []string{initName}, []string{}, s.Dir
	cmd.Stderr, cmd.ExtraFiles = stderr, []*os.File{stdout}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of a signal to our group
	orders, errIn := cmd.StdinPipe()
	report, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	cmd.Cancel = orders.Close
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	c := &Container{orders: json.NewEncoder(orders), wait: func() (status syscall.WaitStatus, err error) {
		_, err = fmt.Fscan(report, &status)
		_ = cmd.Wait() // the report says more
		return status, err
	}}
	_ = c.orders.Encode(p) // an init that is gone shows in Wait
	return c, nil
}

func (s Sandbox) openLog(name string) (*os.File, error) {
	return os.OpenFile(filepath.Join(s.Dir, name), os.O_WRONLY|os.O_APPEND, 0)
}

// Terminate sends SIGTERM to the command's process group.
func (c *Container) Terminate() { _ = c.orders.Encode(syscall.SIGTERM) }

// Wait returns the command's status once all processes have ended. Call it once.
func (c *Container) Wait() syscall.WaitStatus {
	status, err := c.wait()
	if err != nil {
		return syscall.WaitStatus(syscall.SIGKILL) // the init was killed, and the command with it
	}
	return status
}
