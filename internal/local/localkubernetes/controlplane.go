package localkubernetes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes/kubelet"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
)

const (
	loopback = "127.0.0.1"
	// Services have their addresses in this range, and the API server's has the first.
	services, ownService = "10.96.0.0/24", "10.96.0.1"

	startTimeout = 3 * time.Minute
)

// controllers leaves out those of volumes and clouds, and those of endpoints, which refuse loopback addresses.
var controllers = []string{
	"serviceaccount", "serviceaccount-token", "root-ca-cert-publisher", "clusterrole-aggregation", "namespace",
	"garbagecollector", "podgc", "resourcequota", "disruption", "nodelifecycle", "taint-eviction-controller",
	"deployment", "replicaset", "statefulset", "daemonset", "job",
}

// startControlPlane returns once the API server is ready, and the other servers are started.
func (c *Cluster) startControlPlane(ctx context.Context) (err error) {
	if c.ports, err = freeport.Reserve(3); err != nil {
		return err
	}
	certificate, key, err := newIdentity(loopback, c.address, ownService)
	if err != nil {
		return err
	}
	config := &rest.Config{Host: fmt.Sprintf("https://%s:%d", c.address, c.ports.First), TLSClientConfig: rest.TLSClientConfig{CAData: certificate, CertData: certificate, KeyData: key}}
	if c.Client, err = kubeapi.New(config); err != nil {
		return err
	}
	if err := errors.Join(
		os.WriteFile(c.private("cert.pem"), certificate, 0o600),
		os.WriteFile(c.private("key.pem"), key, 0o600),
		kubelet.WriteKubeconfig(c.private("kubeconfig"), config, "default"),
	); err != nil {
		return err
	}
	if err := c.spawn("etcd", "--data-dir=etcd", "--unsafe-no-fsync", "--logger=zap",
		"--heartbeat-interval=20", "--election-timeout=100", // It has only itself to elect.
		"--listen-client-urls="+c.url(1), "--advertise-client-urls="+c.url(1),
		"--listen-peer-urls="+c.url(2), "--initial-advertise-peer-urls="+c.url(2), "--initial-cluster=default="+c.url(2),
		"--cert-file=cert.pem", "--key-file=key.pem", "--trusted-ca-file=cert.pem", "--client-cert-auth",
		"--peer-cert-file=cert.pem", "--peer-key-file=key.pem", "--peer-trusted-ca-file=cert.pem", "--peer-client-cert-auth",
	); err != nil {
		return err
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	common := []string{"--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0", "--kube-api-qps=2000", "--kube-api-burst=4000"}
	manager := []string{"--controllers=" + strings.Join(controllers, ","), "--node-monitor-period=1s", "--node-monitor-grace-period=10s"}
	if c.address != loopback { // Real kubelets keep their own pace, and their pods have addresses for Services.
		manager = []string{"--controllers=endpointslice," + strings.Join(controllers, ",")}
	}
	return errors.Join(
		c.spawn("kube-scheduler", common...),
		c.spawn("kube-controller-manager", slices.Concat(common, manager,
			[]string{"--root-ca-file=cert.pem", "--service-account-private-key-file=key.pem", "--feature-gates=WatchListClient=false"})...),
	)
}

// StartAPIServer undoes StopAPIServer. It returns once the server is ready, at its old address.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	c.StopAPIServer()
	endpoints := "lease"
	if c.address == loopback {
		endpoints = "none"
	}
	if err := c.spawn("kube-apiserver", "--bind-address="+c.address, fmt.Sprint("--secure-port=", c.ports.First),
		"--advertise-address="+c.address, "--endpoint-reconciler-type="+endpoints, "--service-cluster-ip-range="+services, "--allow-privileged",
		"--tls-cert-file=cert.pem", "--tls-private-key-file=key.pem", "--client-ca-file=cert.pem", "--authorization-mode=RBAC",
		"--etcd-servers="+c.url(1), "--etcd-cafile=cert.pem", "--etcd-certfile=cert.pem", "--etcd-keyfile=key.pem",
		"--service-account-issuer=https://kubernetes.default.svc", "--service-account-key-file=cert.pem", "--service-account-signing-key-file=key.pem",
		"--kubelet-client-certificate=cert.pem", "--kubelet-client-key=key.pem", "--kubelet-preferred-address-types=InternalIP",
		// Both features ask etcd how far a watch has come, which it cannot answer before 3.4.31.
		"--feature-gates=WatchList=false,SizeBasedListCostEstimate=false", "--profiling=false",
	); err != nil {
		return err
	}
	return c.await(ctx, "kube-apiserver", "the API server to be ready", func(ctx context.Context) error {
		return c.Client.Core.Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

// StopAPIServer kills the API server. Its objects stay in etcd, and pods run on.
func (c *Cluster) StopAPIServer() {
	if server := c.processes["kube-apiserver"]; server != nil {
		server.Kill()
	}
}

// url returns the address of etcd for 1, and of its port for peers for 2.
func (c *Cluster) url(port int) string {
	return fmt.Sprintf("https://%s:%d", loopback, c.ports.First+port)
}

// private returns a path in the folder that the servers run in, which only this user can read.
func (c *Cluster) private(name string) string { return filepath.Join(c.dir, "control-plane", name) }

func (c *Cluster) spawn(server string, args ...string) error {
	cmd := exec.Command(c.paths[server], args...)
	// The variable keeps the API server's caches of quiet kinds up to date. As a flag, it would
	// stop an etcd that knows it by another name.
	cmd.Dir, cmd.Env = c.private(""), []string{"ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL=2s"}
	process, err := child.Start(cmd, c.private(server+".log"))
	if err != nil {
		return fmt.Errorf("start %s: %w", server, err)
	}
	c.processes[server] = process
	return nil
}

// await polls until ready passes, and fails if that server ends first.
func (c *Cluster) await(ctx context.Context, server, what string, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	err := c.processes[server].Await(ctx, what, func() error { return ready(ctx) })
	if etcd := c.processes["etcd"]; err != nil && etcd.Err() != nil {
		return fmt.Errorf("etcd ended (%w)\n%s", etcd.Err(), etcd.LogTail())
	}
	return err
}
