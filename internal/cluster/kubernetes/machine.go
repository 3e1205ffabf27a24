package kubernetes

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// defaultPorts lie below those of NodePort services, and below the ephemeral ones.
var defaultPorts = resource.PortRange{First: 28000, Last: 28999}

// leaving are the taints with which the Cluster Autoscaler and Karpenter announce a machine's end, in place of a cordon.
var leaving = []string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"}

// wishes keeps, for each template, what its pods ask of a machine. It is safe for concurrent use.
type wishes struct{ byTemplate sync.Map }

type wish struct {
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
}

func (w *wishes) of(template []byte) wish {
	if known, ok := w.byTemplate.Load(string(template)); ok {
		return known.(wish)
	}
	_, pod, _ := decodeTemplate(template) // An adopted node has none, and so no wish.
	made := wish{nodeaffinity.GetRequiredNodeAffinity(pod), pod.Spec.Tolerations}
	w.byTemplate.Store(string(template), made)
	return made
}

// machineOf keeps no more of the Node than its name, labels and taints.
func (w *wishes) machineOf(node *corev1.Node) broker.Machine {
	m := broker.Machine{
		Name: node.Name, Host: hostOf(node), Total: given(node.Status.Allocatable), Slots: int(node.Status.Allocatable.Pods().Value()), Ports: defaultPorts,
		Ready: slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}),
	}
	var ports resource.PortRange
	if _, err := fmt.Sscanf(node.Annotations[kubeapi.PortsKey], "%d-%d", &ports.First, &ports.Last); err == nil && 0 < ports.First && ports.First <= ports.Last && ports.Last < 1<<16 {
		m.Ports = ports
	}

	labelled, taints := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}}, node.Spec.Taints
	cordoned := node.Spec.Unschedulable || slices.ContainsFunc(taints, func(t corev1.Taint) bool { return slices.Contains(leaving, t.Key) })
	windows := node.Labels[corev1.LabelOSStable] == string(corev1.Windows) // Such a machine need have no taint.
	m.Bars = func(template []byte) reason.Reason {
		if cordoned {
			return reason.Unschedulable
		}
		wish := w.of(template)
		if matches, _ := wish.affinity.Match(labelled); !matches || windows { // A selector that is not valid matches nothing.
			return reason.Selector
		}
		hard := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
		if _, tainted := scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, taints, wish.tolerations, hard, true); tainted {
			return reason.Tainted
		}
		return reason.None
	}
	return m
}

// hostOf prefers the name that a cloud's DNS has for the machine. Its labels are its attributes.
func hostOf(node *corev1.Node) placement.Host {
	host := placement.Host{Name: node.Name, Attributes: make(map[string][]string, len(node.Labels))}
	if i := slices.IndexFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == corev1.NodeInternalDNS }); i >= 0 {
		host.Name = node.Status.Addresses[i].Address
	}
	for name, value := range node.Labels {
		host.Attributes[strings.ToLower(name)] = []string{value}
	}
	return host
}
