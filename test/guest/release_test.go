//go:build guest

package guest_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// release is one installation of the chart, in a namespace of its own.
type release struct {
	*testing.T
	*cluster
	dir, namespace string
	hadoop         *localhadoop.Cluster
}

func newRelease(t *testing.T, podSecurity string) *release {
	r := &release{T: t, cluster: joinCluster(t), dir: keptOnFailure(t)}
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

// startRM runs a ResourceManager on this machine, for nodes that have Hadoop in /opt/hadoop.
func (r *release) startRM(properties map[string]string) {
	const classpath = "$HADOOP_CONF_DIR,/opt/hadoop/share/hadoop/common/*,/opt/hadoop/share/hadoop/common/lib/*,/opt/hadoop/share/hadoop/hdfs/*," +
		"/opt/hadoop/share/hadoop/yarn/*,/opt/hadoop/share/hadoop/yarn/lib/*,/opt/hadoop/share/hadoop/mapreduce/*"
	options := localhadoop.Options{
		Host: r.outside,
		Properties: map[string]string{
			"yarn.application.classpath": classpath, "yarn.nodemanager.local-dirs": "", "yarn.nodemanager.log-dirs": "",
			"yarn.scheduler.minimum-allocation-mb": "256", "yarn.admin.acl": "hadoop",
		},
		Mapred: map[string]string{
			"mapreduce.application.classpath": classpath, "mapreduce.jobhistory.intermediate-done-dir": "/history",
			"yarn.app.mapreduce.am.staging-dir": "/staging", "yarn.app.mapreduce.am.resource.mb": "768", "yarn.app.mapreduce.am.command-opts": "-Xmx512m",
		},
		Capacity: map[string]string{"yarn.scheduler.capacity.maximum-am-resource-percent": "1"},
	}
	maps.Copy(options.Properties, properties)
	var err error
	r.hadoop, err = hadoop.NewCluster(filepath.Join(r.dir, "hadoop"), options)
	require.NoError(r, err)
	r.Cleanup(r.hadoop.Close)
	_, err = r.hadoop.StartRM(r.Context())
	require.NoError(r, err)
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

// overheadMB is what a node requests beyond its containers.
const overheadMB = 512 + 64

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

func (r *release) startApp(user string) *testhadoop.App {
	app, err := testhadoop.StartApp(r.Context(), r.hadoop, testhadoop.AppOptions{User: user})
	require.NoError(r, err)
	r.Cleanup(app.Kill)
	return app
}

// run starts a container that stays after its script, and returns what that has printed.
func (r *release) run(app *testhadoop.App, pod string, memoryMB int, script string) (testhadoop.AppContainer, string) {
	count := len(app.Containers()) + 1
	require.NoError(r, app.Ask(r.Context(), testhadoop.Request{
		Count: 1, MemoryMB: memoryMB,
		Script: "(" + script + ") >out 2>&1; install -m 644 out /tmp/$CONTAINER_ID.part; mv /tmp/$CONTAINER_ID.part /tmp/$CONTAINER_ID; sleep 3600",
	}))
	await(r.T, "a container to start", func(t *assert.CollectT) { assert.Len(t, app.Containers(), count) })
	c, out := app.Containers()[count-1], ""
	await(r.T, "its script to end", func(t *assert.CollectT) { out = r.shell(t, pod, "cat /tmp/"+c.ID) })
	return c, out
}
