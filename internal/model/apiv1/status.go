package apiv1

import "time"

// Status answers GET status.
type Status struct {
	Version   string    `json:"version"`
	Framework Framework `json:"framework"`
	Health    []Health  `json:"health"`
	Sample
	// Overhead is what the nodes and services have from the cluster beside YARN's room.
	Overhead Cost `json:"overhead"`
	// YARN is absent while the RM is away.
	YARN      *YARN          `json:"yarn,omitempty"`
	Nodes     map[string]int `json:"nodes"` // Its keys are states.
	Leases    int            `json:"leases"`
	Paused    bool           `json:"paused"`
	Teardown  time.Time      `json:"teardown,omitzero"` // It is the deadline of a teardown that is under way.
	Cordoned  []string       `json:"cordoned"`          // These are hosts.
	Autoscale *Autoscale     `json:"autoscale,omitempty"`
	Rollout   *Rollout       `json:"rollout,omitempty"` // It is the last one.
}

// YARN is the RM's own totals over all partitions, and what they are made of.
type YARN struct {
	Total Size `json:"total"` // It is the sum of the next three.
	// Nodes is the size of Bobbin's at the RM. It follows their fixed sizes and leases, and is without those that drain or are unhealthy.
	Nodes  Size `json:"nodes"`
	Static Size `json:"static"` // It is the size of the NodeManagers that are not Bobbin's.
	Anchor Size `json:"anchor"` // It is what the cluster could still grant.
	// Used is what is allocated on all of them, and StaticUsed is the static ones' part of that.
	Used        Size `json:"used"`
	StaticUsed  Size `json:"staticUsed"`
	StaticNodes int  `json:"staticNodes"`
}

// Framework is Bobbin as the cluster knows it.
type Framework struct {
	Name string `json:"name"`
	ID   string `json:"id"`
	Role string `json:"role,omitempty"` // Only Mesos has roles.
}

// Health is how the scheduler finds something that it needs.
type Health struct {
	Name    string `json:"name"` // It is mesos or kubernetes, resourcemanager, store, anchor or history.
	OK      bool   `json:"ok"`
	Message string `json:"message,omitempty"` // It says why it is not OK.
	URL     string `json:"url,omitempty"`     // It leads to its web pages.
}

// Sample is the cluster at one time. GET history answers with a page of them, oldest first, of
// which each has the means over so many Seconds before its Time.
type Sample struct {
	Time   time.Time `json:"time"`
	Demand Size      `json:"demand"` // It is the sum of the containers that wait.
	Leased Size      `json:"leased"`
	Fixed  Size      `json:"fixed"` // It is the sum of the running nodes' profiles.
	Used   Size      `json:"used"`  // It is what the RM has allocated on them.

	Seconds float64 `json:"seconds,omitempty"`
	// Unknown means that the RM was not seen, so that Demand and Used say nothing.
	Unknown bool `json:"unknown,omitempty"`
	// Gap means that no scheduler was watching, so that Leased and Fixed were filled in afterwards.
	Gap bool `json:"gap,omitempty"`
}

// HistoryPart answers GET history/copy, which only standbys call.
type HistoryPart struct {
	Format  int            `json:"format"`
	Entries []HistoryEntry `json:"entries"`
	Until   int64          `json:"until"` // It is the after of the next request.
	More    bool           `json:"more"`
}

// HistoryEntry is one of the history's file.
type HistoryEntry struct {
	Table string `json:"table"`
	Key   int64  `json:"key"`
	Value []byte `json:"value"`
}

// Autoscale is the limits of autoscaling, and how many nodes it has now.
type Autoscale struct {
	Profile string `json:"profile"`
	Min     int    `json:"min"`
	Max     int    `json:"max"`
	Nodes   int    `json:"nodes"`
}

// Wait is something that waits, and why. GET waits lists all, and GET demand the first two kinds.
type Wait struct {
	Kind    string `json:"kind"`    // It is containers, estimate, node, service, rollout or teardown.
	Subject string `json:"subject"` // It is the application's ID, the estimate's source or the task's ID.
	Count   int    `json:"count"`
	Size           // It is the size of each.
	Reason  string `json:"reason"`
	Message string `json:"message"` // It has the figures, and then the remedy.
	Party   string `json:"party"`   // It is bobbin, cluster or yarn.
	// Stuck means that the wait may last until somebody acts.
	Stuck bool `json:"stuck"`
}

// Event is a line of the scheduler's log. GET events pages them, oldest first, and
// GET events/stream sends each as a server-sent event with the same ID.
type Event struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time"`
	Level   string    `json:"level"` // It is info, warning or error.
	Message string    `json:"message"`
}

// Config answers GET config and POST reload.
type Config struct {
	File     string    `json:"file"`
	Loaded   time.Time `json:"loaded"`
	YAML     string    `json:"yaml"` // It is the effective config, without the values of secrets.
	Warnings []string  `json:"warnings"`
}

// Role answers GET role.
type Role struct {
	Role   string `json:"role"` // It is leader, standby or waiting.
	Leader string `json:"leader,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Caller answers GET whoami.
type Caller struct {
	Name  string `json:"name"`
	Role  string `json:"role"`  // It is viewer or operator.
	Proof string `json:"proof"` // It is token, certificate or none.
}
