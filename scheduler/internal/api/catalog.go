package api

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// These list what the config defines, with what there is of each.

func (a *API) profiles(r *http.Request) (apiv1.Page[apiv1.Profile], error) {
	all, err := read(r.Context(), a, func(c *core.Core) (all []apiv1.Profile) {
		counts := map[string]int{}
		for _, n := range c.Nodes() {
			if !n.Service && !n.Auto && n.State != core.Stopping {
				counts[n.Profile]++
			}
		}
		for name, p := range c.Config().Profiles {
			all = append(all, apiv1.Profile{
				Name: name, Size: apiv1.SizeOf(p.Size), Elastic: p.Elastic, Revocable: p.Grade != resource.Grade{}, Label: p.Label,
				Executor: p.Executor, Priority: p.Priority, Cost: costOf(c.Cost(core.Intent{Profile: name})), Count: counts[name],
			})
		}
		return all
	})
	if err != nil {
		return apiv1.Page[apiv1.Profile]{}, err
	}
	return paginate(r, longestPage, all, func(p apiv1.Profile) string { return p.Name })
}

func (a *API) executors(r *http.Request) (apiv1.Page[apiv1.Executor], error) {
	all, err := read(r.Context(), a, func(c *core.Core) (all []apiv1.Executor) {
		config, counts := c.Config(), map[string]int{}
		for _, n := range c.Nodes() {
			switch {
			case n.Service:
			case n.Launch != nil:
				counts[n.Launch.ExecutorName]++
			default:
				counts[cmp.Or(n.Executor, config.Profiles[n.Profile].Executor)]++
			}
		}
		for name, e := range config.Executors {
			all = append(all, apiv1.Executor{Name: name, Overhead: costOf(e.Own.Add(e.NodeManager)), Nodes: counts[name]})
		}
		return all
	})
	if err != nil {
		return apiv1.Page[apiv1.Executor]{}, err
	}
	return paginate(r, longestPage, all, func(e apiv1.Executor) string { return e.Name })
}

// services has those that have left the config too, for as long as they have instances.
func (a *API) services(r *http.Request) (apiv1.Page[apiv1.Service], error) {
	all, err := read(r.Context(), a, func(c *core.Core) []apiv1.Service {
		instances := map[string][]core.NodeView{}
		for name := range c.Config().Services {
			instances[name] = nil
		}
		for _, v := range c.Describe(slices.DeleteFunc(c.Nodes(), func(n core.Node) bool { return !n.Service })) {
			instances[v.Profile] = append(instances[v.Profile], v)
		}
		return each(slices.Collect(maps.Keys(instances)), func(name string) apiv1.Service {
			return apiv1.Service{
				Name: name, Cost: costOf(c.Cost(core.Intent{Profile: name, Service: true})), MaxInstances: c.Config().Services[name].Max,
				Instances: each(instances[name], a.nodeOf), Addresses: c.Addresses(name),
			}
		})
	})
	if err != nil {
		return apiv1.Page[apiv1.Service]{}, err
	}
	return paginate(r, longestPage, all, func(s apiv1.Service) string { return s.Name })
}
