package ledger

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/test/kit/scenario"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and wins.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	_ = flag.Set("rapid.steps", "120")
	os.Exit(m.Run())
}

var shapes = rapid.SampledFrom([]resource.Amount{resource.Of(1, 1024), resource.Of(1, 2048), resource.Of(2, 1024)})

var licences = rapid.SampledFrom([]resource.Amount{{Other: resource.Count("licence", 1)}, {Other: resource.Count("licence", 2)}})

var topUps = rapid.SampledFrom([]resource.Amount{resource.Of(0, 1024), resource.Of(1, 0)})

// world is Mesos, an NM with its guard, and an RM that sends any container at any
// time, as one with wrong books would.
type world struct {
	*Ledger
	now    time.Time
	serial int

	granted map[string]resource.Amount // at Mesos
	kept    map[string]bool            // held, and neither let go nor revoked
	named   map[string]int

	nmLimit    resource.Amount
	inFlight   *Reply // sent, and not yet acted on
	containers []*Container
	ran        []string
	resync     bool // the NM's next heartbeat gets a RESYNC
	enrolling  bool // it waits for the answer to its registration

	call             Step
	rmSize, accepted resource.Amount
	acceptedAt       time.Time
	restarted        bool // the RM does not know the node
	told             map[string]bool
}

func (w *world) name(kind string) string { w.serial++; return fmt.Sprint(kind, w.serial) }

func (w *world) held() resource.Amount {
	held := w.profile
	for _, size := range w.granted {
		held = held.Add(size)
	}
	return held
}

func (w *world) running() (used resource.Amount) {
	for _, c := range w.containers {
		if !c.Waiting && !c.Complete {
			used = used.Add(c.Size)
		}
	}
	return used
}

// wakeQueue starts waiting containers in order, while they fit. A new limit alone does not.
func (w *world) wakeQueue() {
	for _, c := range w.containers {
		if c.Waiting {
			if !w.nmLimit.Covers(w.running().Add(c.Size)) {
				return
			}
			c.Waiting, w.ran = false, append(w.ran, c.ID)
		}
	}
}

func (w *world) end(c *Container, exitStatus int32) {
	if !c.Complete {
		c.Waiting, c.Complete, c.ExitStatus = false, true, exitStatus
		w.wakeQueue()
	}
}

// nmStep acts on the last reply, or else registers or sends a heartbeat.
func (w *world) nmStep() {
	if w.enrolling {
		return
	}
	if reply := w.inFlight; reply != nil {
		if w.inFlight = nil; reply.Changed {
			w.nmLimit = reply.Limit
		}
		for _, c := range w.containers {
			if slices.Contains(reply.Stop, c.ID) {
				w.end(c, -106)
			}
		}
		return
	}
	var list []Container
	held := 0
	for _, c := range w.containers {
		if list = append(list, *c); c.Waiting {
			held++
		}
	}
	w.containers = slices.DeleteFunc(w.containers, func(c *Container) bool { return c.Complete })
	if w.enrolling = w.resync; w.enrolling {
		w.Enroll(w.now, list, true)
		return
	}
	w.Observe(w.now, list, held)
	w.inFlight = new(w.Reply())
}

// rmStep begins a call, or else ends it.
func (w *world) rmStep(t *rapid.T, fail, lag bool) {
	if w.now.Sub(w.acceptedAt) >= resizePatience { // no RM lags for longer
		w.rmSize = w.accepted
	}
	if w.call.Call == 0 {
		w.call, _ = w.Next(w.now)
		if w.call.Call == Beat && !w.call.Repeat && slices.ContainsFunc(w.call.Containers, func(c Container) bool { return c.Complete }) {
			require.True(t, w.held().Add(w.withheld()).Covers(w.rmSize.Max(w.accepted)), "the RM hears of an end before it has shrunk")
		}
		if w.call.Call == Resize {
			require.True(t, w.held().Covers(w.call.Size), "the RM is offered more than Mesos has granted")
		}
		return
	}
	call := w.call
	w.call = Step{}
	switch {
	case fail:
		if w.Failed(w.now); call.Call == Register {
			w.admit(w.Postpone())
		}
	case call.Call == Register:
		w.restarted, w.rmSize, w.accepted = false, call.Size, call.Size
		w.admit(w.Registered())
	case call.Call == Probe, call.Call == Beat && w.restarted:
		w.resync = true
		w.Answered(Answer{Resync: true})
	case call.Call == Resize:
		w.accepted, w.acceptedAt = call.Size, w.now
		w.Resized(w.now)
	case call.Call == Measure:
		if !lag {
			w.rmSize = w.accepted
		}
		w.Measured(w.now, w.rmSize, resource.Amount{})
	case call.Call == Beat:
		for _, c := range call.Containers {
			w.told[c.ID] = w.told[c.ID] || c.Complete
		}
		w.Answered(Answer{})
	}
}

// withheld is the size of the containers that have ended, and that the call reports as running.
func (w *world) withheld() (total resource.Amount) {
	for _, c := range w.call.Containers {
		if _, ended := w.nm.finished[c.ID]; ended && !c.Complete {
			total = total.Add(c.Size)
		}
	}
	return total
}

func (w *world) admit(limit resource.Amount) {
	w.resync, w.enrolling, w.inFlight = false, false, &Reply{Limit: limit, Changed: true}
}

func (w *world) anyLease(t *rapid.T) string {
	return rapid.SampledFrom(append(slices.Sorted(maps.Keys(w.granted)), "ended")).Draw(t, "lease")
}

func (w *world) letGo(t *rapid.T, id string) {
	stopping := len(w.nm.stop)
	delete(w.kept, id)
	w.LetGo(w.now, id)
	require.Len(t, w.nm.stop, stopping, "letting go stops a container")
}

// rest lets time pass with no new work.
func (w *world) rest(t *rapid.T, rmDown bool) {
	for range 100 {
		w.now = w.now.Add(200 * time.Millisecond)
		w.nmStep()
		w.rmStep(t, rmDown, false)
		w.check(t)
	}
}

func (w *world) check(t *rapid.T) {
	for _, release := range w.Released() {
		require.Contains(t, w.granted, release.Lease, "released twice")
		require.NotContains(t, w.kept, release.Lease, "a held lease has ended")
		delete(w.granted, release.Lease)
		for _, c := range release.Containers {
			w.named[c.ID]++
		}
	}
	require.True(t, w.held().Covers(w.running()), "containers run without Mesos resources behind them")
	require.True(t, w.held().Covers(w.nmLimit), "the NM may start more than Mesos has granted")
}

func TestAnyOrderOfEventsKeepsThePromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		profile := rapid.SampledFrom([]resource.Amount{{}, resource.Of(1, 1024)}).Draw(t, "profile")
		w := &world{now: scenario.Start, granted: map[string]resource.Amount{}, kept: map[string]bool{}, named: map[string]int{}, told: map[string]bool{}}
		w.Ledger = New(w.now, profile, resource.Amount{})
		w.Enroll(w.now, nil, false)
		w.Next(w.now)
		w.nmLimit, w.rmSize, w.accepted = w.Registered(), profile, profile

		t.Repeat(map[string]func(*rapid.T){
			"": w.check,
			"grant": func(t *rapid.T) {
				id, size := w.name("lease"), rapid.OneOf(shapes, topUps, licences).Draw(t, "size")
				if w.granted[id] = size; rapid.IntRange(0, 3).Draw(t, "held") == 3 {
					w.kept[id] = true
				}
				w.Grant(w.now, id, size, task.LeaseData{
					IdleTimeout: 5 * time.Second, Linger: time.Duration(rapid.IntRange(0, 2).Draw(t, "linger")) * time.Second, MaxAge: 8 * time.Second,
					Held: w.kept[id],
				})
			},
			"revoke": func(t *rapid.T) {
				id := w.anyLease(t)
				delete(w.kept, id)
				w.Revoke(w.now, id)
			},
			"let go": func(t *rapid.T) { w.letGo(t, w.anyLease(t)) },
			"start": func(t *rapid.T) {
				size := shapes.Draw(t, "size").Add(rapid.OneOf(rapid.Just(resource.Amount{}), licences).Draw(t, "licences"))
				w.containers = append(w.containers, &Container{ID: w.name("container"), Size: size, Waiting: true})
				w.wakeQueue()
			},
			"exit": func(t *rapid.T) {
				if len(w.containers) > 0 {
					w.end(rapid.SampledFrom(w.containers).Draw(t, "container"), 0)
				}
			},
			"nm":       func(*rapid.T) { w.nmStep() },
			"nm twice": func(*rapid.T) { w.nmStep(); w.nmStep() },
			"rm": func(t *rapid.T) {
				for range rapid.IntRange(1, 6).Draw(t, "steps") {
					w.rmStep(t, rapid.IntRange(0, 5).Draw(t, "fail") == 5, rapid.Bool().Draw(t, "lag"))
				}
			},
			"upgrade":    w.upgrade,
			"rm restart": func(*rapid.T) { w.restarted = true },
			"wait": func(t *rapid.T) {
				w.now = w.now.Add(time.Duration(rapid.IntRange(0, 3).Draw(t, "seconds")) * time.Second)
			},
		})

		// Once the work is over only the held leases may be left, whether or not the RM is there.
		rmDown := rapid.Bool().Draw(t, "RM down")
		for _, c := range w.containers {
			w.end(c, 0)
		}
		w.rest(t, rmDown)
		require.Len(t, w.granted, len(w.kept), "leases leak")
		for id := range w.kept {
			w.letGo(t, id)
		}
		w.rest(t, rmDown)
		require.Empty(t, w.granted, "leases that were let go leak")
		for _, id := range w.ran {
			require.True(t, rmDown || w.told[id], "the RM never hears that %s has ended", id)
			require.True(t, w.named[id] == 1 || w.named[id] == 0 && !profile.IsZero(), "%s is named %d times", id, w.named[id])
		}
	})
}
