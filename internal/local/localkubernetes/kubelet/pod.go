package kubelet

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/internal/platform/bell"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

const (
	// startDelay stands for the making of a sandbox. A pod that is deleted within it starts nothing.
	startDelay = 300 * time.Millisecond
	// leastGrace is what a kubelet leaves between SIGTERM and SIGKILL when it is told to leave nothing.
	leastGrace = time.Second
	// refreshInterval is how often tokens, Secrets and ConfigMaps are written again.
	refreshInterval = time.Minute
)

// pod is one that is bound to the machine.
type pod struct {
	k *Kubelet
	// first is the version that was admitted. It, dir, started and the list of containers never change.
	first      *corev1.Pod
	dir        string
	started    metav1.Time
	containers []*process // The init containers come first.

	// stopping ends when the containers are to get SIGTERM, and alive when they are to get SIGKILL.
	stopping, alive context.Context
	terminate, kill context.CancelFunc
	// forget ends the reports.
	forget context.CancelFunc
	// changed wakes report, and redecided wakes showResizes.
	changed, redecided bell.Bell

	latest *corev1.Pod
	// A resize is first decided, then shown in the status, and then actual.
	decided, shown decision
	actual         *corev1.Pod
	deadline       *time.Timer
	// reason and message are set if the kubelet itself has failed the pod.
	reason, message string
	// rejected is true of a pod that was not admitted, and ended of any that will run nothing more.
	rejected, ended bool
}

// admit starts a new pod, or rejects it if it does not fit.
func (k *Kubelet) admit(ctx context.Context, object *corev1.Pod) *pod {
	d := decision{generation: object.Generation, allocated: object}
	p := &pod{
		k: k, first: object, latest: object, actual: object, decided: d, shown: d, started: now(),
		dir:     filepath.Join(k.Dir, object.Namespace+"_"+object.Name),
		changed: bell.New(), redecided: bell.New(),
	}
	p.alive, p.kill = context.WithCancel(ctx)
	p.stopping, p.terminate = context.WithCancel(p.alive)
	ctx, p.forget = context.WithCancel(ctx)
	for i, spec := range slices.Concat(object.Spec.InitContainers, object.Spec.Containers) {
		p.containers = append(p.containers, newProcess(p, spec, i < len(object.Spec.InitContainers)))
	}
	if s := k.lacks(object, k.pods); s != nil {
		p.fail("OutOf"+string(s.name), "Pod was rejected: "+s.String())
	} else if slices.ContainsFunc(object.Spec.InitContainers, func(c corev1.Container) bool { return c.RestartPolicy != nil }) {
		p.fail("Unsupported", "Pod was rejected: local-kubernetes runs no sidecars: list them under containers")
	}
	if p.rejected = p.reason != "" || terminal(object.Status.Phase); p.rejected {
		p.end()
	} else {
		k.tasks.Go(p.run)
		k.tasks.Go(func() { p.showResizes(p.stopping) })
	}
	k.tasks.Go(func() { p.report(ctx) })
	return p
}

// update takes in a version of the pod. Like remove, fail, stop and end, it needs the kubelet's lock.
func (p *pod) update(object *corev1.Pod) {
	p.latest = object
	p.changed.Ring()
	if object.Generation != p.decided.generation && !slices.Contains(p.k.resizing, p) {
		p.k.resizing = append(p.k.resizing, p)
	}
	if object.DeletionTimestamp != nil || terminal(object.Status.Phase) {
		p.stop(p.grace())
	}
	if seconds := object.Spec.ActiveDeadlineSeconds; seconds != nil && !p.ended {
		if p.deadline == nil {
			p.deadline = time.AfterFunc(time.Hour, func() { p.change(p.expire) })
		}
		p.deadline.Reset(time.Until(p.started.Add(time.Duration(*seconds) * time.Second)))
	}
}

func (p *pod) expire() {
	p.fail("DeadlineExceeded", "Pod was active on the node longer than the specified deadline")
	p.stop(p.grace())
}

// remove is for a pod that the API server no longer has.
func (p *pod) remove() {
	p.forget()
	p.stop(0)
}

func (p *pod) grace() time.Duration {
	return time.Duration(*cmp.Or(p.latest.DeletionGracePeriodSeconds, p.latest.Spec.TerminationGracePeriodSeconds)) * time.Second
}

func (p *pod) fail(reason, message string) {
	if p.reason == "" && !p.ended {
		p.reason, p.message = reason, message
	}
}

// stop may be called again, but only the first grace counts. A kubelet waits for its runtime
// meanwhile, and so overlooks a shorter one: kubernetes/kubernetes#83916.
func (p *pod) stop(grace time.Duration) {
	if p.stopping.Err() != nil {
		return
	}
	p.terminate()
	timer := time.AfterFunc(max(grace, leastGrace), p.kill)
	context.AfterFunc(p.alive, func() { timer.Stop() })
}

func (p *pod) end() {
	p.ended = true
	p.kill()
	if p.deadline != nil {
		p.deadline.Stop()
	}
}

// run is the life of a pod that was admitted.
func (p *pod) run() {
	defer p.change(func() {
		p.end()
		p.k.allocateResizes()
	})
	first := p.containers[0]
	if !sleep.For(p.stopping, startDelay) || !first.insist(creating, p.makeFolder) || !first.insist(creating, p.writeVolumes) {
		return
	}
	p.k.tasks.Go(func() {
		for sleep.For(p.stopping, refreshInterval) {
			_ = p.writeVolumes() // The old files stay until the next try.
		}
	})
	var running sync.WaitGroup
	for _, c := range p.containers {
		if !c.init {
			running.Go(func() { c.run() })
		} else if !c.run() {
			return
		}
	}
	running.Wait()
}

// change does something under the kubelet's lock, and has the result reported.
func (p *pod) change(do func()) {
	p.k.locked(do)
	p.changed.Ring()
}

func terminal(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

// await returns false if ctx ended first.
func await(ctx context.Context, wake <-chan struct{}) bool {
	select {
	case <-wake:
		return true
	case <-ctx.Done():
		return false
	}
}
