package api

import (
	"net/http"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/version"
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
	overhead := totals.Overhead.Add(totals.Services)
	overhead.MilliCPU = overhead.MilliCPU * c.Config().MilliCPUPerVCore / 1000
	status := apiv1.Status{
		Sample: sampleOf(totals), Overhead: costOf(overhead), YARN: yarnOf(totals),
		Nodes: map[string]int{}, Leases: totals.Leases,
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

func sampleOf(t core.Totals) apiv1.Sample {
	return apiv1.Sample{Time: time.Now(), Demand: apiv1.SizeOf(t.Demand), Leased: apiv1.SizeOf(t.Leased), Fixed: apiv1.SizeOf(t.Fixed), Used: apiv1.SizeOf(t.Used), Unknown: !t.SeesRM}
}

func yarnOf(t core.Totals) *apiv1.YARN {
	if !t.SeesRM {
		return nil
	}
	return &apiv1.YARN{
		Total: apiv1.SizeOf(t.Listed.Add(t.Static).Add(t.Anchor)), Nodes: apiv1.SizeOf(t.Listed), Static: apiv1.SizeOf(t.Static), Anchor: apiv1.SizeOf(t.Anchor),
		Used: apiv1.SizeOf(t.Used.Add(t.StaticUsed)), StaticUsed: apiv1.SizeOf(t.StaticUsed), StaticNodes: t.StaticNodes,
	}
}

func costOf(a resource.Amount) apiv1.Cost {
	return apiv1.Cost{CPUs: a.CPUs(), Mem: a.MemMB, Other: a.Other}
}
