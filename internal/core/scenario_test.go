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

	"github.com/bobbin-project/bobbin/internal/core/affinity"
	"github.com/bobbin-project/bobbin/internal/core/limit"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/test/kit/scenario"
)

// script plays everything around the core. The core plans at the end of each block,
// and at "plan". Sizes are cpus/MB[/type~count]; a node's overhead is 0.5/512, its executor's 0.5/64.
//
//	config [max=4/4096] [nodemax=2/2048] [ratio=500] [executor=1/128] [port=80] [binary=v2 [served]] [memoryonly] [leasable=licence] [own=0/0/seat~2]
//	profile big 4/4096 [elastic] [priority=1] [perhost=2] [label=spot] [revocable[=cpus]] [executor=new]
//	service jhs 1/1024 [priority=1] [max=2] | unconfigure big
//	autoscale zero min=0 max=2         nodes may idle for a minute
//	node a [profile]           start a running node on agent a, and print nothing
//	subscribe | disconnect | removed | restart | backup | restore     restore puts the backup in the store's place
//	flexup|flexdown|scale zero 2 [rack=a] [where=rack:MAX_PER:2] [prefer=b,c] [executor=new] [force] [dry]
//	drain nm.zero.1 [replace] [force] | cordon a | uncordon a | pause | resume | teardown [cancel]
//	rollout [all] [batch=2] [executor=new] [profile=zero] [inplace] [cancel]
//	estimate night 2x1/1024 [for=1h] [posted]
//	offer a 4/4096 [yarn=1/512] [revocable=4/0] [ports=0] [down=1h]     offers are o1, o2, ...; agents a and a2 have rack=a
//	rescind o1
//	census a 8/8192 4/4096 [away] [promised=1/1024] [bars=tainted [only=new]]     its total, what is free, and why it
//	                           bars the templates of all executors, or of one
//	quota 2/2048|none          a census with that quota, which later ones repeat
//	update nm.zero.1|lease.2 staging|running|killing|unreachable|ended [ungranted|used|rejected|revoked|excluded] [at=a] [beat=1s] [agent=a]
//	                           [upgradable] [binary=v2] [failed=ATTEMPT] [refusal=quota] [most=2/2048]
//	answer output a|attempt job|excluded a|dead a yes|no|unknown
//	demand [for=1m] [lag=1s] [app:2x1/1024 ...] [a=1/1024[+1/1024] ...] [shared=spot] [silent=a] [leaving=a] [sick=a]     a new estimate: requests of applications
//	                           that have ten containers, and what is allocated and free on each node
//	app job has=1 [using=1/1024] [am=a] [queue=q] [inactive] [2x1/1024 [master] [on=a,a] [racks=/b] [strict] [label=gpu]]
//	    [tags=zk] [rule=notin,node,zk] [maps] [reserved=8192]
//	                           one more application in that estimate, or more requests of the last; node a is in rack /a
//	tagged a zk zk web         the tags of the containers on that node, in that estimate
//	backlog a 1/1024 job 1/512 1/512     on that node so much runs, and containers of those sizes wait
//	blacklist job a /b         the answer to that question
//	queues q used=2/2048 [max=2/2048] [user=2/2048] [ams=1/1024] [apps=1]     the answer to that one: its one user has all that is used
//	waits [figures]            plan, and print the reasons. Those of containers have their messages only with figures
//	want                       plan, and print what it asks the cluster for
//	nodes                      plan, and print the nodes
//	wait 2s
type script struct {
	*Core
	now         time.Time
	config      Config
	store       map[string][]byte
	settings    []byte
	restore     func()
	agents      []AgentRoom
	quota       *resource.Amount
	ids, offers int
	leases      map[string]string // ID by short name
	room        map[string]resource.Amount
	container   resource.Amount
	largest     resource.Counts
	estimate    Estimate
	out         []string
}

var topics = []string{HasOutput: "output", HasAttemptLeft: "attempt", IsExcluded: "excluded", IsDead: "dead", Blacklist: "blacklist", Queues: "queues"}

func TestScenarios(t *testing.T) {
	scenario.Run(t, func() scenario.Machine {
		s := &script{now: scenario.Start, store: map[string][]byte{}, leases: map[string]string{}, settings: []byte("{}")}
		executor := Executor{Own: resource.Of(0.5, 64), NodeManager: resource.Of(0.5, 512), Data: task.NodeData{Ports: map[string]int{"address": 0}}}
		s.config = Config{
			Profiles: map[string]Profile{
				"zero":  {Executor: "default", Elastic: true},
				"small": {Executor: "default", Size: resource.Of(2, 2048)},
				"gpu":   {Executor: "default", Elastic: true, Label: "gpu"},
			},
			Services:           map[string]Service{},
			Executors:          map[string]Executor{"default": executor, "new": executor},
			MaxLeased:          resource.Of(1000, 1<<20),
			MaxLeasedPerNode:   resource.Of(1000, 1<<20),
			SmallestContainer:  resource.Of(1, 512),
			LargestContainer:   resource.Of(4, 8192),
			MilliCPUPerVCore:   1000,
			Lease:              task.LeaseData{IdleTimeout: 5 * time.Second},
			UnreachableTimeout: 2 * time.Minute,
			DrainTimeout:       time.Minute,
			NewID:              func() string { s.ids++; return fmt.Sprint(s.ids) },
		}
		for name := range s.config.Executors {
			executor.Template = []byte(name)
			s.config.Executors[name] = executor
		}
		s.Core = New(s.config, nil, Settings{})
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
	case "config", "profile", "service", "unconfigure", "autoscale":
		s.configure(t, c)
	case "node":
		s.startNode(t, c.Words[0], append(c.Words, "zero")[1])
	case "subscribe":
		s.Handle(s.now, Connected{})
	case "disconnect":
		s.Handle(s.now, Disconnected{})
	case "removed":
		s.Handle(s.now, Removed{})
	case "restart":
		var nodes []Node
		for _, encoded := range s.store {
			nodes = append(nodes, Node{})
			require.NoError(t, json.Unmarshal(encoded, &nodes[len(nodes)-1]))
		}
		var settings Settings
		require.NoError(t, json.Unmarshal(s.settings, &settings))
		s.Core = New(s.config, nodes, settings)
	case "backup":
		s.print(t, s.Plan(s.now))
		store, settings := maps.Clone(s.store), s.settings
		s.restore = func() { s.store, s.settings = store, settings }
	case "restore":
		s.print(t, s.Plan(s.now))
		s.restore()
	case "answer":
		verdicts := map[string]Verdict{"yes": Yes, "no": No, "unknown": Unknown}
		s.Answer(Question{Topic(slices.Index(topics, c.Words[0])), c.Words[1]}, Answer{Verdict: verdicts[c.Words[2]], Container: "am-of-" + c.Words[1]})
	case "queues":
		s.Answer(Question{Topic: Queues}, Answer{Verdict: Yes, Queues: queuesOf(c)})
	case "offer":
		s.offer(c)
	case "rescind":
		s.Handle(s.now, Rescind{c.Words[0]})
	case "update":
		states := map[string]TaskState{"staging": TaskStaging, "running": TaskRunning, "killing": TaskKilling, "unreachable": TaskUnreachable, "ended": TaskEnded}
		s.Handle(s.now, Status{
			ID: cmp.Or(s.leases[c.Words[0]], c.Words[0]), State: states[c.Words[1]],
			Message: "why", Address: c.Value("at"), Used: slices.Contains(c.Words, "used"), Rejected: slices.Contains(c.Words, "rejected"),
			Revoked: slices.Contains(c.Words, "revoked"), Excluded: slices.Contains(c.Words, "excluded"), Agent: c.Value("agent"),
			HeartbeatInterval: c.Duration(cmp.Or(c.Value("beat"), "0s")),
			Upgradable:        slices.Contains(c.Words, "upgradable"), Binary: markOf(c.Value("binary")), FailedUpgrade: c.Value("failed"),
			Ungranted: slices.Contains(c.Words, "ungranted"),
			Refusal:   reasonOf(t, c.Value("refusal")), MostLeased: limitOf(c, cmp.Or(c.Value("most"), "none")),
		})
	case "demand":
		s.demand(c)
	case "tagged":
		i := slices.IndexFunc(s.estimate.Nodes, func(u Usage) bool { return u.host() == c.Words[0] })
		s.estimate.Nodes[i].Tags = map[string]int{}
		for _, tag := range c.Words[1:] {
			s.estimate.Nodes[i].Tags[tag]++
		}
	case "backlog":
		i := slices.IndexFunc(s.estimate.Nodes, func(u Usage) bool { return u.host() == c.Words[0] })
		s.estimate.Nodes[i].Backlog.Running = c.Amount(c.Words[1])
		for _, size := range c.Words[3:] {
			s.estimate.Nodes[i].Backlog.Waiting = append(s.estimate.Nodes[i].Backlog.Waiting, task.Arrival{App: c.Words[2], Size: c.Amount(size)})
		}
	case "blacklist":
		s.Answer(Question{Blacklist, c.Words[0]}, Answer{Verdict: VerdictOf(len(c.Words) > 1), Places: c.Words[1:]})
	case "app":
		s.app(c)
	case "notice":
		s.Handle(s.now, Maintenance{ID: c.Words[0], Agent: c.Words[1], Window: Window{Start: s.now.Add(c.Duration(c.Words[2]))}})
	case "census":
		s.census(t, c)
	case "quota":
		s.quota = limitOf(c, c.Words[0])
		s.count()
	case "want":
		s.want(t)
	case "nodes":
		s.print(t, s.Plan(s.now))
		for _, v := range s.Describe(s.Nodes()) {
			s.printf("%s is %s, of executor %s, outdated in %v", v.ID, v.State, v.ExecutorName, v.Outdated)
		}
	case "waits":
		s.print(t, s.Plan(s.now))
		for _, w := range s.Waits() {
			s.printf("%s: %d x %s %s", cmp.Or(w.Subject, string(w.Kind)), w.Count, scenario.Short(w.Size), w.Reason)
			if w.Kind == ForNode || w.Kind == ForService || slices.Contains(c.Words, "figures") {
				s.out[len(s.out)-1] += ": " + w.Message
			}
		}
	case "wait":
		s.now = s.now.Add(c.Duration(c.Words[0]))
	case "plan":
		s.print(t, s.Plan(s.now))
	default:
		s.request(t, c)
	}
}

func (s *script) startNode(t *testing.T, agent, profile string) {
	if !s.session.connected {
		s.Handle(s.now.Add(-settleTime), Connected{})
	}
	_, err := s.Flex(s.now, Flex{Profile: profile, By: 1})
	require.NoError(t, err)
	sp, _ := s.config.spec(Intent{Profile: profile})
	exactly := sp.need(resource.Amount{})
	s.Handle(s.now, Offer{Agent: agent, Host: hostOf(agent), Pool: resource.Pool{
		{Origin: "*", Amount: exactly.Firm, Ports: []resource.PortRange{{First: 100, Last: 100}}},
		{Origin: "revocable", Revocable: true, Amount: exactly.Revocable},
	}})
	s.print(t, s.Plan(s.now))
	s.Handle(s.now, Status{ID: s.fleet.nodes[len(s.fleet.nodes)-1].ID, State: TaskRunning, Address: agent + ":1"})
	s.print(t, s.Plan(s.now))
	s.out = nil
}

func (s *script) census(t *testing.T, c scenario.Command) {
	room := AgentRoom{
		ID: c.Words[0], Host: hostOf(c.Words[0]), Total: resource.Stock{Firm: c.Amount(c.Words[1])}, Away: slices.Contains(c.Words, "away"),
		Free:     resource.Pool{{Amount: c.Amount(c.Words[2]), Ports: []resource.PortRange{{First: 100, Last: 109}}}},
		Promised: c.Amount(cmp.Or(c.Value("promised"), "0/0")),
	}
	if why := reasonOf(t, c.Value("bars")); why != reason.None {
		room.Bars = func(template []byte) reason.Reason {
			if only := c.Value("only"); only != "" && only != string(template) {
				return reason.None
			}
			return why
		}
	}
	s.agents = append(slices.DeleteFunc(s.agents, func(entry AgentRoom) bool { return entry.ID == room.ID }), room)
	s.count()
}

func (s *script) count() {
	s.Handle(s.now, Census{Asked: s.now.Add(time.Nanosecond), Agents: s.agents, Quota: s.quota})
}

func (s *script) want(t *testing.T) {
	plan := s.Plan(s.now)
	s.print(t, plan)
	if w := plan.Want; w == nil {
		s.printf("want nothing")
	} else {
		s.printf("want %s like %s%s%s", scenario.Short(w.Size), w.Template, map[bool]string{true: ", apart"}[w.Apart], map[bool]string{true: ", beside"}[w.Beside])
	}
}

func reasonOf(t *testing.T, name string) reason.Reason {
	all := append(reason.All(), reason.None)
	i := slices.IndexFunc(all, func(r reason.Reason) bool { return r.String() == name })
	require.GreaterOrEqual(t, i, 0, "unknown reason %q", name)
	return all[i]
}

func limitOf(c scenario.Command, text string) *resource.Amount {
	if text == "none" {
		return nil
	}
	return new(c.Amount(text))
}

func markOf(binary string) string {
	if binary == "" {
		return ""
	}
	return digest(binary)
}

func hostOf(agent string) placement.Host {
	return placement.Host{Name: agent, Attributes: map[string][]string{"rack": {agent[:1]}}}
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
	if v := c.Value("revocable"); v != "" {
		pool = pool.With(resource.Share{Origin: "revocable", Revocable: true, Amount: c.Amount(v)})
	}
	offer := Offer{ID: fmt.Sprint("o", s.offers), Agent: c.Words[0], Host: hostOf(c.Words[0]), Pool: pool}
	if v := c.Value("down"); v != "" {
		offer.Window.Start = s.now.Add(c.Duration(v))
	}
	s.Handle(s.now, offer)
}

func wantOf(c scenario.Command, text string) Request {
	count, size, _ := strings.Cut(text, "x")
	return Request{Count: c.Int(count), Size: c.Amount(size)}
}

func (s *script) demand(c scenario.Command) {
	e := Estimate{Source: "yarn", Taken: s.now, Expires: s.now.Add(c.Duration(cmp.Or(c.Value("for"), "1m")))}
	e.Lag = c.Duration(cmp.Or(c.Value("lag"), "0s"))
	if host := c.Value("sick"); host != "" {
		e.Unhealthy = map[string]string{host + ":1": "1/1 local-dirs are bad"}
	}
	for _, word := range c.Words {
		if host, sizes, ok := strings.Cut(word, "="); slices.Contains([]string{"for", "lag", "shared", "silent", "leaving", "sick"}, host) {
			continue
		} else if ok {
			used, free, _ := strings.Cut(sizes, "+")
			usage := Usage{Address: host + ":1", Rack: "/" + host[:1], Used: c.Amount(used), Free: c.Amount(cmp.Or(free, "0/0"))}
			usage.Web, usage.Decommissioning = host, host == c.Value("leaving")
			if host != c.Value("silent") {
				usage.Heartbeat = s.now.UnixMilli()
			}
			for _, n := range s.fleet.where(func(n *node) bool { return n.Address == usage.Address }) {
				usage.Label, usage.Shared = n.Launch.Label, n.Launch.Label != "" && n.Launch.Label == c.Value("shared")
			}
			e.Nodes = append(e.Nodes, usage)
			continue
		}
		id, want, _ := strings.Cut(word, ":")
		if len(e.Apps) == 0 || e.Apps[len(e.Apps)-1].ID != id {
			e.Apps = append(e.Apps, App{ID: id, Containers: 10})
		}
		app := &e.Apps[len(e.Apps)-1]
		app.Requests = append(app.Requests, wantOf(c, want))
	}
	s.estimate = e
	s.Estimate(e)
}

func queuesOf(c scenario.Command) limit.Queues {
	share := func(key string) limit.Share {
		return limit.Share{Used: c.Amount(c.Value("used")), Most: c.Amount(cmp.Or(c.Value(key), "99/99999"))}
	}
	return limit.Queues{ByName: map[string]*limit.Queue{c.Words[0]: {
		Path: "root." + c.Words[0], MostApps: c.Int(cmp.Or(c.Value("apps"), "0")),
		Containers: map[string]limit.Share{"": share("max")}, AMs: map[string]limit.Share{"": share("ams")},
		Users: map[string]limit.User{"ada": {Containers: share("user"), AMs: share("ams")}},
	}}}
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
	app.User = "ada"
	if host := c.Value("am"); host != "" {
		app.AMNode = host + ":1"
	}
	for _, word := range c.Words {
		if word[0] >= '0' && word[0] <= '9' {
			want := wantOf(c, word)
			want.AM, want.Strict, want.Label = is("master"), is("strict"), c.Value("label")
			want.Hosts, want.Racks = tally("on"), tally("racks")
			want.Tags, want.Rule = slices.Sorted(maps.Keys(tally("tags"))), affinity.Parse(c.Value("rule"))
			app.Requests = append(app.Requests, want)
		}
	}
	app.WantsMaps, app.ReservedMB = is("maps"), int64(c.Int(cmp.Or(c.Value("reserved"), "0")))
	if last := len(s.estimate.Apps) - 1; last >= 0 && s.estimate.Apps[last].ID == app.ID {
		s.estimate.Apps[last].Requests = append(s.estimate.Apps[last].Requests, app.Requests...)
		s.Estimate(s.estimate)
		return
	}
	s.estimate.Apps = append(s.estimate.Apps, app)
	s.Estimate(s.estimate)
}

func (s *script) short(id string) string {
	lease, ok := task.ParseLease(id)
	if !ok {
		return id
	}
	name := "lease." + lease.Nonce
	if lease.Held {
		name = "held." + lease.Nonce
	}
	s.leases[name] = id
	return name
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

func (s *script) persist(t *testing.T, plan Plan) {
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
	if plan.Settings != nil {
		var err error
		s.settings, err = json.Marshal(plan.Settings)
		require.NoError(t, err)
		s.printf("save settings")
	}
}

func (s *script) printAccept(accept Accept) {
	s.printf("accept %s %v", accept.Agent, accept.Offers)
	for _, launched := range accept.Tasks {
		s.printf("  %s %s, executor %s", s.short(launched.ID), describe(launched.Resources), describe(launched.Node.Launch.Executor))
		if data := launched.Data.Node; data != nil && len(data.Properties) > 0 {
			s.printf("    told %v", data.Properties)
		}
		if data := launched.Data.Lease; data != nil && data.IdleTimeout != s.config.Lease.IdleTimeout {
			s.printf("    may idle for %v", data.IdleTimeout)
		}
	}
}

func (s *script) print(t *testing.T, plan Plan) {
	s.persist(t, plan)
	if plan.ListTasks || len(plan.Verify) > 0 {
		line := "ask about"
		if plan.ListTasks {
			line = "reconcile"
		}
		for _, ref := range plan.Verify {
			line += " " + s.short(ref.ID)
		}
		s.printf("%s", line)
	}
	for _, kill := range plan.Kills {
		s.printf("kill %s %s", s.short(kill.ID), strings.Replace(fmt.Sprint("within ", kill.Grace), fmt.Sprint("within ", task.NoDeadline), "when it is free", 1))
	}
	for _, message := range plan.Messages {
		s.printf("tell %s %s", message.To.ID, message.Encode())
	}
	for _, q := range plan.Questions {
		s.printf("question: %s", strings.TrimSpace(topics[q.Topic]+" "+q.Subject))
	}
	for _, accept := range plan.Accepts {
		s.printAccept(accept)
	}
	flags := map[string]bool{
		fmt.Sprint("decline ", plan.Declines):        len(plan.Declines) > 0,
		fmt.Sprint("concede ", plan.AcceptedNotices): len(plan.AcceptedNotices) > 0,
		"revive":   plan.Revive,
		"teardown": plan.Teardown,
		"suppress": plan.Suppress,
		fmt.Sprint("unregister ", plan.Unregister): len(plan.Unregister) > 0,
	}
	for _, line := range slices.Sorted(maps.Keys(flags)) {
		if flags[line] {
			s.printf("%s", line)
		}
	}
	for _, label := range slices.Sorted(maps.Keys(plan.Anchor)) {
		if room := plan.Anchor[label]; room != s.room[label] {
			s.printf("anchor %s", strings.TrimSpace(label+" "+scenario.Short(room)))
		}
	}
	if plan.Anchor != nil {
		s.room = plan.Anchor
		if was := cmp.Or(s.container, s.config.LargestContainer); plan.LargestContainer != was {
			s.container = plan.LargestContainer
			s.printf("largest container %s", scenario.Short(s.container))
		}
	}
	if plan.Anchor != nil && plan.LargestTypes != s.largest {
		s.largest = plan.LargestTypes
		s.printf("largest %v", s.largest)
	}
	for _, note := range plan.Notes {
		if note.Level != Info || strings.Contains(note.Text, "restart done") || strings.Contains(note.Text, "waits") {
			s.printf("log: %s", note.Text)
		}
	}
}
