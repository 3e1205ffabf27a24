package task

import (
	"fmt"
	"strings"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Backlog is the containers that have come to a node and wait there for a lease.
//
// The RM grants opportunistic containers without room, and lists no request for them. So the
// executor adds this to the health report of its heartbeats, where the scheduler reads it.
type Backlog struct {
	Running resource.Amount // The node's other containers take so much.
	Waiting []Arrival       // The first to start is first.
}

// Arrival is a container of a Backlog.
type Arrival struct {
	App  string
	Size resource.Amount
}

const (
	backlogPrefix = "Bobbin: containers wait for room beside "
	// longestBacklog bounds the report. Later containers come into view as the first ones start.
	longestBacklog = 32
)

// String returns the line for the health report, which is empty if nothing waits.
func (b Backlog) String() string {
	if len(b.Waiting) == 0 {
		return ""
	}
	parts := []string{fmt.Sprintf("%s%vx%d", backlogPrefix, b.Running.CPUs(), b.Running.MemMB)}
	for _, a := range b.Waiting[:min(len(b.Waiting), longestBacklog)] {
		parts = append(parts, fmt.Sprintf("%vx%d for %s", a.Size.CPUs(), a.Size.MemMB, a.App))
	}
	return strings.Join(parts, ", ")
}

// ParseBacklog finds the line at the end of a health report.
func ParseBacklog(report string) (b Backlog) {
	_, line, found := strings.Cut(report, backlogPrefix)
	if !found {
		return b
	}
	for i, part := range strings.SplitN(line, ", ", longestBacklog+1) {
		size, app, _ := strings.Cut(part, " for ")
		var cpus float64
		var memMB int64
		switch _, err := fmt.Sscanf(strings.Replace(size, "x", " ", 1), "%g %d", &cpus, &memMB); {
		case err != nil || cpus < 0 || memMB < 0:
			return Backlog{}
		case i == 0:
			b.Running = resource.Of(cpus, memMB)
		default:
			b.Waiting = append(b.Waiting, Arrival{app, resource.Of(cpus, memMB)})
		}
	}
	return b
}
