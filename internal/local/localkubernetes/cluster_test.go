//go:build e2e

package localkubernetes_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
)

func (r *rig) file(pod, name string) string {
	r.Helper()
	text, err := os.ReadFile(filepath.Join(workDir, "pods", r.namespace+"_"+pod, name))
	require.NoError(r, err)
	return string(text)
}

// daemon prints the folder in /proc of a process that has left its parent and its session.
const daemon = "(setsid sleep 600 & echo /proc/$!); "

func TestSilentMachineIsNotReadyAndCatchesUpWhenItReturns(t *testing.T) {
	r := parallelRig(t)
	r.create(r.pod("old", 90, daemon+idle))
	process := strings.Fields(r.awaitLog("old", "up"))[0]
	tainted := func(want bool) {
		r.eventually(func(t *assert.CollectT) {
			node, err := client.Nodes().Get(r.Context(), r.machine, metav1.GetOptions{})
			require.NoError(t, err)
			assert.Equal(t, want, len(node.Spec.Taints) > 0)
		})
	}
	require.NoError(t, cluster.Silence(r.machine))
	tainted(true)
	r.delete("old", 0)
	r.bind("new", 90)
	assert.DirExists(t, process)
	require.NoError(t, cluster.Resume(r.machine))
	r.await("new", in(corev1.PodRunning))
	r.eventually(func(t *assert.CollectT) { assert.NoDirExists(t, process) })
	tainted(false)
}

func TestPodsOutliveTheAPIServer(t *testing.T) {
	r := newRig(t)
	r.start("a")
	cluster.StopAPIServer()
	_, err := r.pods.Get(t.Context(), "a", metav1.GetOptions{})
	assert.Error(t, err)
	require.NoError(t, cluster.StartAPIServer(t.Context()))
	r.resize("a", 20)
	assert.Equal(t, corev1.PodRunning, r.await("a", r.allocated(20)).Status.Phase)
}

func TestOutputOutlivesAPodAndNoProcessDoes(t *testing.T) {
	r := parallelRig(t)
	r.create(r.pod("a", 10, daemon+"bobbin is echo >&2"))
	r.await("a", in(corev1.PodSucceeded))
	process := strings.TrimSpace(r.file("a", "main.stdout"))
	assert.ElementsMatch(t, []string{process, "is", "echo"}, strings.Fields(r.awaitLog("a", "echo")))
	assert.NoDirExists(t, process)
	r.delete("a", 30)
	r.awaitGone("a")
	assert.Equal(t, "is echo\n", r.file("a", "main.stderr"))

	r.start("a")
	assert.Empty(t, r.file("a", "main.stderr"), "a new pod of that name has new files")
}

func TestOOMKillAndEviction(t *testing.T) {
	r := parallelRig(t)
	empty := r.pod("evicted", 10, "")
	empty.Spec.Containers[0].Command = nil
	r.create(empty)
	r.start("killed")
	r.await("evicted", in(corev1.PodRunning))
	require.NoError(t, cluster.OOMKill(t.Context(), r.namespace, "killed"))
	require.NoError(t, cluster.Evict(t.Context(), r.namespace, "evicted"))
	end := ending(r.await("killed", in(corev1.PodFailed)))
	assert.Equal(t, "OOMKilled", end.Reason)
	assert.EqualValues(t, 137, end.ExitCode)
	evicted := r.await("evicted", in(corev1.PodFailed))
	assert.Equal(t, "Evicted", evicted.Status.Reason)
	assert.True(t, because(corev1.DisruptionTarget, corev1.PodReasonTerminationByKubelet)(evicted))
	assert.ErrorContains(t, cluster.OOMKill(t.Context(), r.namespace, "killed"), "does not run")
}

func TestMachineComesAndGoesWithItsProcesses(t *testing.T) {
	r := parallelRig(t)
	r.machine = "127.0.1.1"
	agent := localmesos.Agent{Hostname: r.machine, Resources: "cpus:1;mem:1024"}
	require.NoError(t, cluster.AddMachine(t.Context(), agent))
	assert.ErrorContains(t, cluster.AddMachine(t.Context(), agent), "already exists")
	r.create(r.pod("a", 10, daemon+idle))
	process := strings.Fields(r.awaitLog("a", "up"))[0]
	require.NoError(t, cluster.RemoveMachine(t.Context(), r.machine))
	assert.NoDirExists(t, process)
	_, err := client.Nodes().Get(t.Context(), r.machine, metav1.GetOptions{})
	assert.True(t, apierrors.IsNotFound(err), err)
	assert.ErrorContains(t, cluster.Silence(r.machine), "no machine")
}

func TestAccountHasOnlyItsOwnRights(t *testing.T) {
	r := parallelRig(t)
	path, err := cluster.KubeconfigFor(t.Context(), r.namespace, "default")
	require.NoError(t, err)
	account, err := kubeapi.Open(path)
	require.NoError(t, err)
	_, err = account.Nodes().List(t.Context(), metav1.ListOptions{})
	assert.ErrorContains(t, err, `"system:serviceaccount:`+r.namespace+`:default" cannot list`)
	_, err = cluster.KubeconfigFor(t.Context(), r.namespace, "nobody")
	assert.ErrorContains(t, err, `"nobody" not found`)
}

func TestDeploymentsPodHasATokenThatIsBoundToIt(t *testing.T) {
	r := parallelRig(t)
	bin, err := localkubernetes.Install(t.Context(), logrus.StandardLogger())
	require.NoError(t, err)
	program := filepath.Join(bin, "kubectl")
	kubectl := func(args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), program, append([]string{"--kubeconfig", *kubeconfig, "--namespace", r.namespace}, args...)...)
		cmd.Env = []string{"HOME=" + workDir}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	// It asks for nothing, so it disturbs no test on whose machine it lands.
	out, err := kubectl("create", "deployment", "who", "--image=none", "--", "sh", "-c", program+" auth whoami; "+idle)
	require.NoError(t, err, out)
	var name string
	r.eventually(func(t *assert.CollectT) {
		list, err := r.pods.List(r.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		require.Len(t, list.Items, 1)
		name = list.Items[0].Name
	})
	r.awaitLog(name, "\nup\n")
	out, err = kubectl("logs", name)
	require.NoError(t, err, out)
	assert.Regexp(t, `pod-name +\[`+name+`\]`, out)
	out, err = kubectl("delete", "deployment", "who")
	require.NoError(t, err, out)
	r.awaitGone(name)
}

func TestSecondClusterIsRefusedTheWorkDirectory(t *testing.T) {
	_, err := localkubernetes.Start(t.Context(), localkubernetes.Options{WorkDir: workDir})
	assert.ErrorContains(t, err, "another local-kubernetes uses")
	assert.FileExists(t, cluster.Kubeconfig)
}
