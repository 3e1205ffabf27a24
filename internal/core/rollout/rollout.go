// Package rollout decides the next step of a rolling restart. It reads a view of the nodes
// that the restart concerns and returns a proposal, which the core carries out.
package rollout

import (
	"fmt"
	"slices"
	"time"
)

// trialTime is how long a new node must have run before a rollout goes on.
const trialTime = 5 * time.Second

// State is where a rollout stands. It is empty before the first one.
type State string

// The states of a rollout.
const (
	Running   State = "running"
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Status is what is stored of a rollout. Its JSON is part of the store's format.
type Status struct {
	State    State     `json:"state"`
	Started  time.Time `json:"started"`
	Profile  string    `json:"profile,omitempty"`
	Executor string    `json:"executor,omitempty"`
	InPlace  bool      `json:"inPlace,omitempty"`
	Batch    int       `json:"batch"`
	Total    int       `json:"total"`
	Replaced int       `json:"replaced"`
	Message  string    `json:"message,omitempty"`
}

// View is what a running rollout knows in one round.
type View struct {
	Status
	// Suspended is true during a pause or a teardown, when no further node may be drained.
	Suspended bool
	// Old has the nodes that are yet to be replaced or upgraded in place, those with the least to lose first.
	Old []Node
	// New has their successors that have yet to prove themselves.
	New []Successor
	// Outdated returns the IDs of the nodes in the rollout's scope that differ from the config.
	Outdated func() []string
}

// Node is a node, or an instance of a service.
type Node struct {
	ID      string
	Service bool
}

// Successor is a node that the rollout has added, or has begun to upgrade in place.
type Successor struct {
	Node
	// Healthy is true if it runs, the RM vouches for it, and the node or the binary that it replaces is gone.
	Healthy bool
	// Uptime is how long it has run.
	Uptime time.Duration
	// Fault says what is wrong with it, if it has failed its trial.
	Fault string
}

// Proposal is the rollout's next step.
type Proposal struct {
	// Proven has the IDs of the successors that have passed their trial.
	Proven []string
	// Replace has the IDs of the nodes to replace or upgrade now.
	Replace []string
	// Status is the view's, brought up to date. The rollout is over unless that is Running.
	Status Status
}

// Propose keeps one batch under way. Services go first, so that the new nodes get their addresses.
func Propose(v View) (p Proposal) {
	p.Status = v.Status
	var onTrial []Node
	for _, n := range v.New {
		switch {
		case n.Fault != "":
			p.Status.State, p.Status.Message = Failed, n.Fault
			return p
		case n.Healthy && n.Uptime >= trialTime:
			p.Proven = append(p.Proven, n.ID)
		default:
			onTrial = append(onTrial, n.Node)
		}
	}

	// A node that an operator has removed meanwhile counts as replaced.
	if p.Status.Replaced = v.Total - len(onTrial) - len(v.Old); p.Status.Replaced == v.Total {
		p.Status.State, p.Status.Message = conclude(v.Outdated())
		return p
	}
	servicesLeft := slices.ContainsFunc(slices.Concat(onTrial, v.Old), func(n Node) bool { return n.Service })
	for _, n := range v.Old {
		if !v.Suspended && len(onTrial)+len(p.Replace) < v.Batch && n.Service == servicesLeft {
			p.Replace = append(p.Replace, n.ID)
		}
	}
	return p
}

// conclude judges a rollout that has replaced all that it set out to. The config may have
// changed meanwhile, and then it is not done.
func conclude(outdated []string) (State, string) {
	if len(outdated) == 0 {
		return Done, ""
	}
	return Failed, fmt.Sprintf("%d are still outdated, such as %s: start another, or drain those whose profile has left the config", len(outdated), outdated[0])
}
