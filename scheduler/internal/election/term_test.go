package election

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// No timer runs here, as none has yet in a process that wakes from a pause.
func TestLapsedTermEndsAtTheFirstUseOfItsContext(t *testing.T) {
	for name, ended := range map[string]func(context.Context) bool{
		"asked": func(ctx context.Context) bool { return ctx.Err() != nil },
		"derived from": func(ctx context.Context) bool {
			call, cancel := context.WithTimeout(ctx, time.Hour)
			defer cancel()
			return call.Err() != nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, term := begin(t.Context(), time.Now(), time.Hour)
			working, stop := context.WithCancel(ctx)
			defer stop()
			working = Guard(working)
			assert.False(t, ended(working))

			term.extend(time.Now().Add(-time.Hour))
			assert.True(t, ended(working))
			assert.ErrorIs(t, context.Cause(working), ErrDeposed)

			term.extend(time.Now())
			assert.True(t, ended(working), "a late renewal does not bring it back")
		})
	}
}
