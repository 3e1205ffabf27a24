package autoscale

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Config is what the operator has asked for. Autoscaling is off if it has no Profile.
type Config struct {
	Profile     string
	Min, Max    int
	IdleTimeout time.Duration
	Constraints placement.Constraints
}

// View is all that autoscaling knows in one round. Its amounts are in YARN's units.
type View struct {
	Config
	// Label, Fixed and Largest describe a new node: its label in YARN, the size with
	// which it starts, and the size to which it may grow.
	Label          string
	Fixed, Largest resource.Amount
	// Leasable is how much more the whole cluster may lease.
	Leasable resource.Amount
	// Quota is how much more the cluster lets Bobbin take, or nil if there is no limit. A new node
	// takes NodeCost of that before its first lease.
	Quota    *resource.Amount
	NodeCost resource.Amount
	// No node is added while Bobbin is Paused, or once a teardown has Closed the cluster.
	Paused, Closed bool

	// Nodes are those that autoscaling has added and that do not drain, oldest first.
	Nodes []Node
	// Arrivals are all nodes that will soon take containers, whoever has added them.
	Arrivals []Arrival
	// Shortfalls are the containers that fit on no present node.
	Shortfalls []Request
	// Next has the next request of each application that may have more containers.
	Next  []Request
	Hosts Hosts
}

// Node is a node that autoscaling has added.
type Node struct {
	ID, Profile string
	// Host is the host for which it was added, if a request named one.
	Host             string
	Pending, Running bool
	// Idle is how long ago something last needed it.
	Idle time.Duration
	// NoOutput is true if its NM is known to keep nothing that an application needs, or cannot be asked.
	NoOutput bool
}

// Arrival is a node that does not take containers yet.
type Arrival struct {
	ID, Label string
	Launched  bool
	// Host is where it is launched or, while it is pending, the host for which it was added.
	Host string
	// Vacant is the room that it will bring.
	Vacant resource.Amount
}

// Request is a number of like containers that an application or an estimate asks for.
type Request struct {
	Owner string
	Size  resource.Amount
	Count int
	Label string
	// Hosts says how many would like to be on each host. With Strict they may be nowhere else.
	Hosts  map[string]int
	Strict bool
	// Reason is why a shortfall waits, as far as the present nodes explain it.
	Reason reason.Reason
}

// Hosts answers questions about the hosts that requests name. Most rounds ask none.
type Hosts interface {
	// Served reports whether a node on the host takes containers.
	Served(host string) bool
	// MayExist is false if the host is known to have no agent.
	MayExist(host string) bool
	// HasRoom reports whether a new node could start there, with room for such a container.
	HasRoom(host string, container resource.Amount) bool
}

// Proposal is what autoscaling would do.
type Proposal struct {
	Add []*Addition
	// Awaited has the arrivals on which containers count, by ID. Its values are as Addition.Room.
	Awaited map[string]resource.Amount
	// Reasons has a reason for each of the view's shortfalls, now that nodes may be coming.
	Reasons []reason.Reason

	// Withdraw has the pending nodes whose demand has gone.
	Withdraw []Node
	// Idle has the running nodes that have been idle for too long. Those with NoOutput are to
	// be drained. The others stay in service, and their NMs are to be asked again.
	Idle []Node
}

// Addition is a node to add.
type Addition struct {
	// Host is where it must run, or empty for anywhere.
	Host string
	// Room is what its agent must have free besides: the smallest container that counts on it.
	Room resource.Amount
	Why  string
}
