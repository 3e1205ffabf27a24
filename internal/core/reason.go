package core

import (
	"cmp"
	"fmt"
	"slices"
)

// Reason is why something waits. The API shows these words.
type Reason string

// The hurdles on the way to a lease. Some keep a node from an agent too.
const (
	NoNode     Reason = "no-node"
	TooLarge   Reason = "too-large"
	Paused     Reason = "paused"
	Cordoned   Reason = "cordoned"
	Kept       Reason = "kept"
	TaskRoom   Reason = "task-room"
	NodeMax    Reason = "node-max"
	ClusterMax Reason = "cluster-max"
	MesosFull  Reason = "mesos-full"
)

var hurdles = []Reason{NoNode, TooLarge, Paused, Cordoned, Kept, TaskRoom, NodeMax, ClusterMax, MesosFull}

// The other reasons of containers.
const (
	NoMaster      Reason = "no-master"
	Closing       Reason = "teardown"
	OtherResource Reason = "other-resource"
	MasterLimit   Reason = "am-limit"
	Refused       Reason = "refused"
	Behind        Reason = "behind"
	AutoscaleMax  Reason = "autoscale-max"
	NodeStarting  Reason = "node-starting"
	OnItsWay      Reason = "on-its-way"
)

// The other reasons of nodes and services.
const (
	NotConfigured Reason = "not-configured"
	Backoff       Reason = "backoff"
	Constrained   Reason = "constraints"
	Maintenance   Reason = "maintenance"
	StaticHost    Reason = "static-host"
	HostTaken     Reason = "host-taken"
	Spread        Reason = "spread"
	BetterHost    Reason = "better-host"
	Evicting      Reason = "evicting"
	Starting      Reason = "starting"
	Draining      Reason = "draining"
	Unreachable   Reason = "unreachable"
)

// further returns the later of two hurdles. The node that came nearest says most.
func further(a, b Reason) Reason {
	if a == b {
		return a
	}
	return hurdles[max(slices.Index(hurdles, a), slices.Index(hurdles, b))]
}

// Stuck reports whether the wait may last until somebody acts.
func (r Reason) Stuck() bool {
	return slices.Contains([]Reason{
		NoNode, TooLarge, Paused, Cordoned, NodeMax, ClusterMax, OtherResource, Refused, AutoscaleMax,
		NotConfigured, Constrained, StaticHost, HostTaken, Spread, Unreachable,
	}, r)
}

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
	TooLarge:     "no agent with an elastic node is large enough: ask for less, or flex up on a larger agent",
	Paused:       "Bobbin is paused: resume it",
	Cordoned:     "each node that could take them is on a cordoned host",
	Kept:         "the room is being kept for a node or a service of higher priority",
	NoMaster:     "the scheduler is not subscribed to a Mesos master, or has only just subscribed",
	Closing:      "a teardown is under way, so no new application is served",
	AutoscaleMax: "they fit on no present node, and there are autoscale.max nodes",
	NodeStarting: "a node is being added for them",
	TaskRoom:     "one more ApplicationMaster would take the last room that tasks need",
	NodeMax:      "each node that could take them is at elastic.maxPerNode",
	ClusterMax:   "the leases are at elastic.max",
	MesosFull:    "Mesos has not offered enough on any agent with an elastic node",
	MasterLimit:  "YARN's limit on ApplicationMasters holds the application back",
	Refused:      "YARN has left room unused: see the limits of the queue and the user, and the application's blacklist",
	Behind:       "earlier requests of the application go first",
	OnItsWay:     "room is there or on its way",
}
