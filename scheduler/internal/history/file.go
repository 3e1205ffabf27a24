// Package history remembers the totals, the applications, the events and the nodes that have ended,
// for 90 days. A leader's Recorder fills a File, and each standby keeps a copy in its own.
//
// The scheduler never depends on any of it. Its loop only hands over what it has seen, the disk is
// another goroutine's business, and a file that fails costs nothing but history.
package history

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"golang.org/x/sys/unix"
)

const (
	day = 24 * time.Hour
	// Retention is how far back the history goes.
	Retention = 90 * day
	// format is the version of the file's layout. A later one is refused, and left as it is.
	format = 1
	// reserve is what is left free on the disk, which the store of record may share.
	reserve = 256 << 20
	// mapSize is beyond what the tables' limits allow, since a write that had to map more would wait for each reader.
	mapSize = 2 << 30
)

// A table is a bucket whose keys are the microseconds at which its entries were written. No two
// entries of a file have the same time but an application's row and its details.
type table struct {
	name string
	most int
	age  time.Duration
}

var (
	spanTable    = table{"spans", 100_000, Retention + day}
	rowTable     = table{"applications", 2_000_000, Retention + day}
	detailTable  = table{"details", 150_000, 14 * day}
	eventTable   = table{"events", 5000, Retention}
	warningTable = table{"warnings", 5000, Retention} // It has those events again, so that they outlast the others.
	nodeTable    = table{"nodes", 1000, Retention}
	markTable    = table{"mark", 1, Retention}
	runningTable = table{"running", 1, Retention}

	tables = []table{spanTable, rowTable, detailTable, eventTable, warningTable, nodeTable, markTable, runningTable}
)

func keyOf(micros int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(max(micros, 0))) }
func microsOf(key []byte) int64 { return int64(binary.BigEndian.Uint64(key)) }

func (t table) in(tx *bolt.Tx) *bolt.Bucket { return tx.Bucket([]byte(t.name)) }

func (t table) put(tx *bolt.Tx, micros int64, value []byte) error {
	bucket := t.in(tx)
	bucket.FillPercent = 1 // Keys only rise.
	if key, _ := bucket.Cursor().First(); key != nil && t.most == 1 {
		if err := bucket.Delete(key); err != nil {
			return err
		}
	}
	return bucket.Put(keyOf(micros), value)
}

// cut deletes the entries after one time, up to and with another.
func (t table) cut(tx *bolt.Tx, after, until int64) error {
	cursor := t.in(tx).Cursor()
	for key, _ := cursor.Seek(keyOf(after + 1)); key != nil && microsOf(key) <= until; key, _ = cursor.Seek(key) {
		if err := cursor.Delete(); err != nil {
			return err
		}
	}
	return nil
}

// File is the history on one scheduler's disk. It is safe for concurrent use.
type File struct {
	db   *bolt.DB
	path string
	// unopened is why the history is in memory, and failed is why the last write has failed.
	unopened error
	failed   atomic.Pointer[error]
	newest   atomic.Int64 // It is the latest key of any table.
	// terms counts the recorders that have been loaded from it. A copy that was begun before the last is void.
	terms atomic.Int64
}

// Open returns the file at that path, which it makes if need be. If that is of no use, it returns
// one in memory, whose Fault says why.
func Open(path string) (*File, error) {
	f := &File{path: path}
	f.failed.Store(new(error))
	err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), f.open(os.OpenFile))
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = errors.New("another scheduler has it open")
	}
	if err == nil {
		return f, nil
	}
	f.unopened = fmt.Errorf("the history ends with this process, since %s cannot be used (%w): move that away or set historyFile, and restart", path, err)
	return f, f.open(func(string, int, os.FileMode) (*os.File, error) {
		fd, err := unix.MemfdCreate("bobbin-history", unix.MFD_CLOEXEC)
		return os.NewFile(uintptr(fd), "history"), err
	})
}

func (f *File) open(openFile func(string, int, os.FileMode) (*os.File, error)) error {
	var db *bolt.DB
	err := contained(func() (err error) {
		if db, err = bolt.Open(f.path, 0o600, &bolt.Options{Timeout: 200 * time.Millisecond, InitialMmapSize: mapSize, OpenFile: openFile}); err != nil {
			return err
		}
		return db.Update(f.prepare)
	})
	if f.db = db; err != nil && db != nil {
		_ = db.Close() // The first error says more.
	}
	return err
}

// prepare makes the tables. The format is the sequence of a bucket of that name.
func (f *File) prepare(tx *bolt.Tx) error {
	name := []byte("history format")
	if first, _ := tx.Cursor().First(); first != nil && tx.Bucket(name) == nil {
		return errors.New("it is not a history")
	}
	version, err := tx.CreateBucketIfNotExists(name)
	if err != nil {
		return err
	}
	if version.Sequence() > format {
		return errors.New("a later release of Bobbin has written it")
	}
	for _, t := range tables {
		bucket, err := tx.CreateBucketIfNotExists([]byte(t.name))
		if err != nil {
			return err
		}
		if key, _ := bucket.Cursor().Last(); key != nil {
			f.newest.Store(max(f.newest.Load(), microsOf(key)))
		}
	}
	return version.SetSequence(format)
}

// Close waits for the reads and the write that are under way.
func (f *File) Close() error { return f.db.Close() }

// Fault returns why the history does not last, or nil.
func (f *File) Fault() error { return cmp.Or(*f.failed.Load(), f.unopened) }

// contained turns the panic of a damaged file into an error.
func contained(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged: %v", cause)
		}
	}()
	return work()
}

func (f *File) view(read func(*bolt.Tx) error) error {
	return contained(func() error { return f.db.View(read) })
}

// update keeps its result for Fault.
func (f *File) update(write func(*bolt.Tx) error) (err error) {
	var disk unix.Statfs_t
	if f.unopened == nil && unix.Statfs(f.path, &disk) == nil && disk.Bavail*uint64(disk.Bsize) < reserve {
		err = fmt.Errorf("its disk has less than %d MB free", reserve>>20)
	} else {
		err = contained(func() error { return f.db.Update(write) })
	}
	if err != nil {
		err = fmt.Errorf("%s takes no more history: %w", f.path, err)
	}
	f.failed.Store(&err)
	return err
}

// stamp returns the key for the next entry. Only a write may call it.
func (f *File) stamp(now time.Time) int64 {
	f.newest.Store(max(f.newest.Load()+1, now.UnixMicro()))
	return f.newest.Load()
}

// Prune thins the spans, and drops what is beyond each table's limits.
func (f *File) Prune(now time.Time) error {
	cutoffs := map[table]int64{}
	err := f.view(func(tx *bolt.Tx) error {
		for _, t := range tables {
			cursor, count := t.in(tx).Cursor(), 0
			key, _ := cursor.Last()
			for ; key != nil && count < t.most; key, _ = cursor.Prev() {
				count++
			}
			if cutoffs[t] = now.Add(-t.age).UnixMicro(); key != nil {
				cutoffs[t] = max(cutoffs[t], microsOf(key))
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// The totals of a time whose applications are gone would all look idle.
	cutoffs[spanTable] = max(cutoffs[spanTable], cutoffs[rowTable])
	return f.update(func(tx *bolt.Tx) error {
		for t, cutoff := range cutoffs {
			if err := t.cut(tx, 0, cutoff); err != nil {
				return err
			}
		}
		return thinStored(tx, now)
	})
}
