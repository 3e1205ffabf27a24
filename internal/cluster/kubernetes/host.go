package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/tenant"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/internal/platform/bell"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// hostTick is how often the tenant is asked when nothing happens.
const hostTick = 250 * time.Millisecond

// Host is a cluster.Host, whose comments describe its methods. It is the pod whose first process this is.
type Host struct {
	name       string
	pods       pods
	launch     launchData
	log        logrus.FieldLogger
	terminated <-chan struct{}
	resumed    bool
	// These two wake the goroutines that deliver orders and that write.
	toOrder, toWrite bell.Bell

	mu     sync.Mutex // It guards the rest.
	tenant tenant.Tenant
	gone   bool
}

var _ cluster.Host = (*Host)(nil)

// InPod reports whether a scheduler has started this process in a pod.
func InPod() bool { return os.Getenv(launchVariable) != "" }

// NewHost reads what the scheduler has put into the pod. A kubelet sends SIGTERM at the start of
// a pod's grace period, so once terminated is closed, the node drains for the rest of that.
func NewHost(terminated <-chan struct{}, log logrus.FieldLogger) (*Host, error) {
	h := &Host{name: os.Getenv(nameVariable), log: log, terminated: terminated, toOrder: bell.New(), toWrite: bell.New()}
	text, err := os.ReadFile(filepath.Join(os.Getenv(launchVariable), launchFile))
	if err == nil {
		err = json.Unmarshal(text, &h.launch)
	}
	if err != nil {
		return nil, fmt.Errorf("read the pod's launch: %w", err)
	}
	account := os.Getenv(accountVariable)
	client, err := kubeapi.New(&rest.Config{
		Host:            "https://" + net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")),
		BearerTokenFile: filepath.Join(account, "token"), TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(account, "ca.crt")}, UserAgent: "bobbin-executor",
	})
	if err != nil {
		return nil, fmt.Errorf("read the pod's account: %w", err)
	}
	h.pods, h.tenant.ID = pods{client.Pods(os.Getenv(namespaceVariable))}, h.launch.ID
	return h, nil
}

// Sandbox is in an emptyDir. The logs are not in it, but with the kubelet.
func (*Host) Sandbox() string { return os.Getenv(sandboxVariable) }

// change runs f with sole use of the tenant, and then has both goroutines look at it.
func (h *Host) change(f func(*tenant.Tenant)) {
	h.mu.Lock()
	f(&h.tenant)
	h.mu.Unlock()
	h.toOrder.Ring()
	h.toWrite.Ring()
}

// Report notes the status on the pod.
func (h *Host) Report(s cluster.Status) { h.change(func(t *tenant.Tenant) { t.Report(s) }) }

// Release notes the lease's end on the pod, and then lowers the pod's requests.
func (h *Host) Release(r ledger.Release) { h.change(func(t *tenant.Tenant) { t.Release(r) }) }

// SetIdle sets the label that frees the pod from its disruption budget.
func (h *Host) SetIdle(idle bool) { h.change(func(t *tenant.Tenant) { t.SetIdle(idle) }) }

// Flush waits until the pod shows the report, or is gone.
func (h *Host) Flush(ctx context.Context) error {
	for {
		h.mu.Lock()
		done := h.gone || h.tenant.Noted()
		h.mu.Unlock()
		if done {
			return nil
		}
		if !sleep.For(ctx, hostTick/10) {
			return context.Cause(ctx)
		}
	}
}

// Run keeps the node going while the API server is away, for however long.
func (h *Host) Run(ctx context.Context, deliver func(cluster.Order)) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	away := outage.New(h.log, "the Kubernetes API server")
	workers.Go(func() { h.follow(ctx, away) })
	workers.Go(func() { h.write(ctx, away.Fork()) })

	if !h.resumed {
		deliver(h.first(ctx))
	}
	ticker := time.NewTicker(hostTick)
	defer ticker.Stop()
	for terminated := h.terminated; ; {
		select {
		case <-h.toOrder:
		case <-ticker.C:
		case <-terminated:
			terminated = nil
			deliver(cluster.Kill{ID: h.launch.ID, Grace: tenant.DrainTime(h.launch.Grace)})
		case <-ctx.Done():
			return nil
		}
		h.mu.Lock()
		orders, gone := h.tenant.Orders(time.Now()), h.gone
		h.mu.Unlock()
		if gone {
			orders = []cluster.Order{cluster.Shutdown{Cause: errors.New("the pod has been removed, so its resources are no longer the node's")}}
		}
		for _, order := range orders {
			deliver(order)
		}
	}
}

// first is the launch of the node or the service. On the pods' network that goes by the name
// which a headless Service gives it, and without one by its address.
func (h *Host) first(ctx context.Context) cluster.Launch {
	launch := cluster.Launch{
		ID: h.launch.ID, Hostname: h.launch.Hostname,
		Private: []string{filepath.Join(os.Getenv(accountVariable), "token"), filepath.Join(os.Getenv(launchVariable), launchFile)},
	}
	launch.Data, launch.Err = task.DecodeData(h.launch.Data)
	if launch.Hostname == "" {
		launch.Hostname = os.Getenv(addressVariable)
	}
	if h.launch.Named {
		names, _ := net.DefaultResolver.LookupAddr(ctx, launch.Hostname) // The kubelet has put it into /etc/hosts.
		if len(names) > 0 && strings.HasPrefix(names[0], h.name+".") && strings.Contains(names[0], ".svc.") {
			launch.Hostname = strings.TrimSuffix(names[0], ".")
		}
	}
	return launch
}

func (h *Host) follow(ctx context.Context, away *outage.Log) {
	for pause := shortestPause; ; pause = min(2*pause, longestPause/2) {
		exists := false
		err := kubeapi.Follow(ctx, h.pods.ClientWithList, kubeapi.Follower[*corev1.Pod]{
			Fields: metav1.ObjectNameField + "=" + h.name,
			Changed: func(pod *corev1.Pod, gone bool) {
				exists = !gone
				h.change(func(t *tenant.Tenant) {
					if r, ok := RecordOf(pod); ok {
						t.See(r)
					}
					h.gone = gone
				})
			},
			Listed: func() {
				pause = shortestPause
				away.Report(nil)
				h.change(func(*tenant.Tenant) { h.gone = !exists })
			},
		})
		if !expired(err) {
			away.Report(err)
		}
		if !sleep.For(ctx, pause) {
			return
		}
	}
}

func (h *Host) write(ctx context.Context, away *outage.Log) {
	ticker := time.NewTicker(hostTick)
	defer ticker.Stop()
	for {
		select {
		case <-h.toWrite:
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		h.mu.Lock()
		w, due := h.tenant.Write(time.Now())
		h.mu.Unlock()
		if !due {
			continue
		}
		if err := h.patch(ctx, w); !overtaken(err) {
			away.Report(err)
		}
		h.change(func(t *tenant.Tenant) { t.Done(time.Now()) })
	}
}

func (h *Host) patch(ctx context.Context, w tenant.Write) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if w.Report == nil {
		return h.pods.resize(ctx, h.name, w.Version, w.Requests)
	}
	change := metadata{Version: w.Version, Annotations: map[string]string{kubeapi.ReportKey: encode(w.Report)}, Labels: map[string]*string{kubeapi.IdleLabel: nil}}
	if w.Idle {
		change.Labels[kubeapi.IdleLabel] = new("true")
	}
	return h.pods.annotate(ctx, h.name, change)
}

// Handover leaves out a lease that is on its way to the executor, so the next binary is given it again.
func (h *Host) Handover(tasks []string) (json.RawMessage, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	handed := h.tenant
	handed.Taken = slices.DeleteFunc(slices.Clone(handed.Taken), func(id string) bool { return !slices.Contains(tasks, id) })
	return json.Marshal(handed)
}

// Resume goes on with the tenant of the last binary.
func (h *Host) Resume(handed json.RawMessage) error {
	h.resumed = true
	return json.Unmarshal(handed, &h.tenant)
}
