package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/turnover"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// demand is the estimates, and what the core remembers of them from one round to the next.
type demand struct {
	estimates map[string]Estimate // Its keys are sources.
	histories map[string]*history // Its keys are the IDs of applications.
	// firstRound is when this scheduler first looked for room.
	firstRound time.Time

	// waits is what had no container after the last round, and delays has the gist of that by
	// application. Their messages are made from the round, which is nil if there was none.
	waits  []Wait
	delays map[string]Delay
	round  *round
	// unmet has the requests that only the cluster keeps waiting, and since when.
	unmet map[unmetRequest]time.Time
	// starvingSince is zero while the cluster keeps no container waiting.
	starvingSince time.Time
	squeeze       squeeze
	// freeSince has, by address, since when each node has had room. It is kept only while YARN has reserved some.
	freeSince map[string]time.Time

	// amsWait is true if the last round kept an AM back to leave room for tasks. No AM is
	// kept back before admitUntil.
	amsWait    bool
	admitUntil time.Time
	standstill standstill
	turnover   turnover.Meter
	leasedAt   time.Time // It is when a container last got a lease.
	// crowdedUntil is how long new applications get a head start.
	crowdedUntil time.Time
	// aheadLacks is true if the last round had too little room for a head start.
	aheadLacks bool
}

type unmetRequest struct {
	owner string
	size  resource.Amount
}

// mostTags bounds what is remembered of an application that makes up a tag for each container.
const mostTags = 100

// history is what the core has learnt of an application.
type history struct {
	ceiling   ceiling
	headStart headStart
	// unmetSince is zero unless the cluster keeps the application waiting.
	unmetSince time.Time
	// waitingSince is when its next container came to be the next. It is zero while it asks for none.
	waitingSince time.Time
	amSize       resource.Amount
	largestTask  map[string]resource.Amount // Its keys are labels.
	// stoppedAMs are the containers that were stopped to end a deadlock, since a task last ran.
	stoppedAMs []string
	// mapsWaitSince is zero unless its maps find no room. See watchMaps.
	mapsWaitSince time.Time
	// tags are the allocation tags that it has asked for. If it had containers at first sight, it may have others.
	tags          map[string]bool
	startedUnseen bool
	// blacklist has the hosts and racks on which it wants no container, as last read.
	blacklist  []string
	hastenedAt time.Time
	// logged are the reasons that the log has had.
	logged []reason.Reason
}

// Estimate takes a source's newest estimate.
func (c *Core) Estimate(estimate Estimate) {
	estimate.Apps = c.config.asCounted(estimate.Apps)
	c.demand.estimates[estimate.Source] = estimate
}

// Full reports whether the cluster counted as that at the last plan.
func (c *Core) Full() bool { return c.demand.starved(c.plannedAt) }

// starved reports whether the cluster has kept containers waiting for so long that it counts as full.
func (d *demand) starved(now time.Time) bool {
	return !d.starvingSince.IsZero() && now.Sub(d.starvingSince) >= starveTime
}

func (d *demand) expire(now time.Time) {
	maps.DeleteFunc(d.estimates, func(_ string, e Estimate) bool { return !now.Before(e.Expires) })
}

// joined returns the applications of all estimates, with the newest list of nodes.
func (d *demand) joined() (all Estimate) {
	for _, source := range slices.Sorted(maps.Keys(d.estimates)) {
		e := d.estimates[source]
		all.Apps = append(all.Apps, e.Apps...)
		if e.Taken.After(all.Taken) {
			all.Nodes, all.Unhealthy, all.Anchor, all.Taken, all.Lag = e.Nodes, e.Unhealthy, e.Anchor, e.Taken, e.Lag
		}
	}
	return all
}

// learn brings the histories up to date, and forgets the applications that are over.
func (d *demand) learn(now time.Time, apps []App) {
	histories := make(map[string]*history, len(apps))
	for _, app := range apps {
		h := d.histories[app.ID]
		if h == nil {
			h = &history{ceiling: ceiling{limit: 1, shunned: map[string]time.Time{}}, largestTask: map[string]resource.Amount{}}
			h.tags, h.startedUnseen = map[string]bool{}, app.Containers > 0
		}
		h.learn(now, app)
		histories[app.ID] = h
	}
	d.histories, d.firstRound = histories, cmp.Or(d.firstRound, now)
}

func (h *history) learn(now time.Time, app App) {
	h.ceiling.observe(now, app.Containers)
	if h.waitingSince = cmp.Or(h.waitingSince, now); len(app.Requests) == 0 {
		h.waitingSince = time.Time{}
	}
	for _, request := range app.Requests {
		for _, tag := range request.Tags {
			if len(h.tags) < mostTags {
				h.tags[tag] = true
			}
		}
		if request.AM {
			h.amSize = request.Size
		} else {
			h.largestTask[request.Label] = h.largestTask[request.Label].Max(request.Size.Basic())
		}
	}
	// The RM does not say how large an AM is. One that started unseen is taken for average.
	if n := int64(app.Containers); n == 1 || n > 1 && h.amSize.IsZero() {
		h.amSize = resource.Amount{MilliCPU: app.Allocated.MilliCPU / n, MemMB: app.Allocated.MemMB / n}
	}
}

// stallAll has all the demand wait for the master.
func (d *demand) stallAll(connected bool) {
	delay := Delay{reason.NoMaster, reason.Cluster}
	if connected { // The master is there, and the scheduler is catching up.
		delay.Party = reason.Bobbin
	}
	d.waits, d.delays, d.round, d.aheadLacks = nil, map[string]Delay{}, nil, false
	for _, app := range d.joined().Apps {
		for _, request := range app.Requests {
			d.waits = append(d.waits, Wait{Kind: ForContainers, Subject: app.ID, Size: request.Size, Count: request.Count, Reason: delay.Reason})
			d.delays[app.ID] = delay
		}
	}
}
