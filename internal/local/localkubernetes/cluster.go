// Package localkubernetes runs a Kubernetes cluster on one machine, for the demo and the tests.
// Its etcd, kube-apiserver, kube-scheduler and kube-controller-manager are real. A real kubelet
// needs a machine of its own, so package kubelet stands in for each. It is not for production.
package localkubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/sirupsen/logrus"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes/kubelet"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
)

// Options describes a cluster.
type Options struct {
	// Agents are the machines. There may be none.
	Agents []localmesos.Agent
	// WorkDir gets the kubeconfig, the servers' logs in control-plane, and each pod's files in
	// pods/NAMESPACE_NAME. Every start begins with an empty etcd.
	WorkDir string
	// Log may be nil, for the standard logger.
	Log logrus.FieldLogger
	// Binary is what a pod finds as bobbin in its PATH. The default is this program.
	Binary string
	// Address is where the API server listens, for real kubelets on other machines. The default is 127.0.0.1.
	Address string
}

// Cluster is a running cluster. It is safe for concurrent use, except for StopAPIServer,
// StartAPIServer and Close.
type Cluster struct {
	// Kubeconfig is the path of an administrator's kubeconfig, and Client has the same rights.
	Kubeconfig string
	Client     *kubeapi.Client

	address   string
	dir       string
	log       logrus.FieldLogger
	lock      *os.File
	ports     *freeport.Block
	paths     map[string]string
	processes map[string]*child.Process

	mu       sync.Mutex // It guards kubelets.
	kubelets map[string]*kubelet.Kubelet
}

// Run runs a cluster until ctx ends, or one of its servers does.
func Run(ctx context.Context, o Options) error {
	c, err := Start(ctx, o)
	if err != nil {
		return err
	}
	defer c.Close()
	c.log.WithFields(logrus.Fields{"kubeconfig": c.Kubeconfig, "machines": len(o.Agents)}).Info("Kubernetes is ready")
	ended := make(chan error, len(c.processes))
	for name, process := range c.processes {
		go func() {
			<-process.Done()
			ended <- fmt.Errorf("%s ended\n%s", name, process.LogTail())
		}()
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-ended:
		return err
	}
}

// Start returns once every machine takes pods, and writes the kubeconfig last. The cluster
// outlasts ctx: it runs until Close, or the end of this process.
func Start(ctx context.Context, o Options) (*Cluster, error) {
	if o.WorkDir == "" {
		return nil, errors.New("local-kubernetes needs a work directory")
	}
	nodes, err := nodesOf(o.Agents)
	if err != nil {
		return nil, err
	}
	c := &Cluster{address: cmp.Or(o.Address, loopback), log: o.Log, processes: map[string]*child.Process{}, kubelets: map[string]*kubelet.Kubelet{}}
	if c.log == nil {
		c.log = logrus.StandardLogger()
	}
	if c.paths, err = findServers(ctx, c.log); err != nil {
		return nil, err
	}
	if err := c.start(ctx, o, nodes); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, o Options, nodes []*corev1.Node) error {
	if err := c.takeFolder(o); err != nil {
		return fmt.Errorf("prepare the work directory: %w", err)
	}
	if err := c.startControlPlane(ctx); err != nil {
		return err
	}
	if err := c.join(ctx, nodes...); err != nil {
		return err
	}
	if err := c.await(ctx, "kube-controller-manager", "the default namespace to take pods", c.takesPods); err != nil {
		return err
	}
	return kubelet.WriteKubeconfig(c.Kubeconfig, c.Client.Config, "default")
}

// takeFolder locks the work directory, and clears it of an earlier run's control plane.
func (c *Cluster) takeFolder(o Options) (err error) {
	if o.Binary == "" {
		o.Binary, err = os.Executable()
	}
	binary, errBinary := filepath.Abs(o.Binary)
	dir, errDir := filepath.Abs(o.WorkDir)
	if err := errors.Join(err, errBinary, errDir, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	if c.lock, err = os.Open(dir); err != nil {
		return err
	}
	if err := syscall.Flock(int(c.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return fmt.Errorf("another local-kubernetes uses %s: stop it, or name another folder (%w)", dir, err)
	}
	c.dir, c.Kubeconfig = dir, filepath.Join(dir, "kubeconfig")
	return errors.Join(
		os.RemoveAll(c.Kubeconfig),
		os.RemoveAll(c.private("")),
		os.MkdirAll(c.private("bin"), 0o700),
		os.MkdirAll(filepath.Join(dir, "pods"), 0o700),
		os.Symlink(binary, c.private("bin/bobbin")),
	)
}

func (c *Cluster) takesPods(ctx context.Context) error {
	if _, err := c.Client.ConfigMaps("default").Get(ctx, "kube-root-ca.crt", metav1.GetOptions{}); err != nil {
		return err
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "none"}}}}
	_, err := c.Client.Pods("default").Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

// KubeconfigFor writes a kubeconfig with that namespace and a day's token of the service account, which must exist.
func (c *Cluster) KubeconfigFor(ctx context.Context, namespace, account string) (path string, err error) {
	config := rest.AnonymousClientConfig(c.Client.Config)
	config.BearerToken, err = kubelet.Token(ctx, c.Client, namespace, account, authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 3600))})
	if err != nil {
		return "", err
	}
	path = c.private(namespace + "_" + account + ".kubeconfig")
	return path, kubelet.WriteKubeconfig(path, config, namespace)
}

// Close kills every pod and server, and returns once they are gone. It removes the kubeconfig,
// and leaves the other files. It may be called again.
func (c *Cluster) Close() {
	for _, k := range c.kubelets {
		k.Close()
	}
	for _, process := range c.processes {
		process.Kill()
	}
	if c.ports != nil {
		c.ports.Release()
	}
	if c.lock != nil {
		_ = os.Remove(c.Kubeconfig) // It is absent after a start that failed.
		c.lock.Close()
		c.lock = nil
	}
}
