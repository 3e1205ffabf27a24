// Package store keeps what a restarted scheduler cannot learn from Mesos: its
// framework ID and its nodes.
package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/bobbin-project/bobbin/internal/core"
)

// Format 1 is a bbolt file with two buckets:
//
//	meta:  "format" -> "1", "frameworkID" -> the ID, or nothing
//	nodes: task ID -> core.Node as JSON
//
// A file with no buckets has never been written to.
const format = "1"

var (
	metaBucket, nodesBucket = []byte("meta"), []byte("nodes")
	formatKey, frameworkKey = []byte("format"), []byte("frameworkID")
)

// State is all that a store holds.
type State struct {
	Fresh       bool // nothing was ever stored: this is the first start
	FrameworkID string
	Nodes       []core.Node
}

// Change is stored whole or not at all.
type Change struct {
	FrameworkID *string
	Save        []core.Node
	Forget      []string // after Save
}

// Empty reports whether there is nothing to store.
func (c Change) Empty() bool { return c.FrameworkID == nil && len(c.Save)+len(c.Forget) == 0 }

// File is a store in a local folder. One process has it open at a time.
type File struct{ db *bbolt.DB }

// Open reads the store in dir, or makes one. It changes no store that it cannot read.
func Open(dir string) (*File, State, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, State{}, fmt.Errorf("%w: point stateStore at a folder that this user may write to", err)
	}
	path := filepath.Join(dir, "state.db")
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, State{}, fmt.Errorf("another scheduler is using %s: stop it, or give this one a stateStore of its own", path)
	case errors.Is(err, os.ErrPermission):
		return nil, State{}, fmt.Errorf("%w: run the scheduler as the store's owner", err)
	case err != nil:
		return nil, State{}, damaged(path, err)
	}

	var state State
	if err := db.View(func(tx *bbolt.Tx) (err error) { state, err = read(tx); return err }); err != nil {
		return nil, State{}, errors.Join(err, db.Close())
	}
	return &File{db}, state, nil
}

func read(tx *bbolt.Tx) (State, error) {
	path := tx.DB().Path()
	if first, _ := tx.Cursor().First(); first == nil {
		return State{Fresh: true}, nil
	}
	meta, nodes := tx.Bucket(metaBucket), tx.Bucket(nodesBucket)
	if meta != nil && string(meta.Get(formatKey)) != format {
		return State{}, fmt.Errorf("%s has format %q and this Bobbin reads format %s: run the newer Bobbin that wrote it", path, meta.Get(formatKey), format)
	}
	if meta == nil || nodes == nil {
		return State{}, damaged(path, errors.New("a bucket is missing"))
	}

	state := State{FrameworkID: string(meta.Get(frameworkKey))}
	err := nodes.ForEach(func(id, encoded []byte) error {
		var node core.Node
		err := json.Unmarshal(encoded, &node)
		if err == nil && (node.Launch == nil) != (node.State == core.Pending) {
			err = fmt.Errorf("its launch does not match its state %q", node.State)
		}
		if err != nil {
			return damaged(path, fmt.Errorf("node %s: %w", id, err))
		}
		state.Nodes = append(state.Nodes, node)
		return nil
	})
	return state, err
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s is damaged or not Bobbin's (%w): restore it from a backup, or tear the framework down in Mesos and move the file away", path, cause)
}

// Apply returns once the change is on disk.
func (f *File) Apply(change Change) error {
	err := f.db.Update(func(tx *bbolt.Tx) error {
		meta, errMeta := tx.CreateBucketIfNotExists(metaBucket)
		nodes, errNodes := tx.CreateBucketIfNotExists(nodesBucket)
		if err := errors.Join(errMeta, errNodes); err != nil {
			return err
		}
		errs := []error{meta.Put(formatKey, []byte(format))}
		if change.FrameworkID != nil {
			errs = append(errs, meta.Put(frameworkKey, []byte(*change.FrameworkID)))
		}
		for _, node := range change.Save {
			encoded, err := json.Marshal(node)
			errs = append(errs, err, nodes.Put([]byte(node.ID), encoded))
		}
		for _, id := range change.Forget {
			errs = append(errs, nodes.Delete([]byte(id)))
		}
		return errors.Join(errs...)
	})
	if err != nil {
		return fmt.Errorf("cannot write to %s, so mend that disk and start the scheduler again; running nodes are unharmed: %w", f.db.Path(), err)
	}
	return nil
}

// Clear empties the store, so that the next start is a first one.
func (f *File) Clear() error {
	return f.db.Update(func(tx *bbolt.Tx) error {
		if tx.Bucket(metaBucket) == nil {
			return nil
		}
		return errors.Join(tx.DeleteBucket(metaBucket), tx.DeleteBucket(nodesBucket))
	})
}

// Close lets another process open the store.
func (f *File) Close() error { return f.db.Close() }
