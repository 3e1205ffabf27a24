package kubelet

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// heartbeatInterval is a fifth of the time after which the control plane gives a machine up.
const heartbeatInterval = 2 * time.Second

func (k *Kubelet) register(ctx context.Context, port int) error {
	node := k.Node.DeepCopy()
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(port)
	node.Status.Conditions = healthy()
	_, err := k.client.Nodes().Create(ctx, node, metav1.CreateOptions{})
	return err
}

func healthy() []corev1.NodeCondition {
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason string) corev1.NodeCondition {
		return corev1.NodeCondition{Type: kind, Status: status, Reason: reason, LastHeartbeatTime: now(), LastTransitionTime: now()}
	}
	return []corev1.NodeCondition{
		condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory"),
		condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure"),
		condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID"),
		condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady"),
	}
}

// heartbeat renews the Node's lease, and makes the Node ready again if it has been given up.
func (k *Kubelet) heartbeat(ctx context.Context) error {
	node, err := k.client.Nodes().Get(ctx, k.Node.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	leases := k.client.Leases(corev1.NamespaceNodeLease)
	lease, err := leases.Get(ctx, node.Name, metav1.GetOptions{})
	spec := coordinationv1.LeaseSpec{HolderIdentity: &node.Name, LeaseDurationSeconds: new(int32(10)), RenewTime: new(metav1.NowMicro())}
	if apierrors.IsNotFound(err) {
		_, err = leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: node.Name}, Spec: spec}, metav1.CreateOptions{})
	} else if err == nil {
		lease.Spec = spec
		_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if err == nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Status == corev1.ConditionUnknown }) {
		node.Status.Conditions = healthy()
		_, err = k.client.Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	}
	return err
}

// now has whole seconds, as a time has that comes back from the API server.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }
