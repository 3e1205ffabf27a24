package scheduler

import (
	"context"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core"
)

func TestOnlyARefusalProvesADeath(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	assert.Equal(t, core.No, refuses(t.Context(), address))

	require.NoError(t, listener.Close())
	assert.Equal(t, core.Yes, refuses(t.Context(), address))

	late, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	assert.Equal(t, core.Unknown, refuses(late, address))
}
