package scheduler

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/freeport"
	"github.com/bobbin-project/bobbin/internal/localmesos"
	"github.com/bobbin-project/bobbin/internal/mesos"
	"github.com/bobbin-project/bobbin/internal/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/mesos/mesospb"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const patience, poll = 30 * time.Second, 10 * time.Millisecond

func TestMain(m *testing.M) {
	localmesos.InitIfAsked()
	goleak.VerifyTestMain(m)
}

// rig is a scheduler whose RM is down and whose one agent is too small for any node,
// so that its nodes stay pending.
type rig struct {
	t           *testing.T
	log         *logrus.Logger
	config      *conf.Config
	master, api string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	ports, err := freeport.Reserve(3)
	require.NoError(t, err)
	t.Cleanup(ports.Release)
	address := func(i int) string { return fmt.Sprintf("127.0.0.1:%d", ports.First+i) }
	r := &rig{t: t, log: logrus.New(), master: address(0), api: address(1)}
	r.log.SetOutput(t.Output())

	dir, rm := t.TempDir(), map[string]string{}
	for _, service := range []string{"address", "resource-tracker.address", "admin.address", "webapp.address"} {
		rm["yarn.resourcemanager."+service] = address(2)
	}
	require.NoError(t, site.File{Properties: rm}.Write(filepath.Join(dir, "yarn-site.xml")))

	path := filepath.Join(dir, "bobbin.yml")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `
mesosMaster: %s
restApiPort: %d
hadoopConfDir: %[3]s
stateStore: file://%[3]s/state
frameworkRole: yarn
yarnEnvironment: {YARN_HOME: /nowhere}
anchor: off
profiles: {zero: {cpu: 0, mem: 0}, small: {cpu: 2, mem: 2048}}
nmInstances: {zero: 2}
`, r.master, ports.First+1, dir), 0o600))
	r.config, _, err = conf.Load(path)
	require.NoError(t, err)
	return r
}

// background runs a server, which must end well, until stop is called or the test ends.
func (r *rig) background(run func(context.Context) error) (stop func(), done <-chan struct{}) {
	ctx, cancel := context.WithCancel(r.t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		assert.NoError(r.t, run(ctx))
	}()
	stop = func() { cancel(); <-ended }
	r.t.Cleanup(stop)
	return stop, ended
}

func (r *rig) startMesos() (stop func()) {
	options := localmesos.Options{
		Listen: r.master, WorkDir: r.t.TempDir(), Log: r.log,
		Agents: []localmesos.Agent{{Hostname: "127.0.0.1", Resources: "cpus:0.1;mem:64"}},
	}
	stop, _ = r.background(func(ctx context.Context) error { return localmesos.Run(ctx, options) })
	return stop
}

// start returns once the probe answers 200.
func (r *rig) start(probe string) (stop func(), done <-chan struct{}) {
	stop, done = r.background(func(ctx context.Context) error { return Run(ctx, r.config, Options{Log: r.log}) })
	r.await(probe, http.StatusOK)
	return stop, done
}

// call returns status 0 if nothing answers.
func (r *rig) call(method, path, body string) (status int, answer string) {
	request, err := http.NewRequestWithContext(r.t.Context(), method, "http://"+r.api+path, strings.NewReader(body))
	require.NoError(r.t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	return response.StatusCode, string(text)
}

func (r *rig) await(path string, want int) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		status, answer := r.call(http.MethodGet, path, "")
		assert.Equal(t, want, status, answer)
	}, patience, poll)
}

func (r *rig) flex(way, profile string, count int) {
	r.t.Helper()
	status, answer := r.call(http.MethodPut, "/api/cluster/flex"+way, fmt.Sprintf(`{"profile": %q, "instances": %d}`, profile, count))
	require.Equal(r.t, http.StatusAccepted, status, answer)
}

func (r *rig) nodes() []string {
	r.t.Helper()
	var state struct{ PendingTasks []string }
	_, answer := r.call(http.MethodGet, "/api/state", "")
	require.NoError(r.t, json.Unmarshal([]byte(answer), &state), answer)
	return state.PendingTasks
}

// framework waits until the master has one framework only, a connected one, and
// returns its ID.
func (r *rig) framework() (id string) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		response, err := mesos.Operate(r.t.Context(), r.master, &masterpb.Call{Type: masterpb.Call_GET_FRAMEWORKS.Enum()})
		require.NoError(t, err)
		frameworks := response.GetGetFrameworks().GetFrameworks()
		require.Len(t, frameworks, 1)
		require.True(t, frameworks[0].GetConnected())
		id = frameworks[0].GetFrameworkInfo().GetId().GetValue()
	}, patience, poll)
	return id
}

func (r *rig) tearDownAtTheMaster(id string) {
	_, err := mesos.Operate(r.t.Context(), r.master, &masterpb.Call{
		Type: masterpb.Call_TEARDOWN.Enum(), Teardown: &masterpb.Call_Teardown{FrameworkId: &mesospb.FrameworkID{Value: &id}},
	})
	require.NoError(r.t, err)
}

func TestNMInstancesApplyAtTheFirstStartOnly(t *testing.T) {
	r := newRig(t)
	stop, _ := r.start("/healthz")
	first := r.nodes()
	require.Len(t, first, 2)
	stop()

	r.config.NMInstances["small"] = 3
	stop, _ = r.start("/healthz")
	assert.ElementsMatch(t, first, r.nodes())
	r.flex("down", "zero", 2)
	stop()

	r.start("/healthz")
	assert.Empty(t, r.nodes())
}

func TestFlexRequestsSurviveARestartUnderTheSameFramework(t *testing.T) {
	r := newRig(t)
	r.startMesos()
	stop, _ := r.start("/readyz")
	r.flex("up", "small", 3)
	r.flex("down", "zero", 1)
	id, nodes := r.framework(), r.nodes()
	require.Len(t, nodes, 4)
	stop()

	r.start("/readyz")
	assert.Equal(t, id, r.framework())
	assert.ElementsMatch(t, nodes, r.nodes())
}

func TestReadinessFollowsTheMasterAndHealthDoesNot(t *testing.T) {
	r := newRig(t)
	r.start("/api/state")
	status, answer := r.call(http.MethodGet, "/readyz", "")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Contains(t, answer, "Mesos master")

	stopMesos := r.startMesos()
	r.await("/readyz", http.StatusOK)

	stopMesos()
	r.await("/readyz", http.StatusServiceUnavailable)
	r.await("/healthz", http.StatusOK)
}

func TestFrameworkThatTheMasterRemovedIsStartedAnew(t *testing.T) {
	r := newRig(t)
	r.startMesos()
	stop, _ := r.start("/readyz")
	nodes, first := r.nodes(), r.framework()

	r.tearDownAtTheMaster(first)
	second := r.framework()
	assert.NotEqual(t, first, second)
	r.await("/readyz", http.StatusOK)
	assert.ElementsMatch(t, nodes, r.nodes())
	stop()

	stop, _ = r.start("/readyz")
	assert.Equal(t, second, r.framework(), "the new ID is stored")
	stop()

	r.tearDownAtTheMaster(second)
	r.start("/readyz")
	assert.NotContains(t, []string{first, second}, r.framework())
	assert.ElementsMatch(t, nodes, r.nodes())
}

func TestShutdownEndsRunAndMakesTheNextStartAFirstOne(t *testing.T) {
	r := newRig(t)
	r.startMesos()
	_, done := r.start("/readyz")
	r.flex("up", "small", 3)
	id := r.framework()

	status, answer := r.call(http.MethodPost, "/api/framework/shutdown/framework", "")
	require.Equal(t, http.StatusOK, status, answer)
	select {
	case <-done:
	case <-time.After(patience):
		t.Fatal("Run goes on")
	}

	r.start("/readyz")
	assert.NotEqual(t, id, r.framework())
	assert.Len(t, r.nodes(), 2)
}

func TestStartThatFailsLeavesTheFirstStartToTheNext(t *testing.T) {
	r := newRig(t)
	taken, err := net.Listen("tcp", r.api)
	require.NoError(t, err)
	assert.ErrorContains(t, Run(t.Context(), r.config, Options{Log: r.log}), "set restApiHost and restApiPort")
	require.NoError(t, taken.Close())

	r.start("/healthz")
	assert.Len(t, r.nodes(), 2)
}

func TestConcurrentFlexRequestsAllCount(t *testing.T) {
	r := newRig(t)
	r.start("/healthz")
	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() {
			r.flex("up", "small", 3)
			r.flex("down", "small", 2)
		})
	}
	clients.Wait()
	assert.Len(t, r.nodes(), 2+20)
}
