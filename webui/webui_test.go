package webui_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/webui"
)

func request(method, path, etag string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, path, nil)
	r.Header.Set("If-None-Match", etag)
	w := httptest.NewRecorder()
	webui.Handler().ServeHTTP(w, r)
	return w
}

func TestFilesHaveTheirTypeAPolicyAndAnETag(t *testing.T) {
	var lastETag string
	for path, kind := range map[string]string{"/": "text/html", "/js/main.js": "javascript", "/css/page.css": "text/css"} {
		w := request(http.MethodGet, path, lastETag)
		assert.Equal(t, http.StatusOK, w.Code, path)
		assert.Contains(t, w.Header().Get("Content-Type"), kind)
		assert.Contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
		assert.NotContains(t, w.Header().Get("Content-Security-Policy"), "unsafe")
		lastETag = w.Header().Get("ETag")
		assert.Equal(t, http.StatusNotModified, request(http.MethodGet, path, lastETag).Code, path)
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, path := range []string{"/js", "/js/", "/package.json", "/../webui.go", "/api/v1/status"} {
		assert.Equal(t, http.StatusNotFound, request(http.MethodGet, path, "").Code, path)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, request(http.MethodPost, "/", "").Code)
}
