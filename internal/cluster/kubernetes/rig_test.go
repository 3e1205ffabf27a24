//go:build e2e

package kubernetes_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/deploy/helm"
	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

const (
	patience = 60 * time.Second
	poll     = 10 * time.Millisecond

	instance              = "bobbin"
	nodePort, servicePort = "yarn.nodemanager.address", "mapreduce.jobhistory.address"
	password              = "hunter2"
	// A machine has freeMB beside a node of size zero.
	machineSize = "cpus:8;mem:2256"
	freeMB      = 2000
)

var (
	// base is what a node of size zero requests.
	base = resource.Of(0.2, 256)
	// small is a container.
	small = resource.Of(1, 500)

	serials atomic.Int32
)

// rig is one test's Bobbin, with a namespace and a pool of machines of its own. A test may change
// config, executor and site until it calls start.
type rig struct {
	*testing.T
	*scheduler
	namespace string
	machines  []string
	config    conf.Config
	executor  conf.Executor
	site      corev1.Pod // It is the podTemplate.
	logFile   string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := bareRig(t)
	r.install()
	r.addMachine(machineSize)
	return r
}

// bareRig has no rights and no machine yet.
func bareRig(t *testing.T) *rig {
	r := &rig{T: t, namespace: fmt.Sprint("test-", serials.Add(1)), executor: conf.Executor{Image: "hadoop"}, logFile: filepath.Join(t.TempDir(), "log")}
	r.config = conf.Config{FrameworkName: instance, Kubernetes: conf.Kubernetes{Kubeconfig: plane.Kubeconfig, Namespace: r.namespace, BobbinImage: "bobbin", HostNetwork: true, Claims: true}}
	r.site.Spec = corev1.PodSpec{NodeSelector: map[string]string{"pool": r.namespace}, Containers: []corev1.Container{{Name: "node"}}}
	r.apply("{apiVersion: v1, kind: Namespace, metadata: {name: NAMESPACE}}")
	t.Cleanup(r.clear)
	return r
}

func (r *rig) clear() {
	if r.Failed() {
		r.Logf("the scheduler's log:\n%s", r.logged())
		for _, v := range seen.where(r.namespace, func(v version) bool { return !v.gone }) {
			r.Logf("%s: %v\n%v %v", v.Name, v.Annotations, v.Spec.Containers[0].Resources.Requests, v.Status.Conditions)
		}
	}
	ctx := context.WithoutCancel(r.Context())
	assert.NoError(r, admin.Pods(r.namespace).DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
	assert.NoError(r, admin.Pods("default").DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{LabelSelector: "pool=" + r.namespace}))
	planeMu.Lock()
	defer planeMu.Unlock()
	for _, machine := range r.machines {
		assert.NoError(r, plane.RemoveMachine(ctx, machine))
	}
}

// install gives the scheduler and the nodes the chart's rights, and no others.
func (r *rig) install() {
	r.apply(string(helm.NodeRights(instance, r.namespace)) + "\n---\n" + string(helm.SchedulerRights(instance, r.namespace)))
	var err error
	r.config.Kubernetes.Kubeconfig, err = plane.KubeconfigFor(r.Context(), r.namespace, instance+"-scheduler")
	require.NoError(r, err)
}

// apply takes manifests in which NAMESPACE stands for the rig's.
func (r *rig) apply(manifests string) {
	r.Helper()
	require.NoError(r, admin.Apply(r.Context(), []byte(strings.ReplaceAll(manifests, "NAMESPACE", r.namespace))))
}

// customise lays YAML over the podTemplate.
func (r *rig) customise(manifest string) {
	require.NoError(r, yaml.UnmarshalStrict([]byte(manifest), &r.site))
}

func (r *rig) addMachine(resources string) string {
	serial := serials.Add(1)
	name := fmt.Sprintf("127.0.%d.%d", 1+serial/250, 1+serial%250)
	r.onPlane(func() error {
		return plane.AddMachine(r.Context(), localmesos.Agent{Hostname: name, Resources: resources, Attributes: "pool:" + r.namespace})
	})
	r.machines = append(r.machines, name)
	return name
}

func (r *rig) onPlane(do func() error) {
	r.Helper()
	planeMu.Lock()
	defer planeMu.Unlock()
	require.NoError(r, do())
}

func (r *rig) patchMachine(patch string, subresource ...string) {
	_, err := admin.Nodes().Patch(r.Context(), r.machines[0], types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	require.NoError(r, err)
}

// open returns a scheduler that has not joined yet.
func (r *rig) open(stored []core.Node, settings core.Settings) *scheduler {
	file, err := os.OpenFile(r.logFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(r, err)
	r.Cleanup(func() { file.Close() })
	log := &logrus.Logger{Out: file, Formatter: &logrus.TextFormatter{TimestampFormat: time.StampMilli, DisableQuote: true}, Level: logrus.InfoLevel}
	c, err := kubernetes.New(new(r.config), log)
	require.NoError(r, err)

	manifest, err := yaml.Marshal(r.site)
	require.NoError(r, err)
	r.executor.PodTemplate = filepath.Join(r.TempDir(), "pod.yml")
	require.NoError(r, os.WriteFile(r.executor.PodTemplate, manifest, 0o600))
	template, err := c.Template(instance, r.executor)
	require.NoError(r, err)

	plenty := resource.Of(1000, 1<<20)
	return &scheduler{Cluster: c, log: log, core: core.New(core.Config{
		Profiles: map[string]core.Profile{"zero": {Elastic: true}, "gpu": {Size: small.With(resource.Count(resource.GPU, 1)), Elastic: true, MaxPerHost: 9}},
		Services: map[string]core.Service{"history": {Size: small, Data: task.ServiceData{Command: "serve", Ports: map[string]int{servicePort: 10020}}}},
		Executors: map[string]core.Executor{"": {
			Own: resource.Of(0.1, 64), NodeManager: resource.Of(0.1, 192), Template: template,
			Data: task.NodeData{Ports: map[string]int{nodePort: 0}, MemoryMB: 256, Env: map[string]string{"KEYSTORE_PASSWORD": password}},
		}},
		MilliCPUPerVCore: 1000, MaxLeased: plenty, MaxLeasedPerNode: plenty, LargestContainer: plenty,
		DrainTimeout: 10 * time.Minute, UnreachableTimeout: time.Hour, NewID: uuid.NewString,
	}, stored, settings)}
}

// start runs a scheduler, which has the store of the last one if there was any.
func (r *rig) start() {
	if last := r.scheduler; last == nil {
		r.scheduler = r.open(nil, core.Settings{})
	} else {
		last.stop()
		r.scheduler = r.open(last.core.Nodes(), last.core.Settings())
	}
	_, err := r.Join(r.Context(), cluster.Identity{StoreID: "ours"})
	require.NoError(r, err)
	r.run(r.Context())
	r.Cleanup(r.stop)
}

func (r *rig) flex(f core.Flex) {
	require.NoError(r, get(r.scheduler, func() error {
		_, err := r.core.Flex(time.Now(), f)
		return err
	}))
}

// launch starts the scheduler, and asks it for a node of size zero.
func (r *rig) launch() {
	r.start()
	r.flex(core.Flex{Profile: "zero", By: 1})
}

// node is launch, and returns once the node runs.
func (r *rig) node() core.Node {
	r.Helper()
	r.launch()
	return r.awaitRunning(1)[0]
}

func (r *rig) logged() string {
	text, _ := os.ReadFile(r.logFile) // There is none before the start.
	return string(text)
}

// within reports whether a condition comes true in time. Any goroutine may call it.
func (r *rig) within(what string, holds func() bool) bool {
	r.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(poll) {
		if time.Now().After(deadline) {
			r.Errorf("gave up waiting for %s", what)
			return false
		}
	}
	return true
}

func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	if !r.within(what, holds) {
		r.Fatalf("these wait: %+v", get(r.scheduler, r.core.Waits))
	}
}

func (r *rig) awaitRunning(count int) (nodes []core.Node) {
	r.Helper()
	r.await(fmt.Sprint(count, " running nodes"), func() bool {
		nodes = r.nodes(core.Running)
		return len(nodes) == count && !slices.ContainsFunc(nodes, func(n core.Node) bool { return !r.podOf(n).settledAt(r.recordOf(n).Requests) })
	})
	return nodes
}

func (r *rig) awaitStaging() core.Node {
	r.Helper()
	var nodes []core.Node
	r.await("a launch", func() bool { nodes = r.nodes(core.Staging); return len(nodes) > 0 })
	return nodes[0]
}

func (r *rig) awaitReason(kind core.Kind, why reason.Reason) (wait core.Wait) {
	r.Helper()
	r.await(fmt.Sprintf("a wait of the kind %s with the reason %s", kind, why), func() bool {
		return slices.ContainsFunc(get(r.scheduler, r.core.Waits), func(w core.Wait) bool { wait = w; return w.Kind == kind && w.Reason == why })
	})
	return wait
}

func (r *rig) awaitEnd(id string) core.Status {
	r.Helper()
	r.await("the end of "+id, func() bool { return r.ended(id) })
	return get(r.scheduler, func() core.Status { return r.ends[id] })
}

// awaitLeased waits until the node's pod has just so much beyond its base, and nothing else is left of its growth.
func (r *rig) awaitLeased(n core.Node, leased resource.Amount) {
	r.Helper()
	r.await(fmt.Sprint("the pod to have leased ", leased), func() bool {
		return r.podOf(n).settledAt(r.recordOf(n).Orders.Base.Add(leased)) && len(r.live("fence")) == 0
	})
}

// grow returns the ID of a lease on a node that has none, once the executor has been given it.
func (r *rig) grow(n core.Node, size resource.Amount) string {
	r.Helper()
	lease := r.lease(n, size)
	r.awaitLeased(n, size)
	r.awaitOutput(n, "lease "+lease)
	return lease
}

// cycle shows that the node still grows and shrinks.
func (r *rig) cycle(n core.Node) {
	r.Helper()
	lease := r.grow(n, small)
	r.letGo(lease)
	assert.True(r, r.awaitEnd(lease).Used)
	r.awaitLeased(n, resource.Amount{})
}

func (r *rig) awaitOutput(n core.Node, text string) {
	r.Helper()
	r.await("the executor to print "+text, func() bool {
		output, _, _ := r.ReadLog(r.Context(), n, "stdout", 0, 1<<20)
		return strings.Contains(string(output), text)
	})
}

func (r *rig) output(n core.Node) string {
	output, _, err := r.ReadLog(r.Context(), n, "stdout", 0, 1<<20)
	require.NoError(r, err)
	return string(output)
}

func (r *rig) awaitEvent(n core.Node, why string) (event corev1.Event) {
	r.Helper()
	r.await("the Event "+why, func() bool {
		// These are the fields by which `kubectl describe` finds a pod's.
		fields := fmt.Sprintf("involvedObject.name=%s,involvedObject.uid=%s,reason=%s", r.podOf(n).Name, r.podOf(n).UID, why)
		events, err := admin.Events(r.namespace).List(r.Context(), metav1.ListOptions{FieldSelector: fields})
		if err != nil || len(events.Items) == 0 {
			return false
		}
		event = events.Items[0]
		return true
	})
	return event
}

func (r *rig) podOf(n core.Node) version {
	namespace, name, _ := strings.Cut(r.Object(n.ID), "/")
	return seen.pod(namespace, name)
}

func (r *rig) recordOf(n core.Node) record.Pod {
	pod, _ := kubernetes.RecordOf(r.podOf(n).Pod)
	return pod
}

// settledAt reports whether a node's pod requests, is allocated and has just that amount.
func (v version) settledAt(amount resource.Amount) bool {
	pod, ok := kubernetes.RecordOf(v.Pod)
	return ok && !v.gone && pod.Requests == amount && pod.Allocated == amount && pod.Stalled == "" && v.condition(corev1.PodResizeInProgress).Type == ""
}

// made returns every pod of that component that there has been, and live those that are still there.
func (r *rig) made(component string) []version {
	return seen.where(r.namespace, func(v version) bool { return v.Labels[kubeapi.ComponentLabel] == component })
}

func (r *rig) live(component string) []version {
	return slices.DeleteFunc(r.made(component), func(v version) bool { return v.gone })
}

// neighbour returns somebody else's pod, which fits only the rig's machines.
func (r *rig) neighbour(memMB int64) *corev1.Pod {
	pool := map[string]string{"pool": r.namespace}
	requests := corev1.ResourceList{corev1.ResourceMemory: *quantity.NewQuantity(memMB<<20, quantity.BinarySI)}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("neighbour-", serials.Add(1)), Labels: pool}, Spec: corev1.PodSpec{
		NodeSelector: pool, RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(1)), AutomountServiceAccountToken: new(false),
		Containers: []corev1.Container{{Name: "work", Image: "busybox", Command: []string{"sleep", "600"}, Resources: corev1.ResourceRequirements{Requests: requests}}},
	}}
}

// create returns a function that gives the pod's last version.
func (r *rig) create(pod *corev1.Pod) func() version {
	r.Helper()
	r.within("the API server to take "+pod.Name, func() bool { // A new account or PriorityClass takes a moment to count.
		_, err := admin.Pods(pod.Namespace).Create(r.Context(), pod, metav1.CreateOptions{})
		return err == nil
	})
	return func() version { return seen.pod(pod.Namespace, pod.Name) }
}

// house returns once a kubelet has admitted the pod.
func (r *rig) house(pod *corev1.Pod) func() version {
	r.Helper()
	last := r.create(pod)
	require.True(r, r.within("the kubelet to see "+pod.Name, func() bool { return last().judged() }))
	require.False(r, last().rejected(), last().Status.Message)
	return last
}

// remove deletes a pod with that grace period, or with its own.
func (r *rig) remove(pod *corev1.Pod, grace ...int64) {
	var options metav1.DeleteOptions
	if len(grace) > 0 {
		options.GracePeriodSeconds = &grace[0]
	}
	assert.NoError(r, admin.Pods(cmp.Or(pod.Namespace, r.namespace)).Delete(r.Context(), pod.Name, options))
}
