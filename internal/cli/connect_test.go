package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServerIsFoundByFlagOrEnvironmentAndBehindAPrefix(t *testing.T) {
	r := newRig(t)
	target, err := url.Parse(r.server)
	require.NoError(t, err)
	proxy := httptest.NewServer(http.StripPrefix("/proxy/yarn", httputil.NewSingleHostReverseProxy(target)))
	defer proxy.Close()

	t.Setenv("BOBBIN_SERVER", proxy.URL+"/proxy/yarn/#/nodes")
	assert.Contains(t, refusal(t, "status"), "wants a token", "the scheduler's own goes through no proxy")
	status, stdout, stderr := bobbin("status", "--token-file", r.path("state/api-token"))
	require.Zero(t, status, stderr)
	assert.Contains(t, stdout, proxy.URL+"/proxy/yarn, version")
	assert.Contains(t, r.run("status", "--server", target.Host), r.server+", version")

	assert.Contains(t, refusal(t, "status", "--server", proxy.URL), "is not Bobbin's API")
	assert.Contains(t, refusal(t, "status", "--server", ""), "--server is empty")
	assert.Contains(t, refusal(t, "status", "--server", "ftp://"+target.Host), "such as http://HOST:8192")
	assert.NotContains(t, refusal(t, "status", "--server", "http://me:secret@"+target.Host), "secret")

	require.NoError(t, r.scheduler.interrupt())
	assert.Regexp(t, "no scheduler answers at .*refused.*--server", r.refusal("status"))
	assert.Contains(t, refusal(t, "status"), "whether the scheduler behind it runs")
}

func TestNoChangeIsSentToAnotherKindOfServer(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"not the API's JSON": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"other JSON":         func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"clusterInfo": {}}`) },
		"HTTP 404":           http.NotFound,
		"a demand to log in": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		`redirect to /\u009b2J`: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/\u009b2J")
			w.WriteHeader(http.StatusFound)
		},
	} {
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, http.MethodGet, r.Method)
			handler(w, r)
		}))
		said := refusal(t, "pause", "--server", other.URL)
		assert.Contains(t, said, "is not Bobbin's API")
		assert.Contains(t, said, want)
		other.Close()
	}
}

func TestNamesAreCompletedFromTheScheduler(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run("flexup talker 1 --wait")
	r.run("cordon worker7")
	for line, want := range map[string]string{
		"flexup ":                   `^broken\nsmall\ntalker\nzero\n:4\n$`,
		"scale s":                   `^small\n:4\n$`,
		"scale small ":              `^:4\n$`,
		"drain ":                    `^127.0.0.1\ntalker.talker.\w{8}\n:4\n$`,
		"cordon ":                   `^127.0.0.1\n:4\n$`,
		"uncordon ":                 `^worker7\n:4\n$`,
		"flexup zero 1 --executor ": `^default\n:4\n$`,
	} {
		command, rest, _ := strings.Cut(line, " ")
		// A completion gives up after two seconds, which a busy machine may need.
		assert.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.Regexp(t, want, r.run("__complete "+command, strings.Split(rest, " ")...))
		}, time.Minute, 10*time.Millisecond, line)
	}
}
