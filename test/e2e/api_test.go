//go:build e2e

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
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

// request returns the API's status line and body.
func (r *rig) request(t require.TestingT, method, path, body string) string {
	status, text := r.fetch(t, method, r.API+path, body)
	return status + text
}

func (r *rig) fetch(t require.TestingT, method, url, body string) (status, answer string) {
	request, err := http.NewRequestWithContext(r.ctx, method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Accept", "application/json, text/plain")
	request.Header.Set("Content-Type", "application/json")
	if strings.HasPrefix(url, r.API+"/") {
		request.Header.Set("Authorization", "Bearer "+r.Token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.Status, string(text)
}

func (r *rig) flex(direction, body string) {
	r.t.Helper()
	require.Equal(r.t, "202 Accepted", r.request(r.t, http.MethodPut, "/api/cluster/flex"+direction, body))
}

// awaitReason may be given regexps for the figures in the message.
func (r *rig) awaitReason(reason string, figures ...string) {
	r.t.Helper()
	r.await("demand that waits as "+reason, func(t *assert.CollectT) {
		assert.Regexp(t, `"reason":"`+reason+`","message":".*`+strings.Join(figures, ".*"), r.request(t, http.MethodGet, "/api/v1/demand", ""))
	})
}
