package estimator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/platform/bell"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

const (
	maxPushes  = 100 // So many may come in a second.
	minBackOff = time.Second
	maxBackOff = time.Minute
	// goodRun is the age at which a run that still pushes makes up for earlier failures.
	goodRun = time.Minute
	// grace is how long a run that is told to stop is waited for.
	grace = 3 * time.Second
	// maxRuns bounds the runs of one source that have not returned: Go cannot end a goroutine.
	maxRuns = 3
)

// supervisor runs one source's estimator, again and again.
type supervisor struct {
	set     *Set
	source  *source
	runs    chan struct{} // It has a token for each run that has not returned.
	backOff time.Duration // It is 0 unless the estimator has failed since its last good run.
}

func newSupervisor(set *Set, src *source) *supervisor {
	return &supervisor{set: set, source: src, runs: make(chan struct{}, maxRuns)}
}

func (s *supervisor) run(ctx context.Context) {
	for restarts := 0; ; restarts++ {
		select {
		case s.runs <- struct{}{}:
		case <-ctx.Done():
			return
		}
		s.set.locked(func() { s.source.restarts = restarts })
		err := s.attempt(ctx)
		if ctx.Err() != nil {
			return
		}
		s.fail(err)
		if !sleep.For(ctx, s.backOff) {
			return
		}
	}
}

// attempt runs the estimator once, and returns why that run has ended or was given up.
func (s *supervisor) attempt(ctx context.Context) error {
	run, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var pushes atomic.Int64 // It counts those of this second.
	pushed, returned := bell.New(), make(chan error, 1)
	go s.call(run, returned, func(estimate core.Estimate) {
		if !s.set.accept(run, s.source, estimate) {
			time.Sleep(100 * time.Millisecond) // Otherwise a run that will not stop could take a core.
			return
		}
		pushed.Ring()
		if pushes.Add(1) > maxPushes {
			giveUp(faultf(flooding, "it gave more than %d estimates in a second: pause between them", maxPushes))
		}
	})

	began, patience := time.Now(), s.source.patience
	silence, second := time.NewTicker(patience), time.NewTicker(time.Second)
	defer silence.Stop()
	defer second.Stop()
	for {
		select {
		case <-pushed:
			silence.Reset(patience)
			if time.Since(began) >= goodRun {
				s.forgive()
			}
		case <-second.C:
			pushes.Store(0)
		case <-silence.C:
			if s.source.excuse() == nil {
				giveUp(faultf(hung, "it gave no estimate for %v: give one more often, and flush it, or raise the timeout", patience))
			}
		case err := <-returned:
			return verdict(context.Cause(run), err)
		case <-run.Done():
			select {
			case err := <-returned:
				return verdict(context.Cause(run), err)
			case <-time.After(grace):
				return context.Cause(run)
			}
		}
	}
}

// verdict prefers the cause for which a run was given up, unless its own error adds to that.
func verdict(cause, err error) error {
	if cause == nil || errors.Is(err, cause) {
		return err
	}
	return cause
}

// call sends one error, however Run ends.
func (s *supervisor) call(run context.Context, returned chan<- error, push func(core.Estimate)) {
	var err error
	defer func() {
		if value := recover(); value != nil {
			err = faultf(panicked, "it panicked, which is a bug in Bobbin: %v\n%s", value, debug.Stack())
		}
		<-s.runs
		returned <- cmp.Or(err, errors.New("it stopped for no reason"))
	}()
	err = s.source.estimator.Run(run, push)
}

func (s *supervisor) fail(err error) {
	if len(s.runs) == maxRuns {
		err = fmt.Errorf("%w; %d of its runs do not stop, and it starts again when one does", err, maxRuns)
	}
	s.set.locked(func() { s.source.state, s.source.message = stateOf(err), err.Error() })
	if s.backOff == 0 {
		s.set.log.Warnf("restarting estimator %s until it works: %v", s.source.name, err)
	}
	s.backOff = min(max(2*s.backOff, minBackOff), maxBackOff)
}

func (s *supervisor) forgive() {
	if s.backOff > 0 {
		s.backOff = 0
		s.set.locked(func() { s.source.message = "" })
		s.set.log.Infof("estimator %s works again", s.source.name)
	}
}
