package task

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// An executor ignores fields that it does not know, so data has a higher version only if an
// older executor must refuse it.
const (
	firstVersion = 1
	// grantedVersion is that of a node with Granted types. An older executor would give
	// YARN none of them, and could not read the IDs of the node's leases.
	grantedVersion = 2
)

// Data is a task's data field. It has one of its three parts.
type Data struct {
	Version int          `json:"version"`
	Node    *NodeData    `json:"node,omitempty"`
	Lease   *LeaseData   `json:"lease,omitempty"`
	Service *ServiceData `json:"service,omitempty"`
}

// NodeData is how to start a node's NodeManager.
type NodeData struct {
	Size       resource.Amount   `json:"size"`            // It is the profile's.
	Label      string            `json:"label,omitempty"` // It is the node's label in YARN.
	Ports      map[string]int    `json:"ports"`           // Its keys are Hadoop properties.
	MemoryMB   int64             `json:"memoryMB"`        // It is for the whole JVM.
	JVMOptions string            `json:"jvmOptions,omitempty"`
	Env        map[string]string `json:"env"`
	// MemoryOnly says that the RM ignores vcores, so the node must too.
	MemoryOnly bool `json:"memoryOnly,omitempty"`
	// Properties are laid over the site's configuration: the addresses of services.
	Properties map[string]string `json:"properties,omitempty"`
	// Granted names the resource types of which the node has only what the cluster grants it,
	// with its profile or with leases. Of any other it has what its NM's settings say.
	Granted []string `json:"granted,omitempty"`
}

// Port returns the port in the node's address, under either of its names.
func (d *NodeData) Port() int {
	return cmp.Or(d.Ports["yarn.nodemanager.address"], d.Ports["myriad.yarn.nodemanager.address"])
}

// ServiceData is how to run a service.
type ServiceData struct {
	Command    string            `json:"command"` // A shell runs it.
	Ports      map[string]int    `json:"ports"`   // Its keys are Hadoop properties.
	MemoryMB   int64             `json:"memoryMB"`
	JVMOptions string            `json:"jvmOptions,omitempty"`
	Env        map[string]string `json:"env"`
	Health     HealthCheck       `json:"health"`
}

// HealthCheck is a conf.HealthCheck.
type HealthCheck struct {
	Port        string        `json:"port,omitempty"`
	Path        string        `json:"path,omitempty"`
	Command     string        `json:"command,omitempty"`
	Interval    time.Duration `json:"intervalNanos"`
	Timeout     time.Duration `json:"timeoutNanos"`
	GracePeriod time.Duration `json:"gracePeriodNanos"`
	Failures    int           `json:"failures"`
}

// LeaseData is how long a lease may wait for a container.
type LeaseData struct {
	IdleTimeout time.Duration `json:"idleTimeoutNanos"`      // It is the wait for the first.
	Linger      time.Duration `json:"lingerNanos,omitempty"` // It is the wait for each later one.
	MaxAge      time.Duration `json:"maxAgeNanos,omitempty"` // A lease that is older lingers no more.
	// Held means that the lease stays, used or not, until its node drains or a KILL with a
	// grace period lets it go. It then ends as soon as no container needs it.
	Held bool `json:"held,omitempty"`
}

// Encode returns the data under the lowest version that will do.
func (d Data) Encode() []byte {
	if d.Version = firstVersion; d.Node != nil && len(d.Node.Granted) > 0 {
		d.Version = grantedVersion
	}
	encoded, err := json.Marshal(d)
	if err != nil {
		panic(err) // Numbers and strings always encode.
	}
	return encoded
}

// DecodeData is the reverse of Data.Encode.
func DecodeData(encoded []byte) (Data, error) {
	var d Data
	if err := json.Unmarshal(encoded, &d); err != nil {
		return Data{}, fmt.Errorf("the task's data is not from a Bobbin scheduler: %w", err)
	}
	if d.Version < firstVersion || d.Version > grantedVersion {
		return Data{}, fmt.Errorf("the task's data has version %d and this executor reads versions up to %d: flex the node down and up again", d.Version, grantedVersion)
	}
	return d, nil
}

// StopGrace is how long an NM may take to stop. It waits up to 6 s for its
// containers and 30 s for their logs' upload.
const StopGrace = 45 * time.Second

// NoDeadline is the grace period of a drain that must lose nothing. Such a node also
// waits for the logs that only its NM can serve.
const NoDeadline = 365 * 24 * time.Hour
