package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/rollout"
)

// Restart is a request for a rollout.
type Restart struct {
	Profile  string // It limits the rollout to that profile's nodes.
	Executor string // The nodes are to move to this one.
	All      bool   // Those that are not outdated are replaced too.
	InPlace  bool   // None is replaced, and each that can take a new binary in place does, whatever else is outdated.
	Batch    int
	DryRun   bool
}

// Restart begins a rollout. The change has all that it is going to remove or upgrade.
func (c *Core) Restart(now time.Time, r Restart) (change Change, err error) {
	if c.orders.Rollout.State == rollout.Running {
		return change, &Refusal{Conflict, "", "a rolling restart is under way", "wait for it, or cancel it"}
	}
	if r.InPlace && (r.All || r.Executor != "") {
		return change, &Refusal{Invalid, "inPlace", "a rollout in place restarts nothing, so it can neither replace all nor move nodes to another executor", "ask for one of them"}
	}
	if r.Profile != "" {
		err = unknown(Invalid, "profile", r.Profile, c.config.Profiles)
	}
	if err = cmp.Or(err, c.config.checkExecutor(r.Executor), c.orders.checkOpen()); err != nil {
		return change, err
	}
	change = c.fleet.choose(r)
	if c.layout(now, c.demand.joined()).warnOfSuccessors(&change, r.Executor); !r.DryRun {
		total := len(change.Removed) + len(change.Upgraded)
		c.orders.storedRollout = false
		c.orders.Rollout = rollout.Status{State: rollout.Running, Started: now, Profile: r.Profile, Executor: r.Executor, InPlace: r.InPlace, Batch: max(r.Batch, 1), Total: total}
		c.orders.save()
		c.out.infof("a rolling restart of %d begins", total)
	}
	return change, nil
}

// choose returns which nodes a rollout is to remove, and which to upgrade in place. Unless the
// run is dry, it marks them so.
func (f *fleet) choose(r Restart) (change Change) {
	addresses, hindered := f.addresses(""), hindrances{}
	for _, n := range f.inScope(r.Profile) {
		next := f.config.moved(n.Intent, r.Executor)
		if _, known := f.config.spec(next); !known {
			change.warnf("%s stays, since its profile, service or executor has left the config", n.ID)
			continue
		}
		outdated := f.config.outdated(next, n.Launch, addresses)
		inPlace := r.onlyBinary(outdated) && hindered.admit(n.ID, f.config.whyRestart(n, next))
		record := n.Node
		switch {
		case n.State == Pending:
			record.Intent = next
		case inPlace:
			change.Upgraded = append(change.Upgraded, n.Node)
			record.Intent, record.Upgrade = next, UpgradeDue
		case !r.InPlace && (r.All || len(outdated) > 0):
			change.Removed = append(change.Removed, n.Node)
			record.Restart = true
		default:
			continue
		}
		if !r.DryRun {
			n.Node = record
			f.save(n)
		}
	}
	if r.InPlace {
		hindered.warn(&change, "keeps its old binary")
	} else {
		hindered.warn(&change, "must restart to get the new binary")
	}
	return change
}

// onlyBinary reports whether a new binary is all that the rollout wants for a node with those outdated parts.
func (r Restart) onlyBinary(outdated []string) bool {
	return !r.All && slices.Contains(outdated, binaryPart) && (r.InPlace || len(outdated) == 1)
}

// inScope returns the nodes that a rollout of that profile concerns. For "" it concerns the services too.
func (f *fleet) inScope(profile string) []*node {
	return f.where(func(n *node) bool { return n.State != Stopping && (profile == "" || n.like(Intent{Profile: profile})) })
}

// moved returns the intent with another executor. A service keeps its own.
func (c *Config) moved(i Intent, executor string) Intent {
	if executor != "" && !i.Service {
		if i.Executor = executor; executor == c.Profiles[i.Profile].Executor {
			i.Executor = ""
		}
	}
	return i
}

// CancelRollout replaces no further node. Those that drain go on.
func (c *Core) CancelRollout() { c.fleet.endRollout(rollout.Cancelled, "") }

func (f *fleet) endRollout(state rollout.State, why string) {
	r := &f.orders.Rollout
	if r.State != rollout.Running {
		return
	}
	r.State, r.Message = state, why
	f.orders.save()
	for _, n := range f.where(func(n *node) bool { return n.Restart || n.Replaces != "" || n.Upgrade != "" }) {
		n.Restart, n.Replaces = false, ""
		f.setStage(n, "")
	}
	if text := fmt.Sprintf("rolling restart %s, with %d of %d replaced", state, r.Replaced, r.Total); why == "" {
		f.out.infof("%s", text)
	} else if state == rollout.Failed {
		f.out.notef(Error, "%s: %s", text, why)
	} else {
		f.out.warnf("%s: %s", text, why)
	}
}

// roll carries out what the package rollout proposes.
func (c *Core) roll(now time.Time, yarn Estimate) {
	if c.orders.Rollout.State != rollout.Running {
		return
	}
	p := rollout.Propose(c.fleet.rolloutView(now, yarn))
	for _, id := range p.Proven {
		c.fleet.byID[id].Replaces = ""
		c.fleet.setStage(c.fleet.byID[id], "")
	}
	if p.Status.Replaced != c.orders.Rollout.Replaced {
		c.orders.Rollout.Replaced = p.Status.Replaced
		c.orders.save()
	}
	if p.Status.State != rollout.Running {
		c.fleet.endRollout(p.Status.State, p.Status.Message)
	}
	for _, id := range p.Replace {
		if n := c.fleet.byID[id]; n.Upgrade == UpgradeDue {
			c.out.infof("%s is upgraded in place", id)
			c.fleet.setStage(n, UpgradeBegun)
		} else {
			c.fleet.replace(n, CauseRollout, now.Add(c.config.DrainTimeout))
		}
	}
	c.fleet.repeatUpgrades(now)
}

// onTrial reports whether the rollout waits for the node to prove itself.
func (n *node) onTrial() bool { return n.Replaces != "" || n.Upgrade == UpgradeBegun }

func (f *fleet) rolloutView(now time.Time, yarn Estimate) rollout.View {
	v := rollout.View{Status: f.orders.Rollout, Suspended: f.orders.Paused || f.orders.closing(), Outdated: f.stillOutdated}
	old := f.where(func(n *node) bool { return (n.Restart || n.Upgrade == UpgradeDue) && n.State != Stopping })
	sortForRemoval(old, yarn)
	for _, n := range old {
		v.Old = append(v.Old, rollout.Node{ID: n.ID, Service: n.Service})
	}
	for _, n := range f.where(func(n *node) bool { return n.onTrial() && n.State != Stopping }) {
		vouched := n.Service || yarn.seesRM() && n.listing.missedSince.IsZero()
		successor := rollout.Successor{
			Node: rollout.Node{ID: n.ID, Service: n.Service}, Uptime: now.Sub(n.runningSince),
			Healthy: vouched && n.State == Running && !n.unconfirmed && f.byID[n.Replaces] == nil,
		}
		if n.Upgrade == UpgradeBegun {
			successor.Uptime = min(successor.Uptime, now.Sub(n.upgrade.doneAt))
			successor.Healthy = successor.Healthy && !f.config.awaitsBinary(n)
		}
		if n.listing.sick(now) {
			successor.Fault = fmt.Sprintf("the ResourceManager has not listed %s as healthy for %v: see its health report there", n.ID, sickAfter)
		}
		v.New = append(v.New, successor)
	}
	return v
}

func (f *fleet) stillOutdated() (ids []string) {
	r, addresses := f.orders.Rollout, f.addresses("")
	for _, n := range f.inScope(r.Profile) {
		if r.InPlace && f.config.awaitsBinary(n) || !r.InPlace && len(f.config.outdated(f.config.moved(n.Intent, r.Executor), n.Launch, addresses)) > 0 {
			ids = append(ids, n.ID)
		}
	}
	return ids
}
