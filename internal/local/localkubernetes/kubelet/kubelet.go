// Package kubelet stands in for the kubelet of one machine. It admits, resizes and reports pods
// as Kubernetes 1.34 does, but runs their containers as plain processes: with no image, no
// namespaces and no limits.
package kubelet

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/container"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// retryPause follows whatever has failed and is tried again.
const retryPause = 250 * time.Millisecond

// This program is started again as the parent of each container. A test that had no
// TestMain to see to that would run its tests there.
func init() { container.InitIfAsked() }

// Options describes a machine.
type Options struct {
	// Node is the object to register. Its first address is the machine's IP, and that of its pods.
	Node *corev1.Node
	// Config has an administrator's certificate, which is its own authority.
	Config *rest.Config
	// Dir gets a folder for each pod. Bin comes first in each container's PATH.
	Dir, Bin string
	Log      logrus.FieldLogger
}

// Kubelet is safe for concurrent use.
type Kubelet struct {
	Options
	client *kubeapi.Client
	server *http.Server
	silent atomic.Bool
	cancel context.CancelFunc
	tasks  sync.WaitGroup

	// mu guards what follows, and all that changes in a pod.
	mu   sync.Mutex
	pods map[types.UID]*pod
	// resizing has the pods whose resize is not allocated, oldest first.
	resizing []*pod
	// hangUp ends the watch of pods.
	hangUp context.CancelFunc
}

// Start registers the Node. The kubelet outlasts ctx, and runs until Close.
func Start(ctx context.Context, o Options) (_ *Kubelet, err error) {
	k := &Kubelet{Options: o, pods: map[types.UID]*pod{}, hangUp: func() {}}
	config := rest.CopyConfig(o.Config)
	config.UserAgent = "kubelet"
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return line{next, &k.silent} })
	if k.client, err = kubeapi.New(config); err != nil {
		return nil, err
	}
	if k.server, err = k.logServer(); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(k.ip(), "0"))
	if err != nil {
		return nil, err
	}
	if err := k.register(ctx, listener.Addr().(*net.TCPAddr).Port); err != nil {
		listener.Close()
		return nil, err
	}
	// Without a logger that discards, client-go would print a line for each call that a pod's end cuts short.
	ctx, k.cancel = context.WithCancel(klog.NewContext(context.WithoutCancel(ctx), klog.Logger{}))
	k.tasks.Go(func() { _ = k.server.ServeTLS(listener, "", "") }) // It ends with Close.
	k.tasks.Go(func() { k.repeat(ctx, heartbeatInterval, k.heartbeat) })
	k.tasks.Go(func() { k.repeat(ctx, retryPause, k.follow) })
	return k, nil
}

// Close kills all containers and waits for their end. The API server is told nothing.
func (k *Kubelet) Close() {
	k.cancel()
	k.server.Close()
	k.tasks.Wait()
}

func (k *Kubelet) ip() string { return k.Node.Status.Addresses[0].Address }

func (k *Kubelet) repeat(ctx context.Context, pause time.Duration, do func(context.Context) error) {
	for again := true; again; again = sleep.For(ctx, pause) {
		if err := do(ctx); err != nil {
			k.Log.WithField("machine", k.Node.Name).WithError(err).Debug("The kubelet will try again")
		}
	}
}

// follow handles the machine's pods in the order of the API server's changes, until it may have missed one.
func (k *Kubelet) follow(ctx context.Context) error {
	watch, hangUp := context.WithCancel(ctx)
	defer hangUp()
	k.locked(func() { k.hangUp = hangUp })
	var list []*corev1.Pod
	listed := false
	return kubeapi.Follow(watch, k.client.Pods(""), kubeapi.Follower[*corev1.Pod]{
		Fields: "spec.nodeName=" + k.Node.Name,
		Listed: func() {
			listed = true
			k.locked(func() { k.catchUp(ctx, list) })
		},
		Changed: func(object *corev1.Pod, gone bool) {
			if listed {
				k.locked(func() { k.handle(ctx, object, gone) })
			} else {
				list = append(list, object)
			}
		},
	})
}

// catchUp first removes the pods that went unseen, so that new ones find their room.
func (k *Kubelet) catchUp(ctx context.Context, list []*corev1.Pod) {
	for uid, p := range k.pods {
		if !slices.ContainsFunc(list, func(object *corev1.Pod) bool { return object.UID == uid }) {
			k.handle(ctx, p.latest, true)
		}
	}
	slices.SortStableFunc(list, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, object := range list {
		k.handle(ctx, object, false)
	}
}

func (k *Kubelet) handle(ctx context.Context, object *corev1.Pod, gone bool) {
	p := k.pods[object.UID]
	switch {
	case p == nil && gone:
	case p == nil:
		p = k.admit(ctx, object)
		k.pods[object.UID] = p
		p.update(object)
	case gone:
		delete(k.pods, object.UID)
		p.remove()
	default:
		p.update(object)
	}
	k.allocateResizes()
}

func (k *Kubelet) locked(do func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	do()
}

var errSilent = errors.New("the machine is silent")

// line carries the kubelet's calls, unless the machine is silent.
type line struct {
	next   http.RoundTripper
	silent *atomic.Bool
}

func (l line) RoundTrip(request *http.Request) (*http.Response, error) {
	if l.silent.Load() {
		return nil, errSilent
	}
	return l.next.RoundTrip(request)
}
