package kubernetes

import (
	"cmp"
	"fmt"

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
	spec, first := node.Spec, node.Spec.Containers[0]
	resources := corev1.ResourceRequirements{Requests: listOf(size.Max(b.least)), Limits: corev1.ResourceList{}}
	for kind, request := range resources.Requests {
		// A limit would otherwise be a LimitRange's default, which may be less than the request.
		if _, limited := first.Resources.Limits[kind]; limited || kind == gpus {
			resources.Limits[kind] = request
		}
	}
	labels := with(node.Labels, kubeapi.Labels(b.config.FrameworkName, component))
	labels[claimLabel] = name
	delete(labels, kubeapi.IdleLabel)
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: b.podName(name), Labels: labels},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{
				Name: component, Image: first.Image, ImagePullPolicy: corev1.PullIfNotPresent, Command: []string{"sleep", fmt.Sprint(broker.BlankLife.Seconds())},
				Resources: resources, SecurityContext: first.SecurityContext,
			}},
			RestartPolicy: corev1.RestartPolicyNever, ActiveDeadlineSeconds: seconds(broker.BlankLife), TerminationGracePeriodSeconds: new(int64(0)),
			ServiceAccountName: nodeAccount(b.config), AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			HostNetwork: b.config.Kubernetes.HostNetwork, // That spares it an address.
			Tolerations: spec.Tolerations, PriorityClassName: spec.PriorityClassName, SchedulerName: spec.SchedulerName,
			SecurityContext: spec.SecurityContext, ImagePullSecrets: spec.ImagePullSecrets,
		},
	}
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
