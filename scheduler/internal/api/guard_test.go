package api

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/security/access"
)

const (
	sees, acts           = "5ee5c41d7b0a49f38e26d1c7a90b53f4", "ac75e90b3d6f48a1b72c05e8d49f16a3"
	tokens               = sees + " viewer Vera\n" + acts + " operator Otto"
	asViewer, asOperator = "Authorization: Bearer " + sees, "Authorization: Bearer " + acts
)

// leastRoles is written out by hand, so that no route comes about without a thought of who may call it.
var leastRoles = map[string]access.Role{
	"GET /healthz":                          access.None,
	"GET /api/v1/sign-in":                   access.None,
	"GET /readyz":                           access.None,
	"GET /api/v1/artifacts/{digest}/{name}": access.None,

	"GET /metrics":                      access.Viewer,
	"GET /api/v1/status":                access.Viewer,
	"GET /api/v1/role":                  access.Viewer,
	"GET /api/v1/whoami":                access.Viewer,
	"GET /api/v1/history":               access.Viewer,
	"GET /api/v1/history/copy":          access.Viewer,
	"GET /api/v1/applications":          access.Viewer,
	"GET /api/v1/applications/{id}":     access.Viewer,
	"GET /api/v1/usage":                 access.Viewer,
	"GET /api/v1/usage.csv":             access.Viewer,
	"GET /api/v1/savings":               access.Viewer,
	"GET /api/v1/waits":                 access.Viewer,
	"GET /api/v1/demand":                access.Viewer,
	"GET /api/v1/nodes":                 access.Viewer,
	"GET /api/v1/nodes/{id}":            access.Viewer,
	"GET /api/v1/nodes/{id}/containers": access.Viewer,
	"GET /api/v1/nodes/{id}/log":        access.Viewer,
	"GET /api/v1/leases":                access.Viewer,
	"GET /api/v1/profiles":              access.Viewer,
	"GET /api/v1/services":              access.Viewer,
	"GET /api/v1/executors":             access.Viewer,
	"GET /api/v1/estimates":             access.Viewer,
	"GET /api/v1/events":                access.Viewer,
	"GET /api/v1/events/stream":         access.Viewer,
	"GET /api/v1/config":                access.Viewer,
	"GET /api/v1/rollout":               access.Viewer,
	"GET /api/v1/openapi.yaml":          access.Viewer,
	"GET /api/state":                    access.Viewer,
	"GET /api/config":                   access.Viewer,
	"GET /api/application.wadl":         access.Viewer,

	"POST /api/v1/nodes/{id}/drain":          access.Operator,
	"PUT /api/v1/profiles/{name}/count":      access.Operator,
	"POST /api/v1/profiles/{name}/flex":      access.Operator,
	"PUT /api/v1/services/{name}/count":      access.Operator,
	"POST /api/v1/services/{name}/flex":      access.Operator,
	"PUT /api/v1/estimates/{source}":         access.Operator,
	"DELETE /api/v1/estimates/{source}":      access.Operator,
	"POST /api/v1/reload":                    access.Operator,
	"PUT /api/v1/pause":                      access.Operator,
	"DELETE /api/v1/pause":                   access.Operator,
	"PUT /api/v1/cordons/{host}":             access.Operator,
	"DELETE /api/v1/cordons/{host}":          access.Operator,
	"POST /api/v1/rollout":                   access.Operator,
	"DELETE /api/v1/rollout":                 access.Operator,
	"POST /api/v1/teardown":                  access.Operator,
	"DELETE /api/v1/teardown":                access.Operator,
	"PUT /api/cluster/flexup":                access.Operator,
	"PUT /api/cluster/flexdown":              access.Operator,
	"PUT /api/cluster/flexupservice":         access.Operator,
	"PUT /api/cluster/flexdownservice":       access.Operator,
	"POST /api/framework/shutdown/framework": access.Operator,
	"GET /api/artifacts/config.tgz":          access.Operator,
	"GET /api/artifacts/binary.tgz":          access.Operator,
}

// readyForAnything returns a rig on which each route has something to show or undo.
func readyForAnything(t *testing.T, tokens string) *rig {
	r := newRig(t, tokens, busy()...)
	r.sandbox = map[string]string{"stdout": "a line\n"}
	r.api.recorder.See(core.Estimate{Taken: time.Now(), Apps: []core.App{{ID: "application_1_0001", About: core.About{State: "accepted"}}}})
	r.config.ServedConfigPath = filepath.Join(t.TempDir(), "site.tgz")
	r.config.ServedBinaryPath = r.config.ServedConfigPath
	require.NoError(t, os.WriteFile(r.config.ServedConfigPath, nil, 0o600))
	r.call(http.MethodPut, v1+"estimates/etl", `{"capacity": [{"containers": 1, "cpu": 1, "mem": 512}], "ttl": "1m"}`, asOperator)
	r.call(http.MethodPost, v1+"rollout", "", asOperator)
	return r
}

// try sends a request that is right but for its headers.
func (op operation) try(r *rig, headers ...string) (status int) {
	r.t.Helper()
	if op.OperationID == "getArtifact" {
		return r.call(op.method, r.binaryPath, "", headers...).Code
	}
	var body string
	if op.RequestBody != nil {
		body = "{" + strings.TrimSuffix(goodBodies[path.Base(op.path)], ",") + "}"
	}
	return r.call(op.method, op.example(), body, headers...).Code
}

func (op operation) route() string { return op.method + " " + op.path }

func TestTableOfRolesHasEachRouteAndNoOther(t *testing.T) {
	r := newRig(t, "")
	served := each(slices.AppendSeq(slices.Collect(maps.Keys(r.api.routes())), maps.Keys(r.front.routes())), func(route string) string {
		method, path, _ := parseRoute(route)
		return method + " " + path
	})
	slices.Sort(served)
	assert.Equal(t, slices.Compact(served), slices.Sorted(maps.Keys(leastRoles)))
}

func TestEachRouteWithNoTokenAViewersAndAnOperators(t *testing.T) {
	for _, op := range operations() {
		t.Run(op.OperationID, func(t *testing.T) {
			least, listed := leastRoles[op.route()]
			require.True(t, listed, "add %s to leastRoles", op.route())
			assert.Equal(t, least == access.None, op.Security != nil, "what the description leaves open")

			for _, caller := range []struct {
				header  string
				role    access.Role
				refusal int
			}{
				{"Accept: */*", access.None, http.StatusUnauthorized},
				{"Authorization: Bearer wrong", access.None, http.StatusUnauthorized},
				{asViewer, access.Viewer, http.StatusForbidden},
				{asOperator, access.Operator, 0},
			} {
				r := readyForAnything(t, tokens)
				if op.route() == "POST /api/v1/rollout" {
					r.core.CancelRollout()
				}
				before, events := r.snapshot(), len(r.logged())
				status := op.try(r, caller.header)
				news := slices.DeleteFunc(r.logged()[events:], func(line string) bool { return strings.HasPrefix(line, "refused a wrong token") })
				switch {
				case caller.role < least:
					assert.Equal(t, caller.refusal, status, caller.header)
					assert.Equal(t, before, r.snapshot())
					assert.Empty(t, news)
				case op.method == http.MethodGet:
					assert.Equal(t, http.StatusOK, status, caller.header)
					assert.Empty(t, news)
				default:
					assert.Less(t, status, http.StatusMultipleChoices)
					assert.Equal(t, []string{fmt.Sprintf("%s %s by Otto at 192.0.2.1: %d", op.method, op.example(), status)}, news)
				}
			}
		})
	}
}

func TestOnlyAWholeBearerTokenCounts(t *testing.T) {
	r := newRig(t, acts)
	for _, given := range []string{"", "Bearer", "Bearer ", "Bearer " + acts[:31], "Bearer " + acts + "0", "Basic " + acts, acts} {
		answer := r.call(http.MethodGet, v1+"status", "", "Authorization: "+given)
		assert.Equal(t, http.StatusUnauthorized, answer.Code, given)
		assert.Equal(t, "Bearer", answer.Header().Get("WWW-Authenticate"))
	}
	assert.JSONEq(t, `{"name": "token on line 1", "role": "operator", "proof": "token"}`, r.call(http.MethodGet, v1+"whoami", "", "Authorization: bearer "+acts).Body.String())
	for _, path := range []string{"/", "/js/main.js"} {
		assert.Equal(t, http.StatusOK, r.call(http.MethodGet, path, "").Code, path)
	}
}

func TestAnonymousViewerIsAskedForATokenToChange(t *testing.T) {
	r := newRig(t, tokens)
	r.config.RestAPIAnonymous = "viewer"
	r.loadPolicy()
	assert.Equal(t, apiv1.Caller{Name: "anonymous", Role: "viewer", Proof: "none"}, get[apiv1.Caller](r, "whoami"))
	assert.Contains(t, r.refused(http.StatusUnauthorized, http.MethodPut, "pause", "").Message, "needs the role operator")
	assert.Contains(t, r.refused(http.StatusForbidden, http.MethodPut, "pause", "", asViewer).Message, `"Vera" is a viewer`)
	r.refused(http.StatusUnauthorized, http.MethodGet, "status", "", "Authorization: Bearer wrong")
}

func TestWhatChangesNothingIsNotLoggedAndWhatMayIs(t *testing.T) {
	r := newRig(t, "")
	send[apiv1.Change](r, http.MethodPost, "profiles/small/flex", `{"by": 1, "dryRun": true}`)
	r.refused(http.StatusNotFound, http.MethodPost, "profiles/smal/flex", `{"by": 1}`)
	assert.Empty(t, r.logged())

	r.call(http.MethodPost, shutdownPath, `{"dryRun": true}`) // which it does not read
	r.storeAway = os.ErrDeadlineExceeded
	r.call(http.MethodPost, v1+"profiles/a%0Ab/flex", `{"by": 1}`)
	assert.Equal(t, []string{
		"POST " + shutdownPath + " by anonymous at 192.0.2.1: 200",
		"POST /api/v1/profiles/a%0Ab/flex by anonymous at 192.0.2.1: 503",
	}, r.logged())
}

func TestPageOfAnotherOriginOrHostNameGetsNothingOnLoopback(t *testing.T) {
	r := readyForAnything(t, "")
	before := r.snapshot()
	for _, op := range operations() {
		if leastRoles[op.route()] == access.None {
			continue
		}
		assert.Equal(t, http.StatusForbidden, op.try(r, "Host: rebound.example:8192", "Sec-Fetch-Site: same-origin"), op.route())
		assert.Equal(t, http.StatusForbidden, op.try(r, "Host: rebound.example:8192", "Authorization: Bearer any"), op.route())
		for _, header := range []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site", "Origin: http://localhost:8088", "Origin: null"} {
			assert.Equal(t, http.StatusForbidden, op.try(r, header), "%s %s", op.route(), header)
		}
	}
	assert.Equal(t, before, r.snapshot())
	assert.Equal(t, http.StatusOK, r.call(http.MethodGet, "/", "", "Sec-Fetch-Site: cross-site").Code, "Mesos's pages link here")
}

func TestAnyHostNameWillDoWithAToken(t *testing.T) {
	r := newRig(t, tokens)
	assert.Equal(t, http.StatusOK, r.call(http.MethodGet, "/metrics", "", "Host: alias.example", asViewer).Code)
	for _, path := range []string{"/", "/healthz"} {
		assert.Equal(t, http.StatusOK, r.call(http.MethodGet, path, "", "Host: alias.example").Code, "a load balancer and the sign-in form need %s", path)
	}

	r = newRig(t, "")
	assert.Contains(t, r.refused(http.StatusForbidden, http.MethodGet, "status", "", "Host: alias.example").Fix, "restApiHostNames")
}

func TestNoPartOfALogShowsAnArtifactsRoute(t *testing.T) {
	r := newRig(t, "", busy()...)
	digest := path.Base(path.Dir(r.binaryPath))
	line := "Fetching " + r.binaryPath + " as in " + strings.ReplaceAll(r.binaryPath, "/", `\/`) + "\n"
	text := line + strings.Repeat("-", logPart-len(line)) + line
	r.sandbox = map[string]string{"stderr": text}
	hidden := strings.ReplaceAll(text, digest, strings.Repeat("*", len(digest)))
	for offset := 0; offset < len(line); offset += 3 {
		part := get[apiv1.Log](r, fmt.Sprint("nodes/nm.small.up/log?file=stderr&offset=", offset))
		require.Equal(t, apiv1.Log{Text: hidden[offset : offset+logPart], From: int64(offset), Next: int64(offset + logPart)}, part)
	}
}
