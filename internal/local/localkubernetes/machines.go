package localkubernetes

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes/kubelet"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/resources"
)

// AddMachine returns once the new machine takes pods.
func (c *Cluster) AddMachine(ctx context.Context, agent localmesos.Agent) error {
	nodes, err := nodesOf([]localmesos.Agent{agent})
	if err != nil {
		return err
	}
	return c.join(ctx, nodes...)
}

// RemoveMachine kills the machine's processes and deletes its Node, as when a cloud takes it
// away. Its pods stay in the API until kube-controller-manager collects them, in about a minute.
func (c *Cluster) RemoveMachine(ctx context.Context, hostname string) error {
	return c.onMachine(hostname, func(k *kubelet.Kubelet) error {
		k.Close()
		delete(c.kubelets, hostname)
		return c.Client.Nodes().Delete(ctx, hostname, metav1.DeleteOptions{})
	})
}

// join starts a kubelet for each Node, and waits for its first taint to go, which says that it is not ready.
func (c *Cluster) join(ctx context.Context, nodes ...*corev1.Node) error {
	for _, node := range nodes {
		k, err := kubelet.Start(ctx, kubelet.Options{Node: node, Config: c.Client.Config, Dir: filepath.Join(c.dir, "pods"), Bin: c.private("bin"), Log: c.log})
		if err != nil {
			return fmt.Errorf("machine %s: %w", node.Name, err)
		}
		c.mu.Lock()
		c.kubelets[node.Name] = k
		c.mu.Unlock()
	}
	return c.await(ctx, "kube-controller-manager", "the machines to be ready", func(ctx context.Context) error {
		for _, node := range nodes {
			node, err := c.Client.Nodes().Get(ctx, node.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			if len(node.Spec.Taints) > 0 {
				return fmt.Errorf("%s has the taint %s", node.Name, node.Spec.Taints[0].Key)
			}
		}
		return nil
	})
}

func nodesOf(agents []localmesos.Agent) (nodes []*corev1.Node, err error) {
	for _, agent := range agents {
		node, err := nodeOf(agent)
		if slices.ContainsFunc(nodes, func(other *corev1.Node) bool { return other.Name == agent.Hostname }) {
			err = errors.New("hostname: it is listed twice: give each machine an address of its own, such as 127.0.0.2 and 127.0.0.3")
		}
		if err != nil {
			return nil, fmt.Errorf("machine %s: %w", agent.Hostname, err)
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func nodeOf(agent localmesos.Agent) (*corev1.Node, error) {
	address := agent.Hostname
	if address == "localhost" {
		address = loopback
	}
	if ip, err := netip.ParseAddr(address); err != nil || !ip.Is4() || !ip.IsLoopback() {
		return nil, errors.New("hostname: it must be localhost or 127.x.y.z")
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: agent.Hostname, Labels: map[string]string{
		corev1.LabelHostname: agent.Hostname, corev1.LabelOSStable: runtime.GOOS, corev1.LabelArchStable: runtime.GOARCH,
	}}}
	for attribute := range strings.FieldsFuncSeq(agent.Attributes, func(r rune) bool { return r == ';' || r == '\n' }) {
		if name, value, _ := strings.Cut(strings.ReplaceAll(attribute, " ", ""), ":"); name != "" {
			node.Labels[name] = value
		}
	}
	if faults := metavalidation.ValidateLabels(node.Labels, field.NewPath("attributes")); len(faults) > 0 {
		return nil, faults.ToAggregate()
	}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}, {Type: corev1.NodeHostName, Address: agent.Hostname}}
	node.Status.NodeInfo = corev1.NodeSystemInfo{KubeletVersion: "v" + version, OperatingSystem: runtime.GOOS, Architecture: runtime.GOARCH}
	if err := setResources(node, agent.Resources); err != nil {
		return nil, fmt.Errorf("resources: %w", err)
	}
	return node, nil
}

// setResources sums over all roles, which Kubernetes does not have.
func setResources(node *corev1.Node, text string) error {
	set, err := resources.Parse(text, false)
	if err != nil {
		return err
	}
	room := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")}
	for name, as := range map[string]struct {
		name corev1.ResourceName
		unit string
	}{"cpus": {corev1.ResourceCPU, ""}, "mem": {corev1.ResourceMemory, "Mi"}, "disk": {corev1.ResourceEphemeralStorage, "Mi"}, "gpus": {"nvidia.com/gpu", ""}} {
		if amount := set.Scalar(name); amount > 0 {
			room[as.name] = resource.MustParse(strconv.FormatFloat(amount, 'f', -1, 64) + as.unit)
		}
	}
	node.Status.Capacity, node.Status.Allocatable = room, room
	for _, r := range set.List(resources.Refined, "") {
		for _, ports := range r.GetRanges().GetRange() {
			if r.GetName() != "ports" {
				continue
			}
			if node.Annotations != nil {
				return errors.New("a machine has one range of ports: write it like ports:[31000-31099]")
			}
			node.Annotations = map[string]string{kubeapi.PortsKey: fmt.Sprintf("%d-%d", ports.GetBegin(), ports.GetEnd())}
		}
	}
	return nil
}
