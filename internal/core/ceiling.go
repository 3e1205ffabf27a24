package core

import (
	"maps"
	"time"
)

const (
	firstBackOff = 3 * time.Second
	// longestBackOff bounds how long a raised limit of YARN's goes unnoticed.
	longestBackOff = 10 * time.Second
	// shunTime is how long a node is avoided on which YARN has left the application's room unused.
	shunTime = time.Minute
	// ceilingFactor is how fast a ceiling rises. Each step takes YARN a few tenths of a second.
	ceilingFactor = 3
)

// ceilingState is where a ceiling stands.
//
//	rising --YARN leaves room unused--> backedOff --time--> probing --a lease--> probed
//
// Unused room leads back to backedOff from any state, for twice as long each time. When the
// application reaches its ceiling, that rises, from any state.
type ceilingState int

const (
	// rising means that YARN has used all the room that the application was given.
	rising ceilingState = iota
	// backedOff means that YARN has left some unused. The application gets no more than it had.
	backedOff
	// probing means that it may have one container more, on a lease that is soon given up.
	probing
	// probed means that it has had that lease. Further ones last as long as any other, since
	// a slow RM may never get to see a brief one.
	probed
)

// ceiling limits how many containers of one application Bobbin finds room for.
//
// Demand that YARN will not serve, because of a limit or a blacklist, looks like any other.
// So an application earns its leases, as a TCP sender earns its window.
type ceiling struct {
	state ceilingState
	// limit counts the containers that the application has, and those that room is found for.
	limit int
	// backOff is how long it was last backed off, and backOffUntil is when it ended or will end.
	backOff      time.Duration
	backOffUntil time.Time
	// refusals counts how often it has been backed off since it last rose.
	refusals int

	// idle has, by address, the nodes on which the RM has room for the application, and level
	// is the application's highest count of containers since the first of those nodes had room.
	idle  map[string]idleRoom
	level int
	// shunned has, by address, the nodes that may be on its blacklist, and until when.
	shunned map[string]time.Time
}

type idleRoom struct {
	since  time.Time
	usedMB int64 // So much was in use on the node then.
}

// observe takes how many containers the application has now.
func (c *ceiling) observe(now time.Time, containers int) {
	// Short tasks keep turning over, so four fifths count as reaching the limit,
	// unless YARN has refused the application lately.
	enough := c.limit
	if now.Sub(c.backOffUntil) >= longestBackOff {
		enough -= c.limit / 5
	}
	switch {
	case containers >= enough:
		c.state, c.limit, c.backOff, c.backOffUntil, c.refusals = rising, ceilingFactor*containers, 0, time.Time{}, 0
	case c.state == backedOff && !now.Before(c.backOffUntil):
		c.state = probing
	}
	if containers > c.level || len(c.idle) == 0 {
		c.level, c.idle = containers, nil
	}
	maps.DeleteFunc(c.shunned, func(_ string, until time.Time) bool { return !now.Before(until) })
}

// budget is how many more containers room may be found for, beside those that the application has.
func (c *ceiling) budget(containers int) int {
	if c.state == backedOff {
		return c.limit - 1 - containers
	}
	return c.limit - containers
}

// probes reports whether the last of the budget is room that YARN has refused before.
func (c *ceiling) probes() bool { return c.state == probing || c.state == probed }

// turn tells the probes apart. It also moves on when a probe has found no room for long.
func (c *ceiling) turn(now time.Time) int {
	return c.refusals + int(now.Sub(c.backOffUntil)/longestBackOff)
}

// shuns reports whether YARN has lately left the application's room on that node unused.
func (c *ceiling) shuns(w *worker) bool { _, is := c.shunned[w.Address]; return is }

// idleFor reports whether some room of the application's has been unused for that long.
func (c *ceiling) idleFor(now time.Time, span time.Duration) bool {
	for _, room := range c.idle {
		if now.Sub(room.since) >= span {
			return true
		}
	}
	return false
}

// patience is how long YARN may leave room unused before that counts as a refusal. It takes
// a few tenths of a second to use any, and where it has refused before, it gets no more.
func (c *ceiling) patience(idleTimeout time.Duration) time.Duration {
	if c.probes() {
		return idleTimeout / 10
	}
	return idleTimeout / 2
}

// judge takes the nodes on which the RM has room for the application now, with the MB
// in use on each. It reports whether YARN has left any of that room unused for longer
// than patience. A node that is filling up with other containers is no evidence.
func (c *ceiling) judge(now time.Time, room map[string]int64, patience time.Duration) (refused bool) {
	if len(room) == 0 {
		c.idle = nil
		return false
	}
	idle := make(map[string]idleRoom, len(room))
	for address, usedMB := range room {
		switch was, had := c.idle[address]; {
		case !had || usedMB > was.usedMB:
			idle[address] = idleRoom{now, usedMB}
		case now.Sub(was.since) < patience:
			idle[address] = was
		default:
			c.shunned[address], refused = now, true
		}
	}
	if c.idle = idle; refused {
		// All are renewed, so that the first is not tried again before the last has been.
		for address := range c.shunned {
			c.shunned[address] = now.Add(shunTime)
		}
		c.backOff = min(max(2*c.backOff, firstBackOff), longestBackOff)
		c.state, c.limit, c.backOffUntil, c.refusals = backedOff, c.level+1, now.Add(c.backOff), c.refusals+1
	}
	return refused
}
