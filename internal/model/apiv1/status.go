package apiv1

import "time"

// Status answers GET status.
type Status struct {
	Version   string    `json:"version"`
	Framework Framework `json:"framework"`
	Health    []Health  `json:"health"`
	Sample
	Nodes     map[string]int `json:"nodes"` // Its keys are states.
	Leases    int            `json:"leases"`
	Paused    bool           `json:"paused"`
	Teardown  time.Time      `json:"teardown,omitzero"` // It is the deadline of a teardown that is under way.
	Cordoned  []string       `json:"cordoned"`          // These are hosts.
	Autoscale *Autoscale     `json:"autoscale,omitempty"`
	Rollout   *Rollout       `json:"rollout,omitempty"` // It is the last one.
}

// Framework is Bobbin as the cluster knows it.
type Framework struct {
	Name string `json:"name"`
	ID   string `json:"id"`
	Role string `json:"role,omitempty"` // Only Mesos has roles.
}

// Health is how the scheduler finds something that it needs.
type Health struct {
	Name    string `json:"name"` // It is mesos or kubernetes, resourcemanager, store or anchor.
	OK      bool   `json:"ok"`
	Message string `json:"message,omitempty"` // It says why it is not OK.
	URL     string `json:"url,omitempty"`     // It leads to its web pages.
}

// Sample is the cluster at one time. GET history answers with a page of them, oldest first.
type Sample struct {
	Time   time.Time `json:"time"`
	Demand Size      `json:"demand"` // It is the sum of the containers that wait.
	Leased Size      `json:"leased"`
	Fixed  Size      `json:"fixed"` // It is the sum of the running nodes' profiles.
	Used   Size      `json:"used"`  // It is what the RM has allocated on them.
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
	Message string `json:"message"`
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
