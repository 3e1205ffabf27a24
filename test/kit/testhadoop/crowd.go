package testhadoop

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	crowdQueues = 100
	crowdApps   = 1000
)

// CrowdQueues returns the Capacity scheduler's settings for a Crowd. The default queue keeps half, and may grow to all.
func CrowdQueues() map[string]string {
	const root = "yarn.scheduler.capacity.root."
	names, settings := []string{"default"}, map[string]string{root + "default.capacity": "50", root + "default.user-limit-factor": "2"}
	for i := range crowdQueues {
		names = append(names, fmt.Sprint("q", i))
		settings[root+names[i+1]+".capacity"] = fmt.Sprint(50.0 / crowdQueues)
	}
	settings[root+"queues"] = strings.Join(names, ",")
	return settings
}

// Crowd submits 1,000 applications to 100 queues. Each calls the ResourceManager only for an order, and to stay alive.
func (m *Masters) Crowd(ctx context.Context) ([]*App, error) {
	apps := make([]*App, crowdApps)
	var submissions errgroup.Group
	submissions.SetLimit(20)
	for i := range apps {
		submissions.Go(func() (err error) {
			apps[i], err = m.Submit(ctx, AppOptions{Queue: fmt.Sprint("q", i%crowdQueues), Heartbeat: 8 * time.Minute})
			return err
		})
	}
	return apps, submissions.Wait()
}
