package ledger

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// eagerInterval is the pace of heartbeats while a lease waits for a container.
	// A synchronous scheduler places one container a beat.
	eagerInterval = 100 * time.Millisecond

	// lingerInterval takes its place once the lease has had a container. The heartbeat with that one's
	// end has offered the room to all that was waiting, and on a busy cluster every node has such a lease.
	lingerInterval = 400 * time.Millisecond
	// burstBeats is somewhat more than YARN's default locality delay of 40.
	burstBeats = 60

	// retryInterval is the pause after a round of calls that failed.
	retryInterval = time.Second

	// nmPatience is how long the node speaks for an NM that has fallen silent. The
	// RM should send no containers to one that hangs.
	nmPatience = 10 * time.Second
)

// Call is a request to the RM.
type Call int

// These are the calls. Failed takes the failure of any.
const (
	Register Call = iota + 1 // Registered takes its result.
	Resize                   // Resized takes its result.
	Measure                  // Measured or Decommissioning takes its result.
	Beat                     // Answered takes its result.
	Probe                    // It comes only after Postpone. Answered takes its result with Resync, whatever the RM says.
)

// Step is the next call to make. One is under way at a time.
type Step struct {
	Call  Call
	Size  resource.Amount // It is for Register and Resize.
	Pause time.Duration   // It is how long to wait before a Measure.
	// Timeout, for Resize, is how long the RM must let the node be overcommitted. With 0
	// the resize leaves that as it is.
	Timeout time.Duration
	// Bare, for Register and Resize, says to leave out the resource types that the NM has
	// of its own. Those of a node that drains would count as room that nobody can use.
	Bare bool
	// Hidden, for Register and Beat, says to report the node as unhealthy, which
	// keeps it out of the RM's scheduler.
	Hidden bool
	// Containers, for Register and Beat, are the containers as the RM may know them.
	Containers []Container
	// Repeat, for Beat, says to send the last one again, byte for byte. It failed, but
	// the RM may have seen it, and would then ignore the content of this one.
	Repeat bool
}

// link is how far the NM's registration has come.
type link int

const (
	unlinked  link = iota // The NM has to register.
	enrolling             // It has asked to.
	probing               // It was answered without the RM, and has to ask again when that is back.
	linked
)

// resourceManager is what the ledger knows of the RM.
type resourceManager struct {
	minimum resource.Amount
	link    link
	hidden  bool // The node passes for unhealthy until its first resize.
	known   bool // The RM has had a healthy heartbeat.

	enrolled []Container // These were in the NM's last request to register.
	empty    bool        // That request named no application.

	step    Step // It is under way, if it has a Call.
	retryAt time.Time

	interval time.Duration // The RM asks for this time between heartbeats.
	beatAt   time.Time
	news     bool        // Something is worth a heartbeat before the interval is over.
	beatNext bool        // A heartbeat goes before any other call.
	burst    int         // So many more heartbeats are to go without a pause.
	lostBeat *Step       // It has failed, and must be repeated as it was.
	untold   []Container // The RM has yet to hear that these have ended. The oldest is first.
}

// Known reports whether the RM has ever had the node in its scheduler.
func (l *Ledger) Known() bool { return l.rm.known }

// SizeAtRM is the size that the RM was last sent.
func (l *Ledger) SizeAtRM() resource.Amount { return l.resizes.size }

// Interval is the time between two heartbeats that the RM asks for.
func (l *Ledger) Interval() time.Duration { return l.rm.interval }

// Hasten has the node send a burst of heartbeats, unless the RM is behind already.
func (l *Ledger) Hasten() {
	if l.resizes.lag.rest == 0 {
		l.rm.burst = burstBeats
	}
}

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
		return Step{Call: Register, Size: l.desiredSize().Max(rm.minimum), Hidden: rm.empty && !l.desiredSize().Covers(rm.minimum), Bare: l.drain.begun, Containers: rm.enrolled}
	case rm.link == probing:
		return Step{Call: Probe}
	case l.Silence(now) > nmPatience:
		return Step{}
	case rm.beatNext:
		return l.beat(now)
	case l.resizes.override.measure:
		return Step{Call: Measure, Pause: leastLag}
	case l.resizes.due(now, target), l.mustBare():
		return l.resize(target)
	case l.resizes.mustMeasure(now, l.resizes.size != target || l.asks()):
		return l.awaitSize(now)
	case l.mustRenewTimeout(now):
		return l.renewTimeout()
	case l.asks() && l.resizes.size == target && !l.resizes.lag.resting(now):
		return Step{Call: Measure, Pause: leastLag}
	case rm.news, rm.burst > 0, l.tellable() > 0, now.Sub(rm.beatAt) >= l.pace(now):
		return l.beat(now)
	}
	return Step{}
}

func (l *Ledger) pace(now time.Time) time.Duration {
	pace := l.rm.interval
	for _, le := range l.leases {
		switch {
		case l.resizes.override.decommissioning, !le.eager(now):
		case len(le.ran) > 0 && !le.held:
			pace = min(pace, lingerInterval+l.resizes.lag.rest)
		default:
			pace = min(pace, eagerInterval+l.resizes.lag.rest)
		}
	}
	return pace
}

func (l *Ledger) hasLease(is func(*lease) bool) bool { return slices.ContainsFunc(l.leases, is) }

func (l *Ledger) beat(now time.Time) Step {
	rm := &l.rm
	rm.beatAt, rm.beatNext, rm.burst = now, false, max(rm.burst-1, 0)
	if rm.lostBeat != nil {
		return *rm.lostBeat
	}
	rm.news = false
	step := Step{Call: Beat, Hidden: rm.hidden}
	for _, c := range l.live {
		step.Containers = append(step.Containers, c.Container)
	}
	// An end that must wait is reported as running: left out, the container would count as lost.
	tellable := l.tellable()
	for i, c := range rm.untold {
		c.Complete = i < tellable
		step.Containers = append(step.Containers, c)
	}
	return step
}

// tellable is how many ends the RM may hear of, oldest first. The RM reuses freed room at
// once, so enough ends are withheld to cover any shrink that it has yet to apply. That is not
// needed on a decommissioning node, which the RM shrinks by itself.
func (l *Ledger) tellable() int {
	count, surplus := len(l.rm.untold), l.resizes.maxAtRM.Beyond(l.room())
	for count > 0 && !surplus.IsZero() && !l.resizes.override.decommissioning {
		count--
		surplus = surplus.Beyond(l.rm.untold[count].Size)
	}
	return count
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
	l.drain.vacant, l.drain.bare = false, step.Bare
	l.resizes.reset(step.Size)
	if rm.hidden {
		l.resizes.state = unsure // Only a resize ends the hiding, even if the node has grown to this size.
	}
	l.nm.limit = l.limit()
	return l.nm.limit
}

// Answer is the ledger's part of the RM's answer to a Beat.
type Answer struct {
	Resync   bool // The RM does not know the node.
	Interval time.Duration
	Size     *resource.Amount // It is set after any resize, somebody else's too.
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
	if answer.Size != nil && *answer.Size != l.resizes.size {
		l.resizes.doubt(*answer.Size, step.Repeat)
	}
	l.resizes.override.measure = l.resizes.override.measure || l.resizes.override.decommissioning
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
		l.resizes.resizeFailed(rm.hidden)
		rm.beatNext = !l.resizes.unmeasured()
	case Measure:
		l.resizes.measureFailed(now)
		rm.beatNext = !l.resizes.unmeasured()
	case Beat:
		step.Repeat = true
		rm.lostBeat, rm.news = &step, true
	}
	rm.retryAt = now.Add(retryInterval)
	// An RM that is away cannot object. Should a container come after all, it meets the guard.
	l.keepFor(now, resource.Amount{})
}
