package api

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

var states = []core.State{core.Pending, core.Staging, core.Running, core.Stopping}

func (a *API) nodes(r *http.Request) (none apiv1.Page[apiv1.Node], err error) {
	query := r.URL.Query()
	state, profile, part := core.State(query.Get("state")), query.Get("profile"), strings.ToLower(query.Get("q"))
	if state == endedState {
		all, err := a.endedNodes(r)
		if err != nil {
			return none, err
		}
		return paginate(r, longestPage, slices.DeleteFunc(all, func(n apiv1.Node) bool {
			return cmp.Or(profile, n.Profile) != n.Profile || !strings.Contains(strings.ToLower(n.ID+" "+n.Host), part)
		}), func(n apiv1.Node) string { return fmt.Sprintf("%016x.%s", n.Ended.UnixMicro(), n.ID) })
	}
	if state != "" && !slices.Contains(states, state) {
		return none, invalid("state", fmt.Sprintf("state is %.80q", state), "write pending, staging, running, stopping or ended")
	}
	all, err := read(r.Context(), a, (*core.Core).Nodes)
	if err != nil {
		return none, err
	}
	matches := slices.DeleteFunc(all, func(n core.Node) bool {
		names := strings.ToLower(n.ID)
		if n.Launch != nil {
			names += " " + n.Launch.Host.Key()
		}
		return n.Service || cmp.Or(state, n.State) != n.State || cmp.Or(profile, n.Profile) != n.Profile || !strings.Contains(names, part)
	})
	page, err := paginate(r, longestPage, matches, func(n core.Node) int64 { return n.Serial })
	if err != nil {
		return none, err
	}
	views, err := read(r.Context(), a, func(c *core.Core) []core.NodeView { return c.Describe(page.Items) })
	return refill(page, each(views, a.nodeOf)), err
}

func (a *API) node(r *http.Request) (apiv1.Node, error) {
	return ask(r.Context(), a.scheduler.Read, func(c *core.Core) (apiv1.Node, error) {
		n, err := meant(c, r)
		if err != nil {
			return apiv1.Node{}, err
		}
		return a.nodeOf(c.Describe([]core.Node{n})[0]), nil
	})
}

func (a *API) leases(r *http.Request) (apiv1.Page[apiv1.Lease], error) {
	all, err := read(r.Context(), a, (*core.Core).Leases)
	if err != nil {
		return apiv1.Page[apiv1.Lease]{}, err
	}
	return paginate(r, longestPage, each(all, leaseOf), func(le apiv1.Lease) string { return le.ID })
}

func (a *API) nodeOf(v core.NodeView) apiv1.Node {
	n := apiv1.Node{
		ID: v.ID, Profile: v.Profile, State: string(v.State), Executor: v.ExecutorName, Priority: v.Priority, Autoscaled: v.Auto,
		Constraints: each(v.Constraints, placement.Constraint.String), PreferredHosts: v.Prefer, Failures: v.Failures,
		Leases: each(v.Leases, leaseOf), Outdated: listed(v.Outdated), Cause: string(v.Cause),
	}
	if !v.NoDeadline {
		n.Deadline = v.Deadline
	}
	if v.Service {
		n.Profile, n.Service = "", v.Profile
	}
	if v.Wait != nil {
		n.Wait = new(a.waitOf(*v.Wait))
	}
	if l := v.Launch; l != nil {
		n.Host, n.Agent, n.Address, n.URL, n.Ports, n.Label = l.Host.Name, l.Agent, v.Address, a.pagesOf(v), l.Ports, l.Label
		if n.Pod = a.scheduler.Object(v.ID); n.Pod != "" {
			n.Agent = ""
		}
		n.Elastic, n.Revocable, n.Masters = l.Elastic, l.Grade != resource.Grade{}, v.AMs
		n.Fixed, n.Leased, n.Used, n.Cost = apiv1.SizeOf(l.Size), apiv1.SizeOf(v.Leased), apiv1.SizeOf(v.Used), costOf(l.Task.Total().Add(l.Executor.Total()))
	}
	return n
}

// pagesOf falls back on the launch, since the RM says nothing of a service, or while it is away.
func (a *API) pagesOf(v core.NodeView) string {
	scheme := a.NodeManagers.Scheme + "://"
	if v.Service {
		scheme = "http://"
	}
	if v.Web != "" {
		return scheme + v.Web
	}
	for _, property := range slices.Sorted(maps.Keys(v.Launch.Ports)) {
		if strings.HasSuffix(property, "webapp.address") && (v.Service || v.Address != "") {
			return scheme + net.JoinHostPort(v.Launch.Host.Name, strconv.Itoa(v.Launch.Ports[property]))
		}
	}
	return ""
}

func leaseOf(le core.LeaseView) apiv1.Lease {
	return apiv1.Lease{ID: le.ID, Node: le.Node, Size: apiv1.SizeOf(le.Size), Since: le.Since, Held: le.Held}
}
