//go:build e2e

package localkubernetes_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
)

const (
	patience = 2 * time.Minute
	poll     = 25 * time.Millisecond
	// atOnce is how many tests run side by side on the stand-in. They mostly wait.
	atOnce = 20
)

var (
	kubeconfig = flag.String("kubeconfig", "", "run the tests named TestKubelet* on this cluster, whose machines they fill")
	image      = flag.String("image", "busybox", "an image with a shell, for -kubeconfig")

	// cluster is nil with -kubeconfig. The tests named TestKubelet* use only client.
	cluster *localkubernetes.Cluster
	workDir string
	client  *kubeapi.Client
	// machines has those that no test is using.
	machines chan corev1.Node
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", fmt.Sprint(atOnce))
	flag.Parse()
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	ctx := context.Background()
	if *kubeconfig != "" {
		if !strings.HasPrefix(flag.Lookup("test.run").Value.String(), "TestKubelet") {
			_ = flag.Set("test.run", "TestKubelet")
		}
	} else {
		if workDir, err = os.MkdirTemp("", "local-kubernetes"); err != nil {
			return err
		}
		options := localkubernetes.Options{WorkDir: workDir, Binary: "/bin/echo"}
		for i := range atOnce {
			options.Agents = append(options.Agents, localmesos.Agent{Hostname: fmt.Sprint("127.0.0.", 2+i), Resources: "cpus:4;mem:4096"})
		}
		if cluster, err = localkubernetes.Start(ctx, options); err != nil {
			return err
		}
		defer os.RemoveAll(workDir)
		defer cluster.Close()
		*kubeconfig = cluster.Kubeconfig
	}
	if client, err = kubeapi.Open(*kubeconfig); err != nil {
		return err
	}
	nodes, err := client.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	machines = make(chan corev1.Node, len(nodes.Items))
	for _, node := range nodes.Items {
		if len(node.Spec.Taints) == 0 {
			machines <- node
		}
	}
	if len(machines) == 0 {
		return fmt.Errorf("%s has no machine without a taint", *kubeconfig)
	}
	m.Run()
	return nil
}

// rig is a namespace and a machine that one test has to itself.
type rig struct {
	*testing.T
	namespace, machine string
	pods               *gentype.ClientWithList[*corev1.Pod, *corev1.PodList]
	// percent is a hundredth of the memory that was free on the machine, in bytes.
	percent int64
}

func parallelRig(t *testing.T) *rig {
	t.Parallel()
	return newRig(t)
}

func newRig(t *testing.T) *rig {
	node, namespace := <-machines, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bobbin-test-"}}
	t.Cleanup(func() { machines <- node })
	require.NoError(t, client.Core.Post().Resource("namespaces").Body(namespace).Do(t.Context()).Into(namespace))
	r := &rig{T: t, namespace: namespace.Name, machine: node.Name, pods: client.Pods(namespace.Name)}
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		assert.NoError(t, r.pods.DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
		assert.NoError(t, client.Core.Delete().Resource("namespaces").Name(r.namespace).Do(ctx).Error())
	})
	others, err := client.Pods("").List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase!=Failed,status.phase!=Succeeded,spec.nodeName=" + node.Name})
	require.NoError(t, err)
	free := node.Status.Allocatable.Memory().Value()
	for _, other := range others.Items {
		requests := resourcehelper.PodRequests(&other, resourcehelper.PodResourcesOptions{})
		free -= requests.Memory().Value()
	}
	r.percent = free / 100
	r.eventually(func(t *assert.CollectT) {
		_, err := client.ServiceAccounts(r.namespace).Get(r.Context(), "default", metav1.GetOptions{})
		assert.NoError(t, err)
	})
	return r
}

func (r *rig) eventually(check func(*assert.CollectT)) {
	r.Helper()
	require.EventuallyWithT(r, check, patience, poll)
}

// pod asks for that share of the machine, and is pinned to it through kube-scheduler.
func (r *rig) pod(name string, percent int64, script string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{r.machine}}}}},
		}}},
		Containers: []corev1.Container{{
			Name: "main", Image: *image, ImagePullPolicy: corev1.PullIfNotPresent, Command: []string{"sh", "-c", script},
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			Resources:                corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceMemory: *resource.NewQuantity(percent*r.percent, resource.BinarySI)}},
		}},
	}}
}

// idle is a script that runs until SIGTERM, which a container's first process gets only if it asks.
const idle = "trap 'exit 0' TERM; sleep 600 & echo up; wait"

func (r *rig) create(pod *corev1.Pod) {
	r.Helper()
	_, err := r.pods.Create(r.Context(), pod, metav1.CreateOptions{})
	require.NoError(r, err)
}

// start returns once an idle pod runs that asks for a tenth of the machine.
func (r *rig) start(name string) *corev1.Pod {
	r.Helper()
	r.create(r.pod(name, 10, idle))
	return r.await(name, in(corev1.PodRunning))
}

// bind passes kube-scheduler by, as if that had decided a moment ago.
func (r *rig) bind(name string, percent int64) {
	r.Helper()
	pod := r.pod(name, percent, idle)
	pod.Spec.NodeName = r.machine
	r.create(pod)
}

func (r *rig) delete(name string, grace int64) {
	r.Helper()
	require.NoError(r, r.pods.Delete(r.Context(), name, *metav1.NewDeleteOptions(grace)))
}

func (r *rig) patchResize(name, metadata, resources string) (*corev1.Pod, error) {
	patch := fmt.Appendf(nil, `{"metadata": {%s}, "spec": {"containers": [{"name": "main", "resources": {%s}}]}}`, metadata, resources)
	return r.pods.Patch(r.Context(), name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "resize")
}

func (r *rig) request(percent int64) string {
	return fmt.Sprintf(`"requests": {"memory": "%d"}`, percent*r.percent)
}

func (r *rig) resize(name string, percent int64) {
	r.Helper()
	_, err := r.patchResize(name, "", r.request(percent))
	require.NoError(r, err)
}

func (r *rig) await(name string, holds func(*corev1.Pod) bool) (pod *corev1.Pod) {
	r.Helper()
	r.eventually(func(t *assert.CollectT) {
		var err error
		pod, err = r.pods.Get(r.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		assert.True(t, holds(pod), "%s has the status %s", name, &pod.Status)
	})
	return pod
}

func (r *rig) awaitGone(name string) {
	r.Helper()
	r.eventually(func(t *assert.CollectT) {
		_, err := r.pods.Get(r.Context(), name, metav1.GetOptions{})
		assert.True(t, apierrors.IsNotFound(err), "%s is still there", name)
	})
}

// log takes the names and values of parameters in turn.
func (r *rig) log(name string, parameters ...string) (string, error) {
	request := client.Core.Get().Namespace(r.namespace).Resource("pods").Name(name).SubResource("log")
	for pair := range slices.Chunk(parameters, 2) {
		request.Param(pair[0], pair[1])
	}
	text, err := request.DoRaw(r.Context())
	return string(text), err
}

func (r *rig) awaitLog(name, part string) (text string) {
	r.Helper()
	r.eventually(func(t *assert.CollectT) {
		var err error
		text, err = r.log(name)
		require.NoError(t, err)
		assert.Contains(t, text, part)
	})
	return text
}

func in(phase corev1.PodPhase) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return pod.Status.Phase == phase }
}

func because(kind corev1.PodConditionType, reason string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind && c.Reason == reason })
	}
}

var (
	unschedulable = because(corev1.PodScheduled, corev1.PodReasonUnschedulable)
	deferred      = because(corev1.PodResizePending, corev1.PodReasonDeferred)
	infeasible    = because(corev1.PodResizePending, corev1.PodReasonInfeasible)
)

func (r *rig) allocated(percent int64) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return pod.Status.ContainerStatuses[0].AllocatedResources.Memory().Value() == percent*r.percent
	}
}

func (r *rig) actual(percent int64) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return pod.Status.ContainerStatuses[0].Resources.Requests.Memory().Value() == percent*r.percent
	}
}

func ending(pod *corev1.Pod) *corev1.ContainerStateTerminated {
	return pod.Status.ContainerStatuses[0].State.Terminated
}
