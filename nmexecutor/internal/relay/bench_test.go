package relay

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/test/kit/measure"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

const (
	nodes = 500
	// backlog is the most containers that may be pending, so that a run has an end.
	backlog = 4 * nodes
	// queueBound is a resize, its two label events and a heartbeat, for each node.
	queueBound = 4 * nodes
	// The first leases do not linger, and warmUp lets the RM catch up with their resizes.
	warmUp, window = 12 * time.Second, 10 * time.Second
)

// BenchmarkRelays runs 500 relays against one RM, beside the most resizes that it can apply.
func BenchmarkRelays(b *testing.B) {
	b.Run("alone", func(b *testing.B) { compareLoads(startFleet(b, nil), 100, 1000) })
	// For each resize, the Capacity scheduler goes through all its queues and applications.
	b.Run("crowded", func(b *testing.B) {
		f := startFleet(b, testhadoop.CrowdQueues())
		masters, err := testhadoop.StartMasters(f.rm.Cluster)
		require.NoError(b, err)
		defer masters.Kill()
		_, err = masters.Crowd(b.Context())
		require.NoError(b, err)
		f.ceilingRounds = 1
		compareLoads(f, 20, 100)
	})
}

func compareLoads(f *fleet, rates ...float64) {
	f.ceiling() // for the RM's compiler

	var ceiling, ceilingQueue measure.Sample
	sides := []func(){func() {
		rate, queued := f.ceiling()
		ceiling.Add(rate)
		ceilingQueue.Add(queued)
	}}
	var loads []*load
	for _, rate := range rates {
		l := &load{rate: rate}
		loads, sides = append(loads, l), append(sides, func() { l.runOn(f) })
	}
	measure.Alternate(sides...)

	fmt.Println("\nResizes alone, as fast as the RM accepts them")
	measure.Show("resizes applied a second", ceiling.Mean())
	measure.Show("events queued at the RM when the last is accepted", ceilingQueue.Mean())
	for _, l := range loads {
		l.report()
	}
}

// fleet is an RM with its nodes and one application.
type fleet struct {
	b             *testing.B
	rm            *realRM
	master        *master
	nodes         []*benchNode
	byHost        map[string]*benchNode
	tally         tally
	ceilingRounds int // So often ceiling resizes each node up and down.
}

func startFleet(b *testing.B, queues map[string]string) *fleet {
	f := &fleet{b: b, rm: startRM(b, queues), byHost: map[string]*benchNode{}, ceilingRounds: 4}
	f.master = startMaster(b, f.rm.Cluster)
	for i := range nodes {
		n := startNode(b, f.rm.conf, hostOf(i), &f.tally)
		f.nodes, f.byHost[hostOf(i)] = append(f.nodes, n), n
	}
	require.Eventually(b, func() bool {
		return !slices.ContainsFunc(f.nodes, func(n *benchNode) bool { return !n.known() })
	}, 2*time.Minute, 100*time.Millisecond)
	return f
}

// ceiling halts the relays, and resizes their nodes up and down with no regard for the RM.
func (f *fleet) ceiling() (perSecond, queued float64) {
	for _, n := range f.nodes {
		n.mu.Lock()
		defer n.mu.Unlock()
	}
	resize := func(n *benchNode, size resource.Amount) error {
		return f.rm.client.UpdateNodeResource(f.b.Context(), n.id, new(types).toProto(size))
	}
	sizes := slices.Repeat([]resource.Amount{containerSize, {}}, f.ceilingRounds)
	count, before, begin := nodes*len(sizes), f.rm.resizes(), time.Now()

	var calls errgroup.Group
	calls.SetLimit(4)
	for _, size := range sizes {
		for _, n := range f.nodes {
			calls.Go(func() error { return resize(n, size) })
		}
		require.NoError(f.b, calls.Wait())
	}
	queued = f.rm.queued()
	f.rm.awaitResizes(before + count)
	// Each resize has put more work at the end of the queue. One more comes after that.
	require.NoError(f.b, resize(f.nodes[0], resource.Amount{}))
	f.rm.awaitResizes(before + count + 1)
	return float64(count) / time.Since(begin).Seconds(), queued
}

// load is one kind of run, and its results.
type load struct {
	rate float64 // containers a second

	served, cpu, wait, delay, aborted measure.Sample
	resizes, resizesInAll             measure.Sample
	earlyQueue, lateQueue             measure.Sample
}

func (l *load) runOn(f *fleet) {
	w, resizesAtRest, aborted := f.newWorkload(), f.rm.resizes(), f.tally.aborted.Load()
	w.run(l.rate, func(elapsed time.Duration) bool { return elapsed >= warmUp })

	ended, resizes, cpu, begin := w.ended, f.rm.resizes(), f.rm.cpu(), time.Now()
	t := w.run(l.rate, func(elapsed time.Duration) bool { return elapsed >= window })
	containers := float64(w.ended - ended)
	l.served.Add(containers / time.Since(begin).Seconds())
	l.resizes.Add(float64(f.rm.resizes()-resizes) / containers)
	l.cpu.Add((f.rm.cpu() - cpu).Seconds() / time.Since(begin).Seconds())
	l.wait.Add(t.wait.Median())
	l.delay.Add(t.delay.Median())
	l.earlyQueue.Add(t.queued[:len(t.queued)/2].Quantile(1))
	l.lateQueue.Add(t.queued[len(t.queued)/2:].Quantile(1))

	w.finish()
	l.resizesInAll.Add(float64(f.rm.resizes()-resizesAtRest) / float64(w.ended))
	l.aborted.Add(float64(f.tally.aborted.Load() - aborted))
}

func (l *load) report() {
	fmt.Printf("\nDemand for %g containers a second\n", l.rate)
	measure.Show("containers served a second", l.served.Mean())
	measure.Show("cores that the RM uses", l.cpu.Mean())
	l.wait.Mean().AtMost("median ms from a request to its container", 300)
	measure.Show("median ms from an end to the AM's news of it", l.delay.Mean())
	measure.Show("containers aborted", l.aborted.Mean())
	measure.Show("most events queued at the RM, first half of the window", l.earlyQueue.Mean())
	measure.Show("most events queued at the RM, second half", l.lateQueue.Mean())
	measure.Show("resizes per container, in the window", l.resizes.Mean())
	l.resizesInAll.Mean().AtMost("resizes per container, from no lease to no lease", 2)
	measure.AtMost("events queued at the RM, in any run", max(l.earlyQueue.Quantile(1), l.lateQueue.Quantile(1)), queueBound)
}
