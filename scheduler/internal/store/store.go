// Package store keeps what a restarted scheduler cannot learn from the cluster: its framework ID,
// its nodes and its settings. It owns the formats on disk, in HDFS, in ZooKeeper and in the
// cluster, and sees to it that only one scheduler writes.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

const (
	retryPause = 500 * time.Millisecond
	// slowWrite is how long a write may take before the store counts as away.
	slowWrite      = 3 * time.Second
	releaseTimeout = 2 * time.Second
)

// ErrLost means that this process can write no more.
var ErrLost = errors.New("another scheduler has taken the store over, or it was removed")

// A backend is one kind of store. Each method makes one attempt. After an error that
// is not final it is called again, with the same arguments.
type backend interface {
	// read changes nothing.
	read(context.Context) (State, error)
	// acquire makes this process the only writer. It changes no store that it cannot read.
	acquire(context.Context) (State, error)
	// serial makes one attempt at Store.Serial.
	serial(context.Context) (string, error)
	// apply returns once the change is durable.
	apply(context.Context, Change) error
	// pulse shows that the writer lives. It may run beside apply.
	pulse(context.Context) error
	// release lets another process acquire the store at once.
	release(context.Context)
}

// Options describe a store.
type Options struct {
	Place           conf.Place
	CredentialsFile string // A Place in ZooKeeper has its credentials from this file.
	HadoopConfDir   string // It is for a store in HDFS.
	// Records keep a store whose Place is in Kubernetes. Where then names it, which that Place does not.
	Records cluster.Records
	Where   string
	// Election is set by one who has won it. Such a one takes the store from an earlier
	// winner without a wait.
	Election string
	Log      logrus.FieldLogger
	// These, if set, may change each launch on its way to a backup and from one.
	OnExport, OnImport func(*core.Launch) error
}

// Store waits for a backend that is away, for as long as each call's context lasts.
type Store struct {
	backend backend
	where   string
	folder  *folder // It is nil unless the store is in HDFS.

	onExport, onImport func(*core.Launch) error

	calls, pulses attempts
	writing       atomic.Pointer[time.Time] // It is when the present write began, and is nil between writes.
}

// attempts are those of one goroutine.
type attempts struct {
	away    *outage.Log
	failure atomic.Pointer[error] // It is that of the last write, and is nil if that succeeded.
}

// report takes the result of an attempt, and says whether it is a final error.
func (a *attempts) report(err error) bool {
	if _, ok := errors.AsType[final](err); ok {
		return true
	}
	if a.away.Report(err); err == nil {
		a.failure.Store(nil)
	} else {
		a.failure.Store(&err)
	}
	return false
}

// New touches nothing yet. The caller must Close the store.
func New(o Options) (*Store, error) {
	s := &Store{where: cmp.Or(o.Where, o.Place.String()), onExport: o.OnExport, onImport: o.OnImport}
	s.calls.away = outage.New(o.Log, "the store "+s.where)
	s.pulses.away = s.calls.away.Fork()
	switch o.Place.Scheme {
	case "file":
		s.backend = newFile(o.Place.Path)
	case "zk":
		s.backend = newJournal(newZNodes(o), s.where, o.Election)
	case "kubernetes":
		j := newJournal(&inCluster{records: o.Records, where: s.where}, s.where, o.Election)
		s.backend, j.maxWeight = j, maxIndexed*entryWeight
	case "hdfs":
		folder, err := newFolder(o.Place, o.HadoopConfDir)
		if err != nil {
			return nil, fmt.Errorf("stateStore %s: %w", s.where, err)
		}
		s.backend, s.folder = newJournal(folder, s.where, o.Election), folder
	default:
		return nil, fmt.Errorf("stateStore %q must start with file://, hdfs://, zk:// or kubernetes://", s.where)
	}
	return s, nil
}

// Acquire makes this process the store's only writer, and returns what it holds.
func (s *Store) Acquire(ctx context.Context) (state State, err error) {
	err = s.retry(ctx, func() (err error) { state, err = s.backend.acquire(ctx); return err })
	return state, err
}

// Serial tells the store from any other, a copy of it included. It comes from what the
// medium has given the store at its making, such as an inode, and so is the same however
// the servers are named. It must follow Acquire.
func (s *Store) Serial(ctx context.Context) (serial string, err error) {
	err = s.retry(ctx, func() (err error) { serial, err = s.backend.serial(ctx); return err })
	return serial, err
}

// Probe returns why this user could not write to a store in HDFS, or nil. It changes
// nothing, and passes a store of any other kind.
func (s *Store) Probe(ctx context.Context) error {
	if s.folder == nil {
		return nil
	}
	return s.retry(ctx, func() error {
		h, err := s.folder.holder(ctx)
		if err != nil {
			return err
		}
		return s.folder.fit(ctx, h.name)
	})
}

// Hold keeps others from acquiring the store, until ctx ends or the store is lost.
func (s *Store) Hold(ctx context.Context) error {
	for {
		if err := s.backend.pulse(ctx); s.pulses.report(err) {
			return err
		}
		if !sleep.For(ctx, pulseInterval) {
			return nil
		}
	}
}

// Apply returns once the change is durable. After an error the change may or may not
// be stored, and only Close is of use.
func (s *Store) Apply(ctx context.Context, change Change) error {
	s.writing.Store(new(time.Now()))
	defer s.writing.Store(nil)
	return s.retry(ctx, func() error { return s.backend.apply(ctx, change) })
}

// Away returns why the store is out of reach, or nil. It is safe for concurrent use.
func (s *Store) Away() error {
	if failure := cmp.Or(s.calls.failure.Load(), s.pulses.failure.Load()); failure != nil {
		return fmt.Errorf("waiting for the store %s: %w", s.where, *failure)
	}
	if s.Stalled() {
		return fmt.Errorf("waiting for the store %s, which has not taken a write for over %v", s.where, slowWrite)
	}
	return nil
}

// Stalled reports whether a write is overdue. It is safe for concurrent use.
func (s *Store) Stalled() bool {
	since := s.writing.Load()
	return since != nil && time.Since(*since) > slowWrite
}

// Close lets another process acquire the store.
func (s *Store) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	s.backend.release(ctx)
}

func (s *Store) retry(ctx context.Context, attempt func() error) error {
	for ctx.Err() == nil {
		if err := attempt(); s.calls.report(err) || err == nil {
			return err
		}
		sleep.For(ctx, retryPause)
	}
	return context.Cause(ctx)
}
