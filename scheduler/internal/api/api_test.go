package api

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/scheduler/internal/artifact"
)

const (
	program  = "\x7fELF and so on"
	oneSmall = `{"profile": "small", "instances": 1}`

	flexUpPath, flexDownPath = "/api/cluster/flexup", "/api/cluster/flexdown"
	shutdownPath             = "/api/framework/shutdown/framework"
)

// rig is the API over a real core, with no loop between them.
type rig struct {
	core       *core.Core
	binary     *artifact.Shelf
	binaryPath string
	handler    http.Handler

	down     error // what the scheduler says to everything
	tornDown bool
}

func newRig(t *testing.T, token string, stored ...core.Node) *rig {
	serial := 0
	r := &rig{binary: &artifact.Shelf{}, core: core.New(core.Config{
		Profiles: map[string]core.Profile{"small": {}, "zero": {}},
		NewID:    func() string { serial++; return strconv.Itoa(serial) },
	}, stored, core.Settings{})}
	t.Cleanup(r.binary.Close)
	path := filepath.Join(t.TempDir(), "bobbin")
	require.NoError(t, os.WriteFile(path, []byte(program), 0o600))
	var err error
	r.binaryPath, err = r.binary.Add(path, "bobbin")
	require.NoError(t, err)
	r.handler = Front(func() Role { return Role{API: New(r, token)} }, r.binary, token)
	return r
}

func (r *rig) Do(_ context.Context, f func(*core.Core)) error {
	if r.down == nil {
		f(r.core)
	}
	return r.down
}

func (r *rig) Ready() error { return r.down }

func (r *rig) Teardown(context.Context) error {
	r.tornDown = r.down == nil
	return r.down
}

// call sends a JSON body. Each header is "Name: value".
func (r *rig) call(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	answer := httptest.NewRecorder()
	r.handler.ServeHTTP(answer, request)
	return answer
}

func TestTokenGuardsAllButTheProbesAndTheBinary(t *testing.T) {
	for _, route := range []struct {
		method, path string
		success      int
	}{
		{http.MethodGet, "/api/state", http.StatusOK},
		{http.MethodGet, "/api/v1/demand", http.StatusOK},
		{http.MethodPut, flexUpPath, http.StatusAccepted},
		{http.MethodPut, flexDownPath, http.StatusAccepted},
		{http.MethodPost, shutdownPath, http.StatusOK},
	} {
		t.Run(route.path, func(t *testing.T) {
			node := core.Node{ID: "nm.small.old", Profile: "small", State: core.Pending}
			r := newRig(t, "secret", node)
			for _, given := range []string{"", "Bearer", "Bearer ", "Bearer secre", "Bearer secrets", "Basic secret", "secret"} {
				answer := r.call(route.method, route.path, oneSmall, "Authorization: "+given)
				assert.Equal(t, http.StatusUnauthorized, answer.Code, given)
				assert.Equal(t, "Bearer", answer.Header().Get("WWW-Authenticate"))
			}
			assert.Equal(t, []core.Node{node}, r.core.Nodes())
			assert.False(t, r.tornDown)

			assert.Equal(t, route.success, r.call(route.method, route.path, oneSmall, "Authorization: Bearer secret").Code)
			assert.Equal(t, route.success, newRig(t, "").call(route.method, route.path, oneSmall).Code, "with no token set")
		})
	}

	r := newRig(t, "secret")
	for _, path := range []string{"/healthz", "/readyz", r.binaryPath} {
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
	assert.False(t, r.tornDown)
}

func TestSchedulerThatCannotServeSaysWhy(t *testing.T) {
	r := newRig(t, "")
	r.down = errors.New("the scheduler is stopping")
	for path, method := range map[string]string{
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
