package core

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/core/autoscale"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// BenchmarkRound takes an offer of each host of 16 cpus, and plans for 1,000 containers of 1, 2, 4 and 8
// that name hosts, or are AMs. BenchmarkPlacement has plain ones.
func BenchmarkRound(b *testing.B) {
	for _, hosts := range []int{1000, 10000} {
		for _, demand := range []struct {
			name string
			want func(i int, size resource.Amount) Request
		}{
			{"maps", func(app int, size resource.Amount) Request {
				want := Request{Size: size, Count: 250, Hosts: map[string]int{}, Racks: map[string]int{}}
				for replica := range 3 * want.Count {
					host := (app + 13*replica) % hosts
					want.Hosts[fmt.Sprint("h", host)]++
					want.Racks[fmt.Sprint("/", host/40)]++
				}
				return want
			}},
			{"masters", func(_ int, size resource.Amount) Request { return Request{Size: size, Count: 1, AM: true} }},
		} {
			b.Run(fmt.Sprint(demand.name, "/hosts=", hosts), func(b *testing.B) {
				var apps []App
				for planned := 0; planned < 1000; planned += apps[len(apps)-1].Requests[0].Count {
					cpus := int64(1) << (len(apps) % 4)
					want := demand.want(len(apps), resource.Of(float64(cpus), 1024*cpus))
					apps = append(apps, App{ID: strconv.Itoa(len(apps)), Containers: want.Count / 2, Requests: []Request{want}})
				}
				benchmarkRound(b, hosts, apps)
			})
		}
	}
}

// BenchmarkHints is a round of autoscaling on 1,000 agents, in which ten applications name 200
// hosts each that are no agents, as HDFS's own machines may be. Without names it is the baseline.
func BenchmarkHints(b *testing.B) {
	for _, named := range []int{0, 200} {
		b.Run(fmt.Sprint("named=", named), func(b *testing.B) {
			c, now := autoscaledCore(1000, named)
			for b.Loop() {
				c.Plan(now)
			}
			require.Len(b, c.Nodes(), 1)
			require.Empty(b, c.Nodes()[0].Host)
		})
	}
}

func autoscaledCore(agents, named int) (*Core, time.Time) {
	now, ids := time.Now(), 0
	c := New(Config{
		Profiles: map[string]Profile{"zero": {Elastic: true}}, Executors: map[string]Executor{"": {}},
		Autoscale: autoscale.Config{Profile: "zero", Max: agents, IdleTimeout: time.Minute}, MilliCPUPerVCore: 1000,
		MaxLeased: unlimited, MaxLeasedPerNode: unlimited, LargestContainer: resource.Of(8, 8192),
		NewID: func() string { ids++; return strconv.Itoa(ids) },
	}, nil, Settings{})
	c.Handle(now.Add(-settleTime), Connected{})

	room := resource.Pool{{Amount: resource.Of(16, 16384)}}
	census := make([]AgentRoom, agents)
	for i := range census {
		name := fmt.Sprint("h", i)
		census[i] = AgentRoom{ID: name, Host: placement.Host{Name: name}, Total: room.Stock(), Free: room}
	}
	c.Handle(now, Census{Asked: now, Agents: census})

	estimate := Estimate{Source: "yarn", Taken: now, Expires: now.Add(time.Hour)}
	for app := range 10 {
		want := Request{Size: resource.Of(1, 1024), Count: 200, Hosts: map[string]int{}}
		for host := range named {
			want.Hosts[fmt.Sprint("datanode", app*named+host)] = 1
		}
		estimate.Apps = append(estimate.Apps, App{ID: strconv.Itoa(app), Containers: 100, Requests: []Request{want}})
	}
	c.Estimate(estimate)
	return c, now
}

func benchmarkRound(b *testing.B, hosts int, apps []App) {
	now, ids := time.Now(), 0
	config := Config{
		MaxLeased: unlimited, MaxLeasedPerNode: unlimited, LargestContainer: resource.Of(8, 8192),
		Lease: task.LeaseData{IdleTimeout: 5 * time.Second},
		NewID: func() string { ids++; return strconv.Itoa(ids) },
	}
	estimate := Estimate{Source: "yarn", Taken: now, Expires: now.Add(time.Hour), Apps: apps}
	var nodes []Node
	var offers []Offer
	for i := range hosts {
		host := placement.Host{Name: fmt.Sprint("h", i)}
		launch := &Launch{Agent: host.Name, Host: host, Elastic: true, MilliCPUPerVCore: 1000}
		nodes = append(nodes, Node{ID: task.NodeID("zero", host.Name), Serial: int64(i), State: Running, Launch: launch, Address: host.Name + ":1"})
		offers = append(offers, Offer{ID: host.Name, Agent: host.Name, Host: host, Pool: resource.Pool{{Amount: resource.Of(16, 16384)}}})
		estimate.Nodes = append(estimate.Nodes, Usage{Address: host.Name + ":1", Rack: fmt.Sprint("/", i/40)})
	}

	var plan Plan
	for b.Loop() {
		b.StopTimer()
		c := New(config, nodes, Settings{})
		c.Handle(now.Add(-settleTime), Connected{})
		for _, n := range nodes {
			c.Handle(now, Status{ID: n.ID, State: TaskRunning})
		}
		c.Plan(now)
		b.StartTimer()

		c.Estimate(estimate)
		for _, offer := range offers {
			c.Handle(now, offer)
		}
		plan = c.Plan(now)
	}
	leases := 0
	for _, accept := range plan.Accepts {
		leases += len(accept.Tasks)
	}
	require.Equal(b, 1000, leases)
	b.ReportMetric(float64(len(plan.Accepts)), "hosts")
}
