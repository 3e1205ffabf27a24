package api

import (
	"context"
	"errors"
	"slices"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// An order is a request that adds or removes nodes, and so has a dry run.
type order struct {
	// terms are all that the request says, but for what shows in the nodes that it adds and
	// removes. A plan holds only for the same terms.
	terms string
	// chooses means that the core picks the nodes to remove by their load, which keeps
	// changing. A plan then names them, so that run can be told to take those first.
	chooses bool
	// stopsEach means that the nodes are picked by what each has to lose, and then get no
	// time to finish. A plan then holds each to its own stake, and not only to the highest.
	stopsEach bool
	// onlyLists means that run never changes the core, and so needs no store.
	onlyLists bool
	run       func(c *core.Core, dryRun bool, first map[int64]bool) (core.Change, error)
}

// carryOut answers an order with its dry run, or with what it has done.
func (a *API) carryOut(ctx context.Context, preview apiv1.Preview, o order) (none apiv1.Change, err error) {
	var shown *plan
	if preview.Plan != nil {
		if shown, err = parsePlan(*preview.Plan); err != nil {
			return none, err
		}
	}
	// Only a NodeManager knows whose output it holds, and the loop cannot wait for one. So
	// they are asked once more before the change, unless the plan has shown the worst already.
	if preview.DryRun || shown != nil && slices.ContainsFunc(shown.stakes, func(s stake) bool { return s < anything }) {
		change, err := a.dryRun(ctx, o, shown)
		if preview.DryRun || err != nil {
			return change, err
		}
	}

	way := a.scheduler.Do
	if o.onlyLists {
		way = a.scheduler.Read
	}
	// The check and the change share one turn of the loop, so nothing comes between them.
	return ask(ctx, way, func(c *core.Core) (apiv1.Change, error) {
		if shown != nil {
			if _, err := a.rehearse(c, o, shown); err != nil {
				return none, err
			}
		}
		change, err := o.run(c, false, shown.first())
		return a.changeOf(c, change), err
	})
}

// dryRun is a read, and so needs no store. It refuses if it differs from the plan shown, which may be nil.
func (a *API) dryRun(ctx context.Context, o order, shown *plan) (none apiv1.Change, err error) {
	r, err := ask(ctx, a.scheduler.Read, func(c *core.Core) (rehearsal, error) { return a.rehearse(c, o, shown) })
	if err != nil {
		return none, err
	}
	r.change.Hit = hitsOf(r.change.Removed, a.findLosses(ctx, r.change.Removed, r.listed), r.amNodes)
	r.plan.stakes = stakesOf(o, r.change.Removed)
	r.change.DryRun, r.change.Plan = true, r.plan.String()
	return r.change, shown.covers(r.plan)
}

// A rehearsal is a dry run as far as the core knows, without the word of the NodeManagers.
type rehearsal struct {
	change apiv1.Change
	plan   plan
	listed map[string]bool // It says, by ID, whether the RM lists a node that is removed.
	// amNodes has, by application, the address of the node with its ApplicationMaster.
	amNodes map[string]string
}

// rehearse refuses what the plan shown does not cover.
func (a *API) rehearse(c *core.Core, o order, shown *plan) (r rehearsal, err error) {
	change, err := o.run(c, true, shown.first())
	if refusal, ok := errors.AsType[*core.Refusal](err); ok && shown != nil {
		err = stale(refusal.Cause)
	}
	if err != nil {
		return r, err
	}
	r = rehearsal{a.changeOf(c, change), planOf(c, o, change), map[string]bool{}, c.AMNodes()}
	for _, view := range c.Describe(change.Removed) {
		r.listed[view.ID] = view.Web != ""
	}
	r.plan.stakes = stakesOf(o, r.change.Removed)
	return r, shown.covers(r.plan)
}

func (a *API) changeOf(c *core.Core, change core.Change) apiv1.Change {
	nodes := each(c.Describe(slices.Concat(change.Added, change.Removed)), a.nodeOf)
	answer := apiv1.Change{Added: nodes[:len(change.Added)], Removed: nodes[len(change.Added):], Hosts: listed(change.Hosts), Warnings: listed(change.Warnings)}
	if len(change.Upgraded) > 0 {
		answer.Upgraded = each(c.Describe(change.Upgraded), a.nodeOf)
	}
	if len(change.Evicted) > 0 {
		answer.Evicted = each(c.Describe(change.Evicted), a.nodeOf)
	}
	outranked := func(n core.Node) bool { return n.Launch != nil && n.Launch.Priority < answer.Added[0].Priority }
	if len(answer.Added) > len(answer.Hosts) && slices.ContainsFunc(c.Nodes(), outranked) {
		answer.Warnings = append(answer.Warnings, "where there is no room, nodes of lower priority are evicted to make some")
	}
	return answer
}
