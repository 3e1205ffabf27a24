package sim

import (
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/autoscale"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

const serviceName = "history"

func newConfig(w *world) core.Config {
	config := core.Config{
		Profiles: map[string]core.Profile{
			"zero":   {Elastic: true},
			"base":   {Elastic: true, Size: smallest},
			"urgent": {Elastic: true, Priority: 1},
			"spot":   {Elastic: true, Grade: revocable},
		},
		Executors:          map[string]core.Executor{"": {NodeManager: overhead}, "next": {NodeManager: overhead}},
		MilliCPUPerVCore:   1000,
		MaxLeased:          pick(w, []resource.Amount{agentRoom, resource.Of(100, 1<<20)}),
		MaxLeasedPerNode:   resource.Of(100, 1<<20),
		LargestContainer:   resource.Of(4, 8192),
		Lease:              task.LeaseData{IdleTimeout: 5 * time.Second, Linger: pick(w, []time.Duration{0, 0, 2 * time.Second}), MaxAge: 20 * time.Second},
		DrainTimeout:       20 * time.Second,
		UnreachableTimeout: 8 * time.Second,
		NewID:              func() string { return w.name("") },
	}
	if w.policies && w.IntN(2) == 0 {
		config.Services = map[string]core.Service{serviceName: {Size: serviceSize, Priority: 2, Initial: 1}}
	}
	if w.policies && w.IntN(2) == 0 {
		config.Autoscale = autoscale.Config{Profile: w.anyProfile("zero"), Max: len(w.machines), IdleTimeout: 5 * time.Second}
	}
	return config
}

// anyProfile may add one with a fixed size. An AM on that cannot be made to give way, so
// there, as on a static cluster, only YARN's limit keeps AMs from blocking each other.
func (w *world) anyProfile(among ...string) string {
	if w.rm.oneAM {
		among = append(among, "base")
	}
	return pick(w, among)
}

// request makes one of an operator's. The number of nodes that it adds or removes is
// promised once the round is stored.
func (s *scheduler) request(what string, do func() (core.Change, error)) {
	before := standing(s.core.Nodes())
	change, err := do()
	s.w.consent(change.Removed)
	s.w.logf("%s (%v)", what, err)
	s.next.flexed += standing(s.core.Nodes()) - before
}

func (s *scheduler) flexBy(flex core.Flex) {
	s.request("flex "+flex.Profile, func() (core.Change, error) {
		change, err := s.core.Flex(s.w.now, flex)
		s.w.require(err == nil, "a flex is refused")
		return change, err
	})
}

// flex keeps the number of nodes between one and that of the machines.
func (s *scheduler) flex() {
	w := s.w
	switch count := standing(s.core.Nodes()); {
	case count < len(w.machines) && w.IntN(3) > 0:
		s.flexBy(core.Flex{Profile: w.anyProfile("zero"), By: 1})
	case count > 1:
		s.flexBy(core.Flex{Profile: w.anyProfile("zero"), By: -1, Force: w.IntN(3) == 0})
	}
}

// meddle uses one of the policies.
func (s *scheduler) meddle() {
	w, host := s.w, pick(s.w, s.w.machines).id
	switch w.IntN(8) {
	case 0:
		constraints, _ := placement.ParseConstraints([]string{pick(w, []string{"hostname UNIQUE", "hostname GROUP_BY", "hostname UNLIKE " + host})})
		s.flexBy(core.Flex{Profile: "zero", By: 1, Constraints: constraints, Prefer: []string{host}})
	case 1:
		s.flexBy(core.Flex{Profile: "urgent", By: 1})
	case 2:
		s.flexBy(core.Flex{Profile: "spot", By: 1})
	case 3:
		s.request("rollout", func() (core.Change, error) {
			return s.core.Restart(w.now, core.Restart{Executor: pick(w, []string{"", "next"}), All: w.IntN(2) == 0, Batch: 1 + w.IntN(2)})
		})
	case 4:
		s.core.Pause(!s.core.Settings().Paused)
	case 5:
		_, _ = s.core.Cordon(host) // That is refused only beyond thousands.
	case 6:
		if w.rm.oneAM { // Held room is like a fixed size.
			holds := []core.Hold{{Size: smallest, Count: 1 + w.IntN(3)}}
			w.logf("estimate of %v", holds)
			_ = s.core.Post(core.Posted{Source: "night", Updated: w.now, Expires: w.within(storm), Holds: holds}) // That is refused only beyond a hundred sources.
		}
	case 7:
		s.reload(func(config *core.Config) {
			executor, urgent := config.Executors[""], config.Profiles["urgent"]
			executor.Digest, urgent.Priority = w.name("digest"), w.IntN(3)
			config.Executors[""], config.Profiles["urgent"] = executor, urgent
			config.Autoscale.Constraints, _ = placement.ParseConstraints([]string{"hostname LIKE " + pick(w, []string{host, "misspelt"})})
		})
	}
}

func (s *scheduler) reload(edit func(*core.Config)) {
	s.config.Executors, s.config.Profiles = maps.Clone(s.config.Executors), maps.Clone(s.config.Profiles)
	edit(&s.config)
	s.w.logf("reload")
	s.core.Reconfigure(s.config)
}

// tidy is the operator in the calm, who lifts what would hold jobs back, and withdraws the
// nodes that can never start. One that could evict another is not among those.
func (s *scheduler) tidy() {
	s.core.Pause(false)
	if s.config.Autoscale.Constraints != nil {
		s.reload(func(config *core.Config) { config.Autoscale.Constraints = nil })
	}
	for _, a := range s.w.machines {
		s.core.Uncordon(a.id)
	}
	records := s.core.Nodes()
	var nodes []core.NodeView
	if slices.ContainsFunc(records, func(n core.Node) bool { return n.State == core.Pending }) { // Their views are dear.
		nodes = s.core.Describe(records)
	}
	s.mend(records)
	for _, n := range nodes {
		if n.State != core.Pending || n.Auto && n.Replaces == "" || n.Service || !n.Wait.Reason.Stuck() || !s.w.due(s.w.start.Add(storm+patience)) {
			continue
		}
		if !slices.ContainsFunc(nodes, func(other core.NodeView) bool {
			return other.Launch != nil && other.Priority < n.Priority && other.Profile != n.Profile && other.Launch.Grade != revocable
		}) {
			s.request("withdraw "+n.ID, func() (core.Change, error) { return s.core.Drain(s.w.now, core.Drain{ID: n.ID}) })
		}
	}
	if s.config.Autoscale.Profile == "" && standing(s.core.Nodes()) == 0 {
		s.flexBy(core.Flex{Profile: "zero", By: 1})
	}
}

// mend does what the reasons adopted, draining and am-deadlock ask of the operator.
func (s *scheduler) mend(nodes []core.Node) {
	w := s.w
	for _, n := range nodes {
		if n.Adopted && n.State != core.Stopping && w.IntN(5) == 0 {
			s.request("drain "+n.ID, func() (core.Change, error) { return s.core.Drain(w.now, core.Drain{ID: n.ID}) })
		}
	}
	// An AM on a node that came back may keep the very room that its tasks need.
	for _, n := range nodes {
		if there := w.nodeAt(n.Address); n.Cause == core.CauseUnreachable && n.NoDeadline && there != nil && there.killing && w.due(w.start.Add(calm/2)) {
			s.request("drain "+n.ID, func() (core.Change, error) { return s.core.Drain(w.now, core.Drain{ID: n.ID, Force: true}) })
		}
	}
	if len(s.config.Services) > 0 && w.rolledBack {
		s.flexBy(core.Flex{Profile: serviceName, Service: true, To: new(1)})
	}
	if slices.ContainsFunc(s.core.Waits(), func(wait core.Wait) bool { return wait.Reason == reason.AMDeadlock }) && len(w.rm.apps) > 0 {
		w.rm.finish(w.rm.apps[len(w.rm.apps)-1])
	}
}

// stands reports whether an operator has asked for the node, and not removed it.
func stands(n *core.Node) bool { return n.State != core.Stopping && !n.Auto && !n.Service }

func standing(nodes []core.Node) int {
	return len(slices.DeleteFunc(nodes, func(n core.Node) bool { return !stands(&n) }))
}
