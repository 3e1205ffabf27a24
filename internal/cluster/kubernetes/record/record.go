// Package record is what a scheduler and an executor tell each other through a node's pod. The
// scheduler notes Orders on it, and the executor a Report. The pod's requests follow from those
// two alone, so whoever looks next can mend what a crash has left half done.
//
// Each side must go on understanding the JSON of older releases of the other.
package record

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// Orders are the scheduler's notes.
type Orders struct {
	ID string `json:"id"` // It is that of the node or the service.
	// Base is the cpus and the memory that the pod requests without a lease.
	Base resource.Amount `json:"base"`
	// Leases are in the order in which they are granted. One that has ended stays until the next write.
	Leases   []Lease   `json:"leases,omitempty"`
	Drain    *Drain    `json:"drain,omitempty"`
	Messages []Message `json:"messages,omitempty"` // These are the last few.
}

// Lease is a rise in the pod's requests.
type Lease struct {
	ID    string          `json:"id"`
	Cost  resource.Amount `json:"cost"`
	Terms task.LeaseData  `json:"terms"`
	// LetGo asks for its end as soon as no container needs it.
	LetGo bool `json:"letGo,omitempty"`
}

// Drain asks for the node's end.
type Drain struct {
	Deadline time.Time `json:"deadline,omitzero"` // It is zero for a drain that must lose nothing.
}

// Message is one of the scheduler's. Its Serial is higher than that of any before it.
type Message struct {
	Serial int `json:"serial"`
	task.Message
}

// Report is the executor's notes. Jobs may be able to forge it, so it can never raise the requests beyond the Orders.
type Report struct {
	State State `json:"state,omitempty"`
	// The rest of this group is as in a cluster.Status. Each keeps its value when a later status lacks it.
	Message           string        `json:"message,omitempty"`
	Address           string        `json:"address,omitempty"`
	HeartbeatInterval time.Duration `json:"heartbeatNanos,omitempty"`
	Upgradable        bool          `json:"upgradable,omitempty"`
	Binary            string        `json:"binary,omitempty"`
	FailedUpgrade     string        `json:"failedUpgrade,omitempty"`
	Excluded          bool          `json:"excluded,omitempty"`

	// Ended has those of the Orders' leases that are over.
	Ended []End `json:"ended,omitempty"`
}

// State is where a node or a service is in its life. It is empty while that starts.
type State string

// The states.
const (
	Running  State = "running"
	Stopping State = "stopping"
	Stopped  State = "stopped"
	Failed   State = "failed"
)

// End is that of a lease.
type End struct {
	ID       string `json:"id"`
	Used     bool   `json:"used,omitempty"`     // A container has run under it.
	Rejected bool   `json:"rejected,omitempty"` // It has never counted on its node.
	Message  string `json:"message"`            // It says how the last containers have ended.
	At       int64  `json:"at,omitempty"`       // It is in milliseconds since 1970.
}

// Time is zero for an end that has none.
func (e End) Time() time.Time {
	if e.At == 0 {
		return time.Time{}
	}
	return time.UnixMilli(e.At)
}

// EndOf returns nil for a lease that is not reported as ended.
func (r *Report) EndOf(lease string) *End {
	if i := slices.IndexFunc(r.Ended, func(e End) bool { return e.ID == lease }); i >= 0 {
		return &r.Ended[i]
	}
	return nil
}
