//go:build e2e

package helm_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/bobbin-project/bobbin/deploy/helm"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
)

// nodePod takes a name, a namespace, and more of the spec.
const nodePod = `
apiVersion: v1
kind: Pod
metadata:
  name: %s
  namespace: %s
  labels: {app.kubernetes.io/name: bobbin, app.kubernetes.io/instance: b, app.kubernetes.io/component: node}
  annotations: {bobbin/orders: first}
spec:
  serviceAccountName: b-node
  terminationGracePeriodSeconds: 1
  containers:
    - name: node
      image: hadoop
      command: [sleep, "600"]
      resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 4Gi}}
  %s
`

func installRights(t *testing.T, namespace string) {
	newNamespace(t, namespace, "baseline")
	apply(t, "%s---\n%s", helm.NodeRights("b", namespace), helm.SchedulerRights("b", namespace))
}

// clientOf has a token of the account. The flags are those of "kubectl create token".
func clientOf(t *testing.T, namespace, account string, flags ...string) *kubeapi.Client {
	config := rest.AnonymousClientConfig(kubernetes.Client.Config)
	config.BearerToken = run(t, "kubectl", append([]string{"-n", namespace, "create", "token", account}, flags...)...)
	client, err := kubeapi.New(config)
	require.NoError(t, err)
	return client
}

func assertForbidden(t *testing.T, err error, cause string) {
	t.Helper()
	assert.True(t, apierrors.IsForbidden(err), "not forbidden: %v", err)
	assert.ErrorContains(t, err, cause)
}

func TestNodeMayOnlyReportOnItsOwnPodAndShrinkIt(t *testing.T) {
	t.Parallel()
	const namespace = "node-rights"
	installRights(t, namespace)
	// The stand-in for a kubelet runs no sidecar, so this pod stays behind a gate.
	apply(t, nodePod, "own", namespace, `schedulingGates: [{name: example.com/never}]
  initContainers: [{name: side, image: side, restartPolicy: Always, resources: {requests: {cpu: "1"}}}]`)
	apply(t, nodePod, "other", namespace, "")
	apply(t, "{apiVersion: v1, kind: Secret, metadata: {name: own, namespace: %s}}", namespace)
	ctx, node := t.Context(), clientOf(t, namespace, "b-node", "--bound-object-kind=Pod", "--bound-object-name=own")
	pods := node.Pods(namespace)
	patch := func(name, body string, subresource ...string) (*corev1.Pod, error) {
		return pods.Patch(ctx, name, types.StrategicMergePatchType, []byte(body), metav1.PatchOptions{}, subresource...)
	}
	resources := func(body string) string {
		return fmt.Sprintf(`{"spec": {"containers": [{"name": "node", "resources": %s}]}}`, body)
	}
	const (
		report                             = `{"metadata": {"annotations": {"bobbin/report": "done"}, "labels": {"bobbin/idle": "true"}}}`
		notOwn, metadata, spec, notLowered = "only the pod that its token is bound to", "of its pod's metadata", "of its pod's spec", "only lower"
	)
	await(t, "the policy to be in force", func(t *assert.CollectT) {
		_, err := pods.Patch(ctx, "other", types.MergePatchType, []byte(report), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		assert.ErrorContains(t, err, notOwn)
	})

	pod, err := patch("own", report)
	require.NoError(t, err)
	assert.Equal(t, "done", pod.Annotations[kubeapi.ReportKey])
	assert.Equal(t, "true", pod.Labels[kubeapi.IdleLabel])
	pod, err = patch("own", `{"metadata": {"labels": {"bobbin/idle": null}}}`)
	require.NoError(t, err)
	assert.NotContains(t, pod.Labels, kubeapi.IdleLabel)
	// As text, each of these amounts is greater than the one before.
	pod, err = patch("own", resources(`{"requests": {"cpu": "500m", "memory": "512Mi"}}`), "resize")
	require.NoError(t, err)
	assert.Equal(t, "512Mi", pod.Spec.Containers[0].Resources.Requests.Memory().String())
	own, err := pods.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=own"})
	require.NoError(t, err)
	assert.Len(t, own.Items, 1)

	for name, c := range map[string]struct{ body, cause string }{
		"change its orders":  {`{"metadata": {"annotations": {"bobbin/orders": "second"}}}`, metadata},
		"remove its orders":  {`{"metadata": {"annotations": null}}`, metadata},
		"add an annotation":  {`{"metadata": {"annotations": {"a": "b"}}}`, metadata},
		"add a label":        {`{"metadata": {"labels": {"a": "b"}}}`, metadata},
		"change a label":     {`{"metadata": {"labels": {"app.kubernetes.io/component": "scheduler"}}}`, metadata},
		"remove a label":     {`{"metadata": {"labels": {"app.kubernetes.io/component": null}}}`, metadata},
		"add a finalizer":    {`{"metadata": {"finalizers": ["example.com/stay"]}}`, metadata},
		"add an owner":       {`{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "x", "uid": "1"}]}}`, metadata},
		"change its image":   {`{"spec": {"containers": [{"name": "node", "image": "other"}]}}`, spec},
		"give it a deadline": {`{"spec": {"activeDeadlineSeconds": 1000}}`, spec},
		"remove its gate":    {`{"spec": {"schedulingGates": null}}`, spec},
	} {
		t.Run("cannot "+name, func(t *testing.T) {
			_, err := patch("own", c.body)
			assertForbidden(t, err, c.cause)
		})
	}
	for name, c := range map[string]struct{ body, cause string }{
		"grow back":             {resources(`{"requests": {"memory": "1Gi"}}`), notLowered},
		"trade memory for cpus": {resources(`{"requests": {"cpu": "501m", "memory": "1Mi"}}`), notLowered},
		"grow by a default":     {resources(`{"requests": {"memory": null}}`), notLowered},
		"raise a limit":         {resources(`{"limits": {"memory": "8Gi"}}`), spec},
		"lower a limit":         {resources(`{"limits": {"memory": "2Gi"}}`), spec},
		"add a limit":           {resources(`{"limits": {"cpu": "2"}}`), spec},
		"resize a sidecar":      {`{"spec": {"initContainers": [{"name": "side", "resources": {"requests": {"cpu": "2"}}}]}}`, spec},
	} {
		t.Run("cannot "+name, func(t *testing.T) {
			_, err := patch("own", c.body, "resize")
			assertForbidden(t, err, c.cause)
		})
	}

	// Kubernetes 1.34 refuses this one itself, before it asks the policy.
	_, err = patch("own", `{"spec": {"containers": [{"name": "node", "resizePolicy": [{"resourceName": "cpu", "restartPolicy": "RestartContainer"}]}]}}`, "resize")
	assert.Regexp(t, "only cpu and memory resources are mutable|"+spec, err)

	_, err = patch("other", resources(`{"requests": {"memory": "512Mi"}}`), "resize")
	assertForbidden(t, err, notOwn)
	_, err = clientOf(t, namespace, "b-node").Pods(namespace).Patch(ctx, "own", types.MergePatchType, []byte(report), metav1.PatchOptions{})
	assertForbidden(t, err, notOwn)
	_, err = patch("own", `{"status": {"phase": "Failed"}}`, "status")
	assertForbidden(t, err, "cannot patch")
	assertForbidden(t, pods.Delete(ctx, "other", metav1.DeleteOptions{}), "cannot delete")
	_, err = pods.Create(ctx, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "new"}, Spec: pod.Spec}, metav1.CreateOptions{})
	assertForbidden(t, err, "cannot create")
	assertForbidden(t, node.Apply(ctx, fmt.Appendf(nil, nodePod, "new", namespace, "")), "forbidden") // That is a patch which creates.
	_, err = node.Secrets(namespace).Get(ctx, "own", metav1.GetOptions{})
	assertForbidden(t, err, "cannot get")
	_, err = node.Pods("").List(ctx, metav1.ListOptions{})
	assertForbidden(t, err, "cannot list")

	// The policy leaves the scheduler alone, and the scheduler's own rights have bounds too.
	scheduler := clientOf(t, namespace, "b-scheduler")
	_, err = scheduler.Pods(namespace).Patch(ctx, "own", types.StrategicMergePatchType, []byte(resources(`{"requests": {"memory": "2Gi"}}`)), metav1.PatchOptions{}, "resize")
	assert.NoError(t, err)
	_, err = scheduler.Secrets(namespace).Get(ctx, "own", metav1.GetOptions{})
	assertForbidden(t, err, "cannot get")
	assertForbidden(t, scheduler.Pods("default").Delete(ctx, "any", metav1.DeleteOptions{}), "cannot delete")
}

func TestOnlyANodeThatRunsNothingCanBeEvicted(t *testing.T) {
	t.Parallel()
	const namespace = "eviction"
	installRights(t, namespace)
	ctx, pods := t.Context(), kubernetes.Client.Pods(namespace)
	apply(t, nodePod, "busy", namespace, "")
	apply(t, nodePod, "pending", namespace, "schedulingGates: [{name: example.com/never}]")
	// Its second container ends, and leaves the pod running but not ready.
	apply(t, nodePod, "unready", namespace, "  - {name: side, image: side, command: ['true']}\n  restartPolicy: Never")
	await(t, "a pod that runs and is not ready", func(t *assert.CollectT) {
		pod, err := pods.Get(ctx, "unready", metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, corev1.PodRunning, pod.Status.Phase)
		assert.True(t, slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Terminated != nil }))
	})
	await(t, "the budget to count the pods", func(c *assert.CollectT) {
		assert.Equal(c, "3 1", run(t, "kubectl", "-n", namespace, "get", "pdb", "b-node", "-o", "jsonpath={.status.expectedPods} {.status.currentHealthy}"))
	})
	evict := func(name string) error {
		return kubernetes.Client.Core.Post().Namespace(namespace).Resource("pods").Name(name).SubResource("eviction").MaxRetries(0).
			Body(fmt.Appendf(nil, `{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": %q}}`, name)).Do(ctx).Error()
	}

	for _, name := range []string{"busy", "unready"} {
		err := evict(name)
		assert.True(t, apierrors.IsTooManyRequests(err), "%s: %v", name, err)
		assert.ErrorContains(t, err, "disruption budget")
	}
	assert.NoError(t, evict("pending"))

	_, err := pods.Patch(ctx, "busy", types.MergePatchType, []byte(`{"metadata": {"labels": {"bobbin/idle": "true"}}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	assert.NoError(t, evict("busy"))
	await(t, "only the pod that is held back to be left", func(t *assert.CollectT) {
		left, err := pods.List(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		require.Len(t, left.Items, 1)
		assert.Equal(t, "unready", left.Items[0].Name)
	})
}
