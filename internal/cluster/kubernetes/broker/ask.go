package broker

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
)

const (
	// askPause is the least time between one ask's end and the next.
	askPause = 3 * time.Second
	// askLife is how long an ask stays although the demand has changed its shape. An autoscaler looks every ten seconds.
	askLife = 30 * time.Second
	// askHold is how long an ask keeps the room that it has won, for the core to take.
	askHold = 2 * time.Second
)

// ask is the one claim that stands for demand that fits nowhere. While it is pending, the
// cluster's autoscaler adds a machine for it, or kube-scheduler preempts pods of lower priority.
// The room that it wins is offered like any other. The ask stays until that is taken, since the
// successor of a preempted pod would otherwise get there first, again and again.
type ask struct {
	want *core.Want // It is that of the last plan.

	name string // It is empty while there is no such claim.
	made core.Want
	lost bool // Somebody else has deleted it.
	// at is when it was made, or when the last one was dropped.
	at time.Time

	// winner is the name of the last such claim that has won room, which it did at wonAt.
	winner string
	wonAt  time.Time
}

func (a *ask) drop(now time.Time) { a.name, a.lost, a.at = "", false, now }

func (b *Broker) tendAsk(now time.Time) {
	a := &b.ask
	switch seen := b.blanks.byName[a.name]; {
	case a.name == "":
		if a.want != nil && now.Sub(a.at) >= askPause {
			a.name, a.made, a.at = "claim-"+b.name(), *a.want, now
			b.write(Ask{a.name, a.made})
		}
	case b.claims && seen != nil && (seen.Machine != "" || seen.Nominated != "" && a.want == nil):
		if a.winner != a.name {
			a.winner, a.wonAt = a.name, now
		}
		// A node's new pod has no fence, and would preempt others for the room that the ask holds.
		if now.Sub(a.wonAt) >= askHold || slices.ContainsFunc(b.machine(b.askHolds()).nodes, func(n *node) bool { return n.pod == nil || n.pod.Gated }) {
			a.drop(now)
		}
	case a.want == nil, a.lost, seen != nil && seen.Machine != "", now.Sub(a.at) >= askLife && !reflect.DeepEqual(*a.want, a.made):
		a.drop(now)
	}
}

// askHolds returns the machine on which an ask has won room and is still there, if any.
func (b *Broker) askHolds() string {
	if seen := b.blanks.byName[b.ask.winner]; seen != nil {
		return cmp.Or(seen.Machine, seen.Nominated)
	}
	return ""
}
