package broker

import (
	"reflect"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
)

const (
	// askPause is the least time between one ask's end and the next.
	askPause = 3 * time.Second
	// askLife is how long an ask stays although the demand has changed its shape. An autoscaler looks every ten seconds.
	askLife = 30 * time.Second
)

// ask is the one claim that stands for demand that fits nowhere. While it is pending, the
// cluster's autoscaler adds a machine for it, or kube-scheduler preempts pods of lower priority.
// Once it is bound it is deleted, and the room is offered like any other.
type ask struct {
	want *core.Want // It is that of the last plan.

	name string // It is empty while there is no such claim.
	made core.Want
	lost bool // Somebody else has deleted it.
	// at is when it was made, or when the last one was dropped.
	at time.Time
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
	case a.want == nil, a.lost, seen != nil && seen.Machine != "", now.Sub(a.at) >= askLife && !reflect.DeepEqual(*a.want, a.made):
		a.drop(now)
	}
}
