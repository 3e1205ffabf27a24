//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"os/exec"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/apiv1"
)

// call makes a request of /api/v1/ that must succeed.
func call[T any](r *rig, t require.TestingT, method, path, body string) T {
	return ask[T](r, t, method, r.API+"/api/v1/"+path, body)
}

func list[T any](r *rig, t require.TestingT, path string) []T {
	return call[apiv1.Page[T]](r, t, http.MethodGet, path, "").Items
}

// ask makes a request that must succeed.
func ask[T any](r *rig, t require.TestingT, method, url, body string) (answer T) {
	status, text := r.fetch(t, method, url, body)
	require.Regexp(t, `^20\d `, status, text)
	if text != "" {
		require.NoError(t, json.Unmarshal([]byte(text), &answer))
	}
	return answer
}

// bobbin runs a command of the CLI that must succeed.
func (r *rig) bobbin(t require.TestingT, args ...string) string {
	out, err := exec.CommandContext(r.ctx, binary, append(args, "--server", r.API)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func (r *rig) restartScheduler(nodes int) {
	r.t.Helper()
	r.Scheduler.Stop(patience)
	require.NoError(r.t, r.StartScheduler(r.ctx))
	require.NoError(r.t, r.AwaitNodes(r.ctx, nodes))
}

// awaitNodes waits until the nodes are those, each as profile:state.
func (r *rig) awaitNodes(want ...string) {
	r.t.Helper()
	r.await("the nodes", func(t *assert.CollectT) {
		var got []string
		for _, node := range list[apiv1.Node](r, t, "nodes") {
			got = append(got, node.Profile+":"+node.State)
		}
		assert.ElementsMatch(t, want, got)
	})
}
