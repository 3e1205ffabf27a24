package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shelf is a medium that nobody holds. A nil entry cannot be read.
type shelf struct {
	medium
	entries map[string][]byte
}

func (shelf) holder(context.Context) (holder, error)      { return holder{name: nobody}, nil }
func (shelf) claim(context.Context, string, string) error { return nil }

func (s shelf) list(context.Context, string) ([]string, error) {
	return slices.Collect(maps.Keys(s.entries)), nil
}

func (s shelf) read(_ context.Context, _, name string) ([]byte, error) {
	if s.entries[name] == nil {
		return nil, errors.New("a block is lost")
	}
	return s.entries[name], nil
}

func TestBackupThatReplacesAHalfReadJournalIsReadWhole(t *testing.T) {
	snapshot := func(nodes int) []byte {
		data, err := encodeEntry(Change{Save: pending(nodes)})
		require.NoError(t, err)
		return data
	}
	entries := map[string][]byte{entryName(1, snapshotKind): snapshot(1), entryName(2, changeKind): nil}
	j := newJournal(shelf{entries: entries}, "here", "")
	_, err := j.acquire(t.Context())
	require.ErrorContains(t, err, "a block is lost")

	clear(entries)
	entries[entryName(1, snapshotKind)] = snapshot(4)
	state, err := j.acquire(t.Context())
	require.NoError(t, err)
	assert.Len(t, state.Nodes, 4)
}
