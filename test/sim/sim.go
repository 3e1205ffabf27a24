// Package sim runs the real core and the real ledgers against models of YARN and of a cluster
// manager. On Kubernetes it also runs the real broker and the real tenants.
// One seed decides the cluster, its jobs, every delay and every fault.
//
// A run has a storm, in which any part may crash or be cut off, and then a calm. The
// design's promises are checked after each step of both. In the calm every job must
// finish and every lease return.
package sim

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	step  = 200 * time.Millisecond
	storm = 40 * time.Second
	// calm is how long recovery may take. It spans the core's slowest remedy twice.
	calm = 12 * time.Minute

	traceLength = 60
)

// world is everything in one run. Nothing in it ranges over a map.
type world struct {
	*rand.Rand
	start, now time.Time
	age        time.Duration
	serial     int
	policies   bool // The run uses autoscaling, estimates, priorities and the like.
	upgrades   bool // Its executors keep replacing their binaries.

	scheduler *scheduler
	manager   manager
	machines  []*machine
	rm        *resourceManager

	launched   map[string]bool
	asked      map[string]bool         // It has the nodes and AMs that may be stopped, whatever is lost.
	falseFor   map[claim]time.Duration // It says how long each reason of the last plan has been false.
	rolledBack bool                    // The store has gone back in time.
	tracing    bool
	trace      []string
	broken     error // It is the first promise that was broken.
}

// Run returns an error with the seed and the last events if a promise is broken.
func Run(on Manager, seed uint64) error {
	if run(on, seed, false).broken == nil {
		return nil
	}
	w := run(on, seed, true)
	return fmt.Errorf("seed %d: %w\n%s", seed, w.broken, strings.Join(w.trace[max(0, len(w.trace)-traceLength):], "\n"))
}

func run(on Manager, seed uint64, tracing bool) *world {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), start: start, now: start, launched: map[string]bool{}, asked: map[string]bool{}, tracing: tracing}
	w.policies, w.upgrades = seed%2 == 1, seed%8 >= 6
	w.rm = newResourceManager(w)
	for i := range 1 + w.IntN(3) {
		w.machines = append(w.machines, &machine{id: string(rune('a' + i)), connected: true})
	}
	w.manager = newManager(w, on)
	w.scheduler = newScheduler(w)

	for w.broken == nil {
		w.step()
		if w.stormy() {
			continue
		}
		rest := w.unfinished()
		if rest == "" {
			break
		}
		w.require(w.age < storm+calm, "long after the last fault, %s", rest)
	}
	return w
}

func (w *world) step() {
	w.now, w.age = w.now.Add(step), w.age+step
	if w.stormy() {
		w.disturb()
	}
	w.scheduler.step()
	w.manager.step()
	w.rm.step()
	w.check()
}

func (w *world) stormy() bool { return w.age < storm }

// ticks reports whether the loops' timers fire in this step.
func (w *world) ticks() bool { return w.age%w.manager.pace() == 0 }

// due reports whether a time has come. The zero time has.
func (w *world) due(t time.Time) bool { return !w.now.Before(t) }

// within returns a time between now and d from now.
func (w *world) within(d time.Duration) time.Time {
	return w.now.Add(time.Duration(w.Int64N(int64(d))))
}

// mishap is true one time in n, during the storm.
func (w *world) mishap(n int) bool { return w.stormy() && w.IntN(n) == 0 }

func (w *world) name(kind string) string {
	w.serial++
	return fmt.Sprint(kind, w.serial)
}

func pick[T any](w *world, items []T) T { return items[w.IntN(len(items))] }

func (w *world) logf(format string, args ...any) {
	if w.tracing {
		w.trace = append(w.trace, fmt.Sprintf("%6.1fs ", w.age.Seconds())+fmt.Sprintf(format, args...))
	}
}

func (w *world) require(ok bool, format string, args ...any) {
	if !ok && w.broken == nil {
		w.broken = fmt.Errorf(format, args...)
		w.logf("BROKEN: %v", w.broken)
	}
}
