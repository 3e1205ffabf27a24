package estimator

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/platform/bell"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

// wakeInterval is the least time between two wakes for sources other than YARN.
const wakeInterval = 250 * time.Millisecond

// Set runs estimators, restarts those that fail, and keeps the newest estimate of each
// until it is taken. It is safe for concurrent use, and no method but Run waits for an
// estimator.
type Set struct {
	log              logrus.FieldLogger
	wake             func()
	news, urgentNews bell.Bell
	supervisors      sync.WaitGroup

	mu      sync.Mutex
	term    context.Context // It is nil outside Run.
	sources map[string]*source
	untaken map[string]core.Estimate
}

// source is an estimator in a Set.
type source struct {
	name, kind string
	estimator  Estimator
	patience   time.Duration // The estimator may push nothing for this long.
	news       bell.Bell

	// Under the Set's lock:
	stop     context.CancelFunc
	state    state
	message  string // It is that of the last failure, until a good run.
	restarts int
	updated  time.Time
	last     core.Estimate
}

// excuse returns why the source has nothing to push through no fault of its own, or nil.
func (src *source) excuse() error {
	if y, ok := src.estimator.(*YARN); ok {
		if err := y.Away(); !errors.Is(err, errNoAnswerYet) {
			return err
		}
	}
	return nil
}

// NewSet returns an empty Set. It calls wake when there is something to take: at once for
// YARN, and at most four times a second for all others together. wake must not block.
func NewSet(log logrus.FieldLogger, wake func()) *Set {
	return &Set{
		log: log, wake: wake, news: bell.New(), urgentNews: bell.New(),
		sources: map[string]*source{}, untaken: map[string]core.Estimate{},
	}
}

// Run runs the estimators until ctx ends, and gives them a few seconds to stop.
func (s *Set) Run(ctx context.Context) {
	s.mu.Lock()
	s.term = ctx
	for _, src := range s.sources {
		s.start(src)
	}
	s.mu.Unlock()

	s.supervisors.Go(func() { s.announce(ctx, s.urgentNews, 0) })
	s.announce(ctx, s.news, wakeInterval)

	s.mu.Lock()
	s.term = nil
	s.mu.Unlock()
	s.supervisors.Wait()
}

// AddYARN includes YARN's estimator, which Configure leaves alone.
func (s *Set) AddYARN(y *YARN) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(&source{name: YARNSource, kind: "yarn", estimator: y, patience: 3 * timeout, news: s.urgentNews})
}

// Configure makes these the Set's estimators, with dir as the folder of their commands.
// An unchanged one runs on. A changed one starts anew, and its old estimate stands until
// it pushes. A removed one's estimate is replaced by one that has expired.
func (s *Set) Configure(estimators map[string]conf.Estimator, dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, src := range s.sources {
		if _, kept := estimators[name]; !kept && name != YARNSource {
			s.remove(src)
		}
	}
	for name, e := range estimators {
		src := &source{name: name, patience: standing, news: s.news}
		switch {
		case name == YARNSource:
			continue
		case len(e.Command) > 0:
			own := conf.Config{Estimators: map[string]conf.Estimator{name: e}}
			src.kind, src.estimator, src.patience = "command", command{args: e.Command, dir: dir, ttl: e.Timeout, secrets: own.Secrets()}, e.Timeout
		case len(e.Schedule) > 0:
			src.kind, src.estimator = "schedule", schedule(e.Schedule)
		default:
			src.kind, src.estimator = "fixed", fixed(e.Fixed)
		}
		if old := s.sources[name]; old == nil || !reflect.DeepEqual(old.estimator, src.estimator) {
			s.put(src)
		}
	}
}

// Take returns the newest estimate of each source, unless that has been taken before.
func (s *Set) Take() []core.Estimate {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer clear(s.untaken)
	return slices.SortedFunc(maps.Values(s.untaken), func(a, b core.Estimate) int { return cmp.Compare(a.Source, b.Source) })
}

// List describes the sources, by name. One whose estimate has expired has no capacity.
func (s *Set) List() []apiv1.Estimate {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := make([]apiv1.Estimate, 0, len(s.sources))
	for _, name := range slices.Sorted(maps.Keys(s.sources)) {
		src := s.sources[name]
		item := apiv1.Estimate{
			Source: name, Kind: src.kind, State: string(src.state), Message: src.message, Restarts: src.restarts,
			Updated: src.updated, Expires: src.last.Expires, Capacity: Capacity(nil),
		}
		if time.Now().Before(src.last.Expires) {
			item.Capacity = Capacity(src.last.Holds)
		}
		if err := src.excuse(); err != nil {
			item.State, item.Message = string(failed), err.Error()
		}
		list = append(list, item)
	}
	return list
}

// put, remove and start need the lock.
func (s *Set) put(src *source) {
	if old := s.sources[src.name]; old != nil {
		old.stop()
		src.updated, src.last = old.updated, old.last
	}
	src.state, src.stop = starting, func() {}
	s.sources[src.name] = src
	if s.term != nil {
		s.start(src)
	}
}

func (s *Set) remove(src *source) {
	src.stop()
	delete(s.sources, src.name)
	s.untaken[src.name] = core.Estimate{Source: src.name}
	src.news.Ring()
}

func (s *Set) start(src *source) {
	ctx, stop := context.WithCancel(s.term)
	src.stop = stop
	s.supervisors.Go(func() { newSupervisor(s, src).run(ctx) })
}

// accept takes an estimate, unless its run has been given up. A source is stopped under
// the same lock, so nothing overwrites its withdrawal.
func (s *Set) accept(run context.Context, src *source, estimate core.Estimate) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run.Err() != nil {
		return false
	}
	estimate.Source = src.name
	src.state, src.updated, src.last = working, time.Now(), estimate
	s.untaken[src.name] = estimate
	src.news.Ring()
	return true
}

func (s *Set) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Set) announce(ctx context.Context, news bell.Bell, pause time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-news:
			s.wake()
			sleep.For(ctx, pause)
		}
	}
}
