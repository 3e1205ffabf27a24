//go:build e2e

package helm_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/records"
	"github.com/bobbin-project/bobbin/internal/security/access"
)

func TestChartInstallsUpgradesAndUninstallsInARestrictedNamespace(t *testing.T) {
	t.Parallel()
	const namespace = "restricted"
	newNamespace(t, namespace, "restricted")
	ctx, pods := t.Context(), kubernetes.Client.Pods(namespace)
	// With no Hadoop at that path, the trial's pod starts no JVM.
	install := func(flags ...string) string {
		return run(t, "helm", append([]string{"upgrade", "--install", "b", "./bobbin", "-n", namespace, "--set", "trial=true,hadoop.home=/no/hadoop"}, flags...)...)
	}
	get := func(args ...string) string {
		return run(t, "kubectl", append([]string{"-n", namespace, "get"}, args...)...)
	}
	tokens := func() []byte {
		secret, err := kubernetes.Client.Secrets(namespace).Get(ctx, "b-api", metav1.GetOptions{})
		require.NoError(t, err)
		return secret.Data["tokens"]
	}

	assert.Contains(t, install(), "kubectl -n restricted port-forward service/b-scheduler 8192")
	await(t, "the scheduler's pod and the trial's to be admitted", func(t *assert.CollectT) {
		admitted, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/component in (scheduler,trial)"})
		require.NoError(t, err)
		assert.Len(t, admitted.Items, 2)
	})
	first := tokens()
	_, err := access.ParseTokens("tokens", first)
	assert.NoError(t, err)

	// A pod from the nodes' template is admitted too, but not on its machine's network.
	config, err := kubernetes.Client.ConfigMaps(namespace).Get(ctx, "b-config", metav1.GetOptions{})
	require.NoError(t, err)
	node := podOf(t, []byte(config.Data["pod.yml"]))
	node.Spec.ServiceAccountName, node.Spec.Containers[0].Image, node.Spec.Containers[0].Command = "b-node", "hadoop", []string{"sleep", "600"}
	node.Spec.TerminationGracePeriodSeconds = new(int64(1))
	create := func(instance, component string) error {
		node.Name, node.Labels = instance+"-"+component, kubeapi.Labels(instance, component)
		_, err := pods.Create(ctx, &node, metav1.CreateOptions{})
		return err
	}
	for _, component := range []string{"node", "service", "claim", "fence"} {
		require.NoError(t, create("b", component))
	}
	require.NoError(t, create("neighbour", "node"))
	node.Spec.HostNetwork = true
	assert.ErrorContains(t, create("host", "node"), "violates PodSecurity")

	// A scheduler that stands for no election must be gone before one that does can have the store.
	for _, step := range []struct{ replicas, strategy string }{{"2", "Recreate"}, {"3", "RollingUpdate"}, {"1", "Recreate"}} {
		install("--set", "scheduler.replicas="+step.replicas, "--disable-openapi-validation") // That check is slow, and the first call has made it.
		assert.Equal(t, step.replicas+" "+step.strategy, get("deploy", "b-scheduler", "-o", "jsonpath={.spec.replicas} {.spec.strategy.type}"))
	}
	assert.Equal(t, first, tokens())

	for _, instance := range []string{"b", "neighbour"} {
		_, errStore := records.ConfigMaps(kubernetes.Client, namespace, instance).Put(ctx, cluster.Record{Name: "x"})
		_, errElection := records.Leases(kubernetes.Client, namespace, instance).Put(ctx, cluster.Record{Name: "x"})
		require.NoError(t, errors.Join(errStore, errElection))
	}
	run(t, "helm", "uninstall", "b", "-n", namespace, "--timeout", "1m")
	await(t, "all but the neighbour's objects to be gone", func(c *assert.CollectT) {
		const kinds = "pods,configmaps,leases,secrets,services,serviceaccounts,roles,rolebindings,deployments,jobs,poddisruptionbudgets"
		assert.Equal(c, []string{"pod/neighbour-node", "configmap/neighbour-store-x", "lease.coordination.k8s.io/neighbour-x"},
			strings.Fields(get(kinds, "-l", "app.kubernetes.io/name=bobbin", "-o", "name")))
	})
	assert.NotContains(t, get("clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings", "-o", "name"), namespace+"-b-")
}
