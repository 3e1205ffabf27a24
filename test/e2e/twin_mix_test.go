//go:build e2e

package e2e

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

var (
	firstMix = flag.Int("mix", 0, "the seed of the first random mix")
	mixes    = flag.Int("mixes", 0, "how many random mixes to run (default 3, and 200 with -all)")
)

const (
	// mixesPerSite share one pair of clusters, whose scheduler follows from their seeds.
	mixesPerSite = 20
	// quiet is how long an idle static cluster is watched before what still waits counts as never served.
	quiet = 2 * time.Second
	// forEver is many times the longest pause that the scheduler makes.
	forEver = 90 * time.Second

	// A request names a machine by its index, since a profile's node may start on any.
	mixMachines = 3
	labelled    = mixMachines - 1
)

// TestNoRequestWaitsForEverThatStaticNMsServe draws queues, limits, sizes and constraints. Every
// container ends by itself, so what static NMs serve does not depend on luck.
func TestNoRequestWaitsForEverThatStaticNMsServe(t *testing.T) {
	count := *mixes
	if count == 0 {
		count = map[bool]int{false: 3, true: 200}[*all]
	}
	for first, end := *firstMix, *firstMix+count; first < end; first += mixesPerSite - first%mixesPerSite {
		var drawn []mix
		for seed := first; seed < end && seed/mixesPerSite == first/mixesPerSite; seed++ {
			drawn = append(drawn, drawMix(seed))
		}
		site, served := drawn[0].site(), map[int][][]int{}
		require.True(t, t.Run(fmt.Sprint("static from ", first), func(t *testing.T) {
			s := site.start(t, false)
			for _, m := range drawn {
				served[m.seed] = m.run(s, nil)
			}
		}))
		t.Run(fmt.Sprint("leased from ", first), func(t *testing.T) {
			s := site.start(t, true)
			s.checker.metered.Store(true)
			for _, m := range drawn {
				m.run(s, served[m.seed])
			}
			assert.Empty(t, s.checker.stop())
			t.Log(s.checker.use)
		})
	}
}

type mix struct {
	seed             int
	fair, memoryOnly bool
	queues           map[string]mixQueue
	apps             []mixApp
}

type mixQueue struct {
	share, most int // Both are in percent.
	userFactor  float64
}

type mixApp struct {
	testhadoop.AppOptions
	blacklist []string
	requests  []request
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawMix(seed int) mix {
	random, kind := rand.New(rand.NewPCG(uint64(seed), 0)), seed/mixesPerSite%4
	m := mix{seed: seed, memoryOnly: kind == 1, fair: kind == 3, queues: map[string]mixQueue{}}
	share := pick(random, 25, 50, 75)
	for i, share := range []int{share, 100 - share} {
		m.queues["ab"[i:i+1]] = mixQueue{share, max(share, pick(random, 25, 50, 100, 100)), pick(random, 0.5, 1, 4)}
	}
	m.apps = make([]mixApp, 2+random.IntN(3))
	last := map[string]int{}
	for i := range m.apps {
		m.apps[i].Queue, m.apps[i].User = pick(random, "a", "b"), pick(random, "ann", "bob")
		last[m.apps[i].Queue] = i
	}
	for i := range m.apps {
		app := &m.apps[i]
		if random.IntN(8) == 0 {
			app.blacklist = []string{strconv.Itoa(random.IntN(mixMachines))}
		}
		for range 1 + random.IntN(3) {
			r := m.drawRequest(random)
			// A request beyond the queue's limit holds back the later applications from the moment that YARN
			// comes to it, which is a race. So only the last may have one.
			if most := m.queues[app.Queue].most; last[app.Queue] != i {
				r.MemoryMB, r.VCores = min(r.MemoryMB, 4096*most/100), min(r.VCores, 4*most/100)
			}
			app.requests = append(app.requests, r)
		}
		// YARN refuses two kinds of locality at one priority.
		for j := range app.requests {
			if j > 0 {
				before := app.requests[j-1]
				plain := func(r request) bool { return r.Hosts == nil && r.Label == "" }
				if app.requests[j].Priority = before.Priority; !plain(before) || !plain(app.requests[j]) || random.IntN(2) == 0 {
					app.requests[j].Priority++
				}
			}
		}
	}
	return m
}

func (m mix) drawRequest(random *rand.Rand) request {
	r := request{Count: 1 + random.IntN(3), MemoryMB: pick(random, 512, 1024, 1024, 2048, 3072, 4096), VCores: pick(random, 1, 1, 1, 2, 4), Life: 500 * time.Millisecond}
	switch kind, tag := random.IntN(8), pick(random, "zk", "web"); {
	case kind < 2:
		r.Hosts, r.Strict = []string{strconv.Itoa(random.IntN(mixMachines))}, kind == 0
	case m.fair: // That scheduler knows neither labels nor constraints.
	case kind == 2:
		r.Label = "ssd"
	case kind < 5:
		r.Tags, r.Constraint = []string{tag}, pick(random, "NOTIN,NODE,"+tag, "NOTIN,RACK,"+tag, "CARDINALITY,NODE,"+tag+",0,1", "NOTIN,NODE,zk", "IN,NODE,nothing")
	}
	return r
}

func (m mix) site() twin {
	site := twin{machines: mixMachines, room: resource.Of(4, 4096), hadoop: localhadoop.Options{Fair: m.fair, Properties: map[string]string{
		"yarn.scheduler.minimum-allocation-mb":                    "512",
		"yarn.scheduler.increment-allocation-mb":                  "512",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "200",
	}}}
	if m.fair {
		return site
	}
	maps.Copy(site.hadoop.Properties, withConstraints.Properties)
	site.hadoop.Properties["yarn.node-labels.enabled"] = "true"
	site.hadoop.Capacity = m.capacity()
	if m.memoryOnly { // With synchronous scheduling, that is a stock Hadoop 3.4.
		site.hadoop.Capacity[calculator], site.hadoop.Capacity["yarn.scheduler.capacity.schedule-asynchronously.enable"] = "", "false"
	}
	site.config = fmt.Sprintf("  fast: {cpu: 0, mem: 0, label: ssd}\nnmInstances: {zero: %d, fast: 1}", mixMachines-1)
	site.prepare = func(s *side) { s.labelLastHost("ssd") }
	return site
}

func (m mix) capacity() map[string]string {
	properties := map[string]string{queues + "queues": "a,b", queues + "accessible-node-labels.ssd.capacity": "100"}
	maps.Copy(properties, manyAMs)
	for name, q := range m.queues {
		properties[queues+name+".user-limit-factor"] = fmt.Sprint(q.userFactor)
		for _, partition := range []string{".", ".accessible-node-labels.ssd."} {
			properties[queues+name+partition+"capacity"] = strconv.Itoa(q.share)
			properties[queues+name+partition+"maximum-capacity"] = strconv.Itoa(q.most)
		}
	}
	return properties
}

func (m mix) configure(s *side) {
	if m.fair {
		text := "<allocations>"
		for name, q := range m.queues {
			text += fmt.Sprintf(`<queue name=%q><weight>%d</weight><maxResources>%d%%</maxResources></queue>`, name, q.share, q.most)
		}
		require.NoError(s.t, os.WriteFile(filepath.Join(s.Hadoop.ConfDir, "fair-scheduler.xml"), []byte(text+"</allocations>"), 0o644))
	}
	require.NoError(s.t, s.Hadoop.SetCapacity(s.ctx, m.capacity()))
}

// machines returns the side's hosts, with the one that has the label last.
func (s *side) machines() []string {
	nodes, err := s.rm.Nodes(s.ctx, "RUNNING")
	require.NoError(s.t, err)
	hosts := slices.Clone(s.hosts)
	for _, node := range nodes {
		host, _, _ := strings.Cut(node.Address, ":")
		if i := slices.Index(hosts, host); i >= 0 && node.Label != "" {
			hosts[i], hosts[labelled] = hosts[labelled], hosts[i]
		}
	}
	return hosts
}

// run returns how many containers each request of each application has had. It waits for as
// many as are wanted, or with nil until nothing more happens.
func (m mix) run(s *side, wanted [][]int) (served [][]int) {
	var cancel func()
	s.ctx, cancel = context.WithTimeout(s.t.Context(), patience) // Twenty mixes may outlast the rig's own.
	defer cancel()
	m.configure(s)
	machines := s.machines()
	hosts := func(indexes []string) (hosts []string) {
		for _, index := range indexes {
			i, _ := strconv.Atoi(index)
			hosts = append(hosts, machines[i])
		}
		return hosts
	}
	var apps []*testhadoop.App
	var asked [][]int
	for _, drawn := range m.apps {
		app, counts := s.app(drawn.AppOptions), []int{}
		require.NoError(s.t, app.Blacklist(s.ctx, hosts(drawn.blacklist)...))
		for _, r := range drawn.requests {
			r.Hosts, counts = hosts(r.Hosts), append(counts, r.Count)
			require.NoError(s.t, app.Ask(s.ctx, r))
		}
		apps, asked = append(apps, app), append(asked, counts)
	}

	began, busyAt := time.Now(), time.Now()
	for tick := time.Tick(poll); time.Since(began) < forEver; <-tick {
		var running bool
		if served, running = progressOf(apps, asked); running {
			busyAt = time.Now()
		}
		if wanted != nil && covers(served, wanted) || wanted == nil && (covers(served, asked) || time.Since(busyAt) >= quiet) {
			break
		}
	}
	s.t.Logf("seed %d: %v of %v after %v", m.seed, served, asked, time.Since(began).Round(poll))
	if !covers(served, wanted) {
		assert.Fail(s.t, "a request waits for ever", "seed %d: static NMs serve %v of %+v\n%s", m.seed, wanted, m, s.bobbin(s.t, "why"))
	}
	for _, app := range apps {
		require.NoError(s.t, app.Finish(s.ctx))
	}
	return served
}

func progressOf(apps []*testhadoop.App, asked [][]int) (served [][]int, running bool) {
	for i, app := range apps {
		served = append(served, make([]int, len(asked[i])))
		for _, c := range app.Containers() {
			served[i][c.Ask]++
			running = running || !c.Ended
		}
	}
	return served, running
}

func covers(served, wanted [][]int) bool {
	for i := range wanted {
		for j := range wanted[i] {
			if served[i][j] < wanted[i][j] {
				return false
			}
		}
	}
	return true
}
