// Package conf reads and checks Bobbin's configuration file. Apache Myriad's
// keys keep their names and meanings; docs/configuration.md describes them all.
//
// Each key is declared once, as a row of a table such as the one in keys.go. Reading, writing,
// reloading, the BOBBIN_* variables and the advice for a misspelt key all follow from that row.
package conf

import "time"

// Config is a checked configuration with its defaults filled in. Each field is
// the key of the same name.
type Config struct {
	File string   // It is the absolute path from which the config was loaded.
	Set  []string // These are the flags that [LoadWith] was given.

	Kubernetes Kubernetes // It is zero on Mesos. See OnKubernetes.

	MesosMaster              []string // Each is a host:port, or the only one is a zk:// URL. See MasterRegistry.
	FrameworkName            string
	FrameworkRole            string
	FrameworkUser            string // Empty means the scheduler's own user.
	FrameworkFailoverTimeout time.Duration
	Checkpoint               bool

	MesosAuthenticationPrincipal      string
	MesosAuthenticationSecretFilename string // Empty means that the principal is only claimed.
	MesosTLS                          MesosTLS

	RestAPIHost      string // Empty means the address that reaches the Mesos master.
	RestAPIPort      int
	RestAPITokenFile string // Empty means the default. See TokenFile.
	// RestAPIAnonymous is the role of a caller without credentials: none, viewer or operator.
	// Empty means none.
	RestAPIAnonymous string
	RestAPICleartext bool     // Tokens may cross the network unencrypted, as from a proxy.
	RestAPIHostNames []string // These are further names under which the API may be called, in lower case.
	RestAPITLS       APITLS

	HadoopConfDir string // It is a folder on the scheduler's machine.
	StateStore    string // It is a file://, hdfs://, zk:// or kubernetes:// URL. See Store.
	HistoryFile   string // See HistoryPath.

	HAEnabled bool     // The schedulers of one StateStore elect a leader.
	ZKServers []string // Each is a host:port. There are some if HAEnabled is true on Mesos.
	ZKTimeout time.Duration
	// ZKAuthFile holds user:password for the store and the election, unless StateStore has its own.
	ZKAuthFile string

	// Executors has DefaultExecutor, which the file's top level describes, and the named ones.
	Executors map[string]Executor
	// These are files that the API serves under Myriad's routes, or empty.
	ServedConfigPath, ServedBinaryPath string

	Services    map[string]Service
	Estimators  map[string]Estimator
	Autoscale   Autoscale
	Profiles    map[string]Profile
	NMInstances map[string]int // It says how many nodes of each profile the first start launches.
	// CPUsPerVCore is the Mesos cpus behind each vcore of a profile or a lease: whole
	// thousandths, as Mesos counts them.
	CPUsPerVCore float64

	Anchor  bool // It is written as auto or off.
	Elastic Elastic
	// LeasedTypes is written as elastic.resources. It names the resource types of YARN's that are
	// leased as the agents' scalars of the same names.
	LeasedTypes  []string
	DrainTimeout time.Duration // It is how long a flexed-down node may wait for its work.
	// UnreachableTimeout is how long a node on an unreachable agent is waited for.
	UnreachableTimeout time.Duration
}

// MesosTLS is how the masters and the agents are reached by HTTPS.
type MesosTLS struct {
	Enabled           bool   // Any of the files turns it on, as does https:// in mesosMaster.
	CAFile            string // Empty means this machine's authorities.
	CertFile, KeyFile string // These are a client certificate's, or are empty.
}

// APITLS is how the API serves HTTPS. It is off if CertFile is empty.
type APITLS struct {
	CertFile, KeyFile string
	ClientCAFile      string   // Empty means that no client certificate counts.
	Operators         []string // These are the common names of operators' certificates. Any other is a viewer's.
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

// DefaultExecutor is the name of the executor of profiles and services that name none.
const DefaultExecutor = "default"

// Executor is one way to start a node or a service on an agent. A named one has the
// default's value for each key that it leaves out.
type Executor struct {
	// These two are for the executor's own process.
	CPUs           float64
	JVMMaxMemoryMB int64 // The name is Myriad's: Bobbin's executor is no JVM.

	NodeManager     NodeManager
	YarnEnvironment map[string]string // On Mesos it has YARN_HOME or HADOOP_HOME.
	User            string            // Empty means FrameworkUser.
	Container       *Container        // Its key is containerInfo.
	Constraints     []string          // These limit the agents that it may run on.

	// These two are for Kubernetes. PodTemplate is the absolute path of a Pod's manifest, or empty.
	Image, PodTemplate string

	// Each of these is a URL for the agents' fetcher, or the absolute path of a file that
	// the scheduler serves. All but Binary are unpacked in the sandbox.
	Binary                            string // It is Bobbin itself. Empty means the scheduler's own.
	NodeManagerURI, ConfigURI, JVMURI string
	Archives                          []string
}

// Container is an executor's image and volumes.
type Container struct {
	Type    string // It is MESOS or DOCKER.
	Volumes []Volume

	// These are under dockerInfo, with either type.
	Image          string
	ForcePullImage bool
	Privileged     bool        // It is for DOCKER only.
	Parameters     []Parameter // These are for DOCKER only.
}

// Volume is a path of the agent in the container.
type Volume struct {
	HostPath, ContainerPath string
	Writable                bool // It is written as mode: RW.
}

// Parameter is an option of docker run.
type Parameter struct{ Key, Value string }

// Service is a program that runs beside the nodes, such as the JobHistory server.
type Service struct {
	Command        string // A shell runs it.
	CPUs           float64
	JVMMaxMemoryMB int64
	JVMOpts        string
	Ports          map[string]int // They are as a NodeManager's, but any name will do.
	// MaxInstances is the most that may run, and how many start when the service is new.
	// 0 starts none and nil one, and neither sets a limit.
	MaxInstances *int
	Executor     string // It is one of Executors.
	Priority     int
	Constraints  []string
	HealthCheck  HealthCheck
}

// HealthCheck probes a service. With neither Port nor Command, a live process is healthy.
type HealthCheck struct {
	Port        string // It is a key of the service's Ports.
	Path        string // It makes the probe an HTTP GET on that port. Without it, a connection is enough.
	Command     string // A shell runs it, in place of both.
	Interval    time.Duration
	Timeout     time.Duration // It limits one probe.
	GracePeriod time.Duration // The first probe must succeed within this time.
	Failures    int           // After so many in a row, the service is restarted.
}

// Estimator asks for capacity ahead of the demand. One of its first three fields is set.
type Estimator struct {
	Fixed    []Capacity
	Schedule []Window
	Command  []string // It is a program and its arguments.
	// Timeout is how long Command may be silent, and how long a line of it lasts that names no time.
	Timeout time.Duration
}

// Capacity is room for so many containers of one size.
type Capacity struct {
	Containers int
	CPU        int   // Each has so many vcores.
	Mem        int64 // Each has so many MB.
	Label      string
}

// Window is capacity that is wanted at set times.
type Window struct {
	Cron string // It says when the window begins: five fields or a name such as @daily, after an optional CRON_TZ=ZONE.
	For  time.Duration
	Capacity
}

// Autoscale adds and removes nodes of one profile. It is off if Profile is empty.
type Autoscale struct {
	Profile     string
	Min, Max    int
	IdleTimeout time.Duration
	Constraints []string
}

// Profile is a node's fixed size.
type Profile struct {
	CPU     int    // It counts vcores.
	Mem     int64  // It counts MB.
	GPUs    int    // The node takes so many from the cluster, and gives them to YARN as yarn.io/gpu.
	Elastic bool   // The node takes leases too. That is always so for a size of 0/0.
	Label   string // It is the YARN node label of its nodes. Empty means the default partition.

	Executor   string // It is one of Executors.
	Priority   int    // A node that waits may evict those with a lower one.
	MaxPerHost int    // Its nodes start only on hosts with fewer nodes than this. It is at least 1.
	// These say which resources of its nodes are revocable. The key is revocable: true
	// for both, and revocable: cpus for the first alone.
	RevocableCPUs, RevocableMem bool
}

// Elastic governs leases.
type Elastic struct {
	Max         Size          // It limits all leases together. 0 in a field means no limit.
	MaxPerNode  Size          // It limits one node's leases in the same way.
	IdleTimeout time.Duration // It is how long a lease may stay unused.
	Linger      time.Duration // It is how long a lease waits for the next container after its container's end.
	MaxLeaseAge time.Duration // An older lease does not linger. Its running container is never stopped.
}

// Size is an amount in YARN's units.
type Size struct {
	CPU int   // It counts vcores.
	Mem int64 // It counts MB.
}
