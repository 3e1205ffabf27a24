// Package outage logs that a peer is away once, however often it is retried.
package outage

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
)

// reminder is how often an outage that lasts is logged again, with its newest cause.
const reminder = 10 * time.Minute

// Log follows one peer. It is safe for concurrent use.
type Log struct {
	log  logrus.FieldLogger
	peer string

	mu     sync.Mutex
	since  time.Time // zero while the peer is fine
	logged time.Time
}

// New returns a Log for a peer that is named as in a sentence: "the Mesos master".
func New(log logrus.FieldLogger, peer string) *Log {
	return &Log{log: log, peer: peer}
}

// Report takes the result of each attempt, nil for a success. An attempt that
// its caller cancelled says nothing about the peer.
func (l *Log) Report(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()

	now := time.Now()
	switch {
	case errors.Is(err, context.Canceled):
	case err == nil && !l.since.IsZero():
		l.log.Infof("reached %s after %s", l.peer, now.Sub(l.since).Round(time.Second))
		l.since = time.Time{}
	case err != nil && l.since.IsZero():
		l.log.Warnf("waiting for %s, and retrying until it answers: %v", l.peer, err)
		l.since, l.logged = now, now
	case err != nil && now.Sub(l.logged) >= reminder:
		l.log.Warnf("still waiting for %s after %s: %v", l.peer, now.Sub(l.since).Round(time.Minute), err)
		l.logged = now
	}
}
