package core

import (
	"net"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/affinity"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// Estimate is one source's whole report, and replaces its last. YARN's has the RM's applications
// and nodes. Any other is a forecast, and has only Holds.
type Estimate struct {
	Source  string
	Taken   time.Time // It is when the source began to look at the RM, or zero if it does not.
	Expires time.Time
	Lag     time.Duration // The next may come so much later than usual, on a large cluster.
	Apps    []App         // The oldest is first.
	// Nodes are those that are healthy, Bobbin's or not, without the anchor.
	// They must be no newer than Apps, so that a race leases too little.
	Nodes []Usage
	// Unhealthy has, by address, the health reports of the nodes that the RM takes for such.
	Unhealthy map[string]string
	Anchor    resource.Amount // The anchor's nodes have so much at the RM.
	Holds     []Hold
}

// App is an application, whether or not it asks for more.
type App struct {
	ID, Queue string
	About
	Containers int // It has so many, its AM included.
	Allocated  resource.Amount
	ReservedMB int64     // YARN has reserved nodes for containers of so much memory.
	AMNode     string    // It is the address of the node with its AM.
	Inactive   bool      // YARN's limit on AMs holds it back.
	WantsMaps  bool      // It is a MapReduce job with maps among its requests.
	Requests   []Request // They are in the order in which YARN serves them.
}

// About is what the RM says of an application beside its demand. It explains waits and goes into
// the history, and decides nothing.
type About struct {
	Name, User, Type, Diagnostics string
	State                         string // It is in lower case.
	Started                       time.Time
	// MBSeconds and VCoreSeconds are what its containers have used so far. The RM counts anew every three seconds.
	MBSeconds, VCoreSeconds int64
}

// Request is a number of like containers that wait for room.
type Request struct {
	Size  resource.Amount
	Count int
	AM    bool   // The container is the application's AM.
	Label string // They may run only on nodes with this label.

	// Hosts and Racks say how many of the containers would like to be on each. With
	// Strict they may be nowhere else.
	Hosts, Racks map[string]int
	Strict       bool

	// Tags are those that each container will carry, and Rule is their placement constraint.
	Tags []string
	Rule affinity.Rule
}

// Usage is a node as the RM sees it.
type Usage struct {
	Address, Rack, Label string
	Shared               bool   // Its label is not exclusive, so tasks without one may run there too.
	Web                  string // It is the host:port of its pages.
	Used, Free           resource.Amount
	Decommissioning      bool  // The RM drains it, and gives it no more containers.
	Heartbeat            int64 // It changes with each heartbeat of a node that has a HeartbeatInterval.

	Tags       map[string]int    // So many of its containers carry each allocation tag.
	Attributes map[string]string // Each name has its prefix.
	Backlog    task.Backlog
}

func (u Usage) host() string {
	host, _, _ := net.SplitHostPort(u.Address)
	return host
}

// Hold is room for containers that is to be there ahead of any demand, whether they use it
// or not. Its JSON is part of the store's format.
type Hold struct {
	Size  resource.Amount `json:"size"`
	Count int             `json:"count"`
	Label string          `json:"label,omitempty"`
}

// seesRM reports whether the estimate says anything of the RM.
func (e Estimate) seesRM() bool { return !e.Taken.IsZero() }

// load is what runs on a node.
type load struct {
	used resource.Amount
	ams  int
}

// loads returns that of each node, by address.
func (e Estimate) loads() map[string]load {
	loads := make(map[string]load, len(e.Nodes))
	for _, usage := range e.Nodes {
		loads[usage.Address] = load{used: usage.Used}
	}
	for _, app := range e.Apps {
		if app.AMNode != "" && app.Containers > 0 {
			loads[app.AMNode] = load{loads[app.AMNode].used, loads[app.AMNode].ams + 1}
		}
	}
	return loads
}
