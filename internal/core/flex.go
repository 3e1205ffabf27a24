package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/placement"
)

// These keep a script that has run wild from filling the memory and the store.
const (
	maxNodes   = 100_000
	maxPending = 20_000
	// maxPendingText bounds the constraints and preferred hosts of all pending nodes. The nodes
	// of one request share theirs, but nothing keeps each request from bringing its own.
	maxPendingText = 8 << 20
)

// Flex is a request to add or remove nodes, or instances of a service. It does not touch
// those that are autoscaled.
type Flex struct {
	Profile string // For a service it is the service's name.
	Service bool
	By      int // A negative number removes.
	// To, in place of By, is how many there are to be of those that the constraints choose.
	To          *int
	Constraints placement.Constraints
	Prefer      []string // These are hosts, the best first.
	Executor    string
	// Force removes nodes without waiting for their work. Those that drain already go first.
	Force  bool
	DryRun bool
	// First has the serials of nodes to remove before any other, because a dry run has shown them.
	First map[int64]bool
}

// Change is what a request has done or, in a dry run, would do.
type Change struct {
	Added, Removed []Node
	Upgraded       []Node   // These take a new binary in place.
	Hosts          []string // The added nodes could start on these now.
	Evicted        []Node   // The others would have these drained to make room.
	Warnings       []string
}

func (ch *Change) warnf(format string, args ...any) {
	ch.Warnings = append(ch.Warnings, fmt.Sprintf(format, args...))
}

// Flex adds pending nodes, or removes those with the least to lose.
func (c *Core) Flex(now time.Time, f Flex) (Change, error) {
	like := Intent{Profile: f.Profile, Service: f.Service, Constraints: f.Constraints, Prefer: f.Prefer, Executor: f.Executor}
	if f.To != nil {
		f.By = *f.To - len(slices.DeleteFunc(c.fleet.standing(like), func(n *node) bool { return !n.chosenBy(f.Constraints) }))
	}
	err := unknown(NotFound, "profile", f.Profile, c.config.Profiles)
	if f.Service {
		err = unknown(NotFound, "service", f.Profile, c.config.Services)
	}
	if f.By <= 0 && c.fleet.has(func(n *node) bool { return n.like(like) }) {
		err = nil // A profile that has left the config still names the nodes that it started.
	}
	if err = cmp.Or(err, c.config.checkExecutor(f.Executor)); err != nil {
		return Change{}, err
	}
	if f.By > 0 {
		return c.flexUp(now, f, like)
	}
	return c.flexDown(now, f, like), nil
}

func (n *node) chosenBy(constraints placement.Constraints) bool {
	return len(constraints) == 0 || constraints.Equal(n.Constraints) || n.Launch != nil && constraints.Allow(n.Launch.Host)
}

func (c *Core) flexUp(now time.Time, f Flex, like Intent) (change Change, err error) {
	if err := cmp.Or(c.orders.checkOpen(), c.fleet.checkLimits(like, f.By)); err != nil {
		return change, err
	}
	record, l := Node{State: Pending, Intent: like}, c.layout(now, c.demand.joined())
	change.Hosts = l.hostsFor(&node{Node: record}, f.By)
	if change.Evicted = l.victimsOf(&node{Node: record}, f.By-len(change.Hosts), change.Hosts); c.orders.Paused {
		change.warnf("nothing starts until the pause is lifted")
	} else if c.agents.counted && len(change.Hosts) < f.By {
		change.warnf("%d of %d will have to wait for a host", f.By-len(change.Hosts), f.By)
	}
	for range f.By {
		if f.DryRun {
			change.Added = append(change.Added, record)
		} else {
			change.Added = append(change.Added, c.fleet.create(record).Node)
		}
	}
	if !f.DryRun {
		c.out.infof("adding %d of %s", f.By, f.Profile)
	}
	return change, nil
}

// checkLimits refuses more nodes of that kind than there may be, or than may wait at once.
func (f *fleet) checkLimits(like Intent, more int) error {
	pending, text := more, more*like.textSize()
	for _, n := range f.nodes {
		if n.State == Pending {
			pending, text = pending+1, text+n.textSize()
		}
	}
	const fix = "ask for fewer and wait until they are launched, or remove some that are pending"
	switch most, have := f.config.Services[like.Profile].Max, len(f.standing(like)); {
	case like.Service && most > 0 && have+more > most:
		return &Refusal{Invalid, "count", fmt.Sprintf("%s has %d of at most %d instances", like.Profile, have, most), "ask for fewer, or raise its maxInstances"}
	case len(f.nodes)+more > maxNodes:
		return &Refusal{Invalid, "count", fmt.Sprint("there would be more than ", maxNodes, " nodes"), "ask for fewer"}
	case pending > maxPending:
		return &Refusal{Invalid, "count", fmt.Sprintf("%d nodes would be pending, over the limit of %d", pending, maxPending), fix}
	case text > maxPendingText:
		cause := fmt.Sprintf("the pending nodes would have %d KiB of constraints and preferred hosts together, over the limit of %d KiB", text>>10, maxPendingText>>10)
		return &Refusal{Invalid, "count", cause, "give the machines an attribute or a label and match that, or " + fix}
	}
	return nil
}

func (i Intent) textSize() (size int) {
	for _, constraint := range i.Constraints {
		size += len(constraint.String())
	}
	for _, host := range i.Prefer {
		size += len(host)
	}
	return size
}
