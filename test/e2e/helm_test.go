//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/user"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
)

// The scheduler runs as the chart's own Deployment here, in a namespace that the rig leaves alone.
func TestHelmInstallRunsAJobAndUninstallLeavesNothing(t *testing.T) {
	long(t)
	r := newRig(t, localcluster.Options{Kubernetes: true, Agents: []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:6;mem:8192"}}})
	r.startManager()
	require.NoError(t, r.StartRM(r.ctx))
	r.kubectl("create", "namespace", "site")
	r.kubectl("label", "namespace", "site", "pod-security.kubernetes.io/enforce=restricted")
	r.kubectl("-n", "site", "create", "configmap", "files", "--from-file", r.Hadoop.ConfDir)

	port, err := freeport.Reserve(1)
	require.NoError(t, err)
	defer port.Release()
	me, err := user.Current()
	require.NoError(t, err)
	env := r.Hadoop.Env()
	values, err := yaml.Marshal(map[string]any{
		"hostNetwork": false,
		"hadoop":      map[string]any{"configMap": "files", "home": env["YARN_HOME"], "user": me.Username},
		"config":      map[string]any{"restApiPort": port.First, "yarnEnvironment": map[string]any{"JAVA_HOME": env["JAVA_HOME"]}},
	})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(r.Path("values.yml"), values, 0o644))
	helm := func(args ...string) {
		out, err := r.tool("helm", append(args, "-n", "site")...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}

	helm("install", "batch", "../../deploy/helm/bobbin", "--values", r.Path("values.yml"), "--wait")
	r.await("the anchor", func(t *assert.CollectT) {
		metrics, err := r.rm.Metrics(r.ctx)
		require.NoError(t, err)
		assert.Positive(t, metrics.Total.MemoryMB)
	})
	r.wordCount(2, 1)
	assert.Contains(t, r.kubectl("-n", "site", "logs", "-l", "app.kubernetes.io/component=node", "--tail", "-1"), "exited with status 0")
	assert.Contains(t, r.kubectl("-n", "site", "logs", "deployment/batch-scheduler"), fmt.Sprint(":", port.First))

	helm("uninstall", "batch")
	r.await("the namespace to empty", func(t *assert.CollectT) {
		assert.Equal(t, "configmap/files\nconfigmap/kube-root-ca.crt\n", r.kubectl("-n", "site", "get", "pods,configmaps,leases,secrets", "-o", "name"))
		assert.Empty(t, r.processes(nmProcess))
	})
}
