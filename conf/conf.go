// Package conf reads and checks Bobbin's configuration file. Apache Myriad's
// keys keep their names and meanings; docs/configuration.md describes them all.
package conf

import "time"

// Config is a checked configuration with its defaults filled in. Each field is
// the key of the same name.
type Config struct {
	MesosMaster              []string // each is host:port, or the only one is a zk:// URL; see MasterRegistry
	FrameworkName            string
	FrameworkRole            string
	FrameworkUser            string // empty means the scheduler's own user
	FrameworkFailoverTimeout time.Duration
	Checkpoint               bool

	RestAPIHost      string // empty means the address that reaches the Mesos master
	RestAPIPort      int
	RestAPITokenFile string // empty means the default; see TokenFile

	HadoopConfDir   string            // on the scheduler's machine
	StateStore      string            // a file://, hdfs:// or zk:// URL; see Store
	YarnEnvironment map[string]string // on the agents; has YARN_HOME or HADOOP_HOME

	HAEnabled bool     // the schedulers of one StateStore elect a leader
	ZKServers []string // each is host:port; not empty if HAEnabled
	ZKTimeout time.Duration

	NodeManager NodeManager
	Executor    Executor
	Profiles    map[string]Profile
	NMInstances map[string]int // how many nodes of each profile the first start launches
	// CPUsPerVCore is the Mesos cpus behind each vcore of a profile or a lease: whole
	// thousandths, as Mesos counts them.
	CPUsPerVCore float64

	Anchor       bool // written as auto or off
	Elastic      Elastic
	DrainTimeout time.Duration // how long a flexed-down node may wait for its work
	// UnreachableTimeout is how long a node on an unreachable agent is waited for.
	UnreachableTimeout time.Duration
}

// NodeManager is what a node's JVM takes beyond the size of its profile.
type NodeManager struct {
	CPUs           float64
	JVMMaxMemoryMB int64
	JVMOpts        string
	// Ports maps a Hadoop property to its port; 0 means any that Mesos offers.
	// Each of a NodeManager's four ports is there, under Hadoop's name for it or
	// under that name with "myriad." before it.
	Ports map[string]int
}

// Executor is what a node's executor process takes.
type Executor struct {
	CPUs           float64
	JVMMaxMemoryMB int64 // Myriad's name: Bobbin's executor is no JVM
}

// Profile is a node's fixed size.
type Profile struct {
	CPU     int    // vcores
	Mem     int64  // MB
	Elastic bool   // the node takes leases too; always true for a size of 0/0
	Label   string // the YARN node label of its nodes; empty means the default partition
}

// Elastic governs leases.
type Elastic struct {
	Max         Size          // of all leases together; 0 in a field means no limit
	MaxPerNode  Size          // likewise, of one node's leases
	IdleTimeout time.Duration // how long a lease may stay unused
	Linger      time.Duration // how long a lease waits for the next container after its container's end
	MaxLeaseAge time.Duration // an older lease does not linger; its running container is never stopped
}

// Size is an amount in YARN's units.
type Size struct {
	CPU int   // vcores
	Mem int64 // MB
}
