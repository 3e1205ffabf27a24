package core

import (
	"cmp"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/reason"
)

const (
	// sickAfter leaves a node the time to find an RM that has restarted.
	sickAfter = time.Minute
	// unhealthyAfter leaves out the moment for which each small node registers as unhealthy.
	unhealthyAfter = 3 * time.Second
	// silenceMargin is added to two of a node's heartbeat intervals before it counts as silent.
	silenceMargin = 3 * time.Second
	// growthTime is how long the RM may take to show a new lease. A node whose RM is behind
	// rests for up to three seconds between resizes.
	growthTime = 5 * time.Second
	// A node gets no new lease while its present ones fail to show at the RM. Each time that this
	// happens again with no growth in between, it gets none for distrustStep longer afterwards.
	distrustStep    = 15 * time.Second
	longestDistrust = 2 * time.Minute
)

// listing is what the RM's list of nodes has shown of one node. The cluster takes a node for
// running as long as its process exists, so only the RM can tell whether it is of any use.
type listing struct {
	web             string    // It is the host:port of its NM's pages.
	listed          bool      // The node is among the RM's healthy ones.
	missedSince     time.Time // Since then it has not been, though it serves.
	report          string    // It is why the RM takes it for unhealthy, if it does.
	decommissioning bool      // The RM drains it.
	unresponsive    bool      // It is silent, or does not use its leases.
	unheard         bool      // It is silent.
	usedMB          int64     // So much was allocated on it in the latest list.
	dead            bool      // The RM has been told to drop it.

	// heartbeat is the last Usage.Heartbeat, and silence is how long the lists have shown that value.
	// That is zero if heartbeats have no stamps. A time without lists neither adds to it nor ends it.
	heartbeat int64
	silence   time.Duration
	listedAt  time.Time // It is when the latest list was taken, or zero after a time without any.

	// sizeMB is the node's size at the RM, which has stood still below its leases since
	// shortSince. strikes counts how often that has lasted too long since the node last grew.
	sizeMB        int64
	shortSince    time.Time
	strikes       int
	distrustUntil time.Time
}

// review compares the nodes with the RM's list.
func (t tracker) review(yarn Estimate) {
	for _, n := range t.fleet.nodes {
		n.listing.listed = false
	}
	for _, usage := range yarn.Nodes {
		if n := t.fleet.at(usage.Address); n != nil {
			l := &n.listing
			l.listed, l.decommissioning, l.web = true, usage.Decommissioning, usage.Web
			l.unheard = l.silent(usage, yarn, n.HeartbeatInterval)
			t.noteResponse(n, l.unheard || t.ignoresLeases(n, usage, yarn))
			t.timeLeases(n, usage, yarn.Taken)
			n.leases.discount(l.usedMB - usage.Used.MemMB)
			if l.usedMB = usage.Used.MemMB; l.sizeMB == n.size().MemMB { // No fall shows where a new container has followed at once.
				n.leases.forgetEnded(yarn.Taken.Add(-promptLag))
			}
		}
	}
	t.fleet.unhealthy = nil
	for _, n := range t.fleet.nodes {
		switch {
		case n.listing.listed:
			n.listing.missedSince, n.listing.report = time.Time{}, ""
		case !n.serving():
			n.listing = listing{}
		case !yarn.seesRM():
			n.listing = listing{heartbeat: n.listing.heartbeat, silence: n.listing.silence}
		default:
			n.listing = listing{missedSince: cmp.Or(n.listing.missedSince, t.now)}
			if report, unhealthy := yarn.Unhealthy[n.Address]; unhealthy && t.now.Sub(n.listing.missedSince) >= unhealthyAfter {
				n.listing.report, t.fleet.unhealthy = cmp.Or(report, "it gives no report"), append(t.fleet.unhealthy, n)
			}
		}
	}
}

// timeLeases notes how long containers have waited for the node's new leases, once the RM shows those.
func (t tracker) timeLeases(n *node, usage Usage, taken time.Time) {
	if len(n.leases.awaited) == 0 || usage.Used.MemMB+usage.Free.MemMB < n.size().MemMB {
		return
	}
	for _, since := range n.leases.awaited {
		if taken.After(since) && len(n.leases.byID) > 0 {
			t.out.LeaseWaits = append(t.out.LeaseWaits, taken.Sub(since))
		}
	}
	n.leases.awaited = nil
}

// silent reports whether the RM has stopped hearing from the node's NM.
func (l *listing) silent(usage Usage, yarn Estimate, interval time.Duration) bool {
	if usage.Heartbeat != l.heartbeat || interval == 0 {
		l.heartbeat, l.silence = usage.Heartbeat, 0
	} else if !l.listedAt.IsZero() {
		l.silence += yarn.Taken.Sub(l.listedAt)
	}
	l.listedAt = yarn.Taken
	silent := l.silence >= 2*interval+silenceMargin
	if silent { // That explains any unused lease, and ends with the next heartbeat.
		l.shortSince, l.distrustUntil = time.Time{}, time.Time{}
	}
	return silent
}

// ignoresLeases reports whether the node's leases have failed to show at the RM, for whatever cause.
func (t tracker) ignoresLeases(n *node, usage Usage, yarn Estimate) bool {
	l, sizeMB := &n.listing, usage.Used.MemMB+usage.Free.MemMB
	if sizeMB > l.sizeMB {
		l.strikes, l.distrustUntil = 0, time.Time{}
	}
	switch {
	case sizeMB >= n.size().MemMB-n.leases.ungrantedMB, !n.serving(), l.decommissioning, n.unconfirmed, !t.session.connected:
		l.shortSince = time.Time{}
	case sizeMB != l.sizeMB, l.shortSince.IsZero():
		l.shortSince = t.now
	case yarn.Taken.Sub(l.shortSince) >= growthTime+yarn.Lag:
		if l.distrustUntil.Before(l.shortSince) {
			l.strikes++
		}
		l.distrustUntil = t.now.Add(min(time.Duration(l.strikes-1)*distrustStep, longestDistrust))
	}
	l.sizeMB = sizeMB
	return !t.now.After(l.distrustUntil)
}

func (t tracker) noteResponse(n *node, unresponsive bool) {
	switch {
	case unresponsive == n.listing.unresponsive:
	case unresponsive:
		t.out.warnf("%s on %s gets no lease for now: %s", n.ID, n.hostName(), reason.Unresponsive.Message("", n.listing.unresponsiveness()))
		t.session.unasked = append(t.session.unasked, n.tasks()...) // A lease may have been lost on its way.
	default:
		t.out.offersMayHelp = true
		t.out.infof("%s takes leases again", n.ID)
	}
	n.listing.unresponsive = unresponsive
}

func (l *listing) unresponsiveness() string {
	if l.distrustUntil.IsZero() {
		return "the ResourceManager has stopped hearing from it"
	}
	return "its leases have not shown at the ResourceManager"
}

// sick reports whether the node runs, but has long been of no use to the RM.
func (l *listing) sick(now time.Time) bool {
	return !l.missedSince.IsZero() && now.Sub(l.missedSince) >= sickAfter
}
