package demo

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// leases follows the leases at the cluster's master, and tells of each that comes or goes.
type leases struct {
	story *story
	hosts map[string]string // Its keys are the IDs of agents.
	stop  func()

	mu         sync.Mutex
	ended      map[string]bool // It has every lease that has been seen.
	held, peak resource.Amount
}

func watch(ctx context.Context, story *story, cluster *localcluster.Cluster) (*leases, error) {
	agents, err := cluster.Agents(ctx)
	if err != nil {
		return nil, err
	}
	l := &leases{story: story, hosts: map[string]string{}, ended: map[string]bool{}}
	for _, agent := range agents {
		l.hosts[agent.ID] = agent.Host
	}

	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for tick := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-tick {
			tasks, _ := cluster.Tasks(ctx) // If the master is gone, the job will say so.
			l.note(tasks)
		}
	})
	l.stop = func() { cancel(); watching.Wait() }
	return l, nil
}

func (l *leases) note(tasks []localcluster.Task) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range tasks {
		ended, seen := l.ended[t.ID]
		if !t.Lease || ended {
			continue
		}
		if !seen {
			l.held = l.held.Add(t.Size)
			l.peak = l.peak.Max(l.held)
			l.tell("+", t, "")
		}
		if t.Ended {
			l.held = l.held.Sub(t.Size)
			l.tell("-", t, t.Message)
		}
		l.ended[t.ID] = t.Ended
	}
}

func (l *leases) tell(sign string, t localcluster.Task, outcome string) {
	bar := strings.Repeat("#", int(l.held.MemMB>>10))
	line := fmt.Sprintf("  [%-6s] %s %v cpu %d MB on %s  %s", bar, sign, t.Size.CPUs(), t.Size.MemMB, l.hosts[t.Agent], outcome)
	l.story.tell("%s", strings.TrimRight(line, " "))
}

// none is an error while any lease is held.
func (l *leases) none() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.held.IsZero() {
		return fmt.Errorf("leases still hold %v", l.held)
	}
	return nil
}

func (l *leases) summary() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return fmt.Sprintf("It took %d leases, at most %v cpus and %d MB at once", len(l.ended), l.peak.CPUs(), l.peak.MemMB)
}
