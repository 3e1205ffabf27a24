//go:build e2e

package webui_test

import (
	"fmt"
	"math"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// cluster is all that the API tells.
type cluster struct {
	Status     apiv1.Status
	History    []apiv1.Sample
	Waits      []apiv1.Wait
	Nodes      []apiv1.Node
	Containers []apiv1.Container
	Logs       map[string]string
	Profiles   []apiv1.Profile
	Executors  []apiv1.Executor
	Services   []apiv1.Service
	Estimates  []apiv1.Estimate
	Events     []apiv1.Event
	Config     apiv1.Config
	Apps       []apiv1.Application
	Report     apiv1.Report
	Savings    apiv1.Savings
	Ended      []apiv1.Node
}

const (
	app  = "application_1767225600000_0042"
	full = "needs 2 GB and 1 vcore; the most that is free on one machine is 1.5 GB and 3 vcores, on agent-0007.example: wait, or ask for less"
)

func size(cpu, gb int) apiv1.Size { return apiv1.Size{CPU: int64(cpu), Mem: int64(gb) * 1024} }

func taskID(prefix string, i int) string {
	return fmt.Sprintf("%s.%08x-7b1e-4c52-9a36-5d0f8e21c4b7", prefix, uint32(i+1)*2654435761)
}

// emptyCluster is a first start. Its lists are nil, which Go writes as null.
func emptyCluster() cluster {
	return cluster{
		Status: apiv1.Status{
			Version:   "1.0.0",
			Framework: apiv1.Framework{Name: "Bobbin", ID: "6f1c2a90-41d7-4b0e-8c55-0e9a7d3b12fe-0003", Role: "yarn"},
			Health: []apiv1.Health{
				{Name: "mesos", OK: true, URL: "http://mesos.example:5050"},
				{Name: "resourcemanager", OK: true, URL: "http://rm.example:8088"},
				{Name: "store", OK: true},
				{Name: "anchor", OK: true},
				{Name: "history", OK: true},
			},
			YARN: &apiv1.YARN{},
		},
		Executors: []apiv1.Executor{{Name: "default", Overhead: apiv1.Cost{CPUs: 0.3, Mem: 576}}},
		Config: apiv1.Config{File: "/etc/bobbin/bobbin.yml", Loaded: time.Now(), YAML: `mesosMaster: mesos.example:5050
frameworkRole: yarn
stateStore: file:///var/lib/bobbin
profiles:
  small: {cpu: 2, mem: 4096}
  zero: {cpu: 0, mem: 0}
elastic:
  max: {cpu: 64, mem: 131072}
  idleTimeout: 5s
`},
	}
}

// runningNode has up to eight leases, and each third one a fixed size too.
func runningNode(i int) apiv1.Node {
	host := fmt.Sprintf("agent-%04d.example", i+1)
	n := apiv1.Node{
		Profile: "zero", State: "running", Executor: "default", Elastic: true, Host: host,
		Agent: fmt.Sprintf("6f1c2a90-S%d", i), Address: host + ":31000", URL: "http://" + host + ":31001",
		Ports: map[string]int{"yarn.nodemanager.address": 31000, "mapreduce.shuffle.port": 31003},
		Cost:  apiv1.Cost{CPUs: 0.3, Mem: 576},
	}
	if i%3 == 0 {
		n.Profile, n.Fixed, n.Masters = "small", size(2, 4), 1
	}
	n.ID = taskID("nm."+n.Profile, i)
	n.Used = n.Fixed
	for j := range (i*4 + 5) % 9 {
		lease := apiv1.Lease{
			ID: fmt.Sprintf("%s.%s", taskID("lease", 100+j)[:14], n.ID), Node: n.ID, Size: size(1, 1+j%3),
			Since: time.Now().Add(-time.Duration(400-70*j) * time.Second), Held: j >= 4,
		}
		n.Leases = append(n.Leases, lease)
		n.Leased = apiv1.Size{CPU: n.Leased.CPU + lease.CPU, Mem: n.Leased.Mem + lease.Mem}
		if !lease.Held {
			n.Used = apiv1.Size{CPU: n.Used.CPU + lease.CPU, Mem: n.Used.Mem + lease.Mem}
		}
	}
	return n
}

// busyCluster has something of every kind.
func busyCluster() cluster {
	c, now := emptyCluster(), time.Now()
	c.History = history(now)
	c.Status.Sample = c.History[len(c.History)-1]
	c.Status.Overhead = apiv1.Cost{CPUs: 2.9, Mem: 5632}
	c.Status.YARN = &apiv1.YARN{Total: size(96, 192), Nodes: size(32, 64), Static: size(16, 32), Anchor: size(48, 96), Used: size(35, 70), StaticUsed: size(5, 10), StaticNodes: 2}
	for i := range 6 {
		c.Apps = append(c.Apps, application(i))
	}
	c.Report, c.Savings = report(now)
	c.Status.Autoscale = &apiv1.Autoscale{Profile: "zero", Max: 10, Nodes: 2}
	c.Status.Cordoned = []string{"agent-0004"} // without the domain that its node has

	for i := range 8 {
		c.Nodes = append(c.Nodes, runningNode(i))
	}
	c.Nodes[2].Outdated = []string{"profile", "bobbin"}
	c.Nodes[4].State, c.Nodes[4].Deadline = "stopping", now.Add(9*time.Minute)
	pending := apiv1.Wait{
		Kind: "node", Subject: taskID("nm.large", 8), Count: 1, Size: size(16, 64), Stuck: true,
		Reason: "too-large", Message: "it needs a machine with 66112 MB and 16.3 cpus; the most that one has is 64 GB and 16 cpus, on agent-0002.example: ask for less, or flex up on a larger machine",
	}
	c.Nodes = append(c.Nodes, apiv1.Node{ID: pending.Subject, Profile: "large", State: "pending", Executor: "default", Wait: &pending})
	c.Waits = []apiv1.Wait{
		{Kind: "containers", Subject: app, Count: 12, Size: size(1, 2), Reason: "mesos-full", Message: full},
		{Kind: "estimate", Subject: "nightly", Count: 4, Size: size(2, 4), Reason: "on-its-way", Message: "room is there or on its way"},
		pending,
	}
	c.Apps[0].Waits = c.Waits[:1]
	for i, gb := range []int{4, 1, 2, 3, 1} {
		c.Containers = append(c.Containers, apiv1.Container{
			ID: fmt.Sprintf("container_1767225600000_0042_01_%06d", i+1), Application: app, User: "etl", State: "RUNNING",
			Size: size(1, gb), Logs: "http://agent-0001.example:31001/node/containerlogs",
		})
	}
	c.Logs = map[string]string{"stderr": "the executor has subscribed\n"}
	for i := range 60 {
		c.Logs["stdout"] += fmt.Sprintf("2026-01-01 10:04:%02d,117 INFO container.ContainerImpl: Container container_1767225600000_0042_01_%06d transitioned from SCHEDULED to RUNNING\n", i, i)
	}

	c.Profiles = []apiv1.Profile{
		{Name: "large", Size: size(16, 64), Executor: "default", Label: "batch", Revocable: true, Cost: apiv1.Cost{CPUs: 16.3, Mem: 66112}, Count: 1},
		{Name: "small", Size: size(2, 4), Elastic: true, Executor: "default", Priority: 10, Cost: apiv1.Cost{CPUs: 2.3, Mem: 4672}, Count: 3},
		{Name: "zero", Elastic: true, Executor: "default", Cost: apiv1.Cost{CPUs: 0.3, Mem: 576}, Count: 2},
	}
	c.Executors[0].Nodes = len(c.Nodes)
	c.Executors = append(c.Executors, apiv1.Executor{Name: "hadoop-3.5", Overhead: apiv1.Cost{CPUs: 0.5, Mem: 1100}})
	c.Services = []apiv1.Service{
		{
			Name: "jobhistory", Cost: apiv1.Cost{CPUs: 0.5, Mem: 1024}, MaxInstances: 1,
			Instances: []apiv1.Node{{
				ID: taskID("jobhistory", 9), Service: "jobhistory", State: "running",
				Host: "agent-0002.example", Agent: "6f1c2a90-S1", URL: "http://agent-0002.example:31010", Cost: apiv1.Cost{CPUs: 0.5, Mem: 1024},
			}},
			Addresses: map[string]string{"mapreduce.jobhistory.address": "agent-0002.example:31009"},
		},
		{Name: "timeline", Cost: apiv1.Cost{CPUs: 1, Mem: 2048}},
	}
	c.Estimates = []apiv1.Estimate{
		{Source: "nightly", Kind: "schedule", State: "ok", Updated: now.Add(-5 * time.Minute), Expires: now.Add(3 * time.Hour), Capacity: []apiv1.Capacity{
			{Containers: 20, Size: size(2, 4)}, {Containers: 2, Size: size(4, 16), Label: "batch"},
		}},
		{Source: "queue-depth", Kind: "command", State: "hung", Message: "it has written nothing for 2 min", Restarts: 3},
	}
	c.Events = []apiv1.Event{
		{ID: 1, Time: now.Add(-time.Hour), Level: "info", Message: "Subscribed to Mesos at mesos.example:5050"},
		{ID: 2, Time: now.Add(-20 * time.Minute), Level: "error", Message: taskID("nm.zero", 20) + " has failed: the NodeManager exited with 137"},
		{ID: 3, Time: now.Add(-4 * time.Minute), Level: "warning", Message: pending.Subject + " waits: " + pending.Message},
		{ID: 4, Time: now.Add(-time.Minute), Level: "info", Message: "Draining " + c.Nodes[4].ID},
	}
	c.Config.Warnings = []string{"bobbin.yml:9: nativeLibrary has no effect, since Bobbin speaks to Mesos over HTTP"}
	return c
}

// application has lived for ten minutes. The first three still run.
func application(i int) apiv1.Application {
	a := apiv1.Application{
		ID: fmt.Sprintf("application_1767225600000_%04d", 42+i), Name: []string{"Nightly ETL: orders by region", "word count", "spark-shell"}[i%3],
		User: []string{"ada", "etl"}[i%2], Queue: []string{"root.batch", "root.adhoc", "root.batch"}[i%3], Type: "MAPREDUCE", State: "running",
		Started: time.Now().Add(-time.Duration(10+i) * time.Minute), URL: "http://rm.example:8088/cluster/app/" + app,
		Asked: []apiv1.Capacity{{Containers: 1, Size: size(1, 4)}, {Containers: 24, Size: size(1, 2)}}, Containers: 5, Leases: 4, Holds: size(5, 11),
		Nodes:       []apiv1.Placement{{Address: "agent-0001.example:31000", Node: runningNode(0).ID, Containers: 4, Size: size(4, 9)}, {Address: "old.example:45454", Containers: 1, Size: size(1, 2)}},
		Consumption: consumption(4), Waited: apiv1.Waited{Bobbin: 6, Cluster: 100, YARN: 12, Unwatched: 20}, Reasons: map[string]float64{"mesos-full": 100, "on-its-way": 18},
	}
	for j := range 30 {
		step := apiv1.Step{Time: a.Started.Add(time.Duration(j) * 20 * time.Second), Seconds: 20, Holds: size(1+min(j, 14, 33-j), 2+2*min(j, 14, 33-j))}
		switch {
		case j < 6:
			step.Waited = apiv1.Waited{Bobbin: 1, YARN: 2}
		case j == 15:
			step.Waited.Unwatched = 20
		case j >= 25:
			step.Waited.Cluster = 20
		}
		a.Timeline = append(a.Timeline, step)
	}
	if i >= 3 {
		a.State, a.Ended, a.Containers, a.Holds, a.Nodes = []string{"succeeded", "failed", "killed"}[i%3], a.Started.Add(10*time.Minute), 0, apiv1.Size{}, nil
	}
	return a
}

func consumption(gbHours float64) apiv1.Consumption {
	return apiv1.Consumption{LeasedMBSeconds: gbHours * 1024 * 3600, UsedMBSeconds: gbHours * 1024 * 3600, LeasedVcoreSeconds: gbHours * 1800, UsedVcoreSeconds: gbHours * 1800}
}

// report is a day with a busy night.
func report(now time.Time) (apiv1.Report, apiv1.Savings) {
	period := apiv1.Period{Since: now.Add(-24 * time.Hour), Until: now, GapSeconds: 95}
	r := apiv1.Report{By: "queue", Period: period, Total: apiv1.Usage{Name: "(total)", Kind: "total"}}
	row := func(name, kind string, gbHours func(step float64) float64) apiv1.Usage {
		u, sum := apiv1.Usage{Name: name, Kind: kind}, 0.0
		for i := range 48 {
			u.Steps, sum = append(u.Steps, consumption(gbHours(float64(i)))), sum+gbHours(float64(i))
		}
		u.Consumption = consumption(sum)
		return u
	}
	batch, adhoc := func(i float64) float64 { return max(0, 40-math.Abs(i-12)*5) }, func(i float64) float64 { return max(0, 10*math.Sin((i-24)/7)) }
	r.Items = []apiv1.Usage{
		row("root.batch", "queue", batch), row("root.adhoc", "queue", adhoc),
		row("(idle leases)", "idle", func(i float64) float64 { return batch(i) / 20 }), row("(overhead of nodes)", "overhead", func(float64) float64 { return 2.5 }),
	}
	r.Total = row("(total)", "total", func(i float64) float64 { return 1.05*batch(i) + adhoc(i) + 2.5 })
	return r, apiv1.Savings{
		Period: period, Peak: size(43, 85), Held: apiv1.Held{MBSeconds: 510 * 1024 * 3600, VcoreSeconds: 255 * 3600}, Static: apiv1.Held{MBSeconds: 2040 * 1024 * 3600, VcoreSeconds: 1020 * 3600},
		Assumptions: []string{"The static cluster is just large enough for the most that containers had at once."},
	}
}

// history is an hour of jobs, which come every six minutes.
func history(now time.Time) []apiv1.Sample {
	const samples = 1800
	var all []apiv1.Sample
	for i := range samples {
		phase := float64((i+50)%180) / 180
		wanted := int(max(0, (34+10*math.Sin(float64(i)/97))*min(1, phase*12, (0.85-phase)*3)))
		leased := min(wanted, int(phase*170), 31)
		fixed := 4 + 2*min(1, i/1500)
		used := min(wanted, fixed) + leased*9/10
		all = append(all, apiv1.Sample{
			Time: now.Add(time.Duration(i-samples) * 2 * time.Second), Seconds: 2,
			Demand: size(wanted-leased, 2*(wanted-leased)), Leased: size(leased, 2*leased),
			Fixed: size(fixed, 2*fixed), Used: size(used, 2*used),
		})
	}
	return all
}
