package kubelet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// These times were measured on a real kubelet.
const (
	// showDelay passes before a decision shows in the status of a pod that has rested.
	showDelay = 10 * time.Millisecond
	// actuateDelay passes from then until the containers have their new resources.
	actuateDelay = 420 * time.Millisecond
	// resizeCycle passes from one resize of a pod until the next decision shows.
	resizeCycle = time.Second
)

// decision is what the kubelet has made of one version of a pod.
type decision struct {
	generation int64
	// allocated is the last version whose requests have fitted.
	allocated *corev1.Pod
	// pending is the reason why newer requests have not, if there are any, and message says more.
	pending, message string
}

// shortage is a resource of which a pod asks for more than is free.
type shortage struct {
	name                      corev1.ResourceName
	requested, used, capacity int64
}

func (s *shortage) String() string {
	return fmt.Sprintf("Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d", s.name, s.requested, s.used, s.capacity)
}

func requests(object *corev1.Pod) corev1.ResourceList {
	list := resourcehelper.PodRequests(object, resourcehelper.PodResourcesOptions{})
	list[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return list
}

// lacks returns nil if the object fits beside what is allocated to the other pods.
func (k *Kubelet) lacks(object *corev1.Pod, others map[types.UID]*pod) *shortage {
	wanted := requests(object)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		amount := func(list corev1.ResourceList) int64 {
			if name == corev1.ResourceCPU {
				return list.Cpu().MilliValue()
			}
			return list.Name(name, resource.DecimalSI).Value()
		}
		s := shortage{name: name, requested: amount(wanted), capacity: amount(k.Node.Status.Allocatable)}
		for uid, other := range others {
			if uid != object.UID && !other.ended {
				s.used += amount(requests(other.decided.allocated))
			}
		}
		if s.requested > s.capacity-s.used {
			return &s
		}
	}
	return nil
}

func sameResources(a, b *corev1.Pod) bool {
	return slices.EqualFunc(a.Spec.Containers, b.Spec.Containers, func(a, b corev1.Container) bool {
		return equality.Semantic.DeepEqual(a.Resources, b.Resources)
	})
}

// allocateResizes decides each open resize at once, as a real kubelet does, whatever kube-scheduler
// has promised meanwhile. Only the status takes its time.
func (k *Kubelet) allocateResizes() {
	// One pod's shrinking may make room for a pod that was passed over.
	for before := -1; before != len(k.resizing); {
		before = len(k.resizing)
		k.resizing = slices.DeleteFunc(k.resizing, func(p *pod) bool { return p.stopping.Err() != nil || p.decide() })
	}
}

// decide reports whether the pod's latest requests are allocated.
func (p *pod) decide() bool {
	d := decision{generation: p.latest.Generation, allocated: p.decided.allocated}
	if sameResources(p.latest, d.allocated) {
		d.allocated = p.latest
	} else if s := p.k.lacks(p.latest, nil); s != nil {
		d.pending, d.message = corev1.PodReasonInfeasible, fmt.Sprintf("Node didn't have enough capacity: %s, requested: %d, capacity: %d", s.name, s.requested, s.capacity)
	} else if s := p.k.lacks(p.latest, p.k.pods); s != nil {
		d.pending, d.message = corev1.PodReasonDeferred, s.String()
	} else {
		d.allocated = p.latest
	}
	if d != p.decided {
		p.decided = d
		p.redecided.Ring()
	}
	return d.pending == ""
}

// showResizes lets the status follow the decisions, at a real kubelet's pace.
func (p *pod) showResizes(ctx context.Context) {
	for delay := actuateDelay; await(ctx, p.redecided) && sleep.For(ctx, showDelay); {
		var resized bool
		p.change(func() { p.shown, resized = p.decided, !sameResources(p.decided.allocated, p.actual) })
		if resized && sleep.For(ctx, delay) {
			p.change(func() { p.actual = p.shown.allocated })
			sleep.For(ctx, resizeCycle-delay)
		}
		// A resize that has had to wait takes a whole cycle.
		if delay = actuateDelay; resized && len(p.redecided) > 0 {
			delay = resizeCycle
		}
	}
}
