//go:build e2e

package kubernetes_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const priorityClasses = `
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: higher}, value: 200}`

// quota returns once the API server enforces it.
func (r *rig) quota(spec string) {
	r.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota, namespace: NAMESPACE}, spec: " + spec + "}")
	require.True(r, r.within("the quota to count", func() bool {
		quota, err := admin.Quotas(r.namespace).Get(r.Context(), "quota", metav1.GetOptions{})
		return err == nil && assert.ObjectsAreEqual(quota.Spec.Hard, quota.Status.Hard) && len(quota.Status.Used) == len(quota.Spec.Hard)
	}))
}

func (r *rig) limitRange(limits string) {
	r.apply("{apiVersion: v1, kind: LimitRange, metadata: {name: range, namespace: NAMESPACE}, spec: {limits: [{type: Container, " + limits + "}]}}")
}

// awaitAsk returns the claim that asks for room, once kube-scheduler has found none for it.
func (r *rig) awaitAsk() (ask version) {
	r.Helper()
	r.await("a pending claim", func() bool {
		return slices.ContainsFunc(r.live("claim"), func(v version) bool { ask = v; return v.unschedulable() })
	})
	return ask
}

func TestTaintBarsANodeUnlessItIsTolerated(t *testing.T) {
	long(t)
	r := newRig(t)
	r.patchMachine(`{"spec": {"taints": [{"key": "batch", "effect": "NoExecute"}, {"key": "slow", "effect": "PreferNoSchedule"}]}}`)
	r.launch()
	assert.Contains(t, r.awaitReason(core.ForNode, reason.Tainted).Message, "tolerates, and finds none among")
	assert.Empty(t, r.made("node"))

	r.customise("spec: {tolerations: [{key: batch, operator: Exists}]}")
	r.start()
	r.cycle(r.awaitRunning(1)[0])
}

func TestNodeWaitsForAMachineThatItsSelectorMatches(t *testing.T) {
	long(t)
	r := newRig(t)
	r.customise("spec: {nodeSelector: {disk: ssd}}")
	r.launch()
	assert.Contains(t, r.awaitReason(core.ForNode, reason.Selector).Message, "node affinity, and finds none among")
	assert.Empty(t, r.made("node"))

	r.patchMachine(`{"metadata": {"labels": {"disk": "ssd"}}}`)
	assert.Equal(t, r.machines[0], r.podOf(r.awaitRunning(1)[0]).Spec.NodeName)
}

func TestPodsOwnAntiAffinityDoesNotStopItsClaims(t *testing.T) {
	long(t)
	r := newRig(t)
	r.customise(`{metadata: {labels: {app: nm, team: data}}, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
		{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: nm}}}]}}}}`)
	r.grow(r.node(), small)
	assert.Equal(t, "data", r.made("claim")[0].Labels["team"])
}

func TestQuotaIsUsedToTheLastMB(t *testing.T) {
	r := newRig(t)
	r.quota("{hard: {requests.cpu: '8', requests.memory: 1356Mi}}")
	other := r.neighbour(100)
	other.Namespace, other.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = r.namespace, quantity.MustParse("1")
	r.house(other)
	n := r.node()
	r.demand(3, small)
	r.awaitLeased(n, small.Times(2))
	assert.Contains(t, r.awaitReason(core.ForContainers, reason.Quota).Message, "needs 500 MB and 1 vcore; the namespace's ResourceQuota allows only 0 MB and 4.8 vcores more")
	assert.Empty(t, r.live("claim"), "no machine would help")

	first := r.recordOf(n).Orders.Leases[0].ID
	r.letGo(first)
	r.await("the next lease to take its place", func() bool {
		leases := r.recordOf(n).Orders.Leases
		return len(leases) == 2 && leases[0].ID != first
	})
	r.awaitLeased(n, small.Times(2))

	r.quota("{hard: {requests.cpu: '8', requests.memory: 1856Mi}}")
	r.awaitLeased(n, small.Times(3))
}

func TestQuotaThatOnlyTheServerKnowsGivesTheReasonQuota(t *testing.T) {
	long(t)
	t.Parallel()
	for name, spec := range map[string]string{
		"scoped":    "{hard: {requests.memory: 600Mi}, scopes: [NotTerminating]}",
		"pod count": "{hard: {pods: '1'}}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.quota(spec)
			n := r.node()
			r.demand(1, small)
			r.awaitReason(core.ForContainers, reason.Quota)
			event := r.awaitEvent(n, "LeaseRefused")
			assert.Equal(t, corev1.EventTypeWarning, event.Type)
			assert.Contains(t, event.Message, "exceeded quota")
			r.awaitLeased(n, resource.Amount{})
		})
	}
	t.Run("node", func(t *testing.T) {
		r := newRig(t)
		r.quota("{hard: {pods: '0'}}")
		r.launch()
		assert.Contains(t, r.awaitReason(core.ForNode, reason.Quota).Message, "exceeded quota")
	})
}

func TestLimitRangesDefaultCapsANode(t *testing.T) {
	long(t)
	r := newRig(t)
	r.limitRange("default: {cpu: 2200m, memory: 1256Mi}, min: {cpu: 50m, memory: 128Mi}")
	n := r.node()
	tiny := r.grow(n, resource.Of(0, 64)) // Its fence and its claim would be below the minimum.
	r.letGo(tiny)
	r.awaitEnd(tiny)

	r.demand(3, small)
	r.awaitLeased(n, small.Times(2)) // The requests now equal the limits, which must not change the pod's class.
	assert.Contains(t, r.awaitReason(core.ForContainers, reason.PodLimit).Message, "has leased 1000 MB and 2 vcores, and its pod's limits allow 1000 MB and 2 vcores")
}

func TestLimitRangeThatRefusesThePodIsNamed(t *testing.T) {
	long(t)
	t.Parallel()
	for limits, words := range map[string]string{
		"max: {memory: 1Gi}": "maximum memory usage per Container is 1Gi",
		"min: {memory: 1Gi}": "minimum memory usage per Container is 1Gi",
	} {
		t.Run(limits[:3], func(t *testing.T) {
			r := newRig(t)
			r.limitRange(limits)
			r.customise("spec: {containers: [{name: node, resources: {limits: {memory: 2Gi}}}]}")
			r.launch()
			assert.Contains(t, r.awaitReason(core.ForNode, reason.PodLimit).Message, words)
		})
	}
}

func TestNodeGrowsUnderALimitRangesRatio(t *testing.T) {
	long(t)
	r := newRig(t)
	r.limitRange("maxLimitRequestRatio: {cpu: '20', memory: '8'}")
	r.customise("spec: {containers: [{name: node, resources: {limits: {cpu: '2', memory: 2Gi}}}]}")
	r.grow(r.node(), small)
}

func TestDemandOfHigherPriorityPreemptsANeighbour(t *testing.T) {
	r := newRig(t)
	r.apply(priorityClasses)
	r.customise("spec: {priorityClassName: high}")
	n := r.node()
	victim := r.house(r.neighbour(freeMB))
	// A controller would make such a successor, which must not get the room that was cleared.
	successor := r.create(r.neighbour(freeMB))
	r.await("the successor to be pending", func() bool { return successor().unschedulable() })
	r.demand(1, small)
	r.awaitLeased(n, small)
	assert.True(t, victim().gone)
	assert.Equal(t, corev1.PodReasonPreemptionByScheduler, victim().condition(corev1.DisruptionTarget).Reason)
	assert.Empty(t, successor().Spec.NodeName)
	r.await("the claims to go", func() bool { return len(r.live("claim")) == 0 })
}

func TestRoomThatIsNominatedIsLeftAlone(t *testing.T) {
	long(t)
	r := newRig(t)
	r.apply(priorityClasses)
	r.customise("spec: {priorityClassName: high}")
	n := r.node()
	slow := r.neighbour(1000)
	slow.Spec.TerminationGracePeriodSeconds, slow.Spec.Containers[0].Command = new(int64(600)), []string{"sh", "-c", "trap '' TERM; echo ready; sleep 600"}
	r.house(slow)
	r.await("the neighbour to ignore SIGTERM", func() bool {
		output, err := admin.Core.Get().Namespace(slow.Namespace).Resource("pods").Name(slow.Name).SubResource("log").DoRaw(r.Context())
		return err == nil && len(output) > 0
	})
	urgent := r.neighbour(1800)
	urgent.Spec.PriorityClassName = "higher"
	last := r.create(urgent)
	r.await("the room to be promised", func() bool { return r.room(r.machines[0]).Promised.MemMB == 1000 })

	r.demand(1, small)
	assert.Contains(t, r.awaitReason(core.ForContainers, reason.Outranked).Message, "is promised 1000 MB")
	r.remove(slow, 0)
	r.await("the urgent pod to arrive", func() bool { return last().judged() })
	assert.False(t, last().rejected())
	assert.Empty(t, r.recordOf(n).Orders.Leases)
	assert.Empty(t, r.made("fence"))
}

func TestPodsPassTheRestrictedLevelOnThePodsNetwork(t *testing.T) {
	r := newRig(t)
	r.apply("{apiVersion: v1, kind: Namespace, metadata: {name: NAMESPACE, labels: {pod-security.kubernetes.io/enforce: restricted}}}")
	r.config.Kubernetes.HostNetwork = false
	r.launch()
	assert.Contains(t, r.awaitReason(core.ForNode, reason.NotAdmitted).Message, `violates PodSecurity "restricted`)

	r.customise(`spec: {securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}},
  containers: [{name: node, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}`)
	r.start()
	n := r.awaitRunning(1)[0]
	assert.Equal(t, fmt.Sprint(r.podOf(n).Status.PodIP, ":", n.Launch.Ports[nodePort]), n.Address)
	r.grow(n, small)
	r.flex(core.Flex{Profile: "zero", By: 1})
	r.awaitAsk()
	for _, component := range []string{"node", "fence", "claim"} {
		assert.NotEmpty(t, r.made(component), component)
	}
}

func TestCordonDrainsANodeWhoseEvictionIsHeldBack(t *testing.T) {
	r := newRig(t)
	n := r.node()
	lease := r.grow(n, small)
	r.await("the pod to be busy", func() bool { return !r.recordOf(n).Idle })

	r.patchMachine(`{"spec": {"unschedulable": true}}`)
	name := r.podOf(n).Name
	err := admin.Core.Post().Namespace(r.namespace).Resource("pods").Name(name).SubResource("eviction").MaxRetries(0).SetHeader("Content-Type", "application/json").
		Body(fmt.Appendf(nil, `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, name)).Do(t.Context()).Error()
	assert.True(t, apierrors.IsTooManyRequests(err), err)
	assert.Contains(t, r.awaitEvent(n, "Draining").Message, "it drains for at most 10m")
	r.await("the executor to drain", func() bool { return r.status(n.ID).State == core.TaskKilling })
	assert.Contains(t, r.awaitReason(core.ForNode, reason.Unschedulable).Message, "is not removing, and finds none among")
	assert.Equal(t, r.addMachine(machineSize), r.awaitRunning(1)[0].Launch.Agent)
	assert.False(t, r.ended(n.ID), "its container still runs")

	r.letGo(lease)
	assert.Contains(t, r.awaitEnd(n.ID).Message, "it has drained")
	r.await("the pod to go", func() bool { return r.podOf(n).gone })
}

func TestNodeThatFitsNowhereAsksForAMachine(t *testing.T) {
	long(t)
	r := newRig(t)
	r.node()
	r.flex(core.Flex{Profile: "zero", By: 1})
	ask := r.awaitAsk()
	assert.Nil(t, ask.Spec.Affinity.NodeAffinity, "an autoscaler adds no machine for a pod that is pinned")
	assert.Equal(t, r.site.Spec.NodeSelector, ask.Spec.NodeSelector)
	assert.Equal(t, "256Mi", ask.Spec.Containers[0].Resources.Requests.Memory().String())

	added := r.addMachine(machineSize)
	assert.Equal(t, added, r.awaitRunning(2)[1].Launch.Agent)
	r.await("the claim to go", func() bool { return len(r.live("claim")) == 0 })
}

func TestProfilesGPUsAreRequested(t *testing.T) {
	long(t)
	t.Parallel()
	r := bareRig(t)
	r.install()
	r.addMachine("cpus:8;mem:4096;gpus:2")
	other := r.neighbour(1)
	other.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"nvidia.com/gpu": quantity.MustParse("1")}
	r.house(other)
	r.start()
	r.flex(core.Flex{Profile: "gpu", By: 2})
	n := r.awaitRunning(1)[0]
	assert.Equal(t, "1", r.podOf(n).Spec.Containers[0].Resources.Limits.Name("nvidia.com/gpu", "").String())
	r.awaitReason(core.ForNode, reason.ClusterFull)
	assert.Equal(t, "1", r.awaitAsk().Spec.Containers[0].Resources.Requests.Name("nvidia.com/gpu", "").String())
	r.grow(n, small)

	r.remove(other, 0)
	r.awaitRunning(2)
}
