package core

import (
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/resource"
)

// Estimate is one source's whole view of the demand. It replaces that source's last.
type Estimate struct {
	Source  string
	Taken   time.Time // when the source began to look
	Expires time.Time
	Apps    []App // oldest first
	// Nodes are those that can take containers, Bobbin's or not, without the anchor.
	// They must be no newer than Apps, so that a race leases too little.
	Nodes []Usage
	Holds []Hold
}

// Hold is room for containers that is to be leased ahead of any demand. Its JSON is part
// of the store's format.
type Hold struct {
	Size  resource.Amount `json:"size"`
	Count int             `json:"count"`
	Label string          `json:"label,omitempty"`
}

// App is an application, whether or not it wants more.
type App struct {
	ID, Queue  string
	Containers int // that it has, its AM included
	Allocated  resource.Amount
	MasterNode string // the address of the node with its AM
	Inactive   bool   // YARN's limit on AMs holds it back
	Wants      []Want // in the order in which YARN serves them
}

// Want is a number of like containers that wait for room.
type Want struct {
	Size   resource.Amount
	Count  int
	Master bool   // it is the application's AM
	Label  string // of the nodes that it may run on
	Other  string // a resource besides cpus and memory that it needs

	// Hosts and Racks say how many of the containers would like to be on each. With
	// Strict they may be nowhere else.
	Hosts, Racks map[string]int
	Strict       bool
}

// Usage is a node as the RM sees it.
type Usage struct {
	Address, Rack, Label string
	Used, Free           resource.Amount
}

type demand struct {
	estimates map[string]Estimate
	records   map[string]*record // by application

	// As of the last round:
	waits         []Wait
	unmet         map[unmetWant]bool // what only Mesos keeps waiting
	starvingSince time.Time          // zero while all that the anchor speaks for is met
	mastersHeld   bool

	admitUntil    time.Time // until when AMs are not held back
	deadlockSince time.Time
	evicted       bool // an AM was, and no task has run since
}

type unmetWant struct {
	app  string
	size resource.Amount
}

// Estimate takes a source's newest estimate.
func (c *Core) Estimate(estimate Estimate) { c.demand.estimates[estimate.Source] = estimate }

func (d *demand) expire(now time.Time) {
	maps.DeleteFunc(d.estimates, func(_ string, e Estimate) bool { return !now.Before(e.Expires) })
}

// view joins the estimates: the applications of all, and the newest list of nodes.
func (d *demand) view() (view Estimate) {
	for _, source := range slices.Sorted(maps.Keys(d.estimates)) {
		e := d.estimates[source]
		view.Apps = append(view.Apps, e.Apps...)
		if len(e.Nodes) > 0 && e.Taken.After(view.Taken) {
			view.Nodes, view.Taken = e.Nodes, e.Taken
		}
	}
	return view
}
