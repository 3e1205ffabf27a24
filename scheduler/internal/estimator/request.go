package estimator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/resource"
	"github.com/bobbin-project/bobbin/scheduler/internal/anchor"
	"github.com/bobbin-project/bobbin/yarnproto"
)

func usageOf(nodes []yarnproto.Node, labels map[string]yarnproto.Label) (usage []core.Usage) {
	for _, node := range nodes {
		if node.InScheduler && node.State == "RUNNING" && !anchor.Is(node.Address) {
			usage = append(usage, core.Usage{
				Address: node.Address, Rack: node.Rack, Label: node.Label, Shared: labels[node.Label].Shared, Web: node.HTTPAddress,
				Used: resource.FromYARN(node.Used),
				Free: resource.FromYARN(node.Available).Max(resource.Amount{}),
			})
		}
	}
	return usage
}

// appsOf sorts by ID, whose last number outgrows its padding.
func appsOf(listed []yarnproto.App) (apps []core.App) {
	slices.SortFunc(listed, func(a, b yarnproto.App) int {
		startA, serialA, _ := strings.Cut(strings.TrimPrefix(a.ID, "application_"), "_")
		startB, serialB, _ := strings.Cut(strings.TrimPrefix(b.ID, "application_"), "_")
		return cmp.Or(strings.Compare(startA, startB), len(serialA)-len(serialB), strings.Compare(serialA, serialB))
	})
	for _, app := range listed {
		starting := app.State == "ACCEPTED"
		apps = append(apps, core.App{
			ID:         app.ID,
			Queue:      app.Queue,
			Containers: app.Containers,
			Allocated:  resource.FromYARN(app.Allocated),
			MasterNode: app.MasterNode,
			// The Capacity scheduler's words. The Fair scheduler's would stay there after the cause has gone.
			Inactive: starting && strings.Contains(app.Diagnostics, "AM resource limit exceeded"),
			Wants:    wantsOf(app.Requests, starting),
		})
	}
	return apps
}

// wantsOf counts each request once. Its "*" row has the number of containers. The rows
// for hosts and racks only say where some of those should go, and may be stale.
func wantsOf(rows []yarnproto.Request, master bool) (wants []core.Want) {
	slices.SortStableFunc(rows, func(a, b yarnproto.Request) int { return cmp.Compare(a.Priority, b.Priority) })
	for _, row := range rows {
		if row.ResourceName != "*" || row.Containers <= 0 || row.Opportunistic || row.Capability == (yarnproto.Resource{}) {
			continue
		}
		want := core.Want{
			Size: resource.FromYARN(row.Capability), Count: row.Containers, Master: master,
			Label: row.Label, Other: row.Other, Strict: !row.RelaxLocality,
			Hosts: map[string]int{}, Racks: map[string]int{},
		}
		for _, hint := range rows {
			switch {
			case hint.ResourceName == "*" || hint.Priority != row.Priority || hint.Capability != row.Capability:
			case !strings.HasPrefix(hint.ResourceName, "/"):
				want.Hosts[hint.ResourceName] += hint.Containers
			case hint.RelaxLocality: // else the rack is named only because one of its hosts is
				want.Racks[hint.ResourceName] += hint.Containers
			}
		}
		wants = append(wants, want)
	}
	return wants
}
