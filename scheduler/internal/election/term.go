package election

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// renewals is how many a leader attempts in one timeout.
const renewals = 8

// ErrDeposed means that the candidate can no longer be sure that it alone leads.
var ErrDeposed = errors.New("this scheduler no longer leads, because it could not renew its term within zkTimeout")

// term is one unbroken spell as the leader.
type term struct {
	length   time.Duration
	deadline atomic.Pointer[time.Time]
	end      context.CancelCauseFunc
}

func begin(ctx context.Context, began time.Time, length time.Duration) (context.Context, *term) {
	t := &term{length: length}
	t.extend(began)
	ctx, t.end = context.WithCancelCause(context.WithValue(ctx, termKey{}, t))
	return Guard(ctx), t
}

// extend takes the time at which a write that has succeeded was begun.
func (t *term) extend(began time.Time) { t.deadline.Store(new(began.Add(t.length))) }

func (t *term) check() {
	if !time.Now().Before(*t.deadline.Load()) {
		t.end(ErrDeposed)
	}
}

// serve runs work, and renews the term meanwhile.
func (c *Candidate) serve(ctx context.Context, began time.Time, work func(context.Context) error) error {
	ctx, t := begin(ctx, began, c.own.Timeout*3/4) // The rest is for calls that are on their way.
	var keepers sync.WaitGroup
	defer keepers.Wait()
	defer t.end(nil)
	keepers.Go(func() { c.renew(ctx, t) })
	keepers.Go(func() {
		for sleep.For(ctx, time.Until(*t.deadline.Load())) {
			t.check()
		}
	})
	return work(ctx)
}

func (c *Candidate) renew(ctx context.Context, t *term) {
	for sleep.For(ctx, c.own.Timeout/renewals) {
		began := time.Now()
		err := c.replace(ctx, c.own)
		if errors.Is(err, ErrDeposed) {
			t.end(ErrDeposed)
			return
		}
		if c.away.Report(err); err == nil {
			t.extend(began)
		}
	}
}

type termKey struct{}

// Guard returns a context that checks the term's deadline whenever it is asked whether
// it has ended, which includes each time that another is derived from it. A timer would
// not do: in a process that wakes from a pause, it races with every other goroutine.
// Outside a term, Guard returns ctx.
func Guard(ctx context.Context) context.Context {
	if t, ok := ctx.Value(termKey{}).(*term); ok {
		return guard{ctx, t}
	}
	return ctx
}

type guard struct {
	context.Context
	term *term
}

func (g guard) Done() <-chan struct{} {
	g.term.check()
	return g.Context.Done()
}

func (g guard) Err() error {
	g.term.check()
	return g.Context.Err()
}
