//go:build e2e

package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/deploy/helm"
	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/kubeapi"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/records"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/scheduler/internal/election"
)

// TestKubernetes also has the records and the election, so that they share its control plane.
// All have the rights that the chart gives a scheduler.
func TestKubernetes(t *testing.T) {
	t.Parallel()
	k, err := localkubernetes.Start(t.Context(), localkubernetes.Options{WorkDir: t.TempDir(), Log: logTo(t)})
	require.NoError(t, err)
	t.Cleanup(k.Close)
	require.NoError(t, k.Client.Apply(t.Context(), helm.SchedulerRights("bobbin", "default")))
	kubeconfig, err := k.KubeconfigFor(t.Context(), "default", "bobbin-scheduler")
	require.NoError(t, err)
	client, err := kubeapi.Open(kubeconfig)
	require.NoError(t, err)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := records.Leases(client, "default", "bobbin").Names(t.Context())
		assert.NoError(c, err)
	}, patience, poll)

	instance := func() string { return strings.ToLower(rand.Text()) }
	unused := func(t *testing.T) Options {
		return Options{Place: conf.Place{Scheme: "kubernetes"}, Records: records.ConfigMaps(client, "default", instance()), Log: logTo(t)}
	}
	run := func(name string, test func(*testing.T)) { t.Run(name, func(t *testing.T) { t.Parallel(); test(t) }) }
	run("contract", func(t *testing.T) { contract(t, unused) })
	for name, test := range map[string]func(*testing.T, Options){
		"a silent holder is replaced and fenced": silentHolderIsFenced,
		"a deposed leader is fenced":             deposedLeaderIsFenced,
		"a write whose answer is lost is safe":   lostAnswersAreSafe,
		"writes stay small and entries few":      writesStaySmall,
		"an entry may take many records":         entryMayTakeManyRecords,
		"a takeover within a write voids it":     takeoverWithinAWriteVoidsIt,
		"a removed store takes no write":         removedRecordsTakeNoWrite,
		"format 1 opens":                         recordsOfFormat1Open,
		"ConfigMaps are records":                 func(t *testing.T, o Options) { areRecords(t, o.Records) },
	} {
		run(name, func(t *testing.T) { test(t, unused(t)) })
	}
	run("damage is refused", func(t *testing.T) { damagedRecordsAreRefused(t, unused) })
	run("Leases are records", func(t *testing.T) { areRecords(t, records.Leases(client, "default", instance())) })
	run("one candidate leads", func(t *testing.T) { oneCandidateLeads(t, records.Leases(client, "default", instance())) })
	run("a refusal stops the store and the election", func(t *testing.T) {
		o := unused(t)
		o.Records = records.ConfigMaps(client, "kube-public", "bobbin")
		_, err := newStore(t, o).Acquire(t.Context())
		assert.ErrorContains(t, err, `cannot get resource "configmaps"`)
		assert.ErrorIs(t, candidate(t, records.Leases(client, "kube-public", "bobbin"), "a").Lead(t.Context(), nil), cluster.ErrRefused)
	})
	run("somebody else's Lease is left alone", func(t *testing.T) {
		_, err := k.Client.Leases("default").Create(t.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "theirs-leader"}}, metav1.CreateOptions{})
		require.NoError(t, err)
		assert.ErrorContains(t, candidate(t, records.Leases(client, "default", "theirs"), "a").Lead(t.Context(), nil), "choose another frameworkName")
	})
}

func areRecords(t *testing.T, r cluster.Records) {
	ctx := t.Context()
	_, err := r.Get(ctx, "a")
	require.ErrorIs(t, err, fs.ErrNotExist)
	first, err := r.Put(ctx, cluster.Record{Name: "a", Data: []byte("1")})
	require.NoError(t, err)
	_, err = r.Put(ctx, cluster.Record{Name: "a"})
	assert.ErrorIs(t, err, cluster.ErrChanged, "it exists")

	second, err := r.Put(ctx, cluster.Record{Name: "a", Data: []byte("2"), Version: first.Version})
	require.NoError(t, err)
	assert.Equal(t, first.Serial, second.Serial)
	_, err = r.Put(ctx, first)
	assert.ErrorIs(t, err, cluster.ErrChanged, "that version is old")
	got, err := r.Get(ctx, "a")
	require.NoError(t, err)
	assert.Equal(t, second, got)
	assert.Equal(t, "2", string(got.Data))
	assert.Equal(t, []string{"a"}, namesIn(t, r))

	require.NoError(t, errors.Join(r.Delete(ctx, "a"), r.Delete(ctx, "a")))
	_, err = r.Put(ctx, cluster.Record{Name: "a", Version: second.Version})
	assert.ErrorIs(t, err, cluster.ErrChanged, "it is gone")
	again, err := r.Put(ctx, cluster.Record{Name: "a"})
	require.NoError(t, err)
	assert.NotEqual(t, first.Serial, again.Serial)
}

func namesIn(t *testing.T, r cluster.Records) []string {
	names, err := r.Names(t.Context())
	require.NoError(t, err)
	return names
}

// bulky returns a node that gzip cannot make smaller than that.
func bulky(size int) []core.Node {
	nodes := pending(1)
	nodes[0].State, nodes[0].Launch = core.Running, &core.Launch{Agent: "a", MilliCPUPerVCore: 1000, Template: make([]byte, size)}
	rand.Read(nodes[0].Launch.Template)
	return nodes
}

func entryMayTakeManyRecords(t *testing.T, o Options) {
	nodes := bulky(5 << 20)
	visit(t, o, Change{Save: nodes})
	assert.Greater(t, len(namesIn(t, o.Records)), 10)
	visit(t, o, slices.Repeat([]Change{{FrameworkID: new("id")}}, maxIndexed+1)...)
	assert.Less(t, len(namesIn(t, o.Records)), 20, "a snapshot is due long before the changes outweigh the last one")
	assert.True(t, assert.ObjectsAreEqual(nodes, visit(t, o, Change{Clear: true}).Nodes))
	assert.Len(t, namesIn(t, o.Records), 2, "the head and the last snapshot")
}

// watched are records whose every Put first asks a hook.
type watched struct {
	cluster.Records
	beforePut func(name string) error
}

func (w watched) Put(ctx context.Context, r cluster.Record) (cluster.Record, error) {
	if err := w.beforePut(r.Name); err != nil {
		return cluster.Record{}, err
	}
	return w.Records.Put(ctx, r)
}

// Both holders write an entry of the same number, and the deposed one's pieces are the later.
func takeoverWithinAWriteVoidsIt(t *testing.T, o Options) {
	o.Election = "ours"
	var second *Store
	slow := o
	slow.Records = watched{o.Records, func(name string) error {
		if strings.HasSuffix(name, ".1") {
			second, _ = acquire(t, o)
			require.NoError(t, second.Apply(t.Context(), Change{FrameworkID: new("second")}))
		}
		return nil
	}}
	first, _ := acquire(t, slow)
	require.NoError(t, first.Apply(t.Context(), Change{FrameworkID: new("first")}))
	require.ErrorIs(t, first.Apply(t.Context(), Change{Save: bulky(2 * cluster.MaxRecord)}), ErrLost)

	before := namesIn(t, o.Records)
	require.ErrorIs(t, mediumOf(first).remove(t.Context(), first.backend.(*journal).name, []string{entryName(1, snapshotKind)}), ErrLost)
	assert.Equal(t, before, namesIn(t, o.Records), "a deposed holder sweeps nothing")
	second.Close()
	assert.Equal(t, State{FrameworkID: "second"}, visit(t, o, Change{Clear: true}))
	assert.Len(t, namesIn(t, o.Records), 2, "the void pieces are swept")
}

func removedRecordsTakeNoWrite(t *testing.T, o Options) {
	s, _ := acquire(t, o)
	require.NoError(t, s.Apply(t.Context(), Change{FrameworkID: new("id")}))
	s.backend.(*journal).sweeps.Wait()
	for _, name := range namesIn(t, o.Records) {
		require.NoError(t, o.Records.Delete(t.Context(), name))
	}
	assert.ErrorIs(t, s.Apply(t.Context(), Change{Save: pending(1)}), ErrLost)
	assert.ErrorIs(t, s.Hold(t.Context()), ErrLost)
	s.Close()
	assert.Equal(t, State{Fresh: true}, visit(t, o))
}

func recordsOfFormat1Open(t *testing.T, o Options) {
	body := []byte(`{"frameworkID":"id"}`)
	packed := pack([]byte("bobbin 1 " + string(seal(body)) + "\n"))
	for name, data := range map[string][]byte{
		"head":                     []byte(`{"format":1,"holder":"nobody","pulse":9,"entries":{"0000000041.snapshot":{"digest":"ab","count":2}}}`),
		"0000000041.snapshot.ab.0": packed[:9],
		"0000000041.snapshot.ab.1": packed[9:],
		"0000000042.change.cd.0":   []byte("never came to count"),
	} {
		_, err := o.Records.Put(t.Context(), cluster.Record{Name: name, Data: data})
		require.NoError(t, err)
	}
	assert.Equal(t, State{FrameworkID: "id"}, visit(t, o))
}

func damagedRecordsAreRefused(t *testing.T, unused func(*testing.T) Options) {
	for cause, c := range map[string]struct{ prefix, data string }{
		"it has entries and no head":                          {prefix: headName},
		"its head cannot be read":                             {headName, "{}"},
		"run the newer Bobbin":                                {headName, `{"format": 2, "entries": []}`},
		"a piece of entry 0000000002.change is missing":       {prefix: "0000000002"},
		"entry 0000000001.snapshot is missing or changed: gz": {"0000000001", "something else"},
	} {
		o := unused(t)
		visit(t, o, Change{FrameworkID: new("id")}, Change{Save: pending(1)})
		for _, name := range namesIn(t, o.Records) {
			if strings.HasPrefix(name, c.prefix) {
				require.NoError(t, o.Records.Delete(t.Context(), name))
				if c.data != "" {
					_, err := o.Records.Put(t.Context(), cluster.Record{Name: name, Data: []byte(c.data)})
					require.NoError(t, err)
				}
			}
		}
		o.Records = watched{o.Records, func(name string) error { t.Errorf("%s was written", name); return nil }}
		_, err := newStore(t, o).Acquire(t.Context())
		assert.ErrorContains(t, err, cause)
	}
}

const electionTimeout = 4 * time.Second

func candidate(t *testing.T, r cluster.Records, url string) *election.Candidate {
	return election.New(election.Options{Records: r, URL: url, Timeout: electionTimeout, Log: logTo(t)})
}

func oneCandidateLeads(t *testing.T, r cluster.Records) {
	var cutOff atomic.Bool
	var renewals, leaders atomic.Int32
	stand := func(c *election.Candidate) <-chan error {
		ended := make(chan error, 1)
		go func() {
			ended <- c.Lead(t.Context(), func(term context.Context) error {
				assert.EqualValues(t, 1, leaders.Add(1))
				defer leaders.Add(-1)
				<-term.Done()
				return context.Cause(term)
			})
		}()
		return ended
	}
	leads := func() bool { return leaders.Load() == 1 }
	first := stand(candidate(t, watched{r, func(string) error {
		if renewals.Add(1); cutOff.Load() {
			return io.ErrUnexpectedEOF
		}
		return nil
	}}, "first"))
	require.Eventually(t, leads, patience, poll)
	b := candidate(t, r, "second")
	second := stand(b)
	require.Eventually(t, func() bool { return renewals.Load() > 11 }, patience, poll, "a term outlasts the timeout")
	assert.Equal(t, "first", b.Leader())

	cutOff.Store(true)
	require.ErrorIs(t, <-first, election.ErrDeposed)
	require.Eventually(t, leads, patience, poll)

	c := candidate(t, r, "third")
	third := stand(c)
	require.Eventually(t, func() bool { return c.Leader() == "second" }, patience, poll)
	require.NoError(t, b.Dissolve(t.Context()))
	assert.ErrorIs(t, <-third, election.ErrDissolved)
	assert.ErrorIs(t, <-second, election.ErrDeposed)
}
