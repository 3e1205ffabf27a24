package kubernetes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// This file turns pods into what the state machines take.

// hopeless are the reasons for which a kubelet lets a container wait until somebody mends its pod.
var hopeless = []string{"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError", "CreateContainerError"}

// RecordOf reads the pod of a node or a service. It reports false for any other pod.
func RecordOf(pod *corev1.Pod) (r record.Pod, ok bool) {
	i := slices.IndexFunc(pod.Spec.Containers, isNode)
	if json.Unmarshal([]byte(pod.Annotations[kubeapi.OrdersKey]), &r.Orders) != nil || r.Orders.ID == "" || i < 0 {
		return r, false
	}
	if json.Unmarshal([]byte(pod.Annotations[kubeapi.ReportKey]), &r.Report) != nil {
		r.Report = record.Report{} // The executor has yet to write one, or will write it again.
	}
	r.Version, r.Idle = pod.ResourceVersion, pod.Labels[kubeapi.IdleLabel] == "true"
	r.Requests, r.Allocated = taken(pod.Spec.Containers[i].Resources.Requests).Basic(), given(statusOf(pod).AllocatedResources).Basic()
	if c := condition(pod, corev1.PodResizePending, corev1.ConditionTrue); c != nil {
		r.Stalled = c.Reason + ": " + c.Message
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil {
		r.Deleted, r.Grace = true, time.Duration(*grace)*time.Second
	}
	return r, true
}

func isNode(c corev1.Container) bool { return c.Name == container }

func statusOf(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus) *corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind && c.Status == status }); i >= 0 {
		return &pod.Status.Conditions[i]
	}
	return nil
}

func ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// counted is what kube-scheduler counts for the pod.
func counted(pod *corev1.Pod) resource.Amount {
	return taken(podresource.PodRequests(pod, podresource.PodResourcesOptions{UseStatusResources: true}))
}

// unschedulable returns kube-scheduler's words for a pod that it cannot place, and is making no room for.
func unschedulable(pod *corev1.Pod) string {
	c := condition(pod, corev1.PodScheduled, corev1.ConditionFalse)
	if c == nil || c.Reason != corev1.PodReasonUnschedulable || pod.Spec.NodeName != "" || pod.Status.NominatedNodeName != "" {
		return ""
	}
	return cmp.Or(c.Message, c.Reason)
}

func nodeOf(pod *corev1.Pod) (broker.Pod, bool) {
	r, ok := RecordOf(pod)
	if !ok {
		return broker.Pod{}, false
	}
	alone := corev1.Pod{Status: pod.Status}
	alone.Spec.Containers = slices.DeleteFunc(slices.Clone(pod.Spec.Containers), func(c corev1.Container) bool { return c.Name != container })
	node, state := alone.Spec.Containers[0], statusOf(pod).State
	p := broker.Pod{
		Pod: r, Machine: pinned(&pod.Spec), Counted: counted(&alone).Basic(), Limits: limit(node.Resources.Limits, corev1.ResourceCPU, corev1.ResourceMemory),
		Gated:         slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: gate}),
		Unschedulable: unschedulable(pod), Started: state.Running != nil || state.Terminated != nil || r.Report.State != "",
		Ended: endOf(pod), Evicted: pod.Status.Reason == "Evicted" || condition(pod, corev1.DisruptionTarget, corev1.ConditionTrue) != nil, Freed: ended(pod),
	}
	p.Unprepared = condition(pod, corev1.PodReadyToStartContainers, corev1.ConditionFalse) != nil
	p.Besides = counted(pod).Beyond(p.Counted)
	for _, port := range node.Ports {
		p.Ports = append(p.Ports, int(port.ContainerPort))
	}
	return p, true
}

// endOf says how a node's executor has ended, or why it cannot start. It is empty if neither is so.
func endOf(pod *corev1.Pod) string {
	if ended(pod) && pod.Status.Reason != "" {
		return fmt.Sprintf("its pod is %s: %s", pod.Status.Reason, pod.Status.Message)
	}
	for _, status := range append([]corev1.ContainerStatus{statusOf(pod)}, pod.Status.InitContainerStatuses...) {
		switch waiting, end := status.State.Waiting, status.State.Terminated; {
		case waiting != nil && slices.Contains(hopeless, waiting.Reason):
			return fmt.Sprintf("its container %s cannot start: %s: %s", status.Name, waiting.Reason, waiting.Message)
		case end == nil, status.Name != container && (end.ExitCode == 0 || !ended(pod)):
		case end.Reason == "OOMKilled":
			return "its pod has run out of memory, so raise its limit or find the container that outgrew its size"
		default:
			return strings.TrimSpace(fmt.Sprintf("its container %s has exited with status %d\n%s", status.Name, end.ExitCode, end.Message))
		}
	}
	if ended(pod) {
		return "its pod has ended"
	}
	return ""
}

func blankOf(pod *corev1.Pod) broker.Blank {
	b := broker.Blank{Name: pod.Labels[claimLabel], Machine: pod.Spec.NodeName, Nominated: pod.Status.NominatedNodeName, Trouble: unschedulable(pod)}
	if ended(pod) || pod.DeletionTimestamp != nil {
		b.Trouble = cmp.Or(pod.Status.Message, "it has ended")
	}
	return b
}

// neighbourOf returns nil for a pod that takes nothing from Bobbin.
func neighbourOf(pod *corev1.Pod, namespace string) *broker.Neighbour {
	n := &broker.Neighbour{Machine: cmp.Or(pod.Spec.NodeName, pod.Status.NominatedNodeName), Nominated: pod.Spec.NodeName == "", Charged: pod.Namespace == namespace}
	if ended(pod) || n.Machine == "" && !n.Charged {
		return nil
	}
	n.Size = counted(pod)
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) { // The first has the sidecars.
		for _, port := range c.Ports {
			if port.HostPort != 0 {
				n.Ports = append(n.Ports, int(port.HostPort))
			}
		}
	}
	return n
}
