package broker

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Write is a call to the API server. Writes may run in parallel, and each must go to Done.
type Write interface {
	done(b *Broker, now time.Time, failure *Failure)
}

// Failure is why a write has had no effect, or may have had none.
type Failure struct {
	// Refusal is None unless the server has refused the write for what it is.
	Refusal reason.Reason
	Message string
}

// Done takes the end of a write. The failure is nil if it has succeeded.
func (b *Broker) Done(now time.Time, w Write, failure *Failure) { w.done(b, now, failure) }

// Launch makes the pod of a node or a service, and all that it needs. The pod is gated, so a launch that has failed never runs.
type Launch struct {
	core.Task
	Orders record.Orders
}

// Ungate lets kube-scheduler place a node's pod.
type Ungate struct{ Node string }

// Note replaces the orders on a node's pod, if that is still at the version.
type Note struct {
	Node, Version string
	Orders        record.Orders
}

// Resize raises the requests of a node's pod, if that is still at the version.
type Resize struct {
	Node, Version string
	Requests      resource.Amount
}

// Delete deletes a node's pod, if that is still at the version.
type Delete struct {
	Node, Version string
	Grace         time.Duration
}

// Fence puts a blank on the machine of a node, which keeps kube-scheduler from sending any pod there but the claim.
type Fence struct{ Name, Node, Claim string }

// Claim has kube-scheduler find room for a blank of that size on the machine of a node.
type Claim struct {
	Name, Node string
	Size       resource.Amount
}

// Ask makes a blank that may go to any machine that would do.
type Ask struct {
	Name string
	core.Want
}

// Remove deletes a blank at once.
type Remove struct{ Name string }

// Event is posted on a node's pod, for `kubectl describe`.
type Event struct {
	Node            string
	Warning         bool
	Reason, Message string
}

func (w Launch) done(b *Broker, _ time.Time, failure *Failure) {
	if n := b.nodes.byName[w.ID]; n != nil && failure == nil {
		n.equipped = true
	} else if n != nil {
		n.fail(core.Status{Message: "its pod could not be made: " + failure.Message, Refusal: failure.Refusal, Revoked: true})
	}
}

func (w Ungate) done(b *Broker, now time.Time, failure *Failure) { b.wrote(now, w.Node, failure) }
func (w Note) done(b *Broker, now time.Time, failure *Failure)   { b.wrote(now, w.Node, failure) }
func (w Resize) done(b *Broker, now time.Time, failure *Failure) { b.wrote(now, w.Node, failure) }
func (w Delete) done(b *Broker, now time.Time, _ *Failure)       { b.wrote(now, w.Node, nil) }

func (b *Broker) wrote(now time.Time, id string, failure *Failure) {
	if n := b.nodes.byName[id]; n != nil {
		n.turn.Done(now)
		n.hinder(failure)
	}
}

func (w Fence) done(b *Broker, now time.Time, failure *Failure) {
	b.madeFor(now, w.Node, w.Name, failure)
}
func (w Claim) done(b *Broker, now time.Time, failure *Failure) {
	b.madeFor(now, w.Node, w.Name, failure)
}

func (w Ask) done(b *Broker, now time.Time, failure *Failure) {
	if failure != nil && b.ask.name == w.Name {
		b.ask.drop(now)
	}
}

func (w Remove) done(b *Broker, now time.Time, _ *Failure) {
	if blank := b.blanks.byName[w.Name]; blank != nil {
		blank.turn.Done(now)
	}
}

func (Event) done(*Broker, time.Time, *Failure) {}
