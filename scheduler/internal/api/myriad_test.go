package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
)

func TestStateIsFourListsThatAreNeverNull(t *testing.T) {
	answer := newRig(t, "").call(http.MethodGet, "/api/state", "")
	assert.Equal(t, http.StatusOK, answer.Code)
	assert.Equal(t, "application/json", answer.Header().Get("Content-Type"))
	assert.JSONEq(t, `{"pendingTasks": [], "stagingTasks": [], "activeTasks": [], "killableTasks": []}`, answer.Body.String())

	r := newRig(t, "",
		core.Node{ID: "nm.small.p", State: core.Pending},
		core.Node{ID: "nm.small.s", State: core.Staging, Launch: &core.Launch{}},
		core.Node{ID: "nm.small.a", State: core.Running, Launch: &core.Launch{}},
		core.Node{ID: "nm.small.k", State: core.Stopping, Launch: &core.Launch{}})
	assert.JSONEq(t, `{"pendingTasks": ["nm.small.p"], "stagingTasks": ["nm.small.s"], "activeTasks": ["nm.small.a"], "killableTasks": ["nm.small.k"]}`,
		r.call(http.MethodGet, "/api/state", "").Body.String())
}

func TestFlexTakesWhatMyriadsClientsSend(t *testing.T) {
	for _, body := range []string{
		`{"profile": "small", "instances": 2}`,
		`{"profile": "small", "instances": "2"}`,
		`{"profile": "small", "instances": 2, "constraints": null}`,
		`{"profile": "small", "instances": 2, "constraints": []}`,
		`{"profile": "small", "instances": 2, "constraints": ["hostname LIKE a.*"]}`,
	} {
		r := newRig(t, "")
		for _, step := range []struct {
			path  string
			nodes int
		}{{flexUpPath, 2}, {flexUpPath, 4}, {flexDownPath, 2}} {
			answer := r.call(http.MethodPut, step.path, body, "Content-Type: application/json; charset=UTF-8")
			assert.Equal(t, http.StatusAccepted, answer.Code, body)
			assert.Contains(t, answer.Header().Get("Content-Type"), "text/plain")
			assert.Empty(t, answer.Body.String(), body)
			assert.Len(t, r.core.Nodes(), step.nodes, body)
		}
	}
}

func TestFlexDownTakesOnlyWhatMatchesAndWarnsOfTheRest(t *testing.T) {
	r := newRig(t, "")
	r.call(http.MethodPut, flexUpPath, `{"profile": "small", "instances": 1, "constraints": ["rack LIKE a"]}`)
	r.call(http.MethodPut, flexUpPath, `{"profile": "small", "instances": 1, "constraints": ["rack LIKE b"]}`)
	r.call(http.MethodPut, flexUpPath, `{"profile": "zero", "instances": 1, "constraints": ["rack LIKE a"]}`)

	answer := r.call(http.MethodPut, flexDownPath, `{"profile": "small", "instances": 3, "constraints": ["rack LIKE a"]}`)
	assert.Equal(t, http.StatusAccepted, answer.Code)
	assert.Regexp(t, `3 .*small.* 1`, answer.Body.String())
	assert.JSONEq(t, `{"pendingTasks": ["nm.small.2", "nm.zero.3"], "stagingTasks": [], "activeTasks": [], "killableTasks": []}`,
		r.call(http.MethodGet, "/api/state", "").Body.String())
}

func TestRefusedFlexSaysWhyAndChangesNothing(t *testing.T) {
	const shape, count = "the body must be like", "instances must be a whole number"
	constrained := func(list string) string { return `{"profile": "small", "instances": 1, "constraints": ` + list + `}` }
	r := newRig(t, "")
	r.call(http.MethodPut, flexUpPath, oneSmall)
	before := r.core.Nodes()
	require.Len(t, before, 1)

	for _, path := range []string{flexUpPath, flexDownPath} {
		for body, reason := range map[string]string{
			``:                                     shape,
			`{"profile": "small"`:                  shape,
			`[]`:                                   shape,
			`null`:                                 "profile is missing",
			`{"profile": null, "instances": 1}`:    "profile is missing",
			`{"instances": 1}`:                     "profile is missing",
			`{"profile": "Small", "instances": 1}`: "the config has small, zero",
			`{"profile": "small", "instances": 1, "instance": 1}`:     `unknown field "instance"`,
			`{"profile": "small", "instances": "two"}`:                shape,
			`{"profile": "small", "instances": true}`:                 shape,
			`{"profile": "small"}`:                                    count,
			`{"profile": "small", "instances": 0}`:                    count,
			`{"profile": "small", "instances": "-1"}`:                 count,
			`{"profile": "small", "instances": 1.5}`:                  count,
			`{"profile": "small", "instances": 10001}`:                count,
			`{"profile": "small", "instances": 18446744073709551617}`: count,
			constrained(`"a LIKE b"`):                                 shape,
			constrained(`[null]`):                                     "LIKE <regex>",
			constrained(`["rack = a"]`):                               "LIKE <regex>",
			constrained(`["rack LIKE ("]`):                            "needs a regex",
			constrained(`["a LIKE b", "c LIKE d"]`):                   "only one",
			strings.Repeat(" ", maxBody) + oneSmall:                   "too large",
		} {
			answer := r.call(http.MethodPut, path, body)
			assert.Equal(t, http.StatusBadRequest, answer.Code, "%s %.80s", path, body)
			assert.Contains(t, answer.Body.String(), reason, "%s %.80s", path, body)
			require.Equal(t, before, r.core.Nodes(), "%s %.80s", path, body)
		}

		assert.Equal(t, http.StatusUnsupportedMediaType, r.call(http.MethodPut, path, oneSmall, "Content-Type: text/plain").Code)
		assert.Equal(t, http.StatusMethodNotAllowed, r.call(http.MethodPost, path, oneSmall).Code)
		assert.Equal(t, http.StatusMethodNotAllowed, r.call(http.MethodGet, path, oneSmall).Code)
		require.Equal(t, before, r.core.Nodes())
	}
}

func TestShutdownNeedsPost(t *testing.T) {
	r := newRig(t, "")
	assert.Equal(t, http.StatusMethodNotAllowed, r.call(http.MethodGet, shutdownPath, "").Code)
	assert.False(t, r.tornDown)

	answer := r.call(http.MethodPost, shutdownPath, "")
	assert.Equal(t, http.StatusOK, answer.Code)
	assert.Empty(t, answer.Body.String())
	assert.True(t, r.tornDown)
}
