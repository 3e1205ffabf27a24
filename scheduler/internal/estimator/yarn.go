// Package estimator finds out what capacity is wanted. An estimator runs by itself
// and pushes what it finds, so a slow one delays nothing else.
package estimator

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/outage"
	"github.com/bobbin-project/bobbin/internal/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	// interval adds to the wait of every container.
	interval = 150 * time.Millisecond
	// lifetime is how long an estimate is acted on if no newer one comes.
	lifetime = 3 * time.Second
	timeout  = 10 * time.Second
)

// YARN pushes the RM's pending requests until ctx ends.
func YARN(ctx context.Context, rm *yarnproto.Client, push func(core.Estimate), away *outage.Log) {
	for {
		estimate, err := look(ctx, rm)
		away.Report(err)
		pause := time.Second
		if err == nil {
			push(estimate)
			pause = interval
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func look(ctx context.Context, rm *yarnproto.Client) (core.Estimate, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	taken := time.Now()

	// The metrics cost the RM next to nothing; the applications, a scan and an audit line.
	metrics, err := rm.Metrics(ctx)
	var nodes []yarnproto.Node
	var apps []yarnproto.App
	if err == nil && metrics.ContainersPending+metrics.AppsPending > 0 {
		// Nodes first: a container allocated between the two is then missed, not counted twice.
		if nodes, err = rm.Nodes(ctx); err == nil {
			apps, err = rm.Apps(ctx)
		}
	}

	estimate := core.Estimate{Source: "yarn", Taken: taken, Expires: time.Now().Add(lifetime), Wants: wants(apps), Used: map[string]resource.Amount{}}
	for _, node := range nodes {
		if node.InScheduler && node.State == "RUNNING" {
			estimate.Used[node.Address] = resource.FromYARN(node.Used)
		}
	}
	return estimate, err
}

// wants lists the oldest application's requests first, each application's by priority.
func wants(apps []yarnproto.App) (wants []core.Want) {
	slices.SortFunc(apps, func(a, b yarnproto.App) int { return cmp.Or(len(a.ID)-len(b.ID), strings.Compare(a.ID, b.ID)) })
	for _, app := range apps {
		slices.SortStableFunc(app.Requests, func(a, b yarnproto.Request) int { return cmp.Compare(a.Priority, b.Priority) })
		for _, request := range app.Requests {
			// Rows for a host or a rack are hints about the containers of the "*" row.
			if request.ResourceName != "*" || request.Containers <= 0 || request.Opportunistic || request.Label != "" {
				continue
			}
			wants = append(wants, core.Want{
				App:     app.ID,
				Size:    resource.FromYARN(request.Capability),
				Count:   request.Containers,
				Blocked: app.State == "ACCEPTED" && strings.Contains(app.Diagnostics, "AM resource limit exceeded"),
			})
		}
	}
	return wants
}
