package history

import (
	"context"
	"math"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

const (
	// partSize is about the most entries of one table in a part of a copy.
	partSize = 2000
	// rewind is how much of its own a standby gives up for a new leader's. It may have led last,
	// and written what that one never got and has since recorded again.
	rewind = 30 * time.Second
)

// Part returns the next of all that was written after a key.
func (f *File) Part(after int64) (apiv1.HistoryPart, error) {
	part := apiv1.HistoryPart{Format: format, Until: after, Entries: []apiv1.HistoryEntry{}}
	err := f.view(func(tx *bolt.Tx) error {
		until := int64(math.MaxInt64)
		for _, t := range tables {
			cursor := t.in(tx).Cursor()
			key, _ := cursor.Seek(keyOf(after + 1))
			for count := 0; key != nil && count < partSize; count++ {
				key, _ = cursor.Next()
			}
			if key != nil {
				until, part.More = min(until, microsOf(key)), true
			}
		}
		for _, t := range tables {
			cursor := t.in(tx).Cursor()
			for key, value := cursor.Seek(keyOf(after + 1)); key != nil && microsOf(key) <= until; key, value = cursor.Next() {
				part.Entries = append(part.Entries, apiv1.HistoryEntry{Table: t.name, Key: microsOf(key), Value: slices.Clone(value)})
				part.Until = max(part.Until, microsOf(key))
			}
		}
		return nil
	})
	return part, err
}

// A Follower keeps a file like the leader's. It is not safe for concurrent use.
type Follower struct {
	File *File

	leader string
	after  int64
}

// CatchUp copies what the leader has written since the last call. fetch is Part at that leader.
func (f *Follower) CatchUp(ctx context.Context, leader string, fetch func(ctx context.Context, after int64) (apiv1.HistoryPart, error)) error {
	if leader != f.leader {
		f.leader, f.after = leader, max(f.File.newest.Load()-rewind.Microseconds(), 0)
	}
	term := f.File.terms.Load()
	for {
		part, err := fetch(ctx, f.after)
		if err != nil || part.Format != format || len(part.Entries) == 0 {
			return err
		}
		err = f.File.update(func(tx *bolt.Tx) error {
			if f.File.terms.Load() != term {
				return nil
			}
			return f.File.replace(tx, f.after, part)
		})
		if err != nil {
			return err
		}
		if f.after = part.Until; !part.More || f.File.terms.Load() != term {
			return nil
		}
	}
}

// replace puts the part in the place of what the file has for the same time.
func (f *File) replace(tx *bolt.Tx, after int64, part apiv1.HistoryPart) error {
	for _, t := range tables {
		if err := t.cut(tx, after, part.Until); err != nil {
			return err
		}
		for _, e := range part.Entries {
			if e.Table != t.name {
				continue
			}
			if err := t.put(tx, e.Key, e.Value); err != nil {
				return err
			}
		}
	}
	f.newest.Store(max(f.newest.Load(), part.Until))
	return nil
}
