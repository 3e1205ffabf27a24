//go:build guest

package guest_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/test/kit/guest"
)

// cluster is the Kubernetes that the tests share, one after the other.
type cluster struct {
	kubeconfig               string
	outside                  string // Pods reach this machine at that address.
	hadoopImage, bobbinImage string
	machine                  *guest.Guest // It is nil on a cluster of the user's.
}

var (
	shared *cluster
	// endings undo what has been started for it.
	endings []func()
)

func leaveCluster() {
	for _, end := range slices.Backward(endings) {
		end()
	}
	shared, endings = nil, nil
}

// joinCluster starts the cluster for the first test that needs it.
func joinCluster(t *testing.T) *cluster {
	switch {
	case *address != "":
		shared = &cluster{kubeconfig: os.Getenv("KUBECONFIG"), outside: *address, hadoopImage: *hadoopImage, bobbinImage: *bobbinImage}
	case shared == nil:
		leaveCluster() // An earlier start may have failed halfway.
		shared = startCluster(t)
	}
	return shared
}

// names has CoreDNS answer for the two machines, and for Services.
const names = `. {
	hosts {
		fallthrough
	}
	kubernetes cluster.local in-addr.arpa {
		kubeconfig %s
	}
}`

func startCluster(t *testing.T) *cluster {
	dir, err := os.MkdirTemp("", "bobbin-guest-") //nolint:usetesting // it outlasts the test
	require.NoError(t, err)
	endings = append(endings, func() { _ = os.RemoveAll(dir) })

	control, err := localkubernetes.Start(t.Context(), localkubernetes.Options{WorkDir: dir, Address: guest.Outside})
	require.NoError(t, err)
	endings = append(endings, control.Close)

	corefile := filepath.Join(dir, "Corefile")
	require.NoError(t, os.WriteFile(corefile, fmt.Appendf(nil, names, control.Kubeconfig), 0o644))
	dns, err := child.Start(exec.Command(filepath.Join(nodePrograms, "coredns"), "-conf", corefile), filepath.Join(dir, "coredns.log"))
	require.NoError(t, err)
	endings = append(endings, dns.Kill)

	listener, err := net.Listen("tcp", guest.Outside+":5000")
	require.NoError(t, err)
	endings = append(endings, func() { listener.Close() })
	images := newRegistry(t, dir).handler()
	go http.Serve(listener, images) //nolint:errcheck // it ends with the listener

	c := &cluster{kubeconfig: control.Kubeconfig, outside: guest.Outside, hadoopImage: "outside:5000/hadoop:any", bobbinImage: "outside:5000/bobbin"}
	c.machine, err = guest.Boot(t.Context(), image, *cgroups, filepath.Join(dir, "console.log"))
	require.NoError(t, err)
	endings = append(endings, c.machine.Close)
	c.startKubelet(t)
	return c
}

func (c *cluster) startKubelet(t *testing.T) {
	for _, name := range []string{"kubelet", "kube-proxy"} {
		require.NoError(t, c.machine.Copy("/usr/local/bin/"+name, filepath.Join(nodePrograms, name)))
	}
	require.NoError(t, c.machine.Copy("/etc/kubernetes/kubeconfig", c.kubeconfig))
	require.NoError(t, c.machine.Write("/root/node.sh", string(read(t, "testdata/node.sh"))))
	inGuest(t, c.machine, fmt.Sprintf("OUTSIDE=%s ADDRESS=%s PODS=%s bash /root/node.sh", guest.Outside, guest.Address, guest.Pods))
	await(t, "the guest to take pods", func(t *assert.CollectT) {
		assert.Equal(t, "guest", output(t, c.tool("kubectl", "get", "nodes", "-o", "jsonpath={.items[*].metadata.name}{.items[*].spec.taints}")))
	})
	// The first pull takes minutes, which no test is to wait for.
	output(t, c.tool("kubectl", "run", "pull", "--image", c.hadoopImage, "--restart=Never", "--", "true"))
	output(t, c.tool("kubectl", "wait", "pod/pull", "--for=jsonpath={.status.phase}=Succeeded", "--timeout", patience.String()))
}

// tool returns kubectl or helm, as an administrator runs it.
func (c *cluster) tool(name string, args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(tools, name), append([]string{"--kubeconfig", c.kubeconfig}, args...)...)
}
