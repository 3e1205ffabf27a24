package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// guardPatience is how long the NM's guard may keep a container waiting. Another's end
	// can still start it; after that it is better off on some other node.
	guardPatience = 2 * time.Second

	// queuePatience takes its place on a node that is all profile, since no lease waits for the
	// container there. It is also how long an opportunistic container waits for its lease.
	queuePatience = 30 * time.Second

	// memory is how long a finished container is remembered. The NM repeats a
	// completion after a missed reply, at a registration, when the application
	// ends, and when its own memory of ten minutes fades.
	memory = time.Hour
)

// nodeManager is what the ledger knows of the NM.
type nodeManager struct {
	heardAt     time.Time
	limit       resource.Amount // It is what the NM was last told.
	stop        []string        // The NM has yet to be told to stop these containers.
	retypes     []Retype        // It has yet to be told of these.
	retypedAt   time.Time
	queuedSince time.Time // It is zero while the guard keeps no container waiting.
	finished    map[string]ending
	sweptAt     time.Time
}

type ending struct {
	at         time.Time
	exitStatus int32
}

func (nm *nodeManager) remember(now time.Time, c Container) {
	if now.Sub(nm.sweptAt) > memory/10 {
		nm.sweptAt = now
		maps.DeleteFunc(nm.finished, func(_ string, end ending) bool { return now.Sub(end.at) > memory })
	}
	nm.finished[c.ID] = ending{now, c.ExitStatus}
}

// Enroll takes the containers of an NM that asks to register. The answer must
// wait for a Register step, because it holds the RM's keys.
func (l *Ledger) Enroll(now time.Time, containers []Container, hasApps bool) {
	l.track(now, containers)
	l.settle(now)
	l.rm.link, l.rm.empty = enrolling, !hasApps && len(containers) == 0
	l.rm.enrolled = slices.Clone(containers)
	for i, c := range containers {
		if j := slices.IndexFunc(l.live, func(live *container) bool { return live.ID == c.ID }); j >= 0 {
			l.rm.enrolled[i].Opportunistic = l.live[j].Opportunistic
		}
		if end, ok := l.nm.finished[c.ID]; ok {
			l.rm.enrolled[i].ExitStatus = end.exitStatus
		}
	}
}

// Postpone gives up on a registration whose Register has failed, and returns the limit
// with which to answer the NM. An NM that waits sends no heartbeat, so no lease could
// end. The ledger then probes the RM, and the NM must register again once that is back.
func (l *Ledger) Postpone() resource.Amount {
	l.rm.link = probing
	l.nm.limit = l.limit()
	return l.nm.limit
}

// Observe takes a heartbeat from an NM that has acted on the last Reply: its full
// container list, and how many guaranteed ones its guard keeps waiting. A container that is
// missing from the list has ended.
func (l *Ledger) Observe(now time.Time, containers []Container, queued int) {
	for _, le := range l.leases {
		le.heard = le.told
	}
	l.track(now, containers)
	l.resizes.inferGrowth(l.use(func(c *container) bool { return !c.Opportunistic }))
	l.clearGuard(now, queued)
	l.dropHopeless(now)
	l.settle(now)
	l.promote(now, queued)
	if l.limit().Covers(l.load()) {
		l.release(func(le *lease) bool { return le.phase == closing && le.heard })
		l.bind()
	}
}

// Reply is the ledger's part of an answer to the NM.
type Reply struct {
	Limit   resource.Amount
	Changed bool     // Limit differs from the last reply's.
	Stop    []string // These containers are to be killed.
	Retypes []Retype
	Hurry   bool // A lease waits for the next heartbeat.
}

// Reply returns what to tell the NM now. The caller must deliver it before the
// next Observe.
func (l *Ledger) Reply() Reply {
	reply := Reply{Limit: l.limit(), Stop: l.nm.stop, Retypes: l.nm.retypes, Hurry: len(l.nm.retypes) > 0}
	reply.Changed = reply.Limit != l.nm.limit
	l.nm.limit, l.nm.stop, l.nm.retypes = reply.Limit, nil, nil
	for _, le := range l.leases {
		le.told = true
		reply.Hurry = reply.Hurry || !le.heard
	}
	return reply
}

// HasNews reports whether a Reply would tell the NM anything, or a lease waits for the next heartbeat.
func (l *Ledger) HasNews() bool {
	return l.limit() != l.nm.limit || len(l.nm.stop)+len(l.nm.retypes) > 0 || l.hasLease(func(le *lease) bool { return !le.heard })
}

// Calm reports whether no time runs out that only an Observe would notice: that of an unused
// lease, or of a container that waits. Otherwise the ledger needs about ten heartbeats a second.
func (l *Ledger) Calm() bool {
	return !l.hasLease(func(le *lease) bool { return le.phase != open || le.load.IsZero() && !le.held }) &&
		!slices.ContainsFunc(l.live, func(c *container) bool { return c.Waiting || c.Opportunistic })
}

// Silence is how long the NM has not been heard from.
func (l *Ledger) Silence(now time.Time) time.Duration { return now.Sub(l.nm.heardAt) }

func (l *Ledger) track(now time.Time, containers []Container) {
	l.nm.heardAt = now
	known := make(map[string]*container, len(l.live))
	for _, c := range l.live {
		c.Complete, c.ExitStatus = true, Aborted // That stands unless the list says otherwise.
		known[c.ID] = c
	}
	var risen []*container
	for _, reported := range containers {
		if c := known[reported.ID]; c != nil {
			if c.Waiting && !reported.Waiting || !c.Size.Covers(reported.Size) {
				risen = append(risen, c)
			}
			reported.Opportunistic = reported.Opportunistic || c.promoted()
			c.Container = reported
		} else if _, repeat := l.nm.finished[reported.ID]; !repeat {
			known[reported.ID] = &container{Container: reported}
			if reported.Opportunistic {
				known[reported.ID].promotion.arrived = now
			}
			l.live = append(l.live, known[reported.ID])
			l.drain.apps[reported.App] = time.Time{}
			l.rm.news = true
		}
	}
	for _, c := range risen {
		l.live = append(without(l.live, c), c)
	}
	// Binding comes first: a short container may be complete at first sight, and a
	// new one should not take the lease of one that has just ended.
	l.bind()
	for _, c := range slices.Clone(l.live) {
		if c.Complete {
			l.finish(now, c, c.ExitStatus)
		}
	}
}

// clearGuard aborts containers that are stuck at the guard. The NM says only how
// many those are, so it picks the newest that have not started.
func (l *Ledger) clearGuard(now time.Time, queued int) {
	patience := guardPatience
	if len(l.leases) == 0 && !l.profile.Basic().IsZero() {
		patience = queuePatience
	}
	switch {
	case queued == 0:
		l.nm.queuedSince = time.Time{}
	case l.nm.queuedSince.IsZero():
		l.nm.queuedSince = now
	case now.Sub(l.nm.queuedSince) >= patience:
		if l.nm.queuedSince = now; l.giveWay() {
			return
		}
		for _, c := range slices.Backward(l.live) {
			if c.Waiting && !c.queued() && !c.aborted && queued > 0 {
				l.abort(c)
				queued--
			}
		}
	}
}
