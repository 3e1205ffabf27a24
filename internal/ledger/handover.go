package ledger

import (
	"errors"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Handover is what a ledger leaves to that of another release, which takes its place under
// the same NM. It has only what neither the NM nor the RM would say again. Its times count
// from the moment at which it was made, since the two ledgers do not share a clock.
//
// Every later release must read its JSON, so a new field must be optional.
type Handover struct {
	Leases []HandedLease     `json:"leases,omitempty"`
	Live   []HandedContainer `json:"live,omitempty"`
	// Untold has the containers whose ends the RM has yet to hear of, and Ended the exit
	// status of each whose end the NM may repeat.
	Untold []Container      `json:"untold,omitempty"`
	Ended  map[string]int32 `json:"ended,omitempty"`

	// Apps may still need the node. One that is over has the time left for the upload of its logs.
	Apps       map[string]time.Duration `json:"appsNanos,omitempty"`
	ServesLogs time.Duration            `json:"servesLogsNanos,omitempty"`

	NMLimit  resource.Amount `json:"nmLimit"` // It is what the NM was last told.
	RMSize   resource.Amount `json:"rmSize"`  // The RM has applied it.
	Interval time.Duration   `json:"intervalNanos"`
	// These two say that somebody else has resized the node. See override.
	Overridden      bool `json:"overridden,omitempty"`
	Decommissioning bool `json:"decommissioning,omitempty"`
}

// HandedLease is a lease in a Handover. Its fields are those of lease.
type HandedLease struct {
	ID        string          `json:"id"`
	Size      resource.Amount `json:"size"`
	IdleFor   time.Duration   `json:"idleForNanos,omitempty"`
	Linger    time.Duration   `json:"lingerNanos,omitempty"`
	LingerFor time.Duration   `json:"lingerForNanos,omitempty"`
	Held      bool            `json:"held,omitempty"`
	Revoked   bool            `json:"revoked,omitempty"`
	Spent     bool            `json:"spent,omitempty"`
	Closing   bool            `json:"closing,omitempty"`
	Withdrawn bool            `json:"withdrawn,omitempty"`
	Heard     bool            `json:"heard,omitempty"`
	Ran       []Container     `json:"ran,omitempty"`
}

// HandedContainer is a live container in a Handover. Its fields are those of container.
type HandedContainer struct {
	Container Container       `json:"container"`
	Leases    []string        `json:"leases,omitempty"`
	Bound     resource.Amount `json:"bound"`
	OnProfile bool            `json:"onProfile,omitempty"`
	Aborted   bool            `json:"aborted,omitempty"`
	// These are those of promotion.
	CameOpportunistic bool  `json:"cameOpportunistic,omitempty"`
	Promoted          bool  `json:"promoted,omitempty"`
	Version           int32 `json:"version,omitempty"`
}

// Unrest returns why the ledger cannot be handed over at this moment, or nil if it can. At
// rest nothing is under way with the RM, so a handover need not describe any exchange.
func (l *Ledger) Unrest(now time.Time) error {
	switch rm := &l.rm; {
	case l.drain.begun:
		return errors.New("it drains")
	case l.Silence(now) > nmPatience:
		return errors.New("its NodeManager is silent")
	case rm.link != linked || !rm.known || rm.hidden:
		return errors.New("it is not registered with the ResourceManager")
	case rm.step.Call != 0 || rm.lostBeat != nil:
		return errors.New("the ResourceManager has not answered its last call")
	case l.resizes.state != applied || l.resizes.override.measure || l.resizes.unmeasured():
		return errors.New("the ResourceManager does not show its last resize")
	}
	return nil
}

// InTouch reports whether the NM has sent a heartbeat after that time, and the RM has answered one.
func (l *Ledger) InTouch(since time.Time) bool {
	rm := &l.rm
	return l.nm.heardAt.After(since) && rm.beatAt.After(since) && rm.link == linked && rm.step.Call != Beat && rm.lostBeat == nil
}

// Handover describes a ledger that is at rest, and whose releases have been taken. It changes nothing.
func (l *Ledger) Handover(now time.Time) Handover {
	left := func(until time.Time) time.Duration { return max(0, until.Sub(now)) }
	h := Handover{
		Untold: slices.Clone(l.rm.untold), Ended: map[string]int32{}, Apps: map[string]time.Duration{}, ServesLogs: left(l.drain.servesLogsUntil),
		NMLimit: l.nm.limit, RMSize: l.resizes.size, Interval: l.rm.interval,
		Overridden: l.resizes.override.seen, Decommissioning: l.resizes.override.decommissioning,
	}
	for _, le := range l.leases {
		h.Leases = append(h.Leases, HandedLease{
			ID: le.id, Size: le.size, IdleFor: left(le.idleUntil), Linger: le.linger, LingerFor: left(le.lingerUntil), Held: le.held, Revoked: le.revoked,
			Spent: le.spent, Closing: le.phase == closing, Withdrawn: le.phase == withdrawing, Heard: le.heard, Ran: slices.Clone(le.ran),
		})
	}
	for _, c := range l.live {
		handed := HandedContainer{Container: c.Container, Bound: c.bound, OnProfile: c.onProfile, Aborted: c.aborted}
		handed.CameOpportunistic, handed.Promoted, handed.Version = !c.promotion.arrived.IsZero(), c.promotion.guaranteed, c.promotion.version
		for _, le := range c.leases {
			handed.Leases = append(handed.Leases, le.id)
		}
		h.Live = append(h.Live, handed)
	}
	for id, end := range l.nm.finished {
		if now.Sub(end.at) <= memory {
			h.Ended[id] = end.exitStatus
		}
	}
	for app, until := range l.drain.apps {
		if until.IsZero() || until.After(now) {
			h.Apps[app] = left(until)
		}
	}
	return h
}

// Resume has a new ledger go on from a handover. The NM need not register again, and must
// get the last Reply of the old ledger before the next Observe.
func (l *Ledger) Resume(now time.Time, h Handover) {
	for _, handed := range h.Leases {
		l.leases = append(l.leases, handed.lease(now))
	}
	for _, handed := range h.Live {
		c := &container{Container: handed.Container, bound: handed.Bound, onProfile: handed.OnProfile}
		if handed.CameOpportunistic {
			c.promotion = promotion{now, handed.Promoted, handed.Version}
		}
		for _, id := range handed.Leases {
			if le := l.find(id); le != nil {
				c.leases, le.load = append(c.leases, le), le.load.Add(le.partOf(c.bound))
			}
		}
		if l.live = append(l.live, c); handed.Aborted {
			l.abort(c) // The NM may not have been told, and a second order does no harm.
		}
	}
	for id, exitStatus := range h.Ended {
		l.nm.finished[id] = ending{now, exitStatus}
	}
	for app, left := range h.Apps {
		if l.drain.apps[app] = (time.Time{}); left > 0 {
			l.drain.apps[app] = now.Add(left)
		}
	}
	l.drain.servesLogsUntil, l.nm.limit = now.Add(h.ServesLogs), h.NMLimit
	l.rm.link, l.rm.known, l.rm.news, l.rm.interval, l.rm.untold = linked, true, true, h.Interval, h.Untold
	l.resizes.reset(h.RMSize)
	l.resizes.override = override{seen: h.Overridden, decommissioning: h.Decommissioning}
}

func (h HandedLease) lease(now time.Time) *lease {
	le := &lease{
		id: h.ID, size: h.Size, idleUntil: now.Add(h.IdleFor), linger: h.Linger, lingerUntil: now.Add(h.LingerFor),
		held: h.Held, revoked: h.Revoked, spent: h.Spent, told: h.Heard, heard: h.Heard, ran: h.Ran,
	}
	switch {
	case h.Closing:
		le.phase = closing
	case h.Withdrawn:
		le.phase = withdrawing
	}
	return le
}
