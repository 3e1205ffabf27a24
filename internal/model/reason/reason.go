// Package reason is the one table of the reasons for which something can wait. The core
// chooses among them, and the API, the command line, the dashboard and the manual show
// what the table says. It imports nothing.
package reason

// Reason is why something waits. Its zero value, None, means that nothing is in the way.
type Reason int

// None is the absence of a reason.
const None Reason = 0

// These are the hurdles between a container and a lease, or between a node and an agent.
// They stand in the order in which they are met, so the greater of two has come nearer.
var (
	NoNode = add("no-node", stuck|nodeHelps,
		"no node has room, and no healthy elastic node runs", "flex one up")
	OtherResource = add("other-resource", stuck|nodeHelps,
		"no node that would do has or can lease the resource types that the containers need", "flex up one that does, or ask for less")
	Constraints = add("constraints", stuck,
		"no host meets the constraints", "change them, or add such a machine")
	Selector = add("selector", stuck|nodeHelps,
		"no machine that would do meets the podTemplate's nodeSelector and node affinity", "change those, or label a machine")
	Tainted = add("tainted", stuck|nodeHelps,
		"each machine that would do has a taint that the pod does not tolerate", "add a toleration to the podTemplate, or remove the taint")
	TooLarge = add("too-large", stuck|nodeHelps,
		"no machine that would do is large enough, even if it were empty", "ask for less, or flex up on a larger machine")
	Draining = add("draining", nodeHelps,
		"each node that would do is stopping, or is on a host that YARN is decommissioning", "")
	Unreachable = add("unreachable", stuck|nodeHelps,
		"the cluster cannot reach the machine of any node that would do", "mend the machine or the network")
	Unresponsive = add("unresponsive", stuck|nodeHelps,
		"each node that would do has fallen silent or does not use its leases", "see the nodes' own reasons")
	Paused = add("paused", stuck,
		"Bobbin is paused", "resume it")
	Cordoned = add("cordoned", stuck|nodeHelps,
		"each host that would do is cordoned", "uncordon one")
	Excluded = add("excluded", stuck,
		"the ResourceManager's include and exclude lists refuse each host that would do", "admit one")
	Unschedulable = add("unschedulable", stuck|nodeHelps,
		"each machine that would do is cordoned in Kubernetes, or its autoscaler is removing it", "uncordon one with kubectl, or add one")
	Maintenance = add("maintenance", 0,
		"each host that would do is about to go down for maintenance", "")
	StaticHost = add("static-host", stuck,
		"each host that would do has a NodeManager that is not Bobbin's", "stop one of those")
	HostTaken = add("host-taken", stuck,
		"each host that would do has maxPerHost nodes, or runs the service already", "add a machine, or raise maxPerHost")
	Spread = add("spread", stuck,
		"no host meets the constraints beside the other nodes of the profile", "change them, or add such a machine")
	Behind = add("behind", 0,
		"earlier requests, launches or drains go first", "")
	Kept = add("kept", nodeHelps,
		"the room is being kept for a node or a service of higher priority", "")
	ResourceTaken = add("resource-taken", nodeHelps,
		"each node with the resource types that the containers need has none free and can lease no more, or is full", "")
	TaskRoom = add("task-room", nodeHelps,
		"one more ApplicationMaster would take the last room that tasks need", "")
	NodeMax = add("node-max", stuck|nodeHelps,
		"each node that would do is at elastic.maxPerNode", "raise that, or add a node")
	PodLimit = add("pod-limit", stuck|nodeHelps,
		"the limits of each pod that would do are too low, or a LimitRange refuses the pod", "raise them in the podTemplate or the LimitRange")
	ClusterMax = add("cluster-max", stuck,
		"the leases are at elastic.max", "raise that")
	Quota = add("quota", stuck,
		"the namespace's ResourceQuota allows no more", "raise that")
	NotAdmitted = add("not-admitted", stuck,
		"the API server has refused a pod or its growth, as Pod Security may", "see why in the scheduler's log")
	Rejected = add("lease-rejected", stuck|offerHelps,
		"the cluster or the executor has rejected the last lease of a node that would do", "see why in the scheduler's log")
	Reconciling = add("reconciling", offerHelps,
		"the cluster has yet to list the leases of a node that would do", "")
	AMStopped = add("am-stopped", offerHelps,
		"an ApplicationMaster has just been stopped to make room, and YARN has yet to drop its requests", "")
	LargeFirst = add("large-first", offerHelps,
		"the room is being gathered for a larger container that has waited longer", "")
	ClusterFull = add("mesos-full", offerHelps,
		"the cluster has not granted enough room on any machine that would do", "")
	Outranked = add("outranked", offerHelps,
		"the free room is promised to a pending pod of higher priority", "")
	BetterHost = add("better-host", 0,
		"a host that the node prefers may yet have room", "")
)

// These are the reasons that do not depend on where something would run.
var (
	OnItsWay = add("on-its-way", 0,
		"room is there or on its way", "")
	NoMaster = add("no-master", 0,
		"the scheduler is not connected to the cluster, or has only just connected", "")
	Teardown = add("teardown", 0,
		"a teardown is under way, so no new application is served", "")
	AMLimit = add("am-limit", 0,
		"YARN's limit on ApplicationMasters holds the application back", "")
	AMDeadlock = add("am-deadlock", stuck,
		"ApplicationMasters hold the room that their tasks need, and to stop one would not help or might fail its application", "add room, or kill one")
	Refused = add("refused", stuck,
		"YARN has left room unused", "see the limits of the queue and the user, and the application's blacklist")
	AutoscaleMax = add("autoscale-max", stuck,
		"the containers fit on no present node, and there are autoscale.max nodes", "raise that")
	NodeStarting = add("node-starting", 0,
		"a node is being added for the containers", "")
	NotConfigured = add("not-configured", stuck,
		"its profile, service or executor has left the config", "put it back, or remove this one")
	Backoff = add("backoff", 0,
		"the one that it replaces has failed, so it pauses", "")
	Evicting = add("evicting", 0,
		"nodes or services of lower priority are draining to make room", "")
	Starting = add("starting", 0,
		"it is launched, and has yet to register with the ResourceManager or pass its health check", "")
	Unhealthy = add("unhealthy", stuck,
		"the ResourceManager does not list it as healthy", "see its health report there")
	Adopted = add("adopted", stuck,
		"the store had no record of its launch, so it takes no lease", "replace it with a rolling restart, or drain it")
)

type traits uint8

const (
	stuck traits = 1 << iota
	offerHelps
	nodeHelps
)

type row struct {
	name            string
	traits          traits
	meaning, remedy string
}

var table = []row{None: {}}

func add(name string, traits traits, meaning, remedy string) Reason {
	table = append(table, row{name, traits, meaning, remedy})
	return Reason(len(table) - 1)
}

// All returns every reason but None, in the order of the table.
func All() (all []Reason) {
	for r := range table[1:] {
		all = append(all, Reason(r+1))
	}
	return all
}

// String returns the word that users and their scripts see.
func (r Reason) String() string { return table[r].name }

// On returns that word under the cluster manager of that name, in lower case. Only ClusterFull
// has two, since scripts on Mesos know it by the older one.
func (r Reason) On(manager string) string {
	if r == ClusterFull && manager != "mesos" {
		return "cluster-full"
	}
	return r.String()
}

// Meaning says what is in the way.
func (r Reason) Meaning() string { return table[r].meaning }

// Remedy says what an operator can do. It is empty if waiting is enough.
func (r Reason) Remedy() string { return table[r].remedy }

// Message is the meaning, followed by the remedy.
func (r Reason) Message() string {
	if r.Remedy() == "" {
		return r.Meaning()
	}
	return r.Meaning() + ": " + r.Remedy()
}

// Stuck reports whether the wait may last until somebody acts.
func (r Reason) Stuck() bool { return table[r].traits&stuck != 0 }

// OfferHelps reports whether a container needs only an offer, or the end of a brief block
// and then an offer.
func (r Reason) OfferHelps() bool { return table[r].traits&offerHelps != 0 }

// NodeHelps reports whether a container could go to another node, if one were added.
func (r Reason) NodeHelps() bool { return table[r].traits&nodeHelps != 0 }
