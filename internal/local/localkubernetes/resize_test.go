//go:build e2e

package localkubernetes_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestKubeletResizesBothWaysWithoutARestartAndOnceASecond(t *testing.T) {
	r := parallelRig(t)
	before := r.start("a")
	began := time.Now()
	r.resize("a", 60)
	r.await("a", r.allocated(60))
	r.resize("a", 20)
	r.await("a", r.allocated(20))
	assert.Greater(t, time.Since(began), 500*time.Millisecond)
	after := r.await("a", r.actual(20))
	assert.Equal(t, before.Status.ContainerStatuses[0].ContainerID, after.Status.ContainerStatuses[0].ContainerID)
	assert.Equal(t, after.Generation, after.Status.ObservedGeneration)
}

func TestKubeletDefersAResizeWhichThenBlocksOthersUntilRoomComesFree(t *testing.T) {
	r := parallelRig(t)
	r.bind("neighbour", 50)
	r.start("a")
	r.resize("a", 70)
	assert.True(t, r.allocated(10)(r.await("a", deferred)))
	r.create(r.pod("small", 10, idle))
	r.await("small", unschedulable)
	r.delete("neighbour", 0)
	assert.False(t, deferred(r.await("a", r.actual(70))))
	r.await("small", in(corev1.PodRunning))
}

func TestKubeletsShrinkMakesRoomForADeferredResizeAndAPendingPod(t *testing.T) {
	r := parallelRig(t)
	r.bind("big", 80)
	r.start("a")
	r.await("big", in(corev1.PodRunning))
	r.resize("a", 40)
	r.await("a", deferred)
	r.create(r.pod("pending", 40, idle))
	r.await("pending", unschedulable)
	r.resize("big", 10)
	r.await("a", r.allocated(40))
	r.await("pending", in(corev1.PodRunning))
}

func TestKubeletCallsAResizeBeyondTheMachineInfeasibleUntilItIsWithdrawn(t *testing.T) {
	r := parallelRig(t)
	r.start("a")
	r.resize("a", 10000)
	r.await("a", infeasible)
	r.resize("a", 10)
	assert.True(t, r.allocated(10)(r.await("a", func(pod *corev1.Pod) bool { return !infeasible(pod) })))
}

// This is the race with kube-scheduler, in the order that harms the neighbour.
func TestKubeletRejectsAPodThatIsBoundJustAfterAResize(t *testing.T) {
	r := parallelRig(t)
	r.start("a")
	r.resize("a", 60)
	r.bind("neighbour", 60)
	assert.Equal(t, "OutOfmemory", r.await("neighbour", in(corev1.PodFailed)).Status.Reason)
	r.await("a", r.allocated(60))

	greedy := r.pod("greedy", 1, idle)
	greedy.Spec.NodeName, greedy.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = r.machine, resource.MustParse("10000")
	r.create(greedy)
	assert.Equal(t, "OutOfcpu", r.await("greedy", in(corev1.PodFailed)).Status.Reason)
}

func TestKubeletGivesAClaimsRoomToTheResizeAndNotToANeighbour(t *testing.T) {
	r := parallelRig(t)
	r.start("a")
	r.create(r.pod("claim", 60, idle))
	r.await("claim", func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" })
	r.create(r.pod("neighbour", 60, idle))
	r.await("neighbour", unschedulable)
	r.resize("a", 70)
	r.delete("claim", 0)
	r.await("a", r.actual(70))
	r.await("neighbour", unschedulable)
}

func TestKubeletFreesARemovedPodsRoomAtOnce(t *testing.T) {
	r := parallelRig(t)
	r.create(r.pod("stubborn", 90, "trap '' TERM; echo up; sleep 600"))
	r.awaitLog("stubborn", "up")
	r.delete("stubborn", 0)
	r.bind("next", 90)
	pod := r.await("next", func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodPending })
	assert.Equal(t, corev1.PodRunning, pod.Status.Phase, pod.Status.Message)
}

func TestKubeletNeverSeesTheResizesThatTheAPIServerRefuses(t *testing.T) {
	r := parallelRig(t)
	stale := r.start("a").ResourceVersion
	pod, err := r.patchResize("a", `"annotations": {"note": "x"}`, r.request(20))
	require.NoError(t, err)
	assert.NotContains(t, pod.Annotations, "note")

	_, err = r.patchResize("a", fmt.Sprintf(`"resourceVersion": %q`, stale), r.request(30))
	assert.True(t, apierrors.IsConflict(err), err)
	_, err = r.patchResize("a", "", `"requests": {"nvidia.com/gpu": "1"}, "limits": {"nvidia.com/gpu": "1"}`)
	assert.True(t, apierrors.IsInvalid(err), err)
	_, err = r.patchResize("a", "", `"requests": {"cpu": "1", "memory": "1Gi"}, "limits": {"cpu": "1", "memory": "1Gi"}`)
	assert.ErrorContains(t, err, "QOS")

	hard := corev1.ResourceList{corev1.ResourceRequestsMemory: *resource.NewQuantity(50*r.percent, resource.BinarySI)}
	_, err = client.Quotas(r.namespace).Create(t.Context(), &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "q"}, Spec: corev1.ResourceQuotaSpec{Hard: hard}}, metav1.CreateOptions{})
	require.NoError(t, err)
	r.eventually(func(t *assert.CollectT) { // The quota counts once its controller has seen it.
		_, err := r.pods.Create(r.Context(), r.pod("probe", 60, idle), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		assert.ErrorContains(t, err, "exceeded quota")
	})
	_, err = r.patchResize("a", "", r.request(60))
	assert.True(t, apierrors.IsForbidden(err), err)
}
