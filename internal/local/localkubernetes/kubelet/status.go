package kubelet

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// report keeps the API server's status of the pod true, and completes the pod's deletion.
func (p *pod) report(ctx context.Context) {
	pods := p.k.client.Pods(p.first.Namespace)
	sleep.For(ctx, showDelay)
	for await(ctx, p.changed) {
		var object *corev1.Pod
		var old corev1.PodStatus
		var ended bool
		p.k.locked(func() {
			object, old, ended = p.latest.DeepCopy(), p.latest.Status, p.ended
			if !terminal(old.Phase) {
				p.describe(&object.Status)
			}
		})
		var err error
		if !equality.Semantic.DeepEqual(old, object.Status) {
			_, err = pods.UpdateStatus(ctx, object, metav1.UpdateOptions{})
		} else if ended && object.DeletionTimestamp != nil {
			err = pods.Delete(ctx, object.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(object.UID))})
		}
		// After a conflict the watch brings a newer version, and with it the next try.
		if err != nil && !apierrors.IsConflict(err) && sleep.For(ctx, retryPause) {
			p.changed.Ring()
		}
	}
}

// describe fills in the kubelet's part of a status.
func (p *pod) describe(s *corev1.PodStatus) {
	s.Phase, s.StartTime, s.ObservedGeneration = p.phase(), &p.started, p.shown.generation
	if p.ended {
		s.Reason, s.Message = p.reason, p.message
	}
	if p.rejected {
		return
	}
	ip := p.k.ip()
	s.HostIP, s.HostIPs, s.PodIP, s.PodIPs = ip, []corev1.HostIP{{IP: ip}}, ip, []corev1.PodIP{{IP: ip}}
	s.InitContainerStatuses, s.ContainerStatuses = nil, nil
	initialized, ready, sandbox := true, true, false
	for _, c := range p.containers {
		status := c.describe(initialized)
		sandbox = sandbox || status.ContainerID != "" && !p.ended
		if c.init {
			s.InitContainerStatuses, initialized = append(s.InitContainerStatuses, status), initialized && status.Ready
		} else {
			s.ContainerStatuses, ready = append(s.ContainerStatuses, status), ready && status.Ready
		}
	}
	notReady := map[corev1.PodPhase]string{corev1.PodPending: "ContainersNotReady", corev1.PodRunning: "ContainersNotReady", corev1.PodSucceeded: "PodCompleted", corev1.PodFailed: "PodFailed"}[s.Phase]
	p.holds(s, corev1.PodReadyToStartContainers, sandbox, "")
	p.holds(s, corev1.PodInitialized, initialized, "ContainersNotInitialized")
	p.holds(s, corev1.PodReady, ready, notReady)
	p.holds(s, corev1.ContainersReady, ready, notReady)
	p.holds(s, corev1.PodScheduled, true, "")
	p.onlyWhile(s, corev1.PodResizePending, !p.ended && p.shown.pending != "", p.shown.pending, p.shown.message)
	p.onlyWhile(s, corev1.PodResizeInProgress, !p.ended && !sameResources(p.shown.allocated, p.actual), "", "")
	if s.Reason == evicted {
		p.onlyWhile(s, corev1.DisruptionTarget, true, corev1.PodReasonTerminationByKubelet, p.message)
	}
}

func (p *pod) phase() corev1.PodPhase {
	switch {
	case p.ended && p.reason == "" && !slices.ContainsFunc(p.containers, func(c *process) bool { return !c.succeeded() }):
		return corev1.PodSucceeded
	case p.ended:
		return corev1.PodFailed
	case slices.ContainsFunc(p.containers, func(c *process) bool { return c.status.ContainerID == "" }):
		return corev1.PodPending
	}
	return corev1.PodRunning
}

// holds sets a condition that is always listed. The reason is for when it is false.
func (p *pod) holds(s *corev1.PodStatus, kind corev1.PodConditionType, holds bool, reason string) {
	if holds {
		p.set(s, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue})
	} else {
		p.set(s, corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason})
	}
}

// onlyWhile sets a condition that is listed only while it is true.
func (p *pod) onlyWhile(s *corev1.PodStatus, kind corev1.PodConditionType, holds bool, reason, message string) {
	if holds {
		p.set(s, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, Reason: reason, Message: message})
	} else {
		s.Conditions = slices.DeleteFunc(s.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	}
}

func (p *pod) set(s *corev1.PodStatus, c corev1.PodCondition) {
	c.LastTransitionTime, c.ObservedGeneration = now(), p.shown.generation
	i := slices.IndexFunc(s.Conditions, func(old corev1.PodCondition) bool { return old.Type == c.Type })
	if i < 0 {
		s.Conditions = append(s.Conditions, c)
		return
	}
	if s.Conditions[i].Status == c.Status {
		c.LastTransitionTime = s.Conditions[i].LastTransitionTime
	}
	s.Conditions[i] = c
}

// describe is told whether the init containers before this one have succeeded. If not, it waits for ever.
func (c *process) describe(due bool) corev1.ContainerStatus {
	s := c.status
	if c.pod.ended && due && s.State.Waiting != nil {
		s.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: killed, Reason: "ContainerStatusUnknown", Message: "The container could not be located when the pod was terminated"}}
	}
	s.Started = new(s.State.Running != nil)
	s.Ready = c.init && c.succeeded() || !c.init && *s.Started
	// A kubelet shows resources only for a container that it has created.
	if s.ContainerID != "" {
		s.AllocatedResources, s.Resources = c.resourcesIn(c.pod.shown.allocated).Requests, c.resourcesIn(c.pod.actual)
	}
	return s
}

func (c *process) resourcesIn(object *corev1.Pod) *corev1.ResourceRequirements {
	if i := slices.IndexFunc(object.Spec.Containers, func(spec corev1.Container) bool { return spec.Name == c.spec.Name }); i >= 0 {
		return &object.Spec.Containers[i].Resources
	}
	return &c.spec.Resources
}
