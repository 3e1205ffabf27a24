package apiv1

import "time"

// Consumption is resources over time. Leased is what Bobbin has held from the cluster, as leases
// or as fixed sizes. Used is what YARN has allocated to containers, on static NodeManagers too.
type Consumption struct {
	LeasedMBSeconds    float64 `json:"leasedMBSeconds"`
	UsedMBSeconds      float64 `json:"usedMBSeconds"`
	LeasedVcoreSeconds float64 `json:"leasedVcoreSeconds"`
	UsedVcoreSeconds   float64 `json:"usedVcoreSeconds"`
}

// Period is the time that a report covers. It begins no earlier than the history does.
type Period struct {
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// GapSeconds is the time in which no scheduler was watching. It is filled in from what the RM and the cluster remembered afterwards.
	GapSeconds float64 `json:"gapSeconds"`
}

// Report answers GET usage.
type Report struct {
	By string `json:"by"` // It is queue, user or application.
	Period
	// Items has those that have leased most first, and then the rows that are nobody's.
	Items []Usage `json:"items"`
	Total Usage   `json:"total"`
}

// Usage is a row of a report.
type Usage struct {
	Name string `json:"name"` // For an application it is its ID.
	// Kind is the report's by. For a row whose name is in brackets it is others, idle, overhead or total.
	Kind string `json:"kind"`
	// Only an application has these three. Title is its name.
	Title string `json:"title,omitempty"`
	User  string `json:"user,omitempty"`
	Queue string `json:"queue,omitempty"`
	Consumption
	// Steps divides that among equal parts of the period, if the query asks for some. An application has none.
	// They are for charts: the shorter they are, the more of the applications' leases passes for idle.
	Steps []Consumption `json:"steps,omitempty"`
}

// Savings answers GET savings. It compares what Bobbin has held with a static cluster of the size of the peak.
type Savings struct {
	Period
	// Peak is the most that containers have had on Bobbin's nodes at once, with the most that the nodes and services have had themselves.
	Peak   Size `json:"peak"`
	Held   Held `json:"held"`
	Static Held `json:"static"`
	// Assumptions are sentences that say what the figures rest on.
	Assumptions []string `json:"assumptions"`
}

// Held is what was taken from the cluster over time.
type Held struct {
	MBSeconds    float64 `json:"mbSeconds"`
	VcoreSeconds float64 `json:"vcoreSeconds"`
}
