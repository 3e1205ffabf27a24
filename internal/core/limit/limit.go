// Package limit finds which of YARN's limits holds an application back. YARN never says so, but
// it shows its queues. The core asks only once YARN has refused, so this package explains a
// wait and never causes one. It keeps no state.
package limit

import (
	"fmt"
	"strings"

	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Queues are the RM's at one time.
type Queues struct {
	Fair bool // They are the Fair scheduler's, and not the Capacity scheduler's.
	// ByName has each queue below the root by its path. A leaf is also there by the last part of
	// that, which is how Hadoop 3.3 names an application's queue.
	ByName map[string]*Queue
}

// Queue is one of YARN's queues.
type Queue struct {
	Path   string
	Parent *Queue // It is nil for a queue just below the root.
	// MostApps is how many applications may run at once in it and below it, or 0 for any number.
	MostApps int
	// Containers has, by label, the partitions of which the queue may not use all.
	Containers map[string]Share
	AMs        map[string]Share // Its keys are labels.
	Users      map[string]User  // These are for the default partition.
}

// User is what one user has in a queue.
type User struct {
	// Containers has no Most until YARN has first tried to serve the user.
	Containers, AMs Share
	// Inactive is true if the limit on AMs holds back all of the user's applications. An AM outside YARN counts too, and nothing else shows that for one.
	Inactive bool
}

// Share is how much somebody has, and may have.
type Share struct{ Used, Most resource.Amount }

// bars reports whether a container of that size would exceed the share. One without vcores is
// that of an RM which ignores them.
func (s Share) bars(size resource.Amount) bool {
	return !s.Most.Beyond(s.Used).Covers(size.Basic())
}

// App is an application, with the container that YARN has not given it.
type App struct {
	Queue, User, Diagnostics string
	Label                    string
	Size                     resource.Amount
	AM                       bool // The container is its AM.
	Inactive                 bool // The RM has said that the limit on AMs holds it back.
}

// Limit is one that applies. The zero value is none.
type Limit struct {
	Reason reason.Reason
	// Queue is the one that has the limit. User is set if it is a limit for that user.
	Queue, User string
	Share
	Apps, MostApps int
}

// Parked reports whether the application may be waiting for others to end. The Capacity scheduler says
// something of every other that waits for its AM.
func (qs Queues) Parked(app App) bool {
	if qs.Fair {
		return app.AM && strings.Contains(app.Diagnostics, "limit of runnable applications")
	}
	return app.AM && app.Diagnostics == ""
}

// Running counts, for each queue, the applications in it and below it that are not parked.
func (qs Queues) Running(apps []App) map[*Queue]int {
	running := map[*Queue]int{}
	for _, app := range apps {
		for q := qs.ByName[app.Queue]; q != nil && !qs.Parked(app); q = q.Parent {
			running[q]++
		}
	}
	return running
}

// Find returns the first limit, in YARN's own order, that leaves no room for the container.
func (qs Queues) Find(app App, running map[*Queue]int) Limit {
	leaf := qs.ByName[app.Queue]
	if leaf == nil {
		return Limit{}
	}
	for q := leaf; q != nil && qs.Parked(app); q = q.Parent {
		if q.MostApps > 0 && running[q] >= q.MostApps {
			return Limit{Reason: reason.ParallelApps, Queue: q.Path, Apps: running[q], MostApps: q.MostApps}
		}
	}
	user, known := leaf.Users[app.User]
	known = known && app.Label == ""
	if ams, limited := leaf.AMs[app.Label]; app.Inactive || user.Inactive || qs.Fair && app.AM && limited && ams.bars(app.Size) {
		if known && !ams.bars(app.Size) {
			return Limit{Reason: reason.AMLimit, Queue: leaf.Path, User: app.User, Share: user.AMs}
		}
		return Limit{Reason: reason.AMLimit, Queue: leaf.Path, Share: ams}
	}
	for q := leaf; q != nil; q = q.Parent {
		if share, limited := q.Containers[app.Label]; limited && share.bars(app.Size) {
			return Limit{Reason: reason.QueueMax, Queue: q.Path, Share: share}
		}
	}
	switch {
	case qs.Parked(app): // No page of the RM's shows a user's own limit.
		return Limit{Reason: reason.ParallelApps, Queue: leaf.Path, User: app.User}
	case known && !user.Containers.Most.IsZero() && user.Containers.bars(app.Size):
		return Limit{Reason: reason.UserLimit, Queue: leaf.Path, User: app.User, Share: user.Containers}
	}
	return Limit{}
}

// Figures says where the limit stands, in the parts that a container of that size has.
func (l Limit) Figures(size resource.Amount) string {
	holder := "the queue " + l.Queue
	if l.User != "" {
		holder = fmt.Sprintf("the user %s in %s", l.User, holder)
	}
	used, most := l.Used.Words("vcore", size.Basic()), l.Most.Words("vcore", size.Basic())
	switch {
	case l.Reason == reason.AMLimit:
		return fmt.Sprintf("the ApplicationMasters of %s have %s, and may have %s", holder, used, most)
	case l.Reason != reason.ParallelApps:
		return fmt.Sprintf("%s has %s, and may have %s", holder, used, most)
	case l.MostApps > 0:
		return fmt.Sprintf("%s runs %s, and may run %d at once", holder, resource.Plural(l.Apps, "application"), l.MostApps)
	}
	return fmt.Sprintf("the user %s or the queue %s runs as many applications at once as it may", l.User, l.Queue)
}
