//go:build e2e

package localhadoop_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/child"
	"github.com/bobbin-project/bobbin/internal/localhadoop"
)

func TestWordCountOnAStaticNodeSurvivesAnRMRestart(t *testing.T) {
	home, err := localhadoop.Install(t.Context(), logrus.New())
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	dir := t.TempDir()
	cluster, err := home.NewCluster(dir, localhadoop.Options{Recovery: true})
	require.NoError(t, err)
	defer cluster.Close()
	rm, err := cluster.StartRM(ctx)
	require.NoError(t, err)
	nm, err := child.Start(cluster.Command("nodemanager"), filepath.Join(dir, "nodemanager.log"))
	require.NoError(t, err)
	defer nm.Stop(20 * time.Second)

	restarted := false
	require.NoError(t, cluster.WordCount(ctx, localhadoop.WordCount{Maps: 2, Reducers: 2, Progress: func(maps, reducers int) {
		t.Logf("map %d%% reduce %d%%", maps, reducers)
		if !restarted {
			restarted = true
			rm.Kill()
			_, err := cluster.StartRM(ctx)
			require.NoError(t, err)
		}
	}}))
	assert.True(t, restarted)
}
