package core

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bobbin-project/bobbin/internal/resource"
)

// Reason is why containers wait. The API shows these words.
type Reason string

// The reasons. Those from NoNode to MesosFull are the hurdles on the way to a lease, in order.
const (
	NoNode     Reason = "no-node"
	TooLarge   Reason = "too-large"
	TaskRoom   Reason = "task-room"
	NodeMax    Reason = "node-max"
	ClusterMax Reason = "cluster-max"
	MesosFull  Reason = "mesos-full"

	OtherResource Reason = "other-resource"
	MasterLimit   Reason = "am-limit"
	Refused       Reason = "refused"
	Behind        Reason = "behind"
	OnItsWay      Reason = "on-its-way"
)

var hurdles = []Reason{NoNode, TooLarge, TaskRoom, NodeMax, ClusterMax, MesosFull}

// further returns the later of two hurdles. The node that came nearest says most.
func further(a, b Reason) Reason {
	return hurdles[max(slices.Index(hurdles, a), slices.Index(hurdles, b))]
}

// needsOperator reports whether the wait may last until somebody acts.
func (r Reason) needsOperator() bool {
	return slices.Contains([]Reason{NoNode, TooLarge, NodeMax, ClusterMax, OtherResource, Refused}, r)
}

// Wait is containers of one application that wait for one reason.
type Wait struct {
	App     string
	Size    resource.Amount
	Count   int
	Reason  Reason
	Message string
}

// Waits returns all the demand as of the last plan.
func (c *Core) Waits() []Wait { return c.demand.waits }

func (r Reason) explain(want Want) string {
	switch r {
	case NoNode:
		where := ""
		if want.Label != "" {
			where = fmt.Sprintf(" with the label %q", want.Label)
		}
		if want.Strict {
			where += " on the hosts or racks that the request insists on"
		}
		return "no node has room, and no healthy elastic node runs" + cmp.Or(where, " in the default partition") + ": flex one up"
	case OtherResource:
		return "Bobbin leases only cpus and memory, so only a static NodeManager can give " + want.Other
	}
	return explanations[r]
}

var explanations = map[Reason]string{
	TooLarge:    "no agent with an elastic node is large enough: ask for less, or flex up on a larger agent",
	TaskRoom:    "one more ApplicationMaster would take the last room that tasks need",
	NodeMax:     "each node that could take them is at elastic.maxPerNode",
	ClusterMax:  "the leases are at elastic.max",
	MesosFull:   "Mesos has not offered enough on any agent with an elastic node",
	MasterLimit: "YARN's limit on ApplicationMasters holds the application back",
	Refused:     "YARN has left room unused: see the limits of the queue and the user, and the application's blacklist",
	Behind:      "earlier requests of the application go first",
	OnItsWay:    "room is there or on its way",
}
