package core

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/placement"
	"github.com/bobbin-project/bobbin/internal/resource"
	"github.com/bobbin-project/bobbin/internal/scenario"
	"github.com/bobbin-project/bobbin/internal/task"
)

// script plays everything around the core. The core plans at the end of each block,
// and at "plan". Sizes are cpus/MB; a node's overhead is 0.5/512, its executor's 0.5/64.
//
//	config [max=4/4096] [nodemax=2/2048] [ratio=500] [executor=1/128] [port=80]
//	node a [profile]           start a running node on agent a, and print nothing
//	subscribe | disconnect | removed | restart
//	flexup zero 2 [rack=a] | flexdown zero 1 [rack=a] [force]
//	offer a 4/4096 [yarn=1/512] [ports=0] [down=1h]     offers are o1, o2, ...; agent a has the attribute rack=a
//	notice i1 a 1h             an inverse offer: the agent goes down in an hour
//	rescind o1
//	census a 8/8192 4/4096     its total, and what is free
//	update nm.zero.1|lease.2 staging|running|killing|unreachable|ended [used|rejected] [at=a]
//	demand [for=1m] [app:2x1/1024 ...] [a=1/1024[+1/1024] ...]     a new estimate: requests of applications
//	                           that have ten containers, and what is allocated and free on each node
//	app job has=1 [using=1/1024] [am=a] [queue=q] [inactive] [2x1/1024 [master] [on=a,a] [racks=/b] [strict] [label=gpu] [other=gpu]]
//	                           one more application in that estimate; node a is in rack /a
//	waits                      plan, and print the reasons
//	wait 2s
type script struct {
	*Core
	now         time.Time
	config      Config
	store       map[string][]byte
	ids, offers int
	leases      map[string]string // ID by short name
	room        resource.Amount
	estimate    Estimate
	out         []string
}

func TestScenarios(t *testing.T) {
	scenario.Run(t, func() scenario.Machine {
		s := &script{now: scenario.Start, store: map[string][]byte{}, leases: map[string]string{}}
		s.config = Config{
			Profiles: map[string]Profile{
				"zero":  {Elastic: true},
				"small": {Size: resource.Of(2, 2048)},
				"gpu":   {Elastic: true, Label: "gpu"},
			},
			NodeManager:        resource.Of(0.5, 512),
			Executor:           resource.Of(0.5, 64),
			Ports:              map[string]int{"address": 0},
			MaxLeased:          resource.Of(1000, 1<<20),
			MaxLeasedPerNode:   resource.Of(1000, 1<<20),
			LargestContainer:   resource.Of(4, 8192),
			MilliCPUPerVCore:   1000,
			IdleTimeout:        5 * time.Second,
			UnreachableTimeout: 2 * time.Minute,
			DrainTimeout:       time.Minute,
			NewID:              func() string { s.ids++; return fmt.Sprint(s.ids) },
		}
		s.Core = New(s.config, nil)
		return func(t *testing.T, commands []scenario.Command) []string {
			s.out = nil
			for _, c := range commands {
				s.run(t, c)
			}
			s.print(t, s.Plan(s.now))
			return s.out
		}
	})
}

func (s *script) printf(format string, args ...any) {
	s.out = append(s.out, fmt.Sprintf(format, args...))
}

func (s *script) run(t *testing.T, c scenario.Command) {
	switch c.Verb {
	case "config":
		s.configure(c)
	case "node":
		s.startNode(t, c.Words[0], append(c.Words, "zero")[1])
	case "subscribe":
		s.Subscribed(s.now)
	case "disconnect":
		s.Disconnected()
	case "removed":
		s.Removed(s.now)
	case "restart":
		var nodes []Node
		for _, encoded := range s.store {
			nodes = append(nodes, Node{})
			require.NoError(t, json.Unmarshal(encoded, &nodes[len(nodes)-1]))
		}
		s.Core = New(s.config, nodes)
	case "flexup", "flexdown":
		s.flex(t, c)
	case "offer":
		s.offer(c)
	case "rescind":
		s.Rescind(c.Words[0])
	case "update":
		states := map[string]TaskState{"staging": TaskStaging, "running": TaskRunning, "killing": TaskKilling, "unreachable": TaskUnreachable, "ended": TaskEnded}
		s.Update(s.now, Update{
			ID: cmp.Or(s.leases[c.Words[0]], c.Words[0]), State: states[c.Words[1]],
			Message: "why", Address: c.Value("at"), Used: slices.Contains(c.Words, "used"), Rejected: slices.Contains(c.Words, "rejected"),
		})
	case "demand":
		s.demand(c)
	case "app":
		s.app(c)
	case "notice":
		s.InverseOffer(InverseOffer{ID: c.Words[0], Agent: c.Words[1], Window: Window{Start: s.now.Add(c.Duration(c.Words[2]))}})
	case "census":
		s.Survey(s.now.Add(time.Nanosecond), []Census{{Agent: c.Words[0], Total: c.Amount(c.Words[1]), Free: c.Amount(c.Words[2])}})
	case "waits":
		s.print(t, s.Plan(s.now))
		for _, w := range s.Waits() {
			s.printf("%s: %d x %s %s", w.App, w.Count, scenario.Short(w.Size), w.Reason)
		}
	case "wait":
		s.now = s.now.Add(c.Duration(c.Words[0]))
	case "plan":
		s.print(t, s.Plan(s.now))
	default:
		t.Fatalf("unknown command %q", c.Verb)
	}
}

func (s *script) configure(c scenario.Command) {
	if v := c.Value("max"); v != "" {
		s.config.MaxLeased = c.Amount(v)
	}
	if v := c.Value("nodemax"); v != "" {
		s.config.MaxLeasedPerNode = c.Amount(v)
	}
	if v := c.Value("ratio"); v != "" {
		s.config.MilliCPUPerVCore = int64(c.Int(v))
	}
	if v := c.Value("executor"); v != "" {
		s.config.Executor = c.Amount(v)
	}
	if v := c.Value("port"); v != "" {
		s.config.Ports["shuffle"] = c.Int(v)
	}
	s.Core.config = s.config
}

func (s *script) startNode(t *testing.T, agent, profile string) {
	if !s.session.subscribed {
		s.Subscribed(s.now.Add(-settleTime))
	}
	require.NoError(t, s.FlexUp(Flex{Profile: profile, Count: 1}))
	exactly := s.config.Profiles[profile].Size.Add(s.config.NodeManager).Add(s.config.Executor)
	s.Offer(s.now, Offer{Agent: agent, Host: hostOf(agent), Pool: resource.Pool{{Origin: "*", Amount: exactly, Ports: []resource.PortRange{{First: 100, Last: 100}}}}})
	s.print(t, s.Plan(s.now))
	s.Update(s.now, Update{ID: s.nodes[len(s.nodes)-1].ID, State: TaskRunning, Address: agent + ":1"})
	s.print(t, s.Plan(s.now))
	s.out = nil
}

func hostOf(agent string) placement.Host {
	return placement.Host{Name: agent, Attributes: map[string][]string{"rack": {agent}}}
}

func (s *script) flex(t *testing.T, c scenario.Command) {
	flex := Flex{Profile: c.Words[0], Count: c.Int(c.Words[1]), Force: slices.Contains(c.Words, "force")}
	if rack := c.Value("rack"); rack != "" {
		constraint, err := placement.ParseConstraint("rack LIKE " + rack)
		require.NoError(t, err)
		flex.Constraints = placement.Constraints{constraint}
	}
	var err error
	if c.Verb == "flexup" {
		err = s.FlexUp(flex)
	} else {
		var removed int
		removed, err = s.FlexDown(s.now, flex)
		s.printf("removed %d", removed)
	}
	if err != nil {
		s.printf("refused: %v", err)
	}
}

func (s *script) offer(c scenario.Command) {
	s.offers++
	share := resource.Share{Origin: "*", Amount: c.Amount(c.Words[1])}
	if n := c.Int(cmp.Or(c.Value("ports"), "1")); n > 0 {
		share.Ports = []resource.PortRange{{First: 100, Last: 99 + n}}
	}
	pool := resource.Pool{share}
	if v := c.Value("yarn"); v != "" {
		pool = pool.With(resource.Share{Origin: "yarn", Reserved: true, Amount: c.Amount(v)})
	}
	offer := Offer{ID: fmt.Sprint("o", s.offers), Agent: c.Words[0], Host: hostOf(c.Words[0]), Pool: pool}
	if v := c.Value("down"); v != "" {
		offer.Window.Start = s.now.Add(c.Duration(v))
	}
	s.Offer(s.now, offer)
}

func wantOf(c scenario.Command, text string) Want {
	count, size, _ := strings.Cut(text, "x")
	return Want{Count: c.Int(count), Size: c.Amount(size)}
}

func (s *script) demand(c scenario.Command) {
	e := Estimate{Source: "yarn", Taken: s.now, Expires: s.now.Add(c.Duration(cmp.Or(c.Value("for"), "1m")))}
	for _, word := range c.Words {
		if host, sizes, ok := strings.Cut(word, "="); host == "for" {
			continue
		} else if ok {
			used, free, _ := strings.Cut(sizes, "+")
			usage := Usage{Address: host + ":1", Rack: "/" + host[:1], Used: c.Amount(used), Free: c.Amount(cmp.Or(free, "0/0"))}
			if n := s.hosts()[host]; n != nil {
				usage.Label = n.Launch.Label
			}
			e.Nodes = append(e.Nodes, usage)
			continue
		}
		id, want, _ := strings.Cut(word, ":")
		if len(e.Apps) == 0 || e.Apps[len(e.Apps)-1].ID != id {
			e.Apps = append(e.Apps, App{ID: id, Containers: 10})
		}
		app := &e.Apps[len(e.Apps)-1]
		app.Wants = append(app.Wants, wantOf(c, want))
	}
	s.estimate = e
	s.Estimate(e)
}

func (s *script) app(c scenario.Command) {
	is := func(word string) bool { return slices.Contains(c.Words, word) }
	tally := func(key string) map[string]int {
		counts := map[string]int{}
		for _, name := range strings.FieldsFunc(c.Value(key), func(r rune) bool { return r == ',' }) {
			counts[name]++
		}
		return counts
	}
	app := App{ID: c.Words[0], Queue: c.Value("queue"), Containers: c.Int(c.Value("has")), Allocated: c.Amount(cmp.Or(c.Value("using"), "0/0")), Inactive: is("inactive")}
	if host := c.Value("am"); host != "" {
		app.MasterNode = host + ":1"
	}
	for _, word := range c.Words {
		if word[0] >= '0' && word[0] <= '9' {
			want := wantOf(c, word)
			want.Master, want.Strict, want.Label, want.Other = is("master"), is("strict"), c.Value("label"), c.Value("other")
			want.Hosts, want.Racks = tally("on"), tally("racks")
			app.Wants = append(app.Wants, want)
		}
	}
	s.estimate.Apps = append(s.estimate.Apps, app)
	s.Estimate(s.estimate)
}

func (s *script) short(id string) string {
	lease, ok := task.ParseLease(id)
	if !ok {
		return id
	}
	s.leases["lease."+lease.Nonce] = id
	return "lease." + lease.Nonce
}

func describe(pool resource.Pool) string {
	var words []string
	for _, share := range pool {
		word := share.Origin + "=" + scenario.Short(share.Amount)
		for _, ports := range share.Ports {
			word += fmt.Sprint(":", ports.First)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (s *script) print(t *testing.T, plan Plan) {
	for _, node := range plan.Save {
		encoded, err := json.Marshal(node)
		require.NoError(t, err)
		s.store[node.ID] = encoded
		s.printf("save %s %s", node.ID, node.State)
	}
	for _, id := range plan.Forget {
		delete(s.store, id)
		s.printf("forget %s", id)
	}
	if plan.Reconcile || len(plan.Verify) > 0 {
		line := "ask about"
		if plan.Reconcile {
			line = "reconcile"
		}
		for _, ref := range plan.Verify {
			line += " " + s.short(ref.ID)
		}
		s.printf("%s", line)
	}
	for _, kill := range plan.Kills {
		s.printf("kill %s within %v", s.short(kill.ID), kill.Grace)
	}
	for _, accept := range plan.Accepts {
		s.printf("accept %s %v", accept.Agent, accept.Offers)
		for _, launched := range accept.Tasks {
			s.printf("  %s %s, executor %s", s.short(launched.ID), describe(launched.Resources), describe(launched.Node.Launch.Executor))
		}
	}
	flags := map[string]bool{
		fmt.Sprint("decline ", plan.Declines):      len(plan.Declines) > 0,
		fmt.Sprint("concede ", plan.Concede):       len(plan.Concede) > 0,
		"revive":                                   plan.Revive,
		"suppress":                                 plan.Suppress,
		fmt.Sprint("unregister ", plan.Unregister): len(plan.Unregister) > 0,
	}
	for _, line := range slices.Sorted(maps.Keys(flags)) {
		if flags[line] {
			s.printf("%s", line)
		}
	}
	if plan.Room != nil && *plan.Room != s.room {
		s.room = *plan.Room
		s.printf("anchor %s", scenario.Short(s.room))
	}
	for _, note := range plan.Notes {
		if note.Warning || strings.Contains(note.Text, "waits") {
			s.printf("log: %s", note.Text)
		}
	}
}
