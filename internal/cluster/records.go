package cluster

import (
	"context"
	"errors"
)

// Records are small values that the cluster's master keeps for Bobbin, on a manager that can.
// A store and an election are built on them. Each method makes one attempt, and is safe for concurrent use.
// An error comes with the zero Record, and wraps ErrRefused if the master has refused the call.
type Records interface {
	// Get never returns an older version than the last that was put. Its error wraps
	// fs.ErrNotExist if there is no such record.
	Get(ctx context.Context, name string) (Record, error)
	// Put creates the record if its Version is empty, and else replaces just that version. It
	// returns the record as it is now. Its error wraps ErrChanged if another was first.
	Put(context.Context, Record) (Record, error)
	// Delete takes a record that is missing for deleted.
	Delete(ctx context.Context, name string) error
	// Names lists all records.
	Names(context.Context) ([]string, error)
}

// Record is a named value of at most MaxRecord bytes.
type Record struct {
	// Name has lower-case letters, digits, dots and hyphens.
	Name string
	Data []byte
	// Version changes with each Put that changes the Data. Serial stays, and differs from that of
	// any other record that has had the name.
	Version, Serial string
}

// MaxRecord is the most bytes of a record's Data.
const MaxRecord = 512 << 10

// ErrChanged means that a record is not at the version that the caller has named.
var ErrChanged = errors.New("somebody else has changed the record")

// ErrRefused means that the caller lacks a right or is over a quota, which an operator must mend.
var ErrRefused = errors.New("the call is refused")
