//go:build e2e

// These tests run the real Cluster and Host on a real control plane, under the chart's rights.
// They need no Hadoop: executor_test.go stands in for the executor, and scheduler_test.go for the RM.
package kubernetes_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// atOnce is how many tests run side by side. With more, the API server would keep two cores so busy that leases time out.
const atOnce = 8

var (
	all = flag.Bool("all", false, "run the long tests too")

	plane *localkubernetes.Cluster
	// planeMu must be held to add, remove or disturb a machine.
	planeMu sync.Mutex
	admin   *kubeapi.Client
	seen    = history{pods: map[string]map[string]version{}}
)

func TestMain(m *testing.M) {
	var err error
	if len(os.Args) > 1 && os.Args[1] == "executor" { // A pod finds this program as bobbin.
		err = execute(os.Args[2:])
	} else {
		err = run(m)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) error {
	_ = flag.Set("test.parallel", fmt.Sprint(atOnce))
	dir, err := os.MkdirTemp("", "bobbin-kubernetes-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if plane, err = localkubernetes.Start(ctx, localkubernetes.Options{WorkDir: dir}); err != nil {
		return err
	}
	defer plane.Close()
	admin = plane.Client
	go seen.follow(ctx)
	m.Run()
	return nil
}

func long(t *testing.T) {
	if !*all {
		t.Skip("it needs -all")
	}
}

// history has the last version of every pod that there has been, even for a millisecond.
type history struct {
	mu   sync.Mutex
	pods map[string]map[string]version // Its keys are the namespace and the name.
}

type version struct {
	*corev1.Pod
	gone bool
}

func (h *history) follow(ctx context.Context) {
	for sleep.For(ctx, 100*time.Millisecond) {
		listed := map[*corev1.Pod]bool{}
		_ = kubeapi.Follow(ctx, admin.Pods(""), kubeapi.Follower[*corev1.Pod]{ // One test stops the API server.
			Changed: func(pod *corev1.Pod, gone bool) {
				h.mu.Lock()
				defer h.mu.Unlock()
				if h.pods[pod.Namespace] == nil {
					h.pods[pod.Namespace] = map[string]version{}
				}
				if h.pods[pod.Namespace][pod.Name] = (version{pod, gone}); listed != nil {
					listed[pod] = true
				}
			},
			Listed: func() {
				h.mu.Lock()
				defer h.mu.Unlock()
				for _, pods := range h.pods {
					for name, v := range pods {
						pods[name] = version{v.Pod, !listed[v.Pod]}
					}
				}
				listed = nil
			},
		})
	}
}

// pod returns an empty one if there has been none of that name.
func (h *history) pod(namespace, name string) version {
	h.mu.Lock()
	defer h.mu.Unlock()
	if v, ok := h.pods[namespace][name]; ok {
		return v
	}
	return version{Pod: &corev1.Pod{}}
}

func (h *history) where(namespace string, wanted func(version) bool) (found []version) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, v := range h.pods[namespace] {
		if wanted(v) {
			found = append(found, v)
		}
	}
	return found
}

// condition returns an empty one if the pod has none of that type.
func (v version) condition(kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range v.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

func (v version) unschedulable() bool {
	return v.Spec.NodeName == "" && v.condition(corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
}

// judged reports whether a kubelet has admitted the pod, or has rejected it.
func (v version) judged() bool { return v.Status.StartTime != nil }

func (v version) rejected() bool { return v.Status.Phase == corev1.PodFailed }
