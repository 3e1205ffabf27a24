package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/bobbin-project/bobbin/internal/core"
)

// Format 1 is a bbolt file with two buckets:
//
//	meta:  "format" -> "1", "frameworkID" -> CRC ID, "settings" -> CRC JSON; the last two may be absent
//	nodes: task ID -> CRC JSON, of a core.Node
//
// bbolt itself has no checksums on values. A file with no buckets has never been written to.
const fileFormat = "1"

var (
	metaBucket, nodesBucket = []byte("meta"), []byte("nodes")
	formatKey, frameworkKey = []byte("format"), []byte("frameworkID")
	settingsKey             = []byte("settings")
)

// file is a store in a local folder. The kernel's lock keeps out a second process.
type file struct {
	path string
	db   *bbolt.DB // nil until opened
}

func newFile(dir string) *file { return &file{path: filepath.Join(dir, "state.db")} }

func (f *file) read(context.Context) (State, error) {
	if _, err := os.Stat(f.path); errors.Is(err, os.ErrNotExist) {
		return State{Fresh: true}, nil
	}
	return f.open(true)
}

func (f *file) acquire(context.Context) (State, error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return State{}, final{fmt.Errorf("%w: point stateStore at a folder that this user may write to", err)}
	}
	return f.open(false)
}

func (f *file) open(readOnly bool) (state State, err error) {
	// bbolt checks only its first two pages. It panics at a bad one further on, and
	// faults at one that is cut off.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(f.path, fmt.Errorf("%v", cause))
		}
	}()
	if info, err := os.Stat(f.path); err == nil && info.Size() == 0 { // bbolt would start it anew
		return state, damaged(f.path, errors.New("it is empty"))
	}
	f.db, err = bbolt.Open(f.path, 0o600, &bbolt.Options{Timeout: time.Second, ReadOnly: readOnly})
	_, refused := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return state, inUse(f.path)
	case errors.Is(err, os.ErrPermission):
		return state, final{fmt.Errorf("%w: run Bobbin as the store's owner", err)}
	case refused:
		return state, final{fmt.Errorf("cannot open %s: %w", f.path, err)}
	case err != nil:
		return state, damaged(f.path, err)
	}
	err = f.db.View(func(tx *bbolt.Tx) (err error) { state, err = f.decode(tx); return err })
	return state, err
}

func (f *file) decode(tx *bbolt.Tx) (State, error) {
	if first, _ := tx.Cursor().First(); first == nil {
		return State{Fresh: true}, nil
	}
	meta, nodes := tx.Bucket(metaBucket), tx.Bucket(nodesBucket)
	if meta != nil && string(meta.Get(formatKey)) != fileFormat {
		return State{}, newer(f.path, string(meta.Get(formatKey)), fileFormat)
	}
	if meta == nil || nodes == nil {
		return State{}, damaged(f.path, errors.New("a bucket is missing"))
	}

	var state State
	if sealed := meta.Get(frameworkKey); sealed != nil {
		id, err := unseal(sealed)
		if err != nil {
			return State{}, damaged(f.path, fmt.Errorf("the framework ID: %w", err))
		}
		state.FrameworkID = string(id)
	}
	if sealed := meta.Get(settingsKey); sealed != nil {
		if err := unsealJSON(sealed, &state.Settings); err != nil {
			return State{}, damaged(f.path, fmt.Errorf("the settings: %w", err))
		}
	}
	err := nodes.ForEach(func(id, sealed []byte) error {
		var node core.Node
		err := unsealJSON(sealed, &node)
		if err == nil {
			err = check(node)
		}
		if err != nil {
			return damaged(f.path, fmt.Errorf("node %s: %w", id, err))
		}
		state.Nodes = append(state.Nodes, node)
		return nil
	})
	return state, err
}

func (f *file) apply(_ context.Context, change Change) error {
	return f.db.Update(func(tx *bbolt.Tx) error {
		meta, errMeta := tx.CreateBucketIfNotExists(metaBucket)
		nodes, errNodes := tx.CreateBucketIfNotExists(nodesBucket)
		if err := errors.Join(errMeta, errNodes); err != nil {
			return err
		}
		if change.Clear {
			return errors.Join(tx.DeleteBucket(metaBucket), tx.DeleteBucket(nodesBucket))
		}
		errs := []error{meta.Put(formatKey, []byte(fileFormat))}
		if change.FrameworkID != nil {
			errs = append(errs, meta.Put(frameworkKey, seal([]byte(*change.FrameworkID))))
		}
		if change.Settings != nil {
			encoded, err := json.Marshal(change.Settings)
			errs = append(errs, err, meta.Put(settingsKey, seal(encoded)))
		}
		for _, node := range change.Save {
			encoded, err := json.Marshal(node)
			errs = append(errs, err, nodes.Put([]byte(node.ID), seal(encoded)))
		}
		for _, id := range change.Forget {
			errs = append(errs, nodes.Delete([]byte(id)))
		}
		return errors.Join(errs...)
	})
}

func (f *file) pulse(context.Context) error { return nil }

func (f *file) release(context.Context) {
	if f.db != nil {
		_ = f.db.Close() // every write is on disk already
	}
}
