package kubernetes

import (
	corev1 "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// gpus is what NVIDIA's device plugin calls them, which is the only kind that YARN can isolate.
	gpus = corev1.ResourceName("nvidia.com/gpu")
	mb   = 1 << 20
	// boundless stands for a resource that has no limit.
	boundless = 1 << 40
)

// taken converts what a pod asks for, and rounds up.
func taken(list corev1.ResourceList) resource.Amount {
	gpu := list[gpus]
	return resource.Amount{MilliCPU: list.Cpu().MilliValue(), MemMB: (list.Memory().Value() + mb - 1) / mb, Other: resource.Count(resource.GPU, gpu.Value())}
}

// given converts what a machine has, and rounds down.
func given(list corev1.ResourceList) resource.Amount {
	amount := taken(list)
	amount.MemMB = list.Memory().Value() / mb
	return amount
}

// limit converts the cpus and the memory of a list that may lack either. It returns nil if it lacks both.
func limit(list corev1.ResourceList, cpu, memory corev1.ResourceName) *resource.Amount {
	most := resource.Amount{MilliCPU: boundless, MemMB: boundless}
	cpus, hasCPUs := list[cpu]
	bytes, hasMemory := list[memory]
	if hasCPUs {
		most.MilliCPU = min(cpus.MilliValue(), boundless)
	}
	if hasMemory {
		most.MemMB = bytes.Value() / mb
	}
	if !hasCPUs && !hasMemory {
		return nil
	}
	return &most
}

// listOf names cpu and memory even if they are zero, since a quota may demand that, and a LimitRange would fill them in.
func listOf(amount resource.Amount) corev1.ResourceList {
	list := corev1.ResourceList{
		corev1.ResourceCPU:    *quantity.NewMilliQuantity(amount.MilliCPU, quantity.DecimalSI),
		corev1.ResourceMemory: *quantity.NewQuantity(amount.MemMB*mb, quantity.BinarySI),
	}
	if n := amount.Other.Get(resource.GPU); n > 0 {
		list[gpus] = *quantity.NewQuantity(n, quantity.DecimalSI)
	}
	return list
}
