package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/rollout"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// A rollout upgrades a node in place if only Bobbin's binary is outdated there: the executor
// replaces its own binary, and the NM or the service runs on. Such a node is never drained
// instead, because the operator has been shown that it loses nothing.

// binaryPart names Bobbin's binary among the digests of a launch.
const binaryPart = "bobbin"

// UpgradeStage is how far the rollout is with a node that it upgrades in place.
type UpgradeStage string

// The stages. A node that is no part of such a rollout, or has passed its trial, has none.
const (
	UpgradeDue   UpgradeStage = "due"
	UpgradeBegun UpgradeStage = "begun"
)

// upgrade is what the scheduler knows of a node's upgrade besides its stage.
type upgrade struct {
	// attempt names this scheduler's orders. The failure of any other does not count, since its
	// cause may well be that the scheduler which was to serve the binary has gone.
	attempt string
	// tellAt is when to repeat the order, and doneAt when the executor said that it had carried one out.
	tellAt, doneAt time.Time
}

// whyRestart says why a node cannot take another binary in place, or returns "" if it can.
func (c *Config) whyRestart(n *node, next Intent) string {
	switch sp, _ := c.spec(next); {
	case n.State != Running:
		return "it is still starting"
	case !n.Upgradable:
		return "its executor is of a release that cannot replace its own binary"
	case sp.executor.BinarySHA256 == "":
		return "its executor's binary is a URL, whose SHA-256 the scheduler does not know (name a file on the scheduler's machine instead)"
	}
	return ""
}

// awaitsBinary reports whether the node runs another binary than the config's, and can take that in place.
func (c *Config) awaitsBinary(n *node) bool {
	sp, known := c.spec(n.Intent)
	return known && c.whyRestart(n, n.Intent) == "" && n.Launch.Digests[binaryPart] != digest(sp.executor.Binary)
}

// hindrances has the IDs of the nodes that have an old binary and are not upgraded in place, by the reason.
type hindrances map[string][]string

// admit notes a node's reason, and reports whether it has none.
func (h hindrances) admit(id, why string) bool {
	if why != "" {
		h[why] = append(h[why], id)
	}
	return why == ""
}

func (h hindrances) warn(change *Change, fate string) {
	for _, why := range slices.Sorted(maps.Keys(h)) {
		if ids := h[why]; len(ids) == 1 {
			change.warnf("%s %s, since %s", ids[0], fate, why)
		} else {
			change.warnf("%s %s, since %s, and the same holds for %d more", ids[0], fate, why, len(ids)-1)
		}
	}
}

// repeatUpgrades tells each executor whose turn it is which binary to take.
func (f *fleet) repeatUpgrades(now time.Time) {
	for _, n := range f.nodes {
		u := &n.upgrade
		if n.Upgrade != UpgradeBegun || n.unconfirmed || now.Before(u.tellAt) || !f.config.awaitsBinary(n) {
			continue
		}
		sp, _ := f.config.spec(n.Intent)
		u.attempt, u.tellAt = cmp.Or(u.attempt, strconv.FormatInt(now.UnixMilli(), 10)), now.Add(repeatInterval)
		f.out.tell(n, task.Message{Upgrade: &task.Upgrade{
			URL: sp.executor.BinaryURL, SHA256: sp.executor.BinarySHA256, Mark: digest(sp.executor.Binary), Attempt: u.attempt,
		}})
	}
}

func (f *fleet) setStage(n *node, stage UpgradeStage) {
	n.Upgrade, n.upgrade = stage, upgrade{}
	f.save(n)
}

// noteBinary takes what a running executor says of its binary. That counts outside a rollout
// too, since an upgrade may outlast the one that began it.
func (t tracker) noteBinary(n *node, s Status) {
	if s.Upgradable && !n.Upgradable {
		n.Upgradable = true
		t.fleet.save(n)
	}
	if s.Binary != "" && s.Binary != n.Launch.Digests[binaryPart] {
		launch := *n.Launch
		launch.Digests = map[string]string{}
		maps.Copy(launch.Digests, n.Launch.Digests)
		launch.Digests[binaryPart], n.Launch, n.upgrade.doneAt = s.Binary, &launch, t.now
		t.fleet.save(n)
		t.out.infof("%s runs on under a new binary", n.ID)
	}
	if s.FailedUpgrade != "" && s.FailedUpgrade == n.upgrade.attempt && n.Upgrade == UpgradeBegun && n.State == Running {
		t.fleet.endRollout(rollout.Failed, fmt.Sprintf("%s runs on under its old binary: %s", n.ID, s.Message))
	}
}

// upgrading returns the IDs of the nodes whose executors have yet to say that they have the new binary.
func (f *fleet) upgrading() (ids []string) {
	for _, n := range f.where(func(n *node) bool { return n.Upgrade == UpgradeBegun && f.config.awaitsBinary(n) }) {
		ids = append(ids, n.ID)
	}
	return ids
}
