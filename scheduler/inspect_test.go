package scheduler

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

func TestMesosLinksToTheDashboardAndStatusLinksBack(t *testing.T) {
	r := newRig(t)
	r.startMesos()
	r.start("/readyz")
	assert.Equal(t, "http://"+r.api, r.frameworks(t)[0].GetFrameworkInfo().GetWebuiUrl())
	_, page := r.call(http.MethodGet, "", "")
	assert.Contains(t, page, "<title>")

	status := get[apiv1.Status](t, r, "status")
	assert.Equal(t, r.framework(), status.Framework.ID)
	require.Len(t, status.Health, 4)
	assert.NotEmpty(t, status.Health[1].Message)
	assert.Equal(t, []apiv1.Health{
		{Name: "mesos", OK: true, URL: "http://" + r.master},
		{Name: "resourcemanager", Message: status.Health[1].Message, URL: "http://" + r.rm},
		{Name: "store", OK: true},
		{Name: "history", OK: true},
	}, status.Health)
}

func TestLogComesFromTheAgentsSandbox(t *testing.T) {
	r := newRig(t)
	instance, _, _ := r.startWithService()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Contains(t, get[apiv1.Log](t, r, "nodes/"+instance.ID+"/log").Text, "idling\n")
	}, patience, poll)
	assert.Empty(t, get[apiv1.Log](t, r, "nodes/"+instance.ID+"/log?offset=9223372036854775807").Text)
}

func TestTeardownThatDrainsEndsRunAndItsStreams(t *testing.T) {
	r := newRig(t)
	instance, _, done := r.startWithService()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+r.api+"/api/v1/events/stream", nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+r.token)
	stream, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer stream.Body.Close()

	status, answer := r.call(http.MethodPost, "/api/v1/teardown", "")
	require.Equal(t, http.StatusOK, status, answer)
	assert.Contains(t, answer, instance.ID)
	r.awaitEnd(done)
	assert.Empty(t, r.frameworks(t))
	events, err := io.ReadAll(stream.Body)
	require.NoError(t, err, "it ends, and is not cut off")
	assert.Contains(t, string(events), "tearing down")
}
