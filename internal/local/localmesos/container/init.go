package container

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/bobbin-project/bobbin/internal/platform/reaper"
)

// initName is the argv[0] that asks this binary to be a container's init.
//
// An init reads a program from its stdin, and then signals for it. When stdin
// ends, as it does if local-mesos dies in any way, it kills the program. Once no
// process is left, it writes the program's wait status to its stdout.
const initName = "local-mesos-init"

// Program is the first process of a container.
type Program struct {
	Path       string
	Args, Env  []string
	Credential *syscall.Credential
	// SignalAlone keeps SIGTERM from the rest of the program's group, as a container runtime does.
	SignalAlone bool
}

// The sandbox's stdout file is the init's first extra descriptor. Its stderr is the init's own.
const stdoutFD = 3

const exitedWith1 = syscall.WaitStatus(1 << 8)

// InitIfAsked never returns in a process that was started as a container's init.
func InitIfAsked() {
	if len(os.Args) == 0 || os.Args[0] != initName {
		return
	}
	status, err := supervise(json.NewDecoder(os.Stdin))
	if err != nil {
		fmt.Fprintln(os.Stderr, "Failed to execute command:", err)
		status = exitedWith1
	}
	fmt.Println(uint32(status))
	syscall.Exit(0) // os.Exit lingers for a second under the race detector.
}

func supervise(orders *json.Decoder) (syscall.WaitStatus, error) {
	var p Program
	if err := orders.Decode(&p); err != nil {
		return 0, err
	}
	for _, variable := range p.Env {
		if path, found := strings.CutPrefix(variable, "PATH="); found {
			_ = os.Setenv("PATH", path) // exec.Command searches that.
		}
	}
	cmd := exec.Command(p.Path)
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil // execvp, which Mesos uses, honours "." in PATH.
	}
	syscall.CloseOnExec(stdoutFD)
	cmd.Args, cmd.Env, cmd.Stdout, cmd.Stderr = p.Args, p.Env, os.NewFile(stdoutFD, "stdout"), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: p.Credential, Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread() // Pdeathsig fires when the thread that forked ends.

	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	tree, err := reaper.Start(cmd)
	if err != nil {
		return 0, err
	}
	go func() {
		var s syscall.Signal
		for orders.Decode(&s) == nil {
			if p.SignalAlone {
				tree.Signal(s)
			} else {
				_ = syscall.Kill(-cmd.Process.Pid, s) // It goes to the group, because a shell does not pass signals on.
			}
		}
		stop <- syscall.SIGKILL
	}()
	select {
	case <-stop:
		tree.Signal(syscall.SIGKILL)
	case <-tree.Done():
	}
	<-tree.Done()
	return tree.Status(), nil
}
