package kubernetes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// claimLabel has a claim's name, by which its fence lets it pass.
const claimLabel = "bobbin/claim"

// blanks makes the pods that run nothing. See the package broker for their uses.
type blanks struct {
	config *conf.Config
	// least is the smallest container that the namespace's LimitRanges allow.
	least resource.Amount
}

// like returns a blank of that size, which the cluster treats as it does the node's pod.
func (b blanks) like(node *corev1.Pod, name, component string, size resource.Amount) *corev1.Pod {
	// A webhook may have put a container before the node's, which in a template may have any name.
	own := node.Spec.Containers[max(0, slices.IndexFunc(node.Spec.Containers, isNode))]
	spec := standing(&node.Spec)
	spec.Containers = []corev1.Container{{
		Name: component, Image: own.Image, ImagePullPolicy: corev1.PullIfNotPresent, Command: []string{"sleep", fmt.Sprint(broker.BlankLife.Seconds())},
		Resources: blankResources(size.Max(b.least)), SecurityContext: own.SecurityContext,
	}}
	spec.RestartPolicy, spec.ActiveDeadlineSeconds, spec.TerminationGracePeriodSeconds = corev1.RestartPolicyNever, seconds(broker.BlankLife), new(int64(0))
	spec.ServiceAccountName, spec.AutomountServiceAccountToken, spec.EnableServiceLinks = nodeAccount(b.config), new(false), new(false)
	spec.HostNetwork = b.config.Kubernetes.HostNetwork // That spares it an address.

	// A service mesh's proxy would give a fence requests, which kube-scheduler has not granted.
	labels := with(with(tolerated(node), kubeapi.Labels(b.config.FrameworkName, component)), map[string]string{claimLabel: name, "sidecar.istio.io/inject": "false"})
	delete(labels, kubeapi.IdleLabel)
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: b.podName(name), Labels: labels, Annotations: map[string]string{"linkerd.io/inject": "disabled"}}, Spec: spec}
}

// standing returns the parts of a pod's spec by which the cluster admits and ranks it.
func standing(spec *corev1.PodSpec) corev1.PodSpec {
	return corev1.PodSpec{
		Tolerations: spec.Tolerations, PriorityClassName: spec.PriorityClassName, SchedulerName: spec.SchedulerName,
		SecurityContext: spec.SecurityContext, ImagePullSecrets: spec.ImagePullSecrets,
	}
}

// blankResources has limits too. A quota may demand them, and a LimitRange's default may be less than the requests.
func blankResources(size resource.Amount) corev1.ResourceRequirements {
	most := size
	if size.MilliCPU > 0 && size.MilliCPU%1000 == 0 {
		most.MilliCPU++ // Otherwise the pod would be Guaranteed, and a kubelet might take whole cores away from others for it.
	}
	return corev1.ResourceRequirements{Requests: listOf(size), Limits: listOf(most)}
}

// tolerated returns the pod's labels, which a site's policy may demand of every pod. It leaves out
// those that the pod's own anti-affinity names, since they would keep its claims off its machine.
func tolerated(pod *corev1.Pod) map[string]string {
	labels := maps.Clone(pod.Labels)
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		for _, term := range a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			selector := cmp.Or(term.LabelSelector, &metav1.LabelSelector{})
			for key := range selector.MatchLabels {
				delete(labels, key)
			}
			for _, rule := range selector.MatchExpressions {
				if rule.Operator == metav1.LabelSelectorOpIn || rule.Operator == metav1.LabelSelectorOpExists {
					delete(labels, rule.Key)
				}
			}
		}
	}
	return labels
}

func (b blanks) podName(name string) string { return b.config.FrameworkName + "-" + name }

// fence is bound at once. kube-scheduler holds each pod against the anti-affinity of those that are there already.
func (b blanks) fence(node *corev1.Pod, w broker.Fence) *corev1.Pod {
	pod := b.like(node, w.Name, fenceComponent, resource.Amount{})
	pod.Spec.NodeName = node.Spec.NodeName
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
		TopologyKey: corev1.LabelHostname, NamespaceSelector: &metav1.LabelSelector{},
		LabelSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: claimLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{w.Claim}}}},
	}}}}
	return pod
}

func (b blanks) claim(node *corev1.Pod, w broker.Claim) *corev1.Pod {
	pod := b.like(node, w.Name, claimComponent, w.Size)
	pin(&pod.Spec, node.Spec.NodeName)
	return pod
}

func (b blanks) ask(w broker.Ask) (*corev1.Pod, error) {
	t, site, err := decodeTemplate(w.Template)
	site.Spec.Containers = site.Spec.Containers[:1]
	site.Spec.Containers[0].Image = t.Image
	pod := b.like(site, w.Name, claimComponent, w.Size)
	pod.Spec.NodeSelector, pod.Spec.Affinity = site.Spec.NodeSelector, &corev1.Affinity{NodeAffinity: cmp.Or(site.Spec.Affinity, &corev1.Affinity{}).NodeAffinity}
	nodes := []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: kubeapi.Labels(b.config.FrameworkName, nodeComponent)}}}
	if w.Apart {
		pod.Spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: nodes}
	}
	if w.Beside {
		pod.Spec.Affinity.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: nodes}
	}
	return pod, err
}
