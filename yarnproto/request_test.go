package yarnproto

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // a -rapid.seed on the command line is parsed later, and wins
}

// appWith returns an application with count requests, each of which row writes.
func appWith(count int, row func(i int) string) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = row(i)
	}
	return `{"resourceRequests": [` + strings.Join(rows, ",") + `]}`
}

func appsFrom(t *testing.T, apps ...string) []App {
	got, err := clientOf(t, serveWeb(t, http.StatusOK, `{"apps": {"app": [`+strings.Join(apps, ",")+`]}}`)).Apps(t.Context())
	require.NoError(t, err)
	require.Len(t, got, len(apps))
	return got
}

func TestRequestsThatDifferOnlyInTheirIDsAreAddedUp(t *testing.T) {
	const count = 3 * maxRequests
	apps := appsFrom(t, appWith(count, func(i int) string {
		return fmt.Sprintf(`{"allocationRequestId": %d, "resourceName": %q, "numContainers": 1}`, i, []string{"h", "/r", "*"}[i%3])
	}))
	assert.Equal(t, []Request{
		{ID: 2, ResourceName: "*", Containers: count / 3}, {ResourceName: "h", Containers: count / 3}, {ID: 1, ResourceName: "/r", Containers: count / 3},
	}, apps[0].Requests)
}

func TestOfTooManyRequestsThoseThatAreServedFirstAreKept(t *testing.T) {
	const count = 3 * maxRequests
	requests := appsFrom(t, appWith(count, func(i int) string { return fmt.Sprintf(`{"priority": %d}`, count-i) }))[0].Requests
	require.Len(t, requests, maxRequests)
	assert.Equal(t, 1, requests[0].Priority)
	assert.Equal(t, maxRequests, requests[maxRequests-1].Priority)
}

func TestManyLargeApplicationsShareALimitAndSmallOnesStayWhole(t *testing.T) {
	ranked := func(i int) string { return fmt.Sprintf(`{"priority": %d}`, i) }
	listed, large := []string{appWith(50, ranked)}, appWith(maxRequests, ranked)
	for range maxAllRequests/maxRequests + 1 {
		listed = append(listed, large)
	}
	apps, total := appsFrom(t, append(listed, appWith(50, ranked))...), 0
	for _, app := range apps {
		total += len(app.Requests)
	}
	assert.LessOrEqual(t, total, maxAllRequests)
	assert.Len(t, apps[0].Requests, 50)
	assert.Len(t, apps[1].Requests, maxRequests/2)
	assert.Len(t, apps[len(apps)-1].Requests, 50)
}

func TestAJobsTextCostsNoMemoryAndHidesNoOtherJob(t *testing.T) {
	huge := strings.Repeat(`é\"\ud800`, 1<<20)
	c := clientOf(t, serveWeb(t, http.StatusOK, `{"apps": {"app": [{"id": "a", "name": "`+huge+`", "diagnostics": "`+huge+
		`", "resourceRequests": {"resourceName": "`+huge+`"}}, {"id": "b"}]}}`))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	apps, err := c.Apps(t.Context())
	runtime.ReadMemStats(&after)

	require.NoError(t, err)
	require.Len(t, apps, 2)
	assert.Empty(t, apps[0].Requests)
	assert.Equal(t, App{ID: "b"}, apps[1])
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(huge)/4))
}

func TestAClippedStringIsTheStartOfTheWholeOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		padding := strings.Repeat("x", rapid.IntRange(longestText-40, longestText).Draw(t, "padding"))
		text := padding + rapid.StringOf(rapid.SampledFrom([]rune("u\\\"\n\x01a"))).Draw(t, "text")
		whole, err := json.Marshal([]string{text, "next"})
		require.NoError(t, err)
		clipped, err := io.ReadAll(&clipper{from: iotest.OneByteReader(strings.NewReader(string(whole)))})
		require.NoError(t, err)

		var got []string
		require.NoError(t, json.Unmarshal(clipped, &got))
		assert.Equal(t, "next", got[1])
		assert.True(t, strings.HasPrefix(text, got[0]) && strings.HasPrefix(got[0], padding), "%q", got[0])
		assert.LessOrEqual(t, len(got[0]), longestText)
	})
}

func TestAListThatBreaksOffIsNoList(t *testing.T) {
	apps, err := clientOf(t, serveWeb(t, http.StatusOK, `{"apps": {"app": [{"id": "a"}, {"id"`)).Apps(t.Context())
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
	assert.Empty(t, apps)
}

func TestRequestsOfOnePriorityComeInTheOrderOfTheirIDs(t *testing.T) {
	row := func(id, memoryMB int64, containers int) Request {
		return Request{ID: id, ResourceName: "*", Capability: Resource{memoryMB, 1}, Containers: containers}
	}
	assert.Equal(t, []Request{row(2, 4096, 1), row(3, 1024, 2)},
		fold([]Request{row(4, 1024, 1), row(1, 1024, 0), row(2, 4096, 1), row(3, 1024, 1)}))
}
