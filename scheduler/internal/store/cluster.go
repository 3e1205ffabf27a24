package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/bobbin-project/bobbin/internal/cluster"
)

const (
	headName = "head"
	// maxIndexed is how many changes may follow a snapshot. Each is an object in the cluster, and
	// a line in the head, which is written every second.
	maxIndexed = 128
)

// inCluster is a medium in the records that the cluster's master keeps:
//
//	head            the holder, its pulse, and the index of the entries that count
//	ENTRY.DIGEST.0  the first piece of the entry, compressed by gzip
//	ENTRY.DIGEST.1  the next, if that one is full, and so on
//
// No write can span two records, so the head alone is the fence. An entry's pieces are written first,
// and count once a swap of the head has put them into the index. The digest is that of the holder's
// name and the entry, so a deposed holder cannot touch its successor's pieces, and no piece ever changes.
type inCluster struct {
	records cluster.Records
	where   string

	mu   sync.Mutex     // The pulse, a write and a sweep take turns at the head.
	last cluster.Record // It is the head as last seen. It has no Version if that may be out of date.
}

type head struct {
	Format  int               `json:"format"`
	Holder  string            `json:"holder"`
	Pulse   int64             `json:"pulse"`
	Entries map[string]pieces `json:"entries"`
}

type pieces struct {
	Digest string `json:"digest"`
	Count  int    `json:"count"`
}

func (p pieces) names(entry string) (names []string) {
	for i := range p.Count {
		names = append(names, fmt.Sprint(entry, ".", p.Digest, ".", i))
	}
	return names
}

// look returns the head, which has no Holder if there is none. The caller has the lock.
func (c *inCluster) look(ctx context.Context) (h head, err error) {
	if c.last.Version == "" {
		if c.last, err = c.records.Get(ctx, headName); errors.Is(err, fs.ErrNotExist) {
			return head{Format: plainFormat, Entries: map[string]pieces{}}, nil
		} else if err != nil {
			return h, err
		}
	}
	err = json.Unmarshal(c.last.Data, &h)
	switch {
	case h.Format > plainFormat:
		return h, final{fmt.Errorf("%s has a head of format %d and this Bobbin reads format %d: run the newer Bobbin that wrote it", c.where, h.Format, plainFormat)}
	case err != nil || h.Holder == "" || h.Entries == nil:
		return h, damaged(c.where, errors.New("its head cannot be read"))
	}
	return h, nil
}

// fresh returns the head as it is now.
func (c *inCluster) fresh(ctx context.Context) (head, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last = cluster.Record{}
	h, err := c.look(ctx)
	return h, stopIfRefused(err)
}

// stopIfRefused is for the calls that open a store, where a refusal is worth stopping for.
func stopIfRefused(err error) error {
	if errors.Is(err, cluster.ErrRefused) {
		return final{err}
	}
	return err
}

// swap changes the head, if it has that holder. It returns the head as it has written or found it.
func (c *inCluster) swap(ctx context.Context, holder string, change func(*head)) (head, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		h, err := c.look(ctx)
		if err != nil {
			return h, err
		}
		if h.Holder != holder {
			return h, fmt.Errorf("%s: %w", c.where, ErrLost)
		}
		change(&h)
		data, _ := json.Marshal(h) // It has only strings and numbers.
		if c.last, err = c.records.Put(ctx, cluster.Record{Name: headName, Data: data, Version: c.last.Version}); !errors.Is(err, cluster.ErrChanged) {
			return h, err
		}
	}
}

func (c *inCluster) holder(ctx context.Context) (holder, error) {
	h, err := c.fresh(ctx)
	if err != nil || h.Holder != "" {
		return holder{h.Holder, h.Pulse}, err
	}
	// A journal that has lost its head must not pass for a fresh store.
	names, err := c.records.Names(ctx)
	if len(names) > 0 && !slices.Contains(names, headName) {
		return holder{}, damaged(c.where, errors.New("it has entries and no head"))
	}
	return holder{}, stopIfRefused(err)
}

func (c *inCluster) claim(ctx context.Context, from, to string) error {
	_, err := c.swap(ctx, from, func(h *head) { h.Holder = to })
	return stopIfRefused(err)
}

func (c *inCluster) serial(ctx context.Context) (string, error) {
	record, err := c.records.Get(ctx, headName)
	if errors.Is(err, fs.ErrNotExist) {
		return "", final{fmt.Errorf("%s: %w", c.where, ErrLost)}
	}
	return record.Serial, err
}

func (c *inCluster) pulse(ctx context.Context, holder string) error {
	_, err := c.swap(ctx, holder, func(h *head) { h.Pulse++ })
	return stopIfLost(err)
}

// stopIfLost is for the calls of one who has held the store.
func stopIfLost(err error) error {
	if errors.Is(err, ErrLost) {
		return final{err}
	}
	return err
}

func (c *inCluster) list(ctx context.Context, _ string) ([]string, error) {
	h, err := c.fresh(ctx)
	return slices.Collect(maps.Keys(h.Entries)), err
}

func (c *inCluster) read(ctx context.Context, _, name string) ([]byte, error) {
	c.mu.Lock()
	h, err := c.look(ctx)
	c.mu.Unlock()
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	for _, piece := range h.Entries[name].names(name) {
		record, err := c.records.Get(ctx, piece)
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, stopIfRefused(err)
		}
		packed.Write(record.Data)
	}
	data, fault := unpack(&packed)
	if fault == nil {
		return data, nil
	}
	// A sweep takes an entry out of the index before it deletes the pieces.
	if now, err := c.fresh(ctx); err != nil {
		return nil, err
	} else if _, indexed := now.Entries[name]; !indexed {
		return nil, fmt.Errorf("a snapshot has replaced the entry %s", name)
	}
	return nil, damaged(c.where, fmt.Errorf("a piece of entry %s is missing or changed: %w", name, fault))
}

func (c *inCluster) write(ctx context.Context, holder, name string, data []byte) error {
	packed := pack(data)
	parts := slices.Collect(slices.Chunk(packed, cluster.MaxRecord))
	p := pieces{fmt.Sprintf("%.8x", sha256.Sum256(append([]byte(holder), packed...))), len(parts)}
	for i, piece := range p.names(name) {
		// One that exists is from an earlier attempt, and has the same bytes.
		if _, err := c.records.Put(ctx, cluster.Record{Name: piece, Data: parts[i]}); err != nil && !errors.Is(err, cluster.ErrChanged) {
			return err
		}
	}
	h, err := c.swap(ctx, holder, func(h *head) { h.Entries[name] = p })
	if errors.Is(err, ErrLost) && h.Holder == "" {
		_ = c.delete(ctx, p.names(name)) // The store was removed, and these would look like a damaged one.
	}
	return stopIfLost(err)
}

// remove also deletes the pieces of writes that never came to count. It lists them before its swap,
// so that none can be a successor's. It spares those from the newest entry on, which may be under way.
func (c *inCluster) remove(ctx context.Context, holder string, names []string) error {
	all, err := c.records.Names(ctx)
	if err != nil {
		return err
	}
	h, err := c.swap(ctx, holder, func(h *head) {
		maps.DeleteFunc(h.Entries, func(name string, _ pieces) bool { return slices.Contains(names, name) })
	})
	if err != nil {
		return err
	}
	var newest int64
	var indexed []string
	for name, p := range h.Entries {
		number, _ := parseName(name)
		newest, indexed = max(newest, number), append(indexed, p.names(name)...)
	}
	return c.delete(ctx, slices.DeleteFunc(all, func(piece string) bool {
		number, _ := parseName(piece)
		return number == 0 || number >= newest || slices.Contains(indexed, piece)
	}))
}

func (c *inCluster) delete(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := c.records.Delete(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (c *inCluster) close() {}

// pack spares the cluster's own database, since nodes' records are much alike.
func pack(data []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write(data) // A buffer takes every write.
	_ = w.Close()
	return packed.Bytes()
}

func unpack(packed io.Reader) ([]byte, error) {
	r, err := gzip.NewReader(packed)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
