package kubelet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bobbin-project/bobbin/internal/local/localmesos/container"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

const (
	// A container that a signal ends has the exit code signalled plus the signal's number.
	signalled = 128
	killed    = signalled + 9
	// The pause before a restart grows by a second each time, up to maxBackOff.
	maxBackOff = 10 * time.Second
	// creating is why a container waits until its pod has all its volumes.
	creating = "ContainerCreating"
)

// process is one container of a pod, through all its restarts.
type process struct {
	pod  *pod
	spec corev1.Container
	init bool

	status corev1.ContainerStatus
	// kill ends the present run.
	kill context.CancelCauseFunc
}

func newProcess(p *pod, spec corev1.Container, init bool) *process {
	reason := creating
	if len(p.first.Spec.InitContainers) > 0 {
		reason = "PodInitializing"
	}
	return &process{pod: p, spec: spec, init: init, status: corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, State: waiting(reason, "")}}
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func (c *process) succeeded() bool {
	return c.status.State.Terminated != nil && c.status.State.Terminated.ExitCode == 0
}

// insist tries until it succeeds, and meanwhile shows why the container waits. It returns false if the pod stops first.
func (c *process) insist(reason string, try func() error) bool {
	for stopping := c.pod.stopping; stopping.Err() == nil; sleep.For(stopping, retryPause) {
		err := try()
		if err == nil {
			return stopping.Err() == nil
		}
		c.pod.change(func() { c.status.State = waiting(reason, err.Error()) })
	}
	return false
}

// run runs the container as often as the pod's policy says, and reports whether it succeeded in the end.
func (c *process) run() bool {
	p, policy := c.pod, c.pod.first.Spec.RestartPolicy
	for restarts := 0; ; restarts++ {
		var l launch
		if !c.insist("CreateContainerConfigError", func() (err error) { l, err = c.resolve(); return err }) {
			return false
		}
		end := c.runOnce(l, restarts)
		ended, good := corev1.ContainerState{Terminated: end}, end.ExitCode == 0
		if p.stopping.Err() != nil || policy == corev1.RestartPolicyNever || good && (c.init || policy == corev1.RestartPolicyOnFailure) {
			p.change(func() { c.status.State = ended })
			return good
		}
		p.change(func() { c.status.State, c.status.LastTerminationState = waiting("CrashLoopBackOff", ""), ended })
		sleep.For(p.stopping, min(time.Duration(restarts)*time.Second, maxBackOff))
	}
}

func (c *process) runOnce(l launch, restarts int) *corev1.ContainerStateTerminated {
	ctx, kill := context.WithCancelCause(c.pod.alive)
	defer kill(nil)
	end := &corev1.ContainerStateTerminated{Reason: "Error", StartedAt: now(), ContainerID: fmt.Sprintf("local://%s-%s-%d", c.pod.first.UID, c.spec.Name, restarts)}
	wait, err := c.start(ctx, l)
	c.pod.change(func() {
		c.kill, c.status.ContainerID, c.status.RestartCount = kill, end.ContainerID, int32(restarts)
		if err == nil {
			c.status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: end.StartedAt}}
		}
	})
	if err != nil {
		end.ExitCode, end.Reason, end.Message, end.FinishedAt = signalled, "StartError", err.Error(), now()
		return end
	}
	end.ExitCode, end.FinishedAt = int32(wait()), now()
	if errors.Is(context.Cause(ctx), errOOM) {
		end.ExitCode, end.Reason = killed, oomKilled
	}
	if end.ExitCode == 0 {
		end.Reason = "Completed"
	} else if c.spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		end.Message = lastWords(c.file(logSuffix))
	}
	return end
}

// start returns a function that waits for the exit code. The end of ctx kills the container.
func (c *process) start(ctx context.Context, l launch) (wait func() int, err error) {
	out, err := c.openOutput()
	if err != nil {
		return nil, err
	}
	if len(c.spec.Command) == 0 {
		out.close()
		return func() int {
			if !c.init {
				await(c.pod.stopping, ctx.Done())
			}
			return 0
		}, nil
	}
	program := container.Program{Args: l.args, Env: l.env, SignalAlone: true}
	var running *container.Container
	dir := cmp.Or(l.dir, c.pod.dir)
	if err = os.MkdirAll(dir, 0o755); err == nil {
		program.Path, err = lookPath(l.args[0], l.path, dir)
	}
	if err == nil {
		running, err = program.Start(ctx, dir, out.stdout, out.stderr)
	}
	if err != nil {
		out.close()
		return nil, err
	}
	return func() int {
		defer out.close()
		defer context.AfterFunc(c.pod.stopping, running.Terminate)()
		status := running.Wait()
		if status.Signaled() {
			return signalled + int(status.Signal())
		}
		return status.ExitStatus()
	}, nil
}

// lookPath finds a program as a process would that had that PATH and working directory.
func lookPath(name, path, dir string) (string, error) {
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	}
	if strings.Contains(name, "/") {
		path = dir
	}
	for _, folder := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return found, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
