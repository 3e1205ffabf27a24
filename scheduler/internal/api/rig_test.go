package api

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/security/access"
	"github.com/bobbin-project/bobbin/scheduler/internal/artifact"
	"github.com/bobbin-project/bobbin/scheduler/internal/history"
	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	program  = "\x7fELF and so on"
	oneSmall = `{"profile": "small", "instances": 1}`

	flexUpPath, flexDownPath = "/api/cluster/flexup", "/api/cluster/flexdown"
	shutdownPath             = "/api/framework/shutdown/framework"
)

// rig is the API over a real core, with no loop between them. It holds each answer against openapi.yaml.
type rig struct {
	t          *testing.T
	core       *core.Core
	turn       sync.Mutex // A browser sends several requests at once.
	config     *conf.Config
	log        logrus.FieldLogger
	api        *API
	binary     *artifact.Server
	binaryPath string
	front      *Front
	handler    func() http.Handler

	down       error // what the scheduler says to everything
	storeAway  error // and to changes
	badFile    error // and to a reload
	sandbox    map[string]string
	containers []yarnproto.Container
	rmAway     error
	tornDown   bool
	manager    string // It is empty for Mesos.
}

// newRig is open unless it is given the text of a token file. The requests of call come from
// another machine, as through a proxy.
func newRig(t *testing.T, tokens string, stored ...core.Node) *rig {
	serial, journal, quiet := 0, NewJournal(), logrus.New()
	quiet.SetOutput(io.Discard)
	r := &rig{t: t, binary: &artifact.Server{}, log: journal.Tee(quiet)}
	r.core = core.New(core.Config{
		Profiles:         map[string]core.Profile{"small": {Size: resource.Of(2, 2048), Executor: "default"}, "zero": {Elastic: true, Executor: "default"}},
		Services:         map[string]core.Service{"history": {Size: resource.Of(0.5, 256), Executor: "default", Max: 2}},
		Executors:        map[string]core.Executor{"default": {Own: resource.Of(0.1, 64), NodeManager: resource.Of(0.2, 512)}, "next": {}},
		MilliCPUPerVCore: 1000, DrainTimeout: time.Hour,
		NewID: func() string { serial++; return strconv.Itoa(serial) },
	}, stored, core.Settings{})
	r.config = &conf.Config{
		File: "/etc/bobbin.yml", MesosMaster: []string{"127.0.0.1:5050"}, Checkpoint: true, RestAPIPort: 8192, ZKTimeout: 20 * time.Second,
		FrameworkName: "test", FrameworkRole: "yarn", FrameworkUser: "hadoop", FrameworkFailoverTimeout: 12 * time.Hour,
		Profiles: map[string]conf.Profile{"small": {CPU: 2, Mem: 2048}, "zero": {}}, NMInstances: map[string]int{"zero": 1},
		Services:   map[string]conf.Service{"history": {Command: "serve", CPUs: 0.5, JVMMaxMemoryMB: 256, Ports: map[string]int{}, MaxInstances: new(2)}},
		Estimators: map[string]conf.Estimator{"nightly": {}},
		Executors: map[string]conf.Executor{"default": {
			JVMMaxMemoryMB: 64, YarnEnvironment: map[string]string{"YARN_HOME": "/hadoop", "DB_PASSWORD": "hunter2"},
			NodeManager: conf.NodeManager{CPUs: 0.2, JVMMaxMemoryMB: 512, Ports: map[string]int{"mapreduce.shuffle.port": 0}},
		}},
	}
	t.Cleanup(r.binary.Close)
	path := filepath.Join(t.TempDir(), "bobbin")
	require.NoError(t, os.WriteFile(path, []byte(program), 0o600))
	var err error
	r.binaryPath, err = r.binary.Add(path, "bobbin", nil)
	require.NoError(t, err)
	file, err := history.Open(filepath.Join(t.TempDir(), "history.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	recorder := history.NewRecorder(file, "mesos")
	require.NoError(t, recorder.Load())
	r.api = New(r, journal, recorder, r.log)
	r.api.ResourceManager = r
	r.front = &Front{Role: func() Role { return Role{API: r.api} }, Artifacts: r.binary, Log: r.log, delay: time.Nanosecond}
	r.handler = sync.OnceValue(r.front.handler)
	r.config.RestAPIAnonymous, r.config.RestAPICleartext = "operator", true
	if tokens != "" {
		r.config.RestAPIAnonymous, r.config.RestAPITokenFile = "", filepath.Join(t.TempDir(), "tokens")
		r.setTokens(tokens)
	}
	r.loadPolicy()
	return r
}

func (r *rig) setTokens(text string) {
	require.NoError(r.t, os.WriteFile(r.config.RestAPITokenFile, []byte(text), 0o600))
}

func (r *rig) loadPolicy() {
	var err error
	r.front.Policy, err = access.Load(r.config, r.log)
	require.NoError(r.t, err)
}

// serve listens on loopback, and returns the URL.
func (r *rig) serve(limits limits) (url string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	stop = r.front.serve(listener, limits, func(error) {})
	r.t.Cleanup(stop)
	if r.front.Policy.TLS != nil {
		return "https://" + listener.Addr().String(), stop
	}
	return "http://" + listener.Addr().String(), stop
}

func (r *rig) logged() []string {
	return each(r.api.journal.All(), func(e apiv1.Event) string { return e.Message })
}

// busy is a node that runs, one that is pending, and an instance of a service.
func busy() []core.Node {
	return []core.Node{
		{ID: "nm.small.up", Serial: 1, Intent: core.Intent{Profile: "small"}, State: core.Running, Address: "Agent-1:4000", Launch: &core.Launch{
			Agent: "a1", Host: placement.Host{Name: "Agent-1"}, Size: resource.Of(2, 2048), Elastic: true, ExecutorName: "next",
			Task: resource.Grade{}.Stock(resource.Of(2.2, 2560)).Pool(),
		}},
		{ID: "nm.zero.waits", Serial: 2, Intent: core.Intent{Profile: "zero"}, State: core.Pending},
		{ID: "history.history.up", Serial: 3, Intent: core.Intent{Profile: "history", Service: true}, State: core.Running, Launch: &core.Launch{
			Agent: "a2", Host: placement.Host{Name: "agent-2"}, Ports: map[string]int{"mapreduce.jobhistory.webapp.address": 19888},
		}},
	}
}

func (r *rig) Read(_ context.Context, f func(*core.Core)) error {
	r.turn.Lock()
	defer r.turn.Unlock()
	if r.down == nil {
		f(r.core)
	}
	return r.down
}

func (r *rig) Do(ctx context.Context, f func(*core.Core)) error {
	if r.storeAway != nil {
		return r.storeAway
	}
	return r.Read(ctx, f)
}

func (r *rig) Teardown(context.Context) error {
	r.tornDown = r.down == nil
	return r.down
}

func (r *rig) Ready() error        { return r.down }
func (r *rig) Reload() error       { return r.badFile }
func (r *rig) Config() Loaded      { return Loaded{Config: r.config, At: time.Now()} }
func (r *rig) FrameworkID() string { return "f1" }

func (r *rig) WebURL() string { return "http://rm:8088" }

func (r *rig) Containers(context.Context, string) ([]yarnproto.Container, error) {
	return r.containers, r.rmAway
}

func (r *rig) Manager() string { return cmp.Or(r.manager, "mesos") }

func (r *rig) Object(node string) string {
	if r.manager == "kubernetes" {
		return "yarn/pod-of-" + node
	}
	return ""
}

func (r *rig) Health() []apiv1.Health { return []apiv1.Health{{Name: "store", OK: r.storeAway == nil}} }

func (r *rig) Estimators() []apiv1.Estimate {
	return []apiv1.Estimate{{Source: "nightly", Kind: "schedule", State: "ok", Capacity: []apiv1.Capacity{}}}
}

func (r *rig) ReadSandbox(_ context.Context, _ core.Node, file string, offset int64, length int) ([]byte, int64, error) {
	text, ok := r.sandbox[file]
	if !ok {
		return nil, 0, fs.ErrNotExist
	}
	rest := text[min(offset, int64(len(text))):]
	return []byte(rest[:min(length, len(rest))]), int64(len(text)), nil
}

// snapshot is all that a request could change.
func (r *rig) snapshot() string {
	text, err := json.Marshal([]any{r.core.Nodes(), r.core.Settings(), r.tornDown})
	require.NoError(r.t, err)
	return string(text)
}

// call sends a JSON body. Each header is "Name: value". A stream ends with what it has at once.
func (r *rig) call(method, path, body string, headers ...string) *httptest.ResponseRecorder {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	if strings.Contains(path, "/stream") {
		cancel()
	}
	request := httptest.NewRequestWithContext(ctx, method, "http://localhost"+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	answer := httptest.NewRecorder()
	r.handler().ServeHTTP(answer, request)
	holdAgainstDescription(r.t, request, answer)
	return answer
}

// send and get take a route below /api/v1/, and require a 200.
func send[T any](r *rig, method, route, body string) (answer T) {
	r.t.Helper()
	response := r.call(method, v1+route, body)
	require.Equal(r.t, http.StatusOK, response.Code, response.Body.String())
	require.NoError(r.t, json.Unmarshal(response.Body.Bytes(), &answer))
	return answer
}

func get[T any](r *rig, route string) T {
	r.t.Helper()
	return send[T](r, http.MethodGet, route, "")
}

func list[T any](r *rig, route string) []T {
	r.t.Helper()
	return get[apiv1.Page[T]](r, route).Items
}

func (r *rig) command(method, route string) {
	r.t.Helper()
	response := r.call(method, v1+route, "")
	require.Equal(r.t, http.StatusNoContent, response.Code, response.Body.String())
}

// refused requires that status, a cause and a fix, and that nothing has changed.
func (r *rig) refused(status int, method, route, body string, headers ...string) (why apiv1.Error) {
	r.t.Helper()
	before := r.snapshot()
	response := r.call(method, v1+route, body, headers...)
	require.Equal(r.t, status, response.Code, "%s %s %.80s: %s", method, route, body, response.Body)
	require.NoError(r.t, json.Unmarshal(response.Body.Bytes(), &why), response.Body.String())
	assert.NotEmpty(r.t, why.Message)
	assert.NotEmpty(r.t, why.Fix)
	assert.Equal(r.t, before, r.snapshot())
	return why
}

func ids(nodes []apiv1.Node) []string { return each(nodes, func(n apiv1.Node) string { return n.ID }) }
