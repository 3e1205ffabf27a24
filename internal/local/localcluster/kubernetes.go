package localcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/bobbin-project/bobbin/deploy/helm"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes/kubelet"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// These name Bobbin's place on a local Kubernetes.
const (
	Namespace = "yarn"
	Instance  = "bobbin"
)

// kubernetesConfig takes the place of mesosMaster. A pod's images are ignored here.
func (c *Cluster) kubernetesConfig() string {
	return fmt.Sprintf("kubernetes:\n  kubeconfig: %q\n  namespace: %s\n  image: hadoop\n  bobbinImage: bobbin\n", c.Path("scheduler.kubeconfig"), Namespace)
}

// startKubernetes gives the scheduler and the nodes the rights of the Helm chart, and no others.
func (c *Cluster) startKubernetes(ctx context.Context) (err error) {
	quiet := logrus.New()
	quiet.SetOutput(io.Discard)
	c.Kubernetes, err = localkubernetes.Start(ctx, localkubernetes.Options{Agents: c.agents(), WorkDir: c.Path("kubernetes"), Log: quiet, Binary: c.options.Binary})
	if err != nil {
		return err
	}
	namespace := fmt.Appendf(nil, "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", Namespace)
	for _, manifests := range [][]byte{namespace, helm.SchedulerRights(Instance, Namespace), helm.NodeRights(Instance, Namespace)} {
		if err := c.Kubernetes.Client.Apply(ctx, manifests); err != nil {
			return err
		}
	}
	c.Master, c.pods = c.Kubernetes.Client.Config.Host, followPods(c.Kubernetes.Client)
	scheduler, err := c.Kubernetes.KubeconfigFor(ctx, Namespace, Instance+"-scheduler")
	return errors.Join(err, os.Symlink(scheduler, c.Path("scheduler.kubeconfig")),
		kubelet.WriteKubeconfig(c.Kubernetes.Kubeconfig, c.Kubernetes.Client.Config, Namespace)) // So kubectl needs no --namespace.
}

// machines counts each pod as kube-scheduler does.
func (c *Cluster) machines(ctx context.Context) (agents []Agent, err error) {
	nodes, errNodes := c.Kubernetes.Client.Nodes().List(ctx, metav1.ListOptions{})
	pods, errPods := c.Kubernetes.Client.Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"})
	for _, node := range nodes.Items {
		agent := Agent{ID: node.Name, Host: node.Name, Total: amountOfList(node.Status.Allocatable)}
		for _, pod := range pods.Items {
			if pod.Spec.NodeName == node.Name {
				agent.Allocated = agent.Allocated.Add(Requested(&pod))
			}
		}
		agents = append(agents, agent)
	}
	return agents, errors.Join(errNodes, errPods)
}

// Requested is the cpus and the memory that kube-scheduler counts for a pod.
func Requested(pod *corev1.Pod) resource.Amount {
	return amountOfList(podresource.PodRequests(pod, podresource.PodResourcesOptions{UseStatusResources: true}))
}

func amountOfList(list corev1.ResourceList) resource.Amount {
	return resource.Amount{MilliCPU: list.Cpu().MilliValue(), MemMB: list.Memory().Value() >> 20}
}
