package api

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// listen opens a stream, and returns what reads its next event, which is zero at the end.
func listen(t *testing.T, server, lastID string, token ...string) (next func() apiv1.Event) {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+v1+"events/stream", nil)
	require.NoError(t, err)
	request.Header.Set("Last-Event-ID", lastID)
	request.Header["Authorization"] = each(token, func(token string) string { return "Bearer " + token })
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	t.Cleanup(func() { cancel(); response.Body.Close() })
	require.Equal(t, http.StatusOK, response.StatusCode)
	lines := bufio.NewScanner(response.Body)
	return func() (event apiv1.Event) {
		for id := ""; lines.Scan(); id = lines.Text() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				require.NoError(t, json.Unmarshal([]byte(data), &event))
				assert.Equal(t, fmt.Sprint("id: ", event.ID), id)
				return event
			}
		}
		require.NoError(t, lines.Err())
		return event
	}
}

func TestStreamResumesThroughAStandbyAndEndsWithTheTerm(t *testing.T) {
	leader := newRig(t, "")
	term, end := context.WithCancel(t.Context())
	defer end()
	go leader.api.Run(term)
	r, _ := standby(t, leader, "")
	server, _ := r.serve(statedLimits)

	leader.log.Info("first")
	leader.log.Debug("no event")
	leader.log.Warn("second\nin two lines")
	old := list[apiv1.Event](r, "events")
	require.Equal(t, []string{"info", "warning"}, each(old, func(e apiv1.Event) string { return e.Level }))

	fromStart, resumed := listen(t, server, "0"), listen(t, server, fmt.Sprint(old[0].ID))
	fresh, ahead := listen(t, server, ""), listen(t, server, fmt.Sprint(math.MaxInt64))
	assert.Equal(t, old[0], fromStart())
	assert.Equal(t, old[1], fromStart())
	assert.Equal(t, old[1], resumed())

	leader.log.Error("third")
	streams := []func() apiv1.Event{fromStart, resumed, fresh, ahead}
	for _, next := range streams {
		assert.Equal(t, "third", next().Message)
	}
	end()
	for _, next := range streams {
		assert.Zero(t, next())
	}
}

func TestStreamEndsWhenItsTokenIsWithdrawn(t *testing.T) {
	r := newRig(t, tokens)
	server, _ := r.serve(statedLimits)
	stays, leaves := listen(t, server, "", acts), listen(t, server, "", sees)
	r.setTokens(acts)
	r.log.Info("news")
	assert.Equal(t, "news", stays().Message)
	assert.Zero(t, leaves())
}

func TestJournalKeepsTheNewestAndPassesAllOn(t *testing.T) {
	journal := NewJournal()
	next, heard := test.NewNullLogger()
	log := journal.Tee(next)
	for i := range keptEvents + 10 {
		log.Info(i)
	}
	events := journal.All()
	require.Len(t, events, keptEvents)
	assert.Equal(t, "10", events[0].Message)
	for i, event := range events[1:] {
		require.Greater(t, event.ID, events[i].ID)
	}
	assert.Len(t, heard.AllEntries(), keptEvents+10)
}
