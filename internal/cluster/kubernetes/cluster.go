// Package kubernetes runs Bobbin on Kubernetes. Cluster is the scheduler's side, and Host is an
// executor's. A node is one pod, and a lease is a rise in that pod's requests.
//
// The packages broker and tenant make the decisions of those two sides. This one turns the API
// server's objects into their terms, and makes their writes.
package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/records"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// A connection that has failed is tried again after a pause between these two.
const shortestPause, longestPause = 250 * time.Millisecond, 4 * time.Second

// Cluster is a cluster.Cluster, whose comments describe its methods.
type Cluster struct {
	config *conf.Config
	log    logrus.FieldLogger
	client *kubeapi.Client
	pods   pods
	wishes wishes
	driver driver

	session     atomic.Pointer[session] // It is nil while there is no connection.
	tearingDown atomic.Bool
	// writes is held for reading by each write, so that a teardown can wait for those under way.
	writes sync.RWMutex
}

var _ cluster.Cluster = (*Cluster)(nil)

// New reads the kubeconfig, and asks nobody.
func New(config *conf.Config, log logrus.FieldLogger) (*Cluster, error) {
	client, err := kubeapi.Open(config.Kubernetes.Kubeconfig)
	if err != nil {
		return nil, err
	}
	namespace := config.Kubernetes.Namespace
	return &Cluster{
		config: config, log: log, client: client, pods: pods{client.Pods(namespace)},
		driver: driver{records: records.Leases(client, namespace, config.FrameworkName), id: ID(config)},
	}, nil
}

// ID is what the store and the API call the Bobbin of that config.
func ID(config *conf.Config) string { return config.Kubernetes.Namespace + "/" + config.FrameworkName }

// Describe has no URL, since Kubernetes has no pages of its own.
func (*Cluster) Describe() (name, url string) { return "Kubernetes", "" }

// Object is the node's pod, as NAMESPACE/NAME.
func (c *Cluster) Object(node string) string {
	return c.config.Kubernetes.Namespace + "/" + podName(c.config.FrameworkName, node)
}

// Masters returns the API server of the kubeconfig.
func (c *Cluster) Masters(context.Context) ([]string, error) {
	server, _, err := rest.DefaultServerUrlFor(c.client.Config)
	if err != nil {
		return nil, err
	}
	return []string{hostPort(server)}, nil
}

func hostPort(server *url.URL) string {
	if server.Port() == "" {
		return net.JoinHostPort(server.Hostname(), server.Scheme)
	}
	return server.Host
}

// Close has nothing to free.
func (*Cluster) Close() {}

// Join refuses a store whose nodes are elsewhere, and a scheduler that has the same name and another store.
func (c *Cluster) Join(ctx context.Context, identity cluster.Identity) (occupied bool, err error) {
	if id := ID(c.config); identity.ID != "" && identity.ID != id {
		return false, fmt.Errorf("%s is the store of %q, whose nodes this scheduler would lose sight of as %q: put the cluster, the namespace and frameworkName back, or give this one a stateStore of its own",
			c.config.Store(), identity.ID, id)
	}
	c.tearingDown.Store(false)
	c.driver.store = identity.StoreID
	if _, err := c.driver.check(ctx); isRival(err) {
		return false, err
	}
	if identity.ID != "" {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	list, err := c.pods.List(ctx, metav1.ListOptions{LabelSelector: c.selector(nodeComponent, serviceComponent), Limit: 1})
	return err == nil && len(list.Items) > 0, nil
}

func (c *Cluster) selector(components ...string) string {
	return fmt.Sprintf("%s=%s,%s=%s,%s in (%s)", kubeapi.NameLabel, kubeapi.Name, kubeapi.InstanceLabel, c.config.FrameworkName, kubeapi.ComponentLabel, strings.Join(components, ","))
}

// Run begins a new session whenever one has ended.
func (c *Cluster) Run(ctx context.Context, deliver func(cluster.Event)) error {
	away := outage.New(c.log, "the Kubernetes API server")
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		connected := false
		err := c.connect(ctx, func(event core.Event) {
			e := cluster.Event{Event: event}
			if _, is := event.(core.Connected); is {
				connected, pause, e.ID = true, shortestPause, new(ID(c.config))
				away.Report(nil)
			}
			deliver(e)
		})
		if ctx.Err() != nil {
			return nil //nolint:nilerr // the session has ended for that
		}
		if connected {
			deliver(cluster.Event{Event: core.Disconnected{}})
		}
		switch {
		case isRival(err):
			return err
		case expired(err):
			c.log.Infof("reading the cluster anew: %v", err)
		case apierrors.IsForbidden(err):
			away.Report(fmt.Errorf("%w: `bobbin doctor` lists the rights that the scheduler lacks", err))
		default:
			away.Report(err)
		}
		if !sleep.For(ctx, pause) {
			return nil
		}
	}
}

// Apply drops the calls while there is no session. The next one begins with the core asking about every task.
func (c *Cluster) Apply(ctx context.Context, calls core.Calls, _ []cluster.Receipt) {
	if s := c.session.Load(); s != nil && ctx.Err() == nil {
		s.post(func(now time.Time) { s.broker.Apply(now, calls) })
	}
}

// ReadLog gives the same for both files, since a kubelet keeps a container's output as one log. The
// API has no offsets, but a kubelet keeps only the last few MB.
func (c *Cluster) ReadLog(ctx context.Context, node core.Node, _ string, offset int64, length int) (data []byte, size int64, err error) {
	log, err := c.client.Core.Get().Namespace(c.config.Kubernetes.Namespace).Resource("pods").Name(podName(c.config.FrameworkName, node.ID)).
		SubResource("log").Param("container", container).Stream(ctx)
	if apierrors.IsNotFound(err) || apierrors.IsBadRequest(err) { // The second is for a container that has yet to start.
		return nil, 0, fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	} else if err != nil {
		return nil, 0, err
	}
	defer log.Close()
	before, err := io.Copy(io.Discard, io.LimitReader(log, offset))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(log, int64(length)))
	}
	if err == nil {
		size, err = io.Copy(io.Discard, log)
	}
	return data, before + int64(len(data)) + size, err
}

// Teardown deletes every pod of this Bobbin's making. Each NM has the time that it needs to stop.
func (c *Cluster) Teardown(ctx context.Context) error {
	c.writes.Lock() // A pod that is just being made would otherwise stay.
	c.tearingDown.Store(true)
	c.writes.Unlock()
	ctx, cancel := context.WithTimeout(ctx, 6*callTimeout)
	defer cancel()
	remove := func(grace time.Duration, components ...string) error {
		return c.pods.DeleteCollection(ctx, metav1.DeleteOptions{GracePeriodSeconds: seconds(grace)}, metav1.ListOptions{LabelSelector: c.selector(components...)})
	}
	if err := cmp.Or(remove(0, claimComponent, fenceComponent), remove(task.StopGrace, nodeComponent, serviceComponent)); err != nil {
		c.tearingDown.Store(false)
		return fmt.Errorf("the API server has not confirmed the teardown, so try again: %w", err)
	}
	_ = c.driver.records.Delete(ctx, driverRecord) // One that stays keeps nobody out for long.
	return nil
}
