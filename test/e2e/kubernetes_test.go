//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// tool returns kubectl or helm, as an administrator would run it in Bobbin's namespace.
func (r *rig) tool(name string, args ...string) *exec.Cmd {
	bin, err := localkubernetes.Install(r.ctx, logrus.StandardLogger())
	require.NoError(r.t, err)
	return exec.CommandContext(r.ctx, filepath.Join(bin, name), append([]string{"--kubeconfig", r.Kubernetes.Kubeconfig}, args...)...)
}

// kubectl runs a command that must succeed.
func (r *rig) kubectl(args ...string) string {
	r.t.Helper()
	out, err := r.tool("kubectl", args...).CombinedOutput()
	require.NoError(r.t, err, "%s", out)
	return string(out)
}

// awaitRequests waits until the node's pod asks the API server for just so much beyond its overhead.
func (r *rig) awaitRequests(node string, want resource.Amount) {
	r.t.Helper()
	name := r.task(node).Pod
	r.await("the requests of "+name, func(t *assert.CollectT) {
		pod, err := r.Kubernetes.Client.Pods(localcluster.Namespace).Get(r.ctx, name, metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, nodeOverhead.Add(want), localcluster.Requested(pod))
	})
}

// occupyWithPods is occupy on Kubernetes.
func (r *rig) occupyWithPods(sizes map[string]resource.Amount) (leave func()) {
	r.t.Helper()
	pods := r.Kubernetes.Client.Pods("default")
	create := func(t require.TestingT, host string) {
		size := sizes[host]
		require.NoError(t, r.Kubernetes.Client.Apply(r.ctx, fmt.Appendf(nil, `
apiVersion: v1
kind: Pod
metadata: {name: rival-%s, namespace: default}
spec:
  nodeSelector: {kubernetes.io/hostname: %[1]q}
  containers: [{name: rival, image: none, resources: {requests: {cpu: %dm, memory: %dMi}}}]`, host, size.MilliCPU, size.MemMB)))
	}
	for host := range sizes {
		create(r.t, host)
	}
	r.await("the neighbours to run", func(t *assert.CollectT) {
		for host := range sizes {
			pod, err := pods.Get(r.ctx, "rival-"+host, metav1.GetOptions{})
			require.NoError(t, err)
			// A scheduler that was killed may have left a fence, which ends by itself. kube-scheduler 1.34
			// would then take five minutes to try this pod again: kubernetes/kubernetes#134393.
			if strings.Contains(pod.Status.String(), "anti-affinity") {
				require.NoError(t, pods.Delete(r.ctx, pod.Name, *metav1.NewDeleteOptions(0)))
				create(t, host)
			}
			assert.Equal(t, corev1.PodRunning, pod.Status.Phase, &pod.Status)
		}
	})
	return func() {
		require.NoError(r.t, pods.DeleteCollection(context.WithoutCancel(r.ctx), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}, metav1.ListOptions{}))
	}
}

func TestPodOutlastsTheAPIServerAndKubectlDrainWaitsForItsWork(t *testing.T) {
	r := newRig(t, localcluster.Options{Kubernetes: true, Agents: []localmesos.Agent{agentA, agentB}, Config: "nmInstances: {zero: 1}"}).up(1)
	node, app := r.nodes()[0], r.startApp()
	c := r.startContainers(app, 3, 1024)
	r.awaitRequests(node, resource.Of(3, 3072))
	assert.Contains(t, r.bobbin(t, "logs", node), c[0].ID)
	assert.Contains(t, r.bobbin(t, "nodes", node), localcluster.Namespace+"/"+r.task(node).Pod)

	// A container that ends while the API server is away gives its room back afterwards.
	r.Kubernetes.StopAPIServer()
	r.finishContainers(app, c[0])
	require.NoError(t, r.Kubernetes.StartAPIServer(r.ctx))
	require.NoError(t, r.AwaitNodes(r.ctx, 1))
	r.awaitRequests(node, resource.Of(2, 2048))

	drain := r.tool("kubectl", "drain", c[0].Host(), "--force", "--delete-emptydir-data")
	drained := make(chan string, 1)
	go func() {
		out, err := drain.CombinedOutput()
		drained <- fmt.Sprint(string(out), err)
	}()
	r.awaitWait(node, "draining")
	assert.NotEqual(t, c[0].Host(), r.startContainers(app, 1, 1024)[0].Host(), "the node's successor takes new work")
	require.Empty(t, drained, "kubectl has not waited for the node's containers")
	r.finishContainers(app, c[1:]...)
	require.NoError(t, app.Finish(r.ctx))
	out := <-drained
	assert.Contains(t, out, "disruption budget")
	assert.Contains(t, out, "drained\n<nil>")
	r.awaitOverheadOnly(1)
	assert.Contains(t, r.kubectl("get", "events"), "Draining")

	// A pod shrinks by itself.
	node, c = r.nodes()[0], r.startContainers(r.startApp(), 1, 1024)
	r.awaitRequests(node, resource.Of(1, 1024))
	r.await("the container's process", func(t *assert.CollectT) { assert.NotEmpty(t, r.processes(containerScript+c[0].ID)) })
	r.Scheduler.Kill()
	r.RM.Kill()
	for _, pid := range r.processes(containerScript + c[0].ID) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // One may end with another.
	}
	r.awaitRequests(node, resource.Amount{})
}

func TestDeletedPodDrainsAndALostOneIsReplaced(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{Kubernetes: true, Agents: []localmesos.Agent{agentA}, Config: "nmInstances: {zero: 1}"}).up(1)
	node, app := r.nodes()[0], r.startApp()
	c := r.startContainers(app, 1, 1024)
	r.kubectl("delete", "pod", r.task(node).Pod, "--wait=false")
	r.awaitAtRM(c[0].Node, "RUNNING", 0)
	r.finishContainers(app, c...)
	require.NoError(t, app.Finish(r.ctx))
	r.awaitEnd(node)

	app = r.startApp()
	for cause, strike := range map[string]func(context.Context, string, string) error{"run out of memory": r.Kubernetes.OOMKill, "Evicted": r.Kubernetes.Evict} {
		require.NoError(t, r.AwaitNodes(r.ctx, 1))
		node, c = r.nodes()[0], r.startContainers(app, 1, 1024)
		require.NoError(t, strike(r.ctx, localcluster.Namespace, r.task(node).Pod))
		statuses, err := app.AwaitEnded(r.ctx, c...)
		require.NoError(t, err)
		assert.Negative(t, statuses[0], "YARN is to count it as no failure of the application's")
		r.awaitLog(cause)
	}
	r.finishContainers(app, r.startContainers(app, 1, 1024)...)
}

func TestQuotaHoldsContainersBackAndDemandAsksForAMachine(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{Kubernetes: true, Agents: fourGB, Config: "autoscale: {profile: zero, min: 1, max: 2}"}).up(1)
	r.kubectl("create", "quota", "yarn", fmt.Sprintf("--hard=requests.memory=%dMi", nodeOverhead.MemMB+2048))
	app := r.startApp()
	require.NoError(t, app.Ask(r.ctx, testhadoop.Request{Count: 5, MemoryMB: 1024}))
	_, err := app.AwaitStarted(r.ctx, 2)
	require.NoError(t, err)
	r.awaitWait(app.ID, "quota")

	r.kubectl("delete", "quota", "yarn")
	_, err = app.AwaitStarted(r.ctx, 4)
	require.NoError(t, err)
	r.await("a claim that no machine takes", func(t *assert.CollectT) {
		assert.Contains(t, r.kubectl("get", "pods", "-l", "app.kubernetes.io/component=claim", "-o", "jsonpath={..conditions[*].reason}"), "Unschedulable")
	})

	require.NoError(t, r.Kubernetes.AddMachine(r.ctx, agentB))
	containers, err := app.AwaitStarted(r.ctx, 5)
	require.NoError(t, err)
	assert.Equal(t, agentB.Hostname, containers[4].Host())
	r.await("the claim to go", func(t *assert.CollectT) {
		assert.Empty(t, r.kubectl("get", "pods", "-l", "app.kubernetes.io/component in (claim,fence)", "-o", "name"))
	})
}
