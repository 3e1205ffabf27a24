package core

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/core/autoscale"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// Config describes future launches. What runs already is described by its Launch.
type Config struct {
	Profiles  map[string]Profile
	Services  map[string]Service
	Executors map[string]Executor
	Autoscale autoscale.Config

	MilliCPUPerVCore int64
	// These four count vcores, as do profiles, leases and the demand.
	MaxLeased         resource.Amount // It limits all leases together.
	MaxLeasedPerNode  resource.Amount
	SmallestContainer resource.Amount
	LargestContainer  resource.Amount
	// MemoryOnly is true if the RM ignores vcores. See calculator.go.
	MemoryOnly bool

	// Leasable names the resource types that leases may have besides cpus and memory, and
	// NodeManagerTypes is what the site's settings give each NM of those that the cluster does not grant.
	Leasable         []string
	NodeManagerTypes resource.Counts

	Lease              task.LeaseData
	DrainTimeout       time.Duration
	UnreachableTimeout time.Duration

	// NewID returns a UUID. It is the core's only source of chance.
	NewID func() string
}

// Profile is a kind of node: its fixed size, and whether it takes leases on top.
type Profile struct {
	Size       resource.Amount
	Elastic    bool
	Label      string
	Grade      resource.Grade
	Executor   string
	Priority   int
	MaxPerHost int // 0 means 1.
}

// Service is a kind of task that runs beside the nodes.
type Service struct {
	Size        resource.Amount  // It counts the cluster's cpus, not vcores.
	Data        task.ServiceData // A port of 0 means any, and Env comes from the executor.
	Executor    string
	Priority    int
	Constraints placement.Constraints
	Initial     int // So many instances start when the service is new.
	Max         int // 0 means no limit.
}

// Executor is one way to start a node or a service.
type Executor struct {
	Own         resource.Amount // The executor's own process takes this.
	NodeManager resource.Amount // A node's task takes this beyond its profile.
	Data        task.NodeData   // A port of 0 means any, and what a profile decides is left out.
	Constraints placement.Constraints
	// Template is the rest of how to start it, in the cluster's own terms. The core only records it.
	Template []byte
	// Digest and Binary stand for the template's content and for the program that it names,
	// whichever scheduler serves them.
	Digest, Binary string
	// These two let a running executor fetch that program. They are empty unless the scheduler serves it.
	BinaryURL, BinarySHA256 string
}

// Reconfigure takes a new config, and starts the services that are new in it.
func (c *Core) Reconfigure(config Config) {
	*c.config, c.out.offersMayHelp = config.withLeasable(), true
	c.fleet.startNewServices()
}

// growth is how much a node could lease of what its agent has spare, if its limits allow it so much more.
func (l *Launch) growth(allowed resource.Amount, spare resource.Pool) resource.Amount {
	if !l.Elastic {
		return resource.Amount{}
	}
	return l.worth(spare.Stock().For(l.Grade)).Min(allowed)
}

// deadline is when a drain that an operator asks for now must end.
func (c *Config) deadline(now time.Time, force bool) time.Time {
	if force {
		return now
	}
	return now.Add(c.DrainTimeout)
}
