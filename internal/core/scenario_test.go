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
//	config [max=4/4096] [executor=1/128] [port=80]    for this core and those after a restart
//	node a [profile]           start a running node on agent a, and print nothing
//	subscribe | disconnect | removed | restart
//	flexup zero 2 [rack=a] | flexdown zero 1 [rack=a]
//	offer a 4/4096 [yarn=1/512] [ports=0]     offers are o1, o2, ...; agent a has the attribute rack=a
//	rescind o1
//	update nm.zero.1|lease.2 staging|running|killing|ended [used] [at=a]
//	demand [app:2x1/1024[:blocked] ...] [a=1/1024 ...]     and what is allocated on each node
//	wait 2s
type script struct {
	*Core
	now         time.Time
	config      Config
	store       map[string][]byte
	ids, offers int
	leases      map[string]string // ID by short name
	room        resource.Amount
	out         []string
}

func TestScenarios(t *testing.T) {
	scenario.Run(t, func() scenario.Machine {
		s := &script{now: scenario.Start, store: map[string][]byte{}, leases: map[string]string{}}
		s.config = Config{
			Profiles: map[string]Profile{
				"zero":  {Elastic: true},
				"small": {Size: resource.Of(2, 2048)},
				"both":  {Size: resource.Of(1, 1024), Elastic: true},
			},
			NodeManager:  resource.Of(0.5, 512),
			Executor:     resource.Of(0.5, 64),
			Ports:        map[string]int{"address": 0},
			MaxLeased:    resource.Of(1000, 1<<20),
			DrainTimeout: time.Minute,
			NewID:        func() string { s.ids++; return fmt.Sprint(s.ids) },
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
		states := map[string]TaskState{"staging": TaskStaging, "running": TaskRunning, "killing": TaskKilling, "ended": TaskEnded}
		s.Update(s.now, Update{
			ID: cmp.Or(s.leases[c.Words[0]], c.Words[0]), State: states[c.Words[1]],
			Message: "why", Address: c.Value("at"), Used: slices.Contains(c.Words, "used"),
		})
	case "demand":
		s.demand(c)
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
	s.Update(s.now, Update{ID: s.nodes[len(s.nodes)-1].ID, State: TaskRunning, Address: agent})
	s.print(t, s.Plan(s.now))
	s.out = nil
}

func hostOf(agent string) placement.Host {
	return placement.Host{Name: agent, Attributes: map[string][]string{"rack": {agent}}}
}

func (s *script) flex(t *testing.T, c scenario.Command) {
	flex := Flex{Profile: c.Words[0], Count: c.Int(c.Words[1])}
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
	s.Offer(s.now, Offer{ID: fmt.Sprint("o", s.offers), Agent: c.Words[0], Host: hostOf(c.Words[0]), Pool: pool})
}

func (s *script) demand(c scenario.Command) {
	e := Estimate{Source: "yarn", Taken: s.now, Expires: s.now.Add(10 * time.Second), Used: map[string]resource.Amount{}}
	for _, word := range c.Words {
		if node, used, ok := strings.Cut(word, "="); ok {
			e.Used[node] = c.Amount(used)
			continue
		}
		parts := strings.Split(word, ":")
		count, size, _ := strings.Cut(parts[1], "x")
		e.Wants = append(e.Wants, Want{App: parts[0], Count: c.Int(count), Size: c.Amount(size), Blocked: len(parts) > 2})
	}
	s.Estimate(e)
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
	if plan.Reconcile {
		line := "reconcile"
		for _, ref := range plan.Verify {
			line += " " + s.short(ref.ID)
		}
		s.printf("%s", line)
	}
	for _, kill := range plan.Kills {
		s.printf("kill %s within %v", kill.ID, kill.Grace)
	}
	for _, accept := range plan.Accepts {
		s.printf("accept %s %v", accept.Agent, accept.Offers)
		for _, launched := range accept.Tasks {
			s.printf("  %s %s, executor %s", s.short(launched.ID), describe(launched.Resources), describe(launched.Node.Launch.Executor))
		}
	}
	flags := map[string]bool{
		fmt.Sprint("decline ", plan.Declines):      len(plan.Declines) > 0,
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
