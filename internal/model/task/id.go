// Package task is what the scheduler and the executor tell each other through
// the cluster: task IDs, launch data and the labels of statuses. Each must go on
// understanding older versions of the other.
package task

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// NodeID returns the ID of a node's task, in Myriad's form: nm.<profile>.<uuid>.
func NodeID(profile, uuid string) string { return "nm." + profile + "." + uuid }

// ServiceID returns the ID of a service's task, in Myriad's form: <name>.<name>.<uuid>.
func ServiceID(name, uuid string) string { return name + "." + name + "." + uuid }

// IsNode reports whether id is a node's.
func IsNode(id string) bool { return strings.HasPrefix(id, "nm.") }

// ProfileOf returns the profile's name in a node's ID, or the service's name in a service's.
func ProfileOf(id string) string {
	name := id[:max(0, strings.LastIndex(id, "."))]
	if profile, ok := strings.CutPrefix(name, "nm."); ok {
		return profile
	}
	return name[:len(name)/2]
}

// Lease is all that a lease's ID says. Reconciliation returns nothing of a task
// but its ID, and that is enough: leases need not be stored.
type Lease struct {
	Node  string // It is the node's task ID.
	Size  resource.Amount
	Nonce string // It tells the lease from its like, and has no dot.
	Held  bool   // See LeaseData.
}

// ID returns lease.[held-]<nonce>.<cpus>x<MB>[+<type>=<count>...].<node's ID>. A task's ID may have
// no slash, so one in the name of a type becomes a tilde.
func (l Lease) ID() string {
	if l.Held {
		l.Nonce = heldPrefix + l.Nonce
	}
	var other strings.Builder
	for name, n := range l.Size.Other.All() {
		fmt.Fprintf(&other, "+%s=%d", strings.ReplaceAll(name, "/", "~"), n)
	}
	return fmt.Sprintf("lease.%s.%vx%d%s.%s", l.Nonce, l.Size.CPUs(), l.Size.MemMB, other.String(), l.Node)
}

const heldPrefix = "held-"

var leaseID = regexp.MustCompile(`^lease\.([^.]+)\.([\d.]+)x(\d+)((?:\+[^+=]+=\d+)*)\.(nm\..+)$`)

// ParseLease is the reverse of Lease.ID.
func ParseLease(id string) (Lease, bool) {
	m := leaseID.FindStringSubmatch(id)
	if m == nil {
		return Lease{}, false
	}
	cpus, errCPUs := strconv.ParseFloat(m[2], 64)
	mem, errMem := strconv.ParseInt(m[3], 10, 64)
	nonce, held := strings.CutPrefix(m[1], heldPrefix)
	size := resource.Of(cpus, mem)
	for _, part := range strings.Split(m[4], "+")[1:] {
		name, digits, _ := strings.Cut(part, "=")
		n, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return Lease{}, false
		}
		size.Other = size.Other.Add(resource.Count(strings.ReplaceAll(name, "~", "/"), n))
	}
	return Lease{Node: m[5], Size: size, Nonce: nonce, Held: held}, errCPUs == nil && errMem == nil
}
