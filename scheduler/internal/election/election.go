// Package election chooses one leader among the schedulers of a store.
//
// The leader keeps rewriting one *seat*, which is a znode or a record in the cluster. A standby
// that has seen no write for the leader's timeout writes itself in, on the condition that there still
// is none. Each measures on its own monotonic clock, and the leader gives up sooner than a standby
// takes over. An ephemeral znode would not do: its timeout is the server's choice,
// which the client library does not tell.
package election

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/platform/outage"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
	"github.com/bobbin-project/bobbin/internal/platform/zookeeper"
)

const poll = 250 * time.Millisecond

// ErrDissolved means that the leader has called Dissolve.
var ErrDissolved = errors.New("the leader has torn the framework down")

// Options describe a candidate.
type Options struct {
	// Records, unless they are nil, keep the seat in place of the Ensemble.
	Records  cluster.Records
	Ensemble zookeeper.Ensemble
	Name     string // It is the election's, in ZooKeeper.
	URL      string // It is that of the candidate's API.
	Timeout  time.Duration
	Log      logrus.FieldLogger
}

// seat says who leads.
type seat struct {
	ID        string        `json:"id,omitempty"` // It is empty while nobody leads.
	URL       string        `json:"url,omitempty"`
	Timeout   time.Duration `json:"timeoutNanoseconds,omitempty"`
	Dissolved bool          `json:"dissolved,omitempty"`
	// Writes counts them, since a record keeps its version if the same is written again.
	Writes int64 `json:"writes,omitempty"`
}

// Candidate is one scheduler's part in an election. Only Leader is safe for concurrent use.
type Candidate struct {
	medium medium
	own    seat
	log    logrus.FieldLogger
	away   *outage.Log

	seen     string    // It is the seat's last version.
	seenAt   time.Time // It is when that was first seen.
	followed atomic.Pointer[string]
}

// New returns a candidate that has not stood yet. The caller must Close it.
func New(o Options) *Candidate {
	c := &Candidate{own: seat{ID: rand.Text(), URL: o.URL, Timeout: o.Timeout}, log: o.Log}
	attempt := o.Timeout / 4 // That leaves time to try another server.
	if o.Records != nil {
		c.medium, c.away = record{o.Records, attempt}, outage.New(o.Log, "the election's Lease")
	} else {
		c.medium, c.away = newZNode(o.Ensemble, o.Name, attempt), outage.New(o.Log, "the election's ZooKeeper")
	}
	return c
}

// Leader returns the URL of the other scheduler that led when last seen, or "".
func (c *Candidate) Leader() string {
	if url := c.followed.Load(); url != nil {
		return *url
	}
	return ""
}

// Lead waits until the candidate is elected, and then runs work. The context of work
// is a Guard that ends with the term, for the cause ErrDeposed. It fails if the election is
// closed to the candidate.
func (c *Candidate) Lead(ctx context.Context, work func(context.Context) error) error {
	for {
		began := time.Now()
		won, err := c.contend(ctx)
		if errors.Is(err, ErrDissolved) {
			return ErrDissolved
		}
		if errors.Is(err, cluster.ErrRefused) { // To wait would look like standing by, until the leader dies.
			return fmt.Errorf("join the election: %w", err)
		}
		c.away.Report(err)
		if won {
			c.log.Info("this scheduler leads")
			return c.serve(ctx, began, work)
		}
		if !sleep.For(ctx, poll) {
			return context.Cause(ctx)
		}
	}
}

// contend takes the seat if it is vacant or its holder silent.
func (c *Candidate) contend(ctx context.Context) (won bool, err error) {
	err = c.medium.swap(ctx, true, func(data []byte, version string) ([]byte, error) {
		held := parse(data)
		if version != c.seen {
			if held.Dissolved && c.seen != "" {
				return nil, ErrDissolved
			}
			c.seen, c.seenAt = version, time.Now()
		}
		if held.ID != c.own.ID && time.Since(c.seenAt) < held.Timeout {
			c.follow(held.URL)
			return nil, nil
		}
		c.follow("")
		won = true
		return c.own.after(held)
	})
	if errors.Is(err, cluster.ErrChanged) {
		return false, nil
	}
	return won && err == nil, err
}

func (c *Candidate) follow(url string) {
	if url == c.own.URL { // That was an earlier process at this address.
		url = ""
	}
	if url != "" && url != c.Leader() {
		c.log.Infof("standing by: the scheduler at %s leads", url)
	}
	c.followed.Store(&url)
}

// replace writes the seat, if it is still the candidate's.
func (c *Candidate) replace(ctx context.Context, next seat) error {
	for {
		err := c.medium.swap(ctx, false, func(data []byte, _ string) ([]byte, error) {
			if held := parse(data); held.ID == c.own.ID {
				return next.after(held)
			}
			return nil, ErrDeposed
		})
		if !errors.Is(err, cluster.ErrChanged) { // That may have been the candidate's own renewal.
			return err
		}
	}
}

// parse takes what it cannot read for a vacant seat.
func parse(data []byte) (held seat) {
	if json.Unmarshal(data, &held) != nil {
		return seat{}
	}
	return held
}

// after returns what to write for s in the place of held.
func (s seat) after(held seat) ([]byte, error) {
	s.Writes = held.Writes + 1
	return json.Marshal(s)
}

// Dissolve ends the Lead of every standby. A candidate that comes later starts anew.
func (c *Candidate) Dissolve(ctx context.Context) error { return c.replace(ctx, seat{Dissolved: true}) }

// Close vacates the seat, so that a standby need not wait for the timeout.
func (c *Candidate) Close() {
	_ = c.replace(context.Background(), seat{})
	c.medium.close()
}
