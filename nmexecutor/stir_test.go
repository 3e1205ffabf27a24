package nmexecutor

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWritesToAFileOrAPipeAreFollowed(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	require.NoError(t, err)
	reader, pipe, err := os.Pipe()
	require.NoError(t, err)
	defer reader.Close()

	for _, log := range []*os.File{file, pipe} {
		ctx, cancel := context.WithCancel(t.Context())
		var stirred atomic.Bool
		ended := make(chan error)
		go func() { ended <- followWrites(ctx, log, func() { stirred.Store(true) }) }()
		require.Eventually(t, func() bool {
			_, err := log.WriteString("\n")
			return err == nil && stirred.Load()
		}, time.Minute, 10*time.Millisecond, log.Name())
		cancel()
		require.NoError(t, <-ended)
		require.NoError(t, log.Close())
	}
}
