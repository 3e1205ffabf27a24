package api

import (
	"context"
	"net/http"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
	"github.com/bobbin-project/bobbin/internal/platform/version"
)

// The history is an hour long, and fits on one page.
const (
	sampleInterval = 2 * time.Second
	keptSamples    = int(time.Hour / sampleInterval)
	longestHistory = 2000
)

func (a *API) status(r *http.Request) (apiv1.Status, error) {
	status, err := read(r.Context(), a, statusOf)
	if err != nil {
		return status, err
	}
	config := a.scheduler.Config()
	status.Version, status.Health = version.String(), a.scheduler.Health()
	status.Framework = apiv1.Framework{Name: config.FrameworkName, ID: a.scheduler.FrameworkID()}
	if !config.OnKubernetes() {
		status.Framework.Role = config.FrameworkRole
	}
	return status, nil
}

func statusOf(c *core.Core) apiv1.Status {
	totals, settings := c.Totals(), c.Settings()
	status := apiv1.Status{
		Sample: sampleOf(totals), Nodes: map[string]int{}, Leases: totals.Leases,
		Paused: settings.Paused, Teardown: settings.Teardown, Cordoned: listed(settings.Cordoned),
	}
	for state, count := range totals.Nodes {
		status.Nodes[string(state)] = count
	}
	if auto := c.Config().Autoscale; auto.Profile != "" {
		status.Autoscale = &apiv1.Autoscale{Profile: auto.Profile, Min: auto.Min, Max: auto.Max, Nodes: c.Autoscaled()}
	}
	if settings.Rollout.State != "" {
		status.Rollout = new(rolloutOf(settings.Rollout))
	}
	return status
}

func (a *API) history(r *http.Request) (apiv1.Page[apiv1.Sample], error) {
	return paginate(r, longestHistory, a.samples.all(), func(s apiv1.Sample) int64 { return s.Time.UnixMicro() })
}

func (a *API) keepHistory(ctx context.Context) {
	for awake := true; awake; awake = sleep.For(ctx, sampleInterval) {
		if totals, err := read(ctx, a, (*core.Core).Totals); err == nil {
			a.samples.add(func(apiv1.Sample) apiv1.Sample { return sampleOf(totals) })
		}
	}
}

func sampleOf(t core.Totals) apiv1.Sample {
	return apiv1.Sample{Time: time.Now(), Demand: sizeOf(t.Demand), Leased: sizeOf(t.Leased), Fixed: sizeOf(t.Fixed), Used: sizeOf(t.Used)}
}

func sizeOf(a resource.Amount) apiv1.Size {
	return apiv1.Size{CPU: a.MilliCPU / 1000, Mem: a.MemMB, Other: a.Other}
}

func costOf(a resource.Amount) apiv1.Cost {
	return apiv1.Cost{CPUs: a.CPUs(), Mem: a.MemMB, Other: a.Other}
}
