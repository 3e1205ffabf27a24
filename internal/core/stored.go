package core

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// State is where a node is in its life. It only moves forward.
type State string

// The states of a node.
const (
	Pending  State = "pending"  // It waits for an offer.
	Staging  State = "staging"  // It is launched, and the RM does not know it yet.
	Running  State = "running"  // It is registered with the RM.
	Stopping State = "stopping" // It drains.
)

// Node is what is stored of a node, or of an instance of a service, which lives the same
// life. Its JSON is part of the store's format.
type Node struct {
	ID     string `json:"id"`
	Serial int64  `json:"serial"` // It orders the nodes by age.
	State  State  `json:"state"`
	Intent
	Retry
	// ReservedOn is the agent on which a pending node has evicted others.
	ReservedOn string `json:"claim,omitempty"`

	Launch  *Launch `json:"launch,omitempty"`  // It is nil while the node is Pending.
	Address string  `json:"address,omitempty"` // It is the node's name at the RM.
	// HeartbeatInterval is the longest time between two of its heartbeats. It is zero unless its
	// executor stamps each of them, so that the RM's list shows when they stop.
	HeartbeatInterval time.Duration `json:"heartbeatNanos,omitempty"`
	// Adopted means that it was found running, so its Launch has nothing but its agent.
	Adopted bool `json:"adopted,omitempty"`

	// Restart is true while the rollout has yet to replace the node.
	Restart bool `json:"restart,omitempty"`
	// Replaces is the ID of the node whose place it takes in the rollout, until it has proved itself.
	Replaces string `json:"replaces,omitempty"`
	// Upgradable means that its executor can replace its own binary. Upgrade is set if the rollout has it do so.
	Upgradable bool         `json:"upgradable,omitempty"`
	Upgrade    UpgradeStage `json:"upgrade,omitempty"`

	Ending
}

// Intent is what was asked for. It passes on to the node that replaces this one.
type Intent struct {
	Profile     string                `json:"profile"` // For a service it is the service's name.
	Service     bool                  `json:"service,omitempty"`
	Executor    string                `json:"executor,omitempty"` // It takes the place of the profile's.
	Constraints placement.Constraints `json:"constraints,omitempty"`
	Prefer      []string              `json:"prefer,omitempty"` // These are hosts, the best first.
	Auto        bool                  `json:"auto,omitempty"`   // Autoscaling has added the node.
	Host        string                `json:"host,omitempty"`   // Autoscaling has added it for this host.
}

// like reports whether both are of one profile or one service.
func (i Intent) like(other Intent) bool {
	return i.Profile == other.Profile && i.Service == other.Service
}

// Retry is what a node has learnt from those that it replaces.
type Retry struct {
	// Failures is how many of them have failed in a row.
	Failures int `json:"failures,omitempty"`
	// FailedOn counts, by host, the failures that may be the host's fault.
	FailedOn  map[string]int `json:"failedOn,omitempty"`
	NotBefore time.Time      `json:"notBefore,omitzero"`
	// LastPorts are the ports of the service that it replaces, which it tries to get again.
	LastPorts map[string]int `json:"lastPorts,omitempty"`
}

// Ending says why a node is Stopping, and how long that may take.
type Ending struct {
	Cause    Cause     `json:"cause,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"`
	// NoDeadline lets the drain last as long as the node is needed, whatever Deadline says.
	NoDeadline bool `json:"patient,omitempty"`
}

// Launch is what a node was launched with. It never changes, because a cluster may refuse
// a lease that describes its node's executor in any other way.
type Launch struct {
	Agent            string          `json:"agent"`
	Host             placement.Host  `json:"host"`
	Size             resource.Amount `json:"size"` // It is the profile's.
	Elastic          bool            `json:"elastic,omitempty"`
	Label            string          `json:"label,omitempty"`
	Grade            resource.Grade  `json:"grade,omitzero"`
	Priority         int             `json:"priority,omitempty"`
	MilliCPUPerVCore int64           `json:"milliCPUPerVCore"`
	Task             resource.Pool   `json:"task"`
	Executor         resource.Pool   `json:"executor"`
	ExecutorName     string          `json:"executorName,omitempty"`
	Ports            map[string]int  `json:"ports"`
	Template         []byte          `json:"template"`
	// Digests stand for the parts of the config that it was made from. They tell when it is outdated.
	// The cluster never sees them, so an upgrade in place may change that of the binary.
	Digests map[string]string `json:"marks,omitempty"`
	// MemoryOnly is true if its executor lets containers run whatever their vcores.
	MemoryOnly bool `json:"memoryOnly,omitempty"`
	// Leasable names the resource types that its leases may have. An executor that could not
	// read such a lease refuses to start a node that has any.
	Leasable []string `json:"leasable,omitempty"`
}

// cost is what the cluster must grant for a size in YARN.
func (l *Launch) cost(size resource.Amount) resource.Stock {
	return l.Grade.Stock(resource.Amount{MilliCPU: size.MilliCPU * l.MilliCPUPerVCore / 1000, MemMB: size.MemMB, Other: size.Other})
}

// worth is the reverse of cost, in whole vcores, and without the types that cannot be leased.
func (l *Launch) worth(granted resource.Amount) resource.Amount {
	return resource.Amount{MilliCPU: granted.MilliCPU / max(l.MilliCPUPerVCore, 1) * 1000, MemMB: granted.MemMB, Other: granted.Other.Only(l.Leasable)}
}
