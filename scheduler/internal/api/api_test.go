package api

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/apiv1"
)

func TestTokenGuardsAllButWhatTheDescriptionLeavesOpen(t *testing.T) {
	r := newRig(t, "secret", busy()...)
	before := r.snapshot()
	for _, op := range operations() {
		for _, given := range []string{"", "Bearer", "Bearer ", "Bearer secre", "Bearer secrets", "Basic secret", "secret"} {
			answer := r.call(op.method, op.example(), "", "Authorization: "+given)
			if op.Security != nil {
				assert.NotEqual(t, http.StatusUnauthorized, answer.Code, op.path)
				continue
			}
			assert.Equal(t, http.StatusUnauthorized, answer.Code, "%s %s", op.path, given)
			assert.Equal(t, "Bearer", answer.Header().Get("WWW-Authenticate"))
		}
	}
	assert.Equal(t, before, r.snapshot())

	for _, op := range operations() {
		assert.NotEqual(t, http.StatusUnauthorized, r.call(op.method, op.example(), "", "Authorization: Bearer secret").Code, op.path)
	}
	for _, path := range []string{"/healthz", "/readyz", r.binaryPath, "/", "/js/main.js"} {
		assert.Equal(t, http.StatusOK, r.call(http.MethodGet, path, "").Code, path)
	}
}

func TestTokenIsMadeOnceAndKeptPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "api-token")
	made, err := LoadToken(path)
	require.NoError(t, err)
	assert.Regexp(t, `^\w{20,}$`, made)
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	again, err := LoadToken(path)
	require.NoError(t, err)
	assert.Equal(t, made, again)

	require.NoError(t, os.WriteFile(path, []byte(" \n"), 0o600))
	_, err = LoadToken(path)
	assert.ErrorContains(t, err, "is empty", "an empty token would open the API")
}

func TestPageOfAnotherSiteCannotTearDown(t *testing.T) {
	r := newRig(t, "")
	assert.Equal(t, http.StatusForbidden, r.call(http.MethodPost, shutdownPath, "", "Sec-Fetch-Site: cross-site").Code)
	assert.Equal(t, http.StatusForbidden, r.call(http.MethodPost, v1+"teardown", `{"force": true}`, "Sec-Fetch-Site: cross-site").Code)
	assert.False(t, r.tornDown)
}

func TestSchedulerThatCannotServeSaysWhy(t *testing.T) {
	r := newRig(t, "")
	r.down = errors.New("the scheduler is stopping")
	for path, method := range map[string]string{
		v1 + "status": http.MethodGet, "/metrics": http.MethodGet,
		"/readyz": http.MethodGet, "/api/state": http.MethodGet, flexUpPath: http.MethodPut, flexDownPath: http.MethodPut, shutdownPath: http.MethodPost,
	} {
		answer := r.call(method, path, oneSmall)
		assert.Equal(t, http.StatusServiceUnavailable, answer.Code, path)
		assert.Contains(t, answer.Body.String(), r.down.Error())
	}
	assert.Equal(t, http.StatusOK, r.call(http.MethodGet, "/healthz", "").Code)
}

// Mesos's fetcher asks for the length by HEAD before it caches a file.
func TestBinaryIsServedByGetAndHead(t *testing.T) {
	r := newRig(t, "")
	for method, body := range map[string]string{http.MethodGet: program, http.MethodHead: ""} {
		answer := r.call(method, r.binaryPath, "")
		assert.Equal(t, http.StatusOK, answer.Code)
		assert.Equal(t, strconv.Itoa(len(program)), answer.Header().Get("Content-Length"))
		assert.Equal(t, body, answer.Body.String())
	}
}

func TestReadsAndDryRunsNeedNoStore(t *testing.T) {
	r := newRig(t, "", busy()...)
	r.storeAway = errors.New("waiting for the store")
	for _, op := range operations() {
		if op.method == http.MethodGet {
			assert.NotEqual(t, http.StatusServiceUnavailable, r.call(op.method, op.example(), "").Code, op.path)
		}
	}
	assert.Len(t, send[apiv1.Change](r, http.MethodPost, "profiles/small/flex", `{"by": 2, "dryRun": true}`).Added, 2)
	assert.Equal(t, "waiting for the store", r.refused(http.StatusServiceUnavailable, http.MethodPost, "profiles/small/flex", `{"by": 2}`).Message)
}
