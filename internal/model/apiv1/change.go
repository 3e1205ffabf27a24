package apiv1

import "time"

// Preview is the part of a request by which it is first shown, and then confirmed.
type Preview struct {
	DryRun bool `json:"dryRun,omitempty"`
	// Plan comes from the answer to the same request's dry run. With it, the request does
	// exactly what that answer showed, or gets a 409 and changes nothing.
	Plan *string `json:"plan,omitempty"`
}

// Flex is the body of PUT profiles/{name}/count, which takes Count, and of POST
// profiles/{name}/flex, which takes By. So do the same two under services/{name}.
type Flex struct {
	Count *int `json:"count,omitempty"`
	By    int  `json:"by,omitempty"` // A negative number removes.
	// Constraints go with new nodes, and choose among those to remove.
	Constraints    []string `json:"constraints,omitempty"`
	PreferredHosts []string `json:"preferredHosts,omitempty"`
	Executor       string   `json:"executor,omitempty"` // It takes the place of the profile's.
	Force          bool     `json:"force,omitempty"`    // The nodes are removed without draining.
	Preview
}

// Drain is the body of POST nodes/{id}/drain.
type Drain struct {
	Force   bool `json:"force,omitempty"`
	Replace bool `json:"replace,omitempty"`
	Preview
}

// Teardown is the body of POST teardown.
type Teardown struct {
	Force bool `json:"force,omitempty"`
	Preview
}

// Restart is the body of POST rollout. It replaces the outdated nodes and services, but upgrades
// in place those of which only Bobbin's binary is outdated.
type Restart struct {
	Profile  string `json:"profile,omitempty"`  // It limits the rollout to that profile's nodes.
	Executor string `json:"executor,omitempty"` // The nodes are to move to this one.
	All      bool   `json:"all,omitempty"`      // Those that are up to date are replaced too.
	InPlace  bool   `json:"inPlace,omitempty"`  // None is replaced, and each that can takes the new binary in place.
	Batch    int    `json:"batch,omitempty"`    // So many are replaced at a time. The default is 1.
	Preview
}

// Change answers each of the requests above: what it has done or, in a dry run, would do.
type Change struct {
	DryRun  bool   `json:"dryRun"`
	Plan    string `json:"plan,omitempty"` // Only a dry run has one.
	Added   []Node `json:"added"`          // In a dry run they have no IDs.
	Removed []Node `json:"removed"`
	// Upgraded are those to which a rollout gives a new binary in place. They lose nothing.
	Upgraded []Node `json:"upgraded,omitempty"`
	// Hit has the running applications that would lose something with the removed ones, the worst
	// hit first. Only a dry run has it, and it lacks what is on a node whose Loss is Unknown.
	Hit []Hit `json:"hit,omitempty"`
	// Evicted are those of lower priority that would drain to make room for the added ones, as things stand.
	Evicted []Node `json:"evicted,omitempty"`
	// Hosts are where the added ones could start now, if the master lists its agents.
	Hosts    []string `json:"hosts"`
	Warnings []string `json:"warnings"`
}

// Hit is what one application would lose if some nodes stopped now.
type Hit struct {
	Application string `json:"application"`
	User        string `json:"user,omitempty"`
	Containers  int    `json:"containers"` // With none, it has only shuffle output or logs to lose.
	Master      bool   `json:"master"`     // One of them is its ApplicationMaster.
	Nodes       int    `json:"nodes"`      // It has something on so many of the nodes.
}

// Loss is what would be lost if a node stopped now. A field that is absent is not known,
// and Unknown says why.
type Loss struct {
	Containers *int `json:"containers,omitempty"` // It includes the ApplicationMasters.
	Masters    *int `json:"masters,omitempty"`
	// Running is the running applications whose shuffle output and logs are on the node.
	// Ended is the applications that have only their logs left there.
	Running Applications `json:"running,omitzero"`
	Ended   Applications `json:"ended,omitzero"`
	Unknown string       `json:"unknown,omitempty"`
}

// Applications counts some, and names the first few. A node may have the logs of thousands.
type Applications struct {
	Count int      `json:"count"`
	IDs   []string `json:"ids"`
}

// Rollout answers GET rollout, and DELETE rollout, which cancels it.
type Rollout struct {
	State    string    `json:"state"` // It is running, done, failed or cancelled.
	Started  time.Time `json:"started"`
	Total    int       `json:"total"`
	Replaced int       `json:"replaced"`          // It counts those that were upgraded in place too.
	Message  string    `json:"message,omitempty"` // It says why it has failed.
}

// Capacity is room for so many containers of one size.
type Capacity struct {
	Containers int `json:"containers"`
	Size
	Label string `json:"label,omitempty"`
}

// NewEstimate is the body of PUT estimates/{source}, and a line of an estimator's command.
// It has one of its two times.
type NewEstimate struct {
	Capacity []Capacity `json:"capacity"`
	TTL      string     `json:"ttl,omitempty"` // It is a length of time, such as 90s or 2h.
	Expires  time.Time  `json:"expires,omitzero"`
}

// Estimate is an item of GET estimates.
type Estimate struct {
	Source string `json:"source"`
	Kind   string `json:"kind"` // It is yarn, fixed, schedule, command or api.
	// State is starting or ok, or unmet while the room that it asks for is not to be had, or why it was last restarted: hung, flooding, panicked, rubbish or failed.
	State    string     `json:"state"`
	Message  string     `json:"message,omitempty"`
	Restarts int        `json:"restarts"`
	Updated  time.Time  `json:"updated,omitzero"`
	Expires  time.Time  `json:"expires,omitzero"`
	Capacity []Capacity `json:"capacity"`
}
