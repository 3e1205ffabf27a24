//go:build guest

package guest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// release is one installation of the chart, in a namespace of its own.
type release struct {
	*yarn
	*cluster
	namespace string
}

func newRelease(t *testing.T, podSecurity string) *release {
	r := &release{cluster: joinCluster(t)}
	r.yarn = &yarn{T: t, dir: keptOnFailure(t), host: r.outside}
	r.namespace = filepath.Base(r.dir)
	r.kubectl(t, "create", "namespace", r.namespace)
	r.kubectl(t, "label", "namespace", r.namespace, "pod-security.kubernetes.io/enforce="+podSecurity)
	t.Cleanup(func() {
		if t.Failed() {
			r.saveLogs()
		}
		// The chart's ClusterRoles are in no namespace.
		output(t, r.tool("helm", "-n", r.namespace, "uninstall", "bobbin", "--ignore-not-found", "--no-hooks"))
		r.kubectl(t, "delete", "pods", "--all", "--grace-period=1")
		r.kubectl(t, "delete", "namespace", r.namespace, "--wait=false")
	})
	return r
}

func (r *release) saveLogs() {
	for name, args := range map[string][]string{
		"pods.log":     {"logs", "--selector=app.kubernetes.io/name=bobbin", "--all-containers", "--prefix", "--tail=-1", "--ignore-errors"},
		"describe.log": {"describe", "pods"},
	} {
		out, _ := r.tool("kubectl", append(args, "-n", r.namespace)...).CombinedOutput() // The file shows a failure too.
		assert.NoError(r, os.WriteFile(filepath.Join(r.dir, name), out, 0o644))
	}
}

func (r *release) kubectl(t require.TestingT, args ...string) string {
	return strings.TrimSpace(output(t, r.tool("kubectl", append([]string{"-n", r.namespace}, args...)...)))
}

// install installs the packaged chart with those values, and with the files of the RM if one runs.
func (r *release) install(values string) {
	path := filepath.Join(r.dir, "values.yml")
	require.NoError(r, os.WriteFile(path, []byte(values), 0o644))
	args := []string{
		"-n", r.namespace, "install", "bobbin", packaged(r.T, *dist, "bobbin-*.tgz"), "--values", path,
		"--set", "image.repository=" + r.bobbinImage, "--set", "hadoop.image=" + r.hadoopImage,
		// So a machine of two cores has room for several containers.
		"--set-json", "config.cpusPerVcore=0.25", "--set-json", `config.nodemanager={"cpus": 0.2, "jvmMaxMemoryMB": 512}`,
	}
	if r.hadoop != nil {
		r.kubectl(r, "create", "configmap", "site", "--from-file", r.hadoop.ConfDir)
		args = append(args, "--set", "hadoop.configMap=site")
	}
	output(r, r.tool("helm", args...))
}

// bobbin runs a command in the scheduler's pod.
func (r *release) bobbin(t require.TestingT, args ...string) string {
	return r.kubectl(t, append([]string{"exec", "deploy/bobbin-scheduler", "--", "bobbin"}, args...)...)
}

// nodes returns the pods of the nodes.
func (r *release) nodes(t require.TestingT) []corev1.Pod {
	var list corev1.PodList
	require.NoError(t, yaml.Unmarshal([]byte(r.kubectl(t, "get", "pods", "-l", "app.kubernetes.io/component=node", "-o", "json")), &list))
	return list.Items
}

// awaitNode returns the name of the one node's pod, once YARN has that node.
func (r *release) awaitNode() (name string) {
	await(r.T, "a node to run", func(t *assert.CollectT) {
		pods := r.nodes(t)
		require.Len(t, pods, 1)
		require.Equal(t, corev1.PodRunning, pods[0].Status.Phase)
		require.Contains(t, pods[0].Annotations["bobbin/report"], `"running"`)
		name = pods[0].Name
	})
	return name
}

// awaitLeased waits until kube-scheduler counts just so much for the node beyond its overhead. That
// is the largest of what the pod asks for, what the kubelet has allocated, and what it has put into the cgroup.
func (r *release) awaitLeased(memoryMB int64) {
	await(r.T, "the node's requests", func(t *assert.CollectT) {
		pods := r.nodes(t)
		require.Len(t, pods, 1)
		assert.Equal(t, overheadMB+memoryMB, localcluster.Requested(&pods[0]).MemMB)
	})
}

// shell runs a script in a node's pod, as its NodeManager's user.
func (r *release) shell(t require.TestingT, pod, script string) string {
	return r.kubectl(t, "exec", pod, "-c", "node", "--", "sh", "-ec", script)
}

// run is yarn.run, for a container in that pod.
func (r *release) run(app *testhadoop.App, pod string, memoryMB int, script string) (testhadoop.AppContainer, string) {
	return r.yarn.run(app, memoryMB, script, func(t require.TestingT, script string) string { return r.shell(t, pod, script) })
}
