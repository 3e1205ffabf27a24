//go:build e2e

package webui_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// kubernetesCluster has an idle node in a pod, and containers that wait.
func kubernetesCluster() cluster {
	c, node := emptyCluster(), runningNode(1)
	c.Status.Framework.Role, c.Status.Health[0] = "", apiv1.Health{Name: "kubernetes", OK: true}
	node.Host, node.Address, node.Agent, node.Pod = "machine-1", "machine-1:31000", "", "yarn/bobbin-zero-3c6ef362"
	c.Nodes, c.Logs = []apiv1.Node{node}, map[string]string{"stdout": "the NodeManager has registered\n"}
	c.Waits = []apiv1.Wait{{Kind: "containers", Subject: app, Count: 2, Size: size(1, 2), Reason: "cluster-full", Message: "no machine has room"}}
	return c
}

func TestKubernetesHasPodsAndMachines(t *testing.T) {
	const mesosWords = `(?i)mesos|agent|offer|\brole\b|sandbox`
	c := kubernetesCluster()
	_, page := open(t, c, "")
	for _, view := range [][]string{
		{"", "Bobbin, on Kubernetes", "cluster-full"},
		{"nodes", "machine-1"},
		{"profiles", "No profiles"},
		{"services", "No services"},
		{"estimates", "No estimates"},
		{"nodes/" + c.Nodes[0].ID, "yarn/bobbin-zero-3c6ef362", "No leases", "the NodeManager has registered"},
	} {
		visit(t, page, view[0], view[1:]...)
		assert.NotRegexp(t, mesosWords, page.Text("body"), view[0])
	}
	assert.NotContains(t, page.Text("#log"), "Executor", "a pod has one log, so there is no choice of file")
	page.Screenshots("kubernetes-node")

	visit(t, page, "", "Health")
	page.WaitText("[data-health=kubernetes]", "Kubernetes")
}
