package apiv1

import "time"

// Application is one of YARN's. GET applications lists those that run, the newest first, and then
// those that have ended, the last first. Its query may have user, queue, state, and q for any part
// of the ID, the name, the user or the queue.
type Application struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	User  string `json:"user"`
	Queue string `json:"queue"`
	Type  string `json:"type"`
	// State is accepted or running, and then succeeded, failed, killed or ended. The last is for one whose result is not known.
	State       string    `json:"state"`
	Started     time.Time `json:"started"`
	Ended       time.Time `json:"ended,omitzero"`
	URL         string    `json:"url"` // It leads to its page at the ResourceManager.
	Diagnostics string    `json:"diagnostics,omitempty"`

	// Asked has each size that it was seen to ask for, with the most that have waited at once.
	Asked      []Capacity `json:"asked"`
	Containers int        `json:"containers"`
	Holds      Size       `json:"holds"`
	// Leases is how many of those containers stand on leases. Beside fixed sizes or static NodeManagers that is an estimate.
	Leases int    `json:"leases"`
	Waits  []Wait `json:"waits"`
	// Nodes are those with its containers. Only GET applications/{id} has them, and NodesUnknown if it cannot tell.
	Nodes        []Placement `json:"nodes,omitempty"`
	NodesUnknown string      `json:"nodesUnknown,omitempty"`

	Consumption
	Waited Waited `json:"waited"`
	// Reasons has for how many seconds each has kept it waiting.
	Reasons  map[string]float64 `json:"reasons"`
	Timeline []Step             `json:"timeline"`
}

// Placement is what an application has on one node.
type Placement struct {
	Address    string `json:"address"`        // It is the node's name at the RM.
	Node       string `json:"node,omitempty"` // It is the node's ID, unless that is a static NodeManager.
	Containers int    `json:"containers"`
	Size              // They have so much together.
}

// Waited is for how many seconds an application has had a request without a container, by whose doing.
type Waited struct {
	Bobbin  float64 `json:"bobbin"`
	Cluster float64 `json:"cluster"`
	YARN    float64 `json:"yarn"`
	// Unwatched is the time in which no scheduler saw the application, so that it may have waited or not.
	Unwatched float64 `json:"unwatched"`
}

// Step is a part of an application's life.
type Step struct {
	Time    time.Time `json:"time"` // It is the step's start.
	Seconds float64   `json:"seconds"`
	Holds   Size      `json:"holds"` // It is the mean.
	Waited  Waited    `json:"waited"`
}
