package sim

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/ledger"
)

// upgradeInterval is far shorter than any operator's, so that a handover meets every other event.
const upgradeInterval = 3 * time.Second

// upgrade has a new ledger take over from the node's, as an executor that replaces its binary does.
func (n *node) upgrade() {
	w := n.w
	if !w.upgrades || !w.stormy() || !w.due(n.upgradeAt) || n.ledger.Unrest(w.now) != nil {
		return
	}
	w.logf("%s is upgraded in place", n.id)
	handover := n.ledger.Handover(w.now)
	n.ledger, n.upgradeAt = ledger.New(w.now, n.profile, smallest), w.now.Add(upgradeInterval)
	n.ledger.Resume(w.now, handover)
	n.host.upgrade()
}
