package ledger

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/resource"
)

const (
	// eagerInterval is the pace of heartbeats while a lease waits for a container.
	// A synchronous scheduler places one container a beat.
	eagerInterval = 100 * time.Millisecond

	// retryInterval is the pause after a round of calls that failed.
	retryInterval = time.Second

	// resizePatience is how long the RM may take to apply a resize that it has
	// accepted. After that it gets another, or is believed if it cannot be measured.
	resizePatience = 5 * time.Second

	// nmPatience is how long the node speaks for an NM that has fallen silent. The
	// RM should send no containers to one that hangs.
	nmPatience = 10 * time.Second
)

// Call is a request to the RM.
type Call int

// The calls, each with the method that takes its result. Failed takes any failure.
const (
	Register Call = iota + 1 // Registered
	Resize                   // Resized
	Measure                  // Measured
	Beat                     // Answered
	Probe                    // Answered with Resync, whatever the RM says; only after Postpone
)

// Step is the next call to make. One is under way at a time.
type Step struct {
	Call Call
	Size resource.Amount // for Register and Resize
	// Hidden, for Register and Beat, says to report the node as unhealthy, which
	// keeps it out of the RM's scheduler.
	Hidden bool
	// Containers, for Register and Beat, are the containers as the RM may know them.
	Containers []Container
	// Repeat, for Beat, says to send the last one again, byte for byte. It failed, but
	// the RM may have seen it, and would then ignore the content of this one.
	Repeat bool
}

type link int

const (
	unlinked  link = iota // the NM has to register
	enrolling             // it has asked to
	probing               // it was answered without the RM, and has to ask again when that is back
	linked
)

// sizing is how far the RM is with the last size that it was sent.
type sizing int

const (
	unsure sizing = iota
	accepted
	applied
)

// resourceManager is what the ledger knows of the RM.
type resourceManager struct {
	minimum resource.Amount
	link    link
	hidden  bool
	known   bool // the RM has had a healthy heartbeat

	enrolled []Container // of the NM's last request to register
	empty    bool        // that request named no application

	step    Step // under way, if it has a Call
	retryAt time.Time

	size      resource.Amount
	sizing    sizing
	resizedAt time.Time
	ceiling   resource.Amount // the most that the RM may believe the node to have

	interval time.Duration // between heartbeats, as the RM asks
	beatAt   time.Time
	news     bool // worth a heartbeat before the interval is over
	beatNext bool // a heartbeat goes before any other call
	lostBeat *Step
	untold   []Container // complete, oldest first
}

// Known reports whether the RM has ever had the node in its scheduler.
func (l *Ledger) Known() bool { return l.rm.known }

// Next returns the call to make now, if any. Ask after every event, and at least
// ten times a second.
func (l *Ledger) Next(now time.Time) (Step, bool) {
	if l.rm.step.Call != 0 || now.Before(l.rm.retryAt) {
		return Step{}, false
	}
	l.rm.step = l.next(now)
	return l.rm.step, l.rm.step.Call != 0
}

func (l *Ledger) next(now time.Time) Step {
	rm, target := &l.rm, l.target()
	switch {
	case rm.link == unlinked:
		return Step{}
	case rm.link == enrolling:
		// The RM refuses a node below its minimum. An empty one hides until it has
		// shrunk. One with applications cannot, or they would take it for lost, so
		// the guard must cover it for that moment.
		return Step{Call: Register, Size: target.Max(rm.minimum), Hidden: rm.empty && !target.Covers(rm.minimum), Containers: rm.enrolled}
	case rm.link == probing:
		return Step{Call: Probe}
	case l.Silence(now) > nmPatience:
		return Step{}
	case rm.beatNext:
		return l.beat(now)
	case rm.sizing == unsure, rm.sizing == applied && rm.size != target:
		rm.size, rm.ceiling, l.drain.vacant = target, rm.ceiling.Max(target), false
		return Step{Call: Resize, Size: target}
	case rm.sizing == accepted, l.drain.measure, l.hasLease(func(le *lease) bool { return le.phase == withdrawing }):
		return Step{Call: Measure}
	case rm.news, len(rm.untold) > 0, now.Sub(rm.beatAt) >= l.pace(now):
		return l.beat(now)
	}
	return Step{}
}

// target is the size that the node should have at the RM.
func (l *Ledger) target() resource.Amount {
	if l.drain.begun {
		return resource.Amount{}
	}
	return l.room()
}

func (l *Ledger) pace(now time.Time) time.Duration {
	if l.hasLease(func(le *lease) bool { return le.eager(now) }) {
		return min(eagerInterval, l.rm.interval)
	}
	return l.rm.interval
}

func (l *Ledger) hasLease(is func(*lease) bool) bool { return slices.ContainsFunc(l.leases, is) }

func (l *Ledger) beat(now time.Time) Step {
	rm := &l.rm
	rm.beatAt, rm.beatNext = now, false
	if rm.lostBeat != nil {
		return *rm.lostBeat
	}
	rm.news = false
	step := Step{Call: Beat, Hidden: rm.hidden}
	for _, c := range l.live {
		step.Containers = append(step.Containers, c.Container)
	}
	// The RM refills the place of a completed container at once. Until it has shrunk,
	// such a container is reported as running: left out, it would count as lost.
	shrunk := l.room().Covers(rm.ceiling)
	for _, c := range rm.untold {
		c.Complete = shrunk
		step.Containers = append(step.Containers, c)
	}
	return step
}

// finish ends the step that is under way, and returns it.
func (rm *resourceManager) finish() Step {
	step := rm.step
	rm.step = Step{}
	return step
}

// Registered takes the RM's consent to a Register, and returns the limit with
// which to answer the NM.
func (l *Ledger) Registered() resource.Amount {
	rm := &l.rm
	step := rm.finish()
	rm.link, rm.hidden, rm.news, rm.beatNext, rm.lostBeat = linked, step.Hidden, true, false, nil
	rm.size, rm.ceiling, rm.sizing, l.drain.vacant = step.Size, step.Size, applied, false
	if rm.hidden {
		rm.sizing = unsure // only a resize ends the hiding, even if the node has grown to this size
	}
	l.nm.limit = l.limit()
	return l.nm.limit
}

// Resized takes the RM's consent to a Resize, which it applies some time later.
func (l *Ledger) Resized(now time.Time) {
	l.rm.finish()
	l.rm.sizing, l.rm.resizedAt, l.rm.hidden = accepted, now, false
}

// Measured takes the node's size in the RM's scheduler, and how much of it is
// allocated, whether started or not.
func (l *Ledger) Measured(now time.Time, size, allocated resource.Amount) {
	rm := &l.rm
	rm.finish()
	rm.beatNext = now.Sub(rm.beatAt) >= 2*rm.interval // no barrier may silence the node
	if size != rm.size {
		rm.sizing = accepted
		if now.Sub(rm.resizedAt) >= resizePatience {
			rm.sizing = unsure
		}
		return
	}
	rm.news = rm.news || rm.sizing == accepted
	rm.sizing, rm.ceiling = applied, size
	for _, c := range rm.untold {
		allocated = allocated.Beyond(c.Size)
	}
	l.drain.measure, l.drain.vacant = false, size.IsZero() && allocated.IsZero()
	if l.room().Covers(size) {
		l.keepFor(now, allocated)
	}
}

// keepFor closes the withdrawing leases, but for those that must cover what the
// RM has allocated. They are asked about again after a while.
func (l *Ledger) keepFor(now time.Time, allocated resource.Amount) {
	for _, le := range l.leases {
		switch {
		case le.phase != withdrawing:
		case l.backing().Covers(allocated):
			le.enter(closing)
		default:
			le.enter(open)
			le.idleUntil = now.Add(retryInterval)
		}
	}
}

// Answer is the ledger's part of the RM's answer to a Beat.
type Answer struct {
	Resync   bool // the RM does not know the node
	Interval time.Duration
	Size     *resource.Amount // set after any resize, also by somebody else
}

// Answered takes the RM's answer to a Beat or a Probe.
func (l *Ledger) Answered(answer Answer) {
	rm := &l.rm
	step := rm.finish()
	rm.lostBeat = nil
	if answer.Resync {
		if rm.link != enrolling {
			rm.link = unlinked
		}
		return
	}
	rm.known = rm.known || !step.Hidden
	if answer.Interval > 0 {
		rm.interval = answer.Interval
	}
	if answer.Size != nil && *answer.Size != rm.size {
		rm.sizing, rm.ceiling = unsure, rm.ceiling.Max(*answer.Size)
	}
	for _, c := range step.Containers {
		if c.Complete {
			rm.untold = rm.untold[1:]
		}
	}
	l.drain.measure = l.drain.begun && !l.drain.vacant
}

// Failed takes the failure of any step.
func (l *Ledger) Failed(now time.Time) {
	rm := &l.rm
	switch step := rm.finish(); step.Call {
	case Resize:
		// A restarted RM knows no node, and only a heartbeat brings the RESYNC.
		rm.beatNext, rm.sizing = true, unsure
	case Measure:
		rm.beatNext = true
		if rm.sizing == accepted && now.Sub(rm.resizedAt) >= resizePatience {
			rm.sizing, rm.ceiling = applied, rm.size
		}
	case Beat:
		step.Repeat = true
		rm.lostBeat, rm.news = &step, true
	}
	rm.retryAt = now.Add(retryInterval)
	// An RM that is away cannot object. Should a container come after all, it meets the guard.
	l.keepFor(now, resource.Amount{})
}
