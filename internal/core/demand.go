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
	Wants   []Want // in the order in which they should be served
	// Used is what the RM has allocated on each node that can take containers, by
	// address. It must be no newer than Wants, so that a race leases too little.
	Used map[string]resource.Amount
}

// Want is a number of like containers that wait for room.
type Want struct {
	App   string
	Size  resource.Amount
	Count int
	// Blocked says that a limit in YARN holds them back, so that a lease would go unused.
	Blocked bool
}

type demand struct {
	estimates map[string]Estimate

	// As of the last round:
	unmet      map[resource.Amount]int // containers that only Mesos keeps waiting, by size
	unmetSince time.Time
	blocked    bool
}

// Estimate takes a source's newest estimate.
func (c *Core) Estimate(estimate Estimate) { c.demand.estimates[estimate.Source] = estimate }

func (d *demand) expire(now time.Time) {
	maps.DeleteFunc(d.estimates, func(_ string, e Estimate) bool { return !now.Before(e.Expires) })
}

func (d *demand) wants() (wants []Want) {
	for _, source := range slices.Sorted(maps.Keys(d.estimates)) {
		wants = append(wants, d.estimates[source].Wants...)
	}
	return wants
}

// used returns the newest word on what is allocated on a node.
func (d *demand) used(address string) (used resource.Amount, at time.Time, ok bool) {
	for _, source := range slices.Sorted(maps.Keys(d.estimates)) {
		e := d.estimates[source]
		if amount, listed := e.Used[address]; listed && (!ok || e.Taken.After(at)) {
			used, at, ok = amount, e.Taken, true
		}
	}
	return used, at, ok
}
