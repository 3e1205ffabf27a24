package apiv1

import "time"

// Node is a node, or an instance of a service. GET nodes lists the former, oldest first.
// Its query may have state, profile, and q for any part of the ID or the host.
type Node struct {
	ID             string   `json:"id"`
	Profile        string   `json:"profile,omitempty"`
	Service        string   `json:"service,omitempty"`
	State          string   `json:"state"` // It is pending, staging, running or stopping. Only GET nodes?state=ended has those that have ended.
	Executor       string   `json:"executor"`
	Priority       int      `json:"priority"`
	Autoscaled     bool     `json:"autoscaled"`
	Constraints    []string `json:"constraints"`
	PreferredHosts []string `json:"preferredHosts,omitempty"`
	Failures       int      `json:"failures"` // So many of those that it replaces have failed in a row.
	Wait           *Wait    `json:"wait,omitempty"`
	Loss           *Loss    `json:"loss,omitempty"` // Only a launched node that a dry run would remove has one.

	// The rest is zero while it is pending.
	Host      string         `json:"host,omitempty"`
	Agent     string         `json:"agent,omitempty"`   // It is the ID of its agent, on Mesos.
	Pod       string         `json:"pod,omitempty"`     // It is NAMESPACE/NAME of its pod, on Kubernetes.
	Address   string         `json:"address,omitempty"` // It is the node's name at the RM.
	URL       string         `json:"url,omitempty"`     // It leads to the node's web pages.
	Ports     map[string]int `json:"ports,omitempty"`   // Its keys are Hadoop properties.
	Label     string         `json:"label,omitempty"`
	Elastic   bool           `json:"elastic"`
	Revocable bool           `json:"revocable"`
	Fixed     Size           `json:"fixed"`
	Leased    Size           `json:"leased"`
	Used      Size           `json:"used"`
	Cost      Cost           `json:"cost"`    // It is that of its task and executor, without the leases.
	Masters   int            `json:"masters"` // So many ApplicationMasters run on it.
	Leases    []Lease        `json:"leases"`
	// Outdated names what has changed since its launch: profile, service, executor, bobbin or addresses.
	Outdated []string `json:"outdated"`
	// Cause is why it drains: request, rollout, maintenance, eviction, teardown, external, idle or unreachable.
	Cause    string    `json:"cause,omitempty"`
	Deadline time.Time `json:"deadline,omitzero"` // It is that of its drain, if that has one.
	Ended    time.Time `json:"ended,omitzero"`
}

// Lease is an item of GET leases.
type Lease struct {
	ID   string `json:"id"`
	Node string `json:"node"`
	Size
	Since time.Time `json:"since"` // This scheduler has known of it since then.
	Held  bool      `json:"held"`  // It is held for an estimate.
}

// Container is an item of GET nodes/{id}/containers, which asks the NodeManager.
type Container struct {
	ID          string `json:"id"`
	Application string `json:"application"`
	User        string `json:"user"`
	State       string `json:"state"`
	Size
	Logs string `json:"logs,omitempty"` // It is a URL.
}

// Log answers GET nodes/{id}/log: a part of one of the node's logs. The query's file
// is stdout, which has the NodeManager's or the service's log, or stderr, which has the
// executor's. On Kubernetes both give the pod's one log. Without an offset it is the file's end, or what comes before that of the query's before.
type Log struct {
	Text string `json:"text"`
	From int64  `json:"from"` // It is the offset of the text.
	Next int64  `json:"next"` // It is the offset after the text.
	// Ended is true if the node has.
	Ended bool `json:"ended,omitempty"`
}

// Profile is an item of GET profiles.
type Profile struct {
	Name string `json:"name"`
	Size
	Elastic   bool   `json:"elastic"`
	Revocable bool   `json:"revocable"`
	Label     string `json:"label,omitempty"`
	Executor  string `json:"executor"`
	Priority  int    `json:"priority"`
	Cost      Cost   `json:"cost"`  // It is that of one node, with its overhead.
	Count     int    `json:"count"` // It counts its nodes, but for those that drain or are autoscaled.
}

// Executor is an item of GET executors.
type Executor struct {
	Name     string `json:"name"`
	Overhead Cost   `json:"overhead"` // It is that of one node.
	Nodes    int    `json:"nodes"`
}

// Service is an item of GET services.
type Service struct {
	Name         string `json:"name"`
	Cost         Cost   `json:"cost"`
	MaxInstances int    `json:"maxInstances,omitempty"`
	Instances    []Node `json:"instances"`
	// Addresses are what new nodes are told, by Hadoop property.
	Addresses map[string]string `json:"addresses"`
}
