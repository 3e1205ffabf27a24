// Package reaper runs a child process so that none of its descendants outlives it.
//
// It needs neither root nor cgroups. The calling process becomes a subreaper, so
// the kernel hands it every orphan below it, whatever session that has moved to.
package reaper

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// taken is set while a Tree lives: two would reap each other's children.
var taken atomic.Bool

// kill is a variable for the tests, which have no other users.
var kill = syscall.Kill

// Tree is a child process and all its descendants.
type Tree struct {
	pid    int
	child  *os.Process
	wait   func() error // It frees what was needed to start the child.
	status syscall.WaitStatus
	exited chan struct{}
	done   chan struct{}
	others foreigners
}

// Start starts cmd. Until the Tree is done it reaps every child of this process,
// and in the end kills them all, so the process must run no other child. The
// Tree calls cmd.Wait; the caller must not.
func Start(cmd *exec.Cmd) (*Tree, error) { return StartWith(cmd, nil) }

// StartWith is Start for a child whose descendants may belong to other users. In the
// end the Tree calls killGroup for those that it may not signal, and again for as long
// as they live. killGroup alone may run other children.
func StartWith(cmd *exec.Cmd, killGroup func(Group)) (*Tree, error) {
	if err := take(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		taken.Store(false)
		return nil, err
	}
	t := newTree(cmd.Process, cmd.Wait, killGroup)
	go t.reap(true)
	return t, nil
}

// Adopt is StartWith for the child of a Tree that this process had before an exec. If that
// Tree has reaped the child already, this one kills the rest, and its Status is 0.
func Adopt(pid int, killGroup func(Group)) (*Tree, error) {
	if err := take(); err != nil {
		return nil, err
	}
	lives := unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil) == nil
	child, _ := os.FindProcess(pid) // It never fails on Linux.
	t := newTree(child, func() error { return nil }, killGroup)
	if !lives {
		_ = child.Release() // The ID may be another's by now, and must get no signal.
	}
	go t.reap(lives)
	return t, nil
}

func take() error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("become a child subreaper: %w", err)
	}
	if !taken.CompareAndSwap(false, true) {
		return errors.New("this process already runs a process tree")
	}
	return nil
}

func newTree(child *os.Process, wait func() error, killGroup func(Group)) *Tree {
	return &Tree{pid: child.Pid, child: child, wait: wait, exited: make(chan struct{}), done: make(chan struct{}), others: foreigners{killGroup, map[Group]time.Time{}}}
}

// Pid returns the child's ID.
func (t *Tree) Pid() int { return t.pid }

// Signal signals the child alone. After the child's end it does nothing.
func (t *Tree) Signal(signal syscall.Signal) {
	select {
	case <-t.exited:
	default:
		_ = t.child.Signal(signal) // That fails if the child has just ended.
	}
}

// Done is closed once the child has exited and every descendant has been killed
// and reaped.
func (t *Tree) Done() <-chan struct{} { return t.done }

// Status tells how the child ended. It waits for that end.
func (t *Tree) Status() syscall.WaitStatus {
	<-t.exited
	return t.status
}

func (t *Tree) reap(childLives bool) {
	for childLives {
		pid, err := syscall.Wait4(-1, &t.status, syscall.WALL, nil)
		childLives = pid != t.pid && !errors.Is(err, syscall.ECHILD)
	}
	close(t.exited)

	// Each death hands us the next generation. Killing only our own children is
	// safe from reuse of their IDs, which stay theirs until we reap them.
	for round := 0; childrenRemain(); round++ {
		t.others.killBelow(killChildren())
		time.Sleep(min(time.Duration(round)*100*time.Microsecond, 100*time.Millisecond))
	}

	_ = t.wait() // It finds the child gone, but finishes copying its output.
	taken.Store(false)
	close(t.done)
}

// childrenRemain reaps the children that have ended, and reports whether others are left.
func childrenRemain() bool {
	// The bound lets killChildren have its turn while children keep ending.
	for range 1024 {
		pid, err := syscall.Wait4(-1, nil, syscall.WALL|syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return false
		}
		if pid == 0 {
			break
		}
	}
	return true
}

// killChildren scans /proc, since not every kernel has /proc/PID/task/TID/children.
// Whatever a scan misses is left for the next. It returns the children that refuse.
func killChildren() (refused []int) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	self := strconv.Itoa(os.Getpid())
	// Newest first, to catch a process that forks and exits over and over.
	for _, name := range slices.Backward(names) {
		if pid, err := strconv.Atoi(name); err == nil && parent(name) == self && errors.Is(kill(pid, syscall.SIGKILL), syscall.EPERM) {
			refused = append(refused, pid)
		}
	}
	return refused
}

// parent reads "PID (NAME) STATE PARENT ...", where NAME may hold any character.
func parent(pid string) string {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
		return string(fields[1])
	}
	return ""
}
