package store

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBadBackupIsRefusedBeforeTheStoreIsTouched(t *testing.T) {
	const node = `{"id": "nm.a.1", "state": "pending"}`
	for backup, cause := range map[string]string{
		``:                                "damaged",
		`{"format": 1, "nodes": [` + node: "damaged",
		`{"pendingTasks": []}`:            `lacks "format"`,
		`{"format": 1}`:                   `lacks "format" or "nodes"`,
		`{"nodes": {}, "format": 2}`:      "run the newer Bobbin",
		`{"format": 1, "nodes": [` + node + `,` + node + `]}`:            "twice",
		`{"format": 1, "nodes": [{"id": "nm.a.1", "state": "running"}]}`: "its launch does not match",
	} {
		dir := filepath.Join(t.TempDir(), "state")
		assert.ErrorContains(t, newStore(t, inFolder(t, dir)).Import(t.Context(), strings.NewReader(backup)), cause, backup)
		assert.NoDirExists(t, dir)
	}
}
