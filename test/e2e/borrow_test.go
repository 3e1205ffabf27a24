//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

func TestBorrowedMesosIsCutToSizeAndGivenBack(t *testing.T) {
	needsMesos(t)
	start := func(master string, agents ...localmesos.Agent) (*localcluster.Cluster, error) {
		cluster, err := localcluster.New(localcluster.Options{Binary: binary, Home: hadoop, Dir: t.TempDir(), Agents: agents, Master: master})
		require.NoError(t, err)
		return cluster, cluster.StartManager(t.Context())
	}
	room := func(cluster *localcluster.Cluster) map[string]resource.Amount {
		agents, err := cluster.Agents(t.Context())
		require.NoError(t, err)
		free := map[string]resource.Amount{}
		for _, agent := range agents {
			assert.Zero(t, agent.Allocated)
			free[agent.Host] = agent.Total
		}
		return free
	}
	reserving := agentA
	reserving.Resources += ";cpus(yarn):2;mem(yarn):2048"
	lender, err := start("", reserving, agentB)
	t.Cleanup(func() { assert.NoError(t, lender.Close()) })
	require.NoError(t, err)

	borrower, err := start(lender.Master, fourGB...)
	require.NoError(t, err)
	assert.Equal(t, map[string]resource.Amount{agentA.Hostname: resource.Of(4.3, 4672), agentB.Hostname: {}}, room(borrower))
	tasks, err := borrower.Tasks(t.Context())
	require.NoError(t, err)
	assert.Empty(t, tasks)
	assert.Empty(t, borrower.FrameworkDirs())

	second, err := start(lender.Master, agentB)
	assert.ErrorContains(t, err, "must have no framework")
	require.NoError(t, second.Close())

	require.NoError(t, borrower.Close())
	assert.Equal(t, map[string]resource.Amount{agentA.Hostname: resource.Of(6, 6144), agentB.Hostname: resource.Of(4, 4096)}, room(lender))

	for _, agent := range []localmesos.Agent{
		{Hostname: agentB.Hostname, Resources: "cpus:4.3;mem:4096"},
		{Hostname: agentB.Hostname, Resources: "cpus:1;mem(yarn):1"},
		{Hostname: "127.0.0.4", Resources: "cpus:1;mem:1"},
	} {
		greedy, err := start(lender.Master, agent)
		assert.ErrorIs(t, err, localcluster.ErrTooSmall, agent)
		require.NoError(t, greedy.Close())
	}
}
