package cluster

import (
	"context"
	"encoding/json"
	"time"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// Host is the machine that has started an executor, and the executor's way to the master.
// It works while no scheduler runs. It is safe for concurrent use.
type Host interface {
	// Sandbox returns the folder that is the executor's own. Its logs are the files "stdout"
	// and "stderr" in there, unless the host keeps them elsewhere.
	Sandbox() string

	// Run delivers the orders for this executor, one at a time, and sends its reports. It
	// returns nil when ctx ends, and an error if the host is lost for good. Call it once.
	//
	// The first Launch is that of the node or the service, and each later one is a lease.
	Run(ctx context.Context, deliver func(Order)) error

	// Report queues the status of a task, and never blocks. A task's statuses reach the
	// master in order, and the one that ends it gives its resources back.
	Report(Status)

	// Release gives a lease back, and never blocks. For a lease that the executor has taken,
	// this is the only status that the master ever gets.
	Release(ledger.Release)

	// SetIdle says whether the node's end would cost no job anything, and never blocks. At first that is not so.
	SetIdle(bool)

	// Flush waits until the cluster has taken all that is queued. Run must be under way, and
	// must not be held up by deliver.
	Flush(context.Context) error

	// Handover returns what a later program in this process needs to go on as the executor, with
	// the reports that are still queued. It changes nothing, and must follow the first Launch.
	// tasks are the IDs of those that the caller has taken. The cluster ends any other that it
	// has launched by the time that the later program runs. Any other order of that time is lost.
	Handover(tasks []string) (json.RawMessage, error)

	// Resume takes the Handover of this or any earlier release, and does not call the cluster.
	// It must come before Run, which then delivers no Launch of the node or the service.
	Resume(json.RawMessage) error
}

// Order is a Launch, a Kill, a Message or a Shutdown.
type Order interface{ order() }

// Launch gives the executor a task, whose resources the cluster has granted.
type Launch struct {
	ID   string
	Data task.Data
	// Hostname is the machine's name, as the scheduler knows it.
	Hostname string
	// Private are the files with which the cluster has given the executor its rights and its secrets.
	Private []string
	// NoCgroups, if it is not nil, is why the executor must make no cgroups below its own.
	NoCgroups error
	// Err, if it is not nil, is why the task cannot run here. It must be reported as Failed.
	Err error
}

// Kill asks for the end of a task within the grace period. It may be repeated.
type Kill struct {
	ID    string
	Grace time.Duration
}

// Message is from the scheduler.
type Message struct{ task.Message }

// Shutdown means that the executor is to stop at once, and that its reports may go unanswered.
type Shutdown struct{ Cause error }

func (Launch) order()   {}
func (Kill) order()     {}
func (Message) order()  {}
func (Shutdown) order() {}

// State is where a task is in its life.
type State int

// The states that an executor reports. The last two end the task.
const (
	Running  State = iota // A node is registered with the RM, or a service is healthy.
	Stopping              // It has been asked to end.
	Stopped               // It has ended as it was asked to.
	Failed
)

// Status is what an executor says of a task.
type Status struct {
	ID      string
	State   State
	Message string

	// Address is the host:port of a task that is Running.
	Address string
	// HeartbeatInterval is how often a node that is Running has a heartbeat.
	HeartbeatInterval time.Duration
	// Upgradable is true of a task that is Running, if its executor takes a task.Upgrade. Binary
	// is then the Mark of the last that it has carried out, if any.
	Upgradable bool
	Binary     string
	// FailedUpgrade is the Attempt of a task.Upgrade that has failed. Message says why, and the task is still Running.
	FailedUpgrade string
	// Excluded is true of a node that has Failed because the RM refuses its host.
	Excluded bool
	// Unused is true of a lease that has Failed only because its node had ended.
	Unused bool
}
