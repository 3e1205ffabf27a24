package artifact

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRouteKeepsItsContentWhenTheFileIsReplaced(t *testing.T) {
	var shelf Shelf
	defer shelf.Close()
	path := filepath.Join(t.TempDir(), "file")
	add := func(content string) string {
		require.NoError(t, os.WriteFile(path+".new", []byte(content), 0o600))
		require.NoError(t, os.Rename(path+".new", path))
		route, err := shelf.Add(path, "hadoop.tgz")
		require.NoError(t, err)
		return route
	}
	old, again, next := add("old"), add("old"), add("new")

	assert.Equal(t, old, again)
	assert.Regexp(t, `^/api/v1/artifacts/[0-9a-f]{64}/hadoop\.tgz$`, next)
	assert.Equal(t, "old", assert.HTTPBody(shelf.ServeHTTP, http.MethodGet, old, nil))
	assert.Equal(t, "new", assert.HTTPBody(shelf.ServeHTTP, http.MethodGet, next, nil))
	assert.HTTPStatusCode(t, shelf.ServeHTTP, http.MethodGet, Prefix+"0/hadoop.tgz", nil, http.StatusNotFound)
}
