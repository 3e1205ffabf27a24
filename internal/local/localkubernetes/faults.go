package localkubernetes

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/internal/local/localkubernetes/kubelet"
)

// Silence parts a machine's kubelet from the API server, so that its Node is not ready after
// about 10 s. Its pods run on, and can still reach the API server themselves.
func (c *Cluster) Silence(hostname string) error {
	return c.onMachine(hostname, func(k *kubelet.Kubelet) error { k.SetSilent(true); return nil })
}

// Resume undoes Silence.
func (c *Cluster) Resume(hostname string) error {
	return c.onMachine(hostname, func(k *kubelet.Kubelet) error { k.SetSilent(false); return nil })
}

// OOMKill kills all processes of a pod's running containers, which end as OOMKilled.
func (c *Cluster) OOMKill(ctx context.Context, namespace, name string) error {
	pod, err := c.Client.Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return c.onMachine(pod.Spec.NodeName, func(k *kubelet.Kubelet) error { return k.OOMKill(pod.UID) })
}

// Evict ends a pod as a kubelet does that is short of memory: with a second's grace, and
// whatever its disruption budget says. The pod stays, as Failed with the reason Evicted.
func (c *Cluster) Evict(ctx context.Context, namespace, name string) error {
	pod, err := c.Client.Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return c.onMachine(pod.Spec.NodeName, func(k *kubelet.Kubelet) error { return k.Evict(pod.UID) })
}

func (c *Cluster) onMachine(hostname string, do func(*kubelet.Kubelet) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if k := c.kubelets[hostname]; k != nil {
		return do(k)
	}
	return fmt.Errorf("the cluster has no machine %q", hostname)
}
