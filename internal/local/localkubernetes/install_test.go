package localkubernetes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// failingPrograms sets a PATH with only these, each in a folder of its own, and an empty cache.
func failingPrograms(t *testing.T, names ...string) {
	var path []string
	for _, name := range names {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho "+name+" is broken; exit 1\n"), 0o755))
		path = append(path, dir)
	}
	t.Setenv("PATH", strings.Join(path, ":"))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
}

func TestInstallGathersTheProgramsOfPathInOneFolder(t *testing.T) {
	failingPrograms(t, programs...)
	bin, err := Install(t.Context(), logrus.New())
	require.NoError(t, err)
	for _, name := range programs {
		text, err := os.ReadFile(filepath.Join(bin, name))
		require.NoError(t, err)
		assert.Contains(t, string(text), name+" is broken")
	}
}

func TestFailedFetchSaysWhatToDoAndIsTriedAgain(t *testing.T) {
	failingPrograms(t, "python3")
	for range 2 {
		_, err := Install(t.Context(), logrus.New())
		assert.ErrorContains(t, err, "put etcd, kube-apiserver")
		assert.ErrorContains(t, err, "python3 is broken")
	}
}

func TestServerThatEndsAtTheStartIsQuoted(t *testing.T) {
	failingPrograms(t, servers...)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kubeconfig"), []byte("of an earlier run"), 0o600))
	_, err := Start(t.Context(), Options{WorkDir: dir})
	assert.ErrorContains(t, err, " is broken")
	assert.NoFileExists(t, filepath.Join(dir, "kubeconfig"))
}
