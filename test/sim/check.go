package sim

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/rollout"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// patience bounds what should take a few seconds, plus the delays of a storm.
const patience = 20 * time.Second

// check holds the state against the promises, under their numbers in docs/architecture.md.
func (w *world) check() {
	for _, m := range w.machines {
		for _, n := range m.nodes {
			w.checkNode(n)
		}
	}
	stored := 0
	for _, n := range w.scheduler.store { // The order does not matter.
		if stands(&n) {
			stored++
		}
		if n.ReservedOn != "" {
			w.machine(n.ReservedOn).reservedAt = w.now
		}
	}
	w.manager.check()
	if s := w.scheduler; !w.rolledBack && stored != s.promised {
		w.require(false, "promise 4: the store does not hold the %d nodes that were promised", s.promised)
	}
}

func (w *world) checkNode(n *node) {
	granted, held := n.host.granted(n)
	if !granted.Covers(n.nm.running().Max(n.nm.limit)) {
		w.require(false, "promise 1: %s runs %v and may start %v, on %v", n.id, n.nm.running(), n.nm.limit, granted)
	}
	if !n.nm.running().IsZero() {
		n.busyAt = w.now
	}
	if granted.Sub(held) != n.profile && w.due(n.busyAt.Add(patience)) {
		w.require(false, "promise 2: %s holds %v for nothing", n.id, granted)
	}
}

func (w *world) checkPlan(plan core.Plan) {
	s := w.scheduler
	for _, accept := range plan.Accepts {
		for _, id := range accept.Offers {
			w.require(!s.rescinded[id], "offer %s is used although it was rescinded", id)
		}
	}
	for _, kill := range plan.Kills {
		wanted := func(n core.Node) bool { return n.ID == kill.ID && n.State != core.Stopping }
		w.require(!slices.ContainsFunc(s.core.Nodes(), wanted), "promise 4: %s is killed although it is wanted", kill.ID)
	}
	w.checkPolicies(plan)
	w.checkHarm(plan)
	if plan.Anchor == nil || !s.estimate.Expires.After(w.now) {
		return
	}
	unexplained, waits := 0, s.core.Waits()
	w.checkReasons(waits)
	for _, app := range s.estimate.Apps {
		for _, want := range app.Requests {
			unexplained += want.Count
		}
	}
	for _, wait := range waits {
		w.require(wait.Message != "" && wait.Reason != reason.None, "promise 5: %+v has no reason", wait)
		if wait.Kind == core.ForContainers {
			unexplained -= wait.Count
		}
	}
	if unexplained != 0 {
		w.require(false, "promise 5: %d containers wait without a reason", unexplained)
	}
}

func (w *world) checkPolicies(plan core.Plan) {
	s := w.scheduler
	settings := s.core.Settings()
	for _, accept := range plan.Accepts {
		w.require(!settings.Paused && !slices.Contains(settings.Cordoned, accept.Agent), "%s is launched in spite of a pause or a cordon", accept.Tasks[0].ID)
	}
	w.require(s.core.Autoscaled() <= s.config.Autoscale.Max, "there are more nodes than autoscale.max")
	for _, n := range plan.Save {
		if n.Launch != nil && !n.Adopted { // An old store has old constraints.
			w.require(n.Constraints.Allow(n.Launch.Host), "%s is on %s, against %v", n.ID, n.Launch.Agent, n.Constraints)
		}
	}
}

func (w *world) checkLaunch(t core.Task) {
	w.require(!w.launched[t.ID] || w.rolledBack, "%s is launched twice", t.ID)
	w.launched[t.ID] = true
	if stored, ok := w.scheduler.store[t.ID]; ok && task.IsNode(t.ID) && !w.rolledBack {
		w.require(stored.Launch != nil, "promise 4: %s is launched before that is recorded", t.ID)
	}
}

// unfinished names something that is still to be done, if there is anything.
func (w *world) unfinished() string {
	s := w.scheduler
	switch {
	case len(w.rm.apps) > 0:
		return w.rm.apps[0].id + " is not over"
	case s.core == nil || !s.subscribed || len(s.rounds.messages) > 0 || !w.rm.up():
		return "a part is away"
	case s.settings.Paused || len(s.settings.Cordoned) > 0 || s.settings.Rollout.State == rollout.Running:
		return fmt.Sprintf("the settings are %+v", s.settings)
	case s.core.Autoscaled() > 0:
		return "autoscaled nodes remain"
	case len(s.config.Services) != len(slices.DeleteFunc(s.core.Nodes(), func(n core.Node) bool { return !n.Service })):
		return "the service has too few or too many instances"
	}

	tasks, rest := w.manager.remains()
	if rest != "" {
		return rest
	}
	slices.Sort(tasks)
	if stored := slices.Sorted(maps.Keys(s.store)); !slices.Equal(tasks, stored) {
		return fmt.Sprintf("the store has %v, and the cluster %v", stored, tasks)
	}
	for _, id := range tasks {
		stored := s.store[id]
		if n := w.rm.node(stored.Address); stored.State != core.Running || !stored.Service && (n == nil || n.size != stored.Launch.Size) {
			return fmt.Sprintf("%s is %s, and at the RM it is %+v", id, stored.State, n)
		}
	}
	return ""
}
