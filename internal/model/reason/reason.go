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
	Selector = add("selector", stuck|nodeHelps|clusters,
		"no machine that would do meets the podTemplate's nodeSelector and node affinity", "change those, or label a machine")
	Tainted = add("tainted", stuck|nodeHelps|clusters,
		"each machine that would do has a taint that the pod does not tolerate", "add a toleration to the podTemplate, or remove the taint")
	TooLarge = add("too-large", stuck|nodeHelps|clusters,
		"no machine that would do is large enough, even if it were empty", "ask for less, or flex up on a larger machine")
	Draining = add("draining", nodeHelps,
		"each node that would do is stopping, or is on a host that YARN is decommissioning", "wait for the drain, or add a node")
	Unreachable = add("unreachable", stuck|nodeHelps|clusters,
		"the cluster cannot reach the machine of any node that would do", "mend the machine or the network")
	Unresponsive = add("unresponsive", stuck|nodeHelps,
		"each node that would do has fallen silent or does not use its leases", "see whether its executor or its NodeManager hangs")
	Paused = add("paused", stuck,
		"Bobbin is paused", "resume it")
	Cordoned = add("cordoned", stuck|nodeHelps,
		"each host that would do is cordoned", "uncordon one")
	Excluded = add("excluded", stuck|yarns,
		"the ResourceManager's include and exclude lists refuse each host that would do", "admit one")
	Unschedulable = add("unschedulable", stuck|nodeHelps|clusters,
		"each machine that would do is cordoned in Kubernetes, or its autoscaler is removing it", "uncordon one with kubectl, or add one")
	Maintenance = add("maintenance", clusters,
		"each host that would do is about to go down for maintenance", "wait for the window to end, or add a machine")
	StaticHost = add("static-host", stuck,
		"each host that would do has a NodeManager that is not Bobbin's", "stop one of those")
	HostTaken = add("host-taken", stuck,
		"each host that would do has maxPerHost nodes, or runs the service already", "add a machine, or raise maxPerHost")
	Spread = add("spread", stuck,
		"no host meets the constraints beside the other nodes of the profile", "change them, or add such a machine")
	Behind = add("behind", 0,
		"earlier requests, launches or drains go first", "wait for those")
	Kept = add("kept", nodeHelps,
		"the room is being kept for a node or a service of higher priority", "wait, or add a machine")
	ResourceTaken = add("resource-taken", nodeHelps|clusters,
		"each node with the resource types that the containers need has none free and can lease no more, or is full", "wait, or add a node that has them")
	TaskRoom = add("task-room", nodeHelps,
		"one more ApplicationMaster would take the last room that tasks need", "wait for an application to end, or add room")
	NodeMax = add("node-max", stuck|nodeHelps,
		"each node that would do is at elastic.maxPerNode", "raise that, or add a node")
	PodLimit = add("pod-limit", stuck|nodeHelps|clusters,
		"the limits of each pod that would do are too low, or a LimitRange refuses the pod", "raise them in the podTemplate or the LimitRange")
	ClusterMax = add("cluster-max", stuck,
		"the leases are at elastic.max", "raise that")
	Quota = add("quota", stuck|clusters,
		"the namespace's ResourceQuota allows no more", "raise that")
	NotAdmitted = add("not-admitted", stuck|clusters,
		"the API server has refused a pod or its growth, as Pod Security may", "see why in the scheduler's log")
	Rejected = add("lease-rejected", stuck|offerHelps,
		"the cluster or the executor has rejected the last lease of a node that would do", "see why in the scheduler's log")
	Reconciling = add("reconciling", offerHelps,
		"the cluster has yet to list the leases of a node that would do", "wait a few seconds")
	AMStopped = add("am-stopped", offerHelps,
		"an ApplicationMaster has just been stopped to make room, and YARN has yet to drop its requests", "wait a few seconds")
	LargeFirst = add("large-first", offerHelps,
		"the room is being gathered for a larger container that has waited longer", "wait until that one runs")
	ClusterFull = add("mesos-full", offerHelps|clusters,
		"the cluster has not granted enough room on any machine that would do", "wait, or ask for less")
	Outranked = add("outranked", offerHelps|clusters,
		"the free room is promised to a pending pod of higher priority", "wait, or raise the podTemplate's priorityClassName")
	BetterHost = add("better-host", 0,
		"a host that the node prefers may yet have room", "wait a few seconds")
)

// These are the reasons that do not depend on where something would run.
var (
	OnItsWay = add("on-its-way", 0,
		"room is there or on its way", "wait a moment")
	NoMaster = add("no-master", clusters,
		"the scheduler is not connected to the cluster, or has only just connected", "if that lasts, see whether the scheduler reaches the cluster's master")
	Teardown = add("teardown", 0,
		"a teardown is under way, so no new application is served", "cancel it, or let it finish")
	AMLimit = add("am-limit", yarns,
		"YARN's limit on ApplicationMasters holds the application back", "wait for an application to end, or raise the queue's maximum-am-resource-percent or maxAMShare")
	AMDeadlock = add("am-deadlock", stuck,
		"ApplicationMasters hold the room that their tasks need, and to stop one would not help or might fail its application", "add room, or kill one")
	ParallelApps = add("parallel-apps", stuck|yarns,
		"the queue or the user runs as many applications at once as it may", "wait for one to end, or raise max-parallel-apps or maxRunningApps")
	QueueMax = add("queue-max", stuck|yarns,
		"the queue, or one above it, has all that it may", "wait, or raise its maximum-capacity or maxResources")
	UserLimit = add("user-limit", stuck|yarns,
		"the user has all that one user may have in the queue", "wait, or raise the queue's user-limit-factor or minimum-user-limit-percent")
	Refused = add("refused", stuck|yarns,
		"YARN has left room unused, and no limit that it shows explains that", "see the application's page at the ResourceManager")
	AutoscaleMax = add("autoscale-max", stuck,
		"the containers fit on no present node, and there are autoscale.max nodes", "raise that")
	NodeStarting = add("node-starting", 0,
		"a node is being added for the containers", "wait until it runs")
	NotConfigured = add("not-configured", stuck,
		"its profile, service or executor has left the config", "put it back, or remove this one")
	Backoff = add("backoff", 0,
		"the one that it replaces has failed, so it pauses", "see why in the events")
	Evicting = add("evicting", 0,
		"nodes or services of lower priority are draining to make room", "wait for their drain")
	Starting = add("starting", 0,
		"it is launched, and has yet to register with the ResourceManager or pass its health check", "if that lasts, see its log")
	Unhealthy = add("unhealthy", stuck|yarns,
		"the ResourceManager does not list the node as healthy", "mend its machine, or drain the node")
	Adopted = add("adopted", stuck,
		"the store had no record of its launch, so it takes no lease", "replace it with a rolling restart, or drain it")
)

type traits uint8

const (
	stuck traits = 1 << iota
	offerHelps
	nodeHelps
	// A reason with neither of these is Bobbin's.
	clusters
	yarns
)

// Party is who makes something wait.
type Party int

// The parties. Bobbin's part includes the limits and the orders that its operators have given it.
const (
	Bobbin Party = iota
	Cluster
	YARN
)

func (p Party) String() string { return [...]string{"bobbin", "cluster", "yarn"}[p] }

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

// Remedy says what an operator can do.
func (r Reason) Remedy() string { return table[r].remedy }

// Message says what is needed, what is in the way, and what can be done. The first may be empty.
// If the figures are, the meaning stands for them.
func (r Reason) Message(needs, figures string) string {
	if figures == "" {
		figures = r.Meaning()
	}
	if needs != "" {
		figures = "needs " + needs + "; " + figures
	}
	return figures + ": " + r.Remedy()
}

// Party returns whose doing the wait is.
func (r Reason) Party() Party {
	switch traits := table[r].traits; {
	case traits&clusters != 0:
		return Cluster
	case traits&yarns != 0:
		return YARN
	}
	return Bobbin
}

// Stuck reports whether the wait may last until somebody acts.
func (r Reason) Stuck() bool { return table[r].traits&stuck != 0 }

// OfferHelps reports whether a container needs only an offer, or the end of a brief block
// and then an offer.
func (r Reason) OfferHelps() bool { return table[r].traits&offerHelps != 0 }

// NodeHelps reports whether a container could go to another node, if one were added.
func (r Reason) NodeHelps() bool { return table[r].traits&nodeHelps != 0 }
