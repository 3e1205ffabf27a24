// Package cluster is the seam between Bobbin and the manager of the machines that it runs on.
// The scheduler sees that manager as a Cluster, and each executor sees its machine as a Host.
//
// Each folder below this one implements both for one manager. Nothing above it may depend
// on which of them is in use, except for the lines that choose one.
package cluster

import (
	"context"
	"errors"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
)

// Cluster is the manager that Bobbin takes resources from.
//
// A scheduler calls Join and then Run each time that it takes the lead, and never two of
// those at once. The other methods are safe for concurrent use. Apply, ReadLog and Teardown
// are for the time in which Run is under way.
type Cluster interface {
	// Describe returns the manager's name, as a sentence has it, and the URL of its own
	// pages. The URL is empty while it is not known.
	Describe() (name, url string)

	// Object returns what the manager calls the thing that runs the node with that ID, such as
	// NAMESPACE/NAME of its pod. It is empty if the manager knows the node by that ID.
	Object(node string) string

	// Masters returns the host:port of each master. It need not reach any of them.
	Masters(context.Context) ([]string, error)

	// Template returns what the core is to record of how a node starts under that executor,
	// whose downloads are URLs by now. The same arguments must give the same bytes in every
	// release, since a change makes each running node outdated.
	Template(name string, executor conf.Executor) ([]byte, error)

	// Join checks that a scheduler with that identity would harm nothing that runs, and its
	// error says what to do if it would. It changes nothing. It does not wait for a master
	// that is away: Run makes the check then.
	//
	// occupied is true if tasks of Bobbin's run that the identity's ID does not lead to, as
	// after the loss of a store.
	Join(context.Context, Identity) (occupied bool, err error)

	// Run stays connected to the master, and delivers what happens, until ctx ends or the
	// scheduler must stop. It ends no task when it returns. After a Teardown its error may be
	// ErrTornDown.
	//
	// deliver must not block. A connection begins with core.Connected. Unless ctx has ended, it
	// ends with core.Disconnected or core.Removed. Events may be lost between two connections.
	//
	// Before each connection Run must ask ctx itself, and not a context that was derived from it
	// earlier. A leader that has been paused learns only in that call that its term is over.
	Run(ctx context.Context, deliver func(Event)) error

	// Apply makes a plan's calls, and hands back the receipts of the events that led to the
	// plan. It returns when they are sent, and logs what has failed. Any call may be lost, so
	// its result is known only from a later event. A call that may have been lost ends the
	// connection, which has the core ask about every task again.
	Apply(ctx context.Context, calls core.Calls, receipts []Receipt)

	// ReadLog returns up to length bytes from an offset of "stdout" or "stderr" of a node that
	// is launched, and the size of that whole log. A manager that keeps one log for a node
	// gives that for both.
	ReadLog(ctx context.Context, node core.Node, file string, offset int64, length int) (data []byte, size int64, err error)

	// Teardown ends every task at once, and removes Bobbin from the cluster. It returns nil
	// once the master has confirmed that.
	Teardown(context.Context) error

	// Close frees what the cluster holds in this process.
	Close()
}

// ErrTornDown means that Bobbin has been removed from the cluster, as it had asked.
var ErrTornDown = errors.New("the framework is torn down")

// Identity is what makes a scheduler the same as the one before it.
type Identity struct {
	// ID is what the cluster has last called Bobbin. It is empty at the first start.
	ID string
	// StoreID tells the store from a copy of itself.
	StoreID string
	// Nodes are those that the store has.
	Nodes []core.Node
	// URL is where the scheduler's API is.
	URL string
	// Renamed is called if the cluster has known Bobbin under another name, which is now free.
	Renamed func(former string)
}

// Event is news for the core, with what the scheduler must do about it besides.
type Event struct {
	core.Event
	// ID, if it is not nil, is what the cluster calls Bobbin from now on. It must be stored
	// before the next plan is applied.
	ID *string
	// Receipt, if it is not nil, must go to Apply once the plan that follows from the event is
	// stored. Until then the cluster repeats the event.
	Receipt Receipt
}

// Receipt tells the master that an event has been dealt with. Only Apply may call it.
type Receipt func(context.Context) error
