package kubernetes

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// Machine is a Node that is Ready, as `bobbin doctor` needs to know it.
type Machine struct {
	placement.Host
	Total   resource.Amount
	Ports   resource.PortRange
	Version string // It is the kubelet's.
	// Barred says why the executor's pods cannot go there, if that is so.
	Barred reason.Reason
}

// Machines lists those that are Ready.
func Machines(ctx context.Context, config *conf.Config, executor conf.Executor) (machines []Machine, err error) {
	client, template, err := prepare(config, executor)
	if err != nil {
		return nil, err
	}
	list, err := client.Nodes().List(ctx, metav1.ListOptions{})
	var w wishes
	for _, node := range list.Items {
		if m := w.machineOf(&node); m.Ready {
			machines = append(machines, Machine{m.Host, m.Total, m.Ports, node.Status.NodeInfo.KubeletVersion, m.Bars(template)})
		}
	}
	return machines, err
}

// CheckPod has the API server judge the pod of a node of size zero, and creates nothing.
func CheckPod(ctx context.Context, config *conf.Config, executor conf.Executor) error {
	client, template, err := prepare(config, executor)
	if err != nil {
		return err
	}
	id, size := task.NodeID("doctor", uuid.NewString()), resource.Of(executor.CPUs+executor.NodeManager.CPUs, executor.JVMMaxMemoryMB+executor.NodeManager.JVMMaxMemoryMB)
	pod, _, err := nodePod(config, broker.Launch{
		Task:   core.Task{ID: id, Resources: resource.Pool{{Amount: size}}, Node: &core.Node{Launch: &core.Launch{Agent: "any", Template: template}}},
		Orders: record.Orders{ID: id, Base: size},
	})
	if err != nil {
		return err
	}
	namespace := config.Kubernetes.Namespace
	if _, err := client.ServiceAccounts(namespace).Get(ctx, pod.Spec.ServiceAccountName, metav1.GetOptions{}); err != nil {
		pod.Spec.ServiceAccountName = "" // The scheduler has yet to make it.
	}
	_, err = client.Pods(namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

func prepare(config *conf.Config, executor conf.Executor) (client *kubeapi.Client, encoded []byte, err error) {
	encoded, errTemplate := encodeTemplate(config, executor)
	client, errClient := kubeapi.Open(config.Kubernetes.Kubeconfig)
	return client, encoded, cmp.Or(errTemplate, errClient)
}
