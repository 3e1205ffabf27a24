package scheduler

import (
	"net"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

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
	assert.Contains(t, answer, "not connected to Mesos")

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
	r.awaitEnd(done)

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
