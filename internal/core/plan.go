package core

import (
	"fmt"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// Plan is what to do, in the order of its fields. The first three must be durable before
// any of the rest is done, and plans must not overtake each other.
type Plan struct {
	Save     []Node
	Forget   []string
	Settings *Settings // It is nil if they have not changed.

	Calls

	Questions  []Question // Each is to get an Answer.
	Unregister []string   // These are the addresses of dead nodes, which the RM is to drop.
	// Anchor is what the cluster could still grant to each partition, by label, and so the
	// sizes that the anchor is to have. It is nil if that is not known.
	Anchor map[string]resource.Amount
	// LargestContainer is the most that the anchor is to let a container ask for.
	LargestContainer resource.Amount
	// LargestTypes is how much of each other resource type the anchor is to let a container ask for.
	LargestTypes resource.Counts
	// Teardown means that nothing is left but to remove Bobbin from the cluster.
	Teardown bool
	Notes    []Note

	// The rest is only for the record. Ended has the nodes and services that were launched, and are now forgotten.
	Ended []Node
	// LeaseWaits has, for each lease that the RM has just shown, how long its container had waited by then.
	LeaseWaits []time.Duration
	Releases   []Release
}

// Release is the end of a lease.
type Release struct {
	After time.Duration // This scheduler has known of it for so long.
	Used  bool          // A container has run under it.
}

// Calls is the part of a plan that is for the cluster's master.
type Calls struct {
	ListTasks       bool      // Ask for a Status of every task that the master knows.
	Verify          []TaskRef // Ask for one of each of these too, which it may not know.
	Kills           []Kill
	Messages        []Message
	Accepts         []Accept // There is at most one for each agent, so they may be sent in parallel.
	Declines        []string // These are the IDs of offers.
	AcceptedNotices []string // These are the IDs of Maintenance notices whose nodes now drain.
	// Revive asks for offers of all free room at once, even of what was declined a moment ago.
	// Suppress asks for none until the next Revive. Both must follow the plan's other calls.
	Revive, Suppress bool
	// Want is nil unless demand fits nowhere. It is in every plan for as long as that holds.
	Want *Want
}

// Want is demand that fits on no agent. A cluster that can add machines, or take room from
// others, should do so.
type Want struct {
	Size     resource.Amount // It is in the cluster's units.
	Template []byte          // It is that of the node which needs the room.
	// Apart means that the room must be on a host that has no node.
	Apart bool
	// Beside means that the room must be beside a present node, so that a new machine would not help.
	Beside bool
}

// TaskRef names a task to the master. A task is a node, a service or a lease.
type TaskRef struct{ ID, Agent string }

// Kill asks a node to drain within the grace period. A lease with a grace period ends once
// no container needs it.
type Kill struct {
	TaskRef
	Grace time.Duration
}

// Message is for a node's executor.
type Message struct {
	To TaskRef
	task.Message
}

// Accept launches tasks on the merged offers of one agent.
type Accept struct {
	Agent  string
	Offers []string
	Tasks  []Task
}

// Task is a node's own task, or a lease on it.
type Task struct {
	ID        string
	Resources resource.Pool
	Node      *Node // It is a copy, which the receiver may keep.
	Data      task.Data
	// Grace is how long a node may drain if somebody else has the cluster end it.
	Grace time.Duration
}

// Note is a line for the log.
type Note struct {
	Level Level
	Text  string
}

// Level is how much a note matters.
type Level int

// The levels. An Error is the failure of a node, a service or a rollout.
const (
	Info Level = iota
	Warning
	Error
)

// outbox gathers the next plan.
type outbox struct {
	Plan
	// offersMayHelp is true if something has happened since offers were last asked for,
	// after which one that was declined may be of use.
	offersMayHelp bool
}

func (o *outbox) take() (plan Plan) {
	plan, o.Plan = o.Plan, Plan{}
	return plan
}

func (o *outbox) tell(n *node, message task.Message) {
	o.Messages = append(o.Messages, Message{n.ref(n.ID), message})
}

func (o *outbox) notef(level Level, format string, args ...any) {
	o.Notes = append(o.Notes, Note{level, fmt.Sprintf(format, args...)})
}

func (o *outbox) infof(format string, args ...any) { o.notef(Info, format, args...) }
func (o *outbox) warnf(format string, args ...any) { o.notef(Warning, format, args...) }
