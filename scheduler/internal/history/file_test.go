package history

import (
	"bytes"
	"compress/gzip"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	bolt "go.etcd.io/bbolt"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

func event(id int, level string) apiv1.Event {
	return apiv1.Event{ID: int64(id), Time: epoch, Level: level}
}

func TestResolutionFallsAndSumsStay(t *testing.T) {
	r := newRig(t)
	r.idle = 1
	r.pass(3 * 3600)
	for _, later := range []struct {
		time.Duration
		spans int
	}{{0, 1800 + 120}, {2 * time.Hour, 180}, {3 * day, 3}} {
		require.NoError(t, r.file.Prune(r.now.Add(later.Duration)))
		r.recorder = NewRecorder(r.file, "mesos")
		require.NoError(t, r.recorder.Load())
		assert.InDelta(t, later.spans, len(r.recorder.spans), 2)
		report, _ := r.usage(Query{By: ByQueue})
		near(t, r.charged, report.Total.LeasedMBSeconds)
	}
	require.NoError(t, r.file.Prune(r.now.Add(92*day)))
	part, err := r.file.Part(0)
	require.NoError(t, err)
	assert.Empty(t, part.Entries)
}

func TestWarningsOutlastOtherEvents(t *testing.T) {
	r := newRig(t)
	r.events = []apiv1.Event{event(1, "error"), event(2, "info")}
	for i := range eventTable.most {
		r.events = append(r.events, event(3+i, map[bool]string{true: "warning", false: "info"}[i == 7]))
	}
	r.pass(4)
	require.NoError(t, r.file.Prune(r.now))
	events, err := r.file.Events()
	require.NoError(t, err)
	assert.Equal(t, append(r.events[:1:1], r.events[2:]...), events)
}

func TestAStandbyTakesOverWithAllAndTheOldLeaderFollowsIt(t *testing.T) {
	r := newRig(t)
	first, second := r.file, open(t, filepath.Join(t.TempDir(), "second.db"))
	for range partSize + 10 {
		r.end(r.submit("brief", "ada", "q", 0))
	}
	stays, goes := r.submit("stays", "ada", "q", 1), r.submit("goes", "bob", "q", 2)
	r.events = []apiv1.Event{event(1, "info")}
	r.recorder.Bury(apiv1.Node{ID: "nm.zero.1"})
	r.pass(60)
	require.NoError(t, (&Follower{File: second}).CatchUp(t.Context(), "first", partsOf(first)))
	r.pass(1)
	r.end(goes) // Only the first has that.
	r.pass(3)

	check := func() {
		page, err := r.view().Applications(Filter{}, "", 1)
		require.NoError(t, err)
		assert.Equal(t, len(r.jobs), page.Total)
		report, rows := r.usage(Query{By: ByUser})
		near(t, r.charged, report.Total.LeasedMBSeconds)
		near(t, float64(stays.MBSeconds), rows["ada"].UsedMBSeconds)
		near(t, 2*1024*61, rows["bob"].UsedMBSeconds)
		events, _ := r.file.Events()
		nodes, _ := r.view().EndedNodes()
		assert.Equal(t, []any{r.events, "nm.zero.1"}, []any{events, nodes[0].ID})
	}
	r.file = second
	r.start()
	r.pass(30)
	check()

	require.NoError(t, (&Follower{File: first}).CatchUp(t.Context(), "second", partsOf(second)))
	r.file = first
	r.start()
	r.pass(30)
	check()
}

func TestAFileThatIsOfNoUseIsLeftAloneAndTheHistoryGoesOnInMemory(t *testing.T) {
	boltFile := func(fill func(*bolt.Tx) error) func(string) {
		return func(path string) {
			db, err := bolt.Open(path, 0o600, nil)
			require.NoError(t, err)
			require.NoError(t, db.Update(fill))
			require.NoError(t, db.Close())
		}
	}
	for fault, prepare := range map[string]func(path string){
		"invalid database":  func(path string) { require.NoError(t, os.WriteFile(path, bytes.Repeat([]byte("junk"), 9000), 0o600)) },
		"another scheduler": func(path string) { open(t, path) },
		"not a history":     boltFile(func(tx *bolt.Tx) error { _, err := tx.CreateBucket([]byte("nodes")); return err }),
		"a later release": boltFile(func(tx *bolt.Tx) error {
			bucket, _ := tx.CreateBucket([]byte("history format"))
			return bucket.SetSequence(format + 1)
		}),
	} {
		path := filepath.Join(t.TempDir(), "history.db")
		prepare(path)
		before, _ := os.ReadFile(path)
		r := &rig{TB: t, now: epoch, file: open(t, path)}
		r.start()
		j := r.submit("job", "ada", "q", 1)
		r.pass(4)
		r.end(j)
		r.pass(4)
		assert.Equal(t, "succeeded", r.app(j).State)
		assert.ErrorContains(t, r.file.Fault(), fault)
		after, _ := os.ReadFile(path)
		assert.True(t, bytes.Equal(before, after), fault)
	}
}

func TestDamageIsAnErrorAndNoCrash(t *testing.T) {
	r := newRig(t)
	for range 300 {
		r.end(r.submit("brief", "ada", "q", 0))
	}
	r.pass(30)
	var sound bytes.Buffer
	require.NoError(t, r.file.view(func(tx *bolt.Tx) error { _, err := tx.WriteTo(&sound); return err }))
	random, noticed := rand.New(rand.NewPCG(1, 2)), 0
	for range 40 {
		damaged, path := bytes.Clone(sound.Bytes()), filepath.Join(t.TempDir(), "history.db")
		clear(damaged[4096*(2+random.IntN(len(damaged)/4096-2)):][:4096])
		require.NoError(t, os.WriteFile(path, damaged, 0o600))
		recorder := NewRecorder(open(t, path), "mesos")
		errLoad := recorder.Load()
		v, _ := recorder.View(t.Context())
		if _, err := v.Applications(Filter{}, "", 1000); err != nil || errLoad != nil || recorder.file.Fault() != nil {
			noticed++
		}
	}
	assert.Greater(t, noticed, 20)
}

func TestWhatAFileRefusesIsKeptForLater(t *testing.T) {
	r := newRig(t)
	j := r.submit("job", "ada", "q", 1)
	r.pass(10)
	r.end(j)
	r.pass(1)
	r.file.db.MaxSize = 1
	r.recorder.Bury(make([]apiv1.Node, 900)...)
	require.Error(t, r.recorder.Save(r.now, nil, false))
	require.ErrorContains(t, r.file.Fault(), "takes no more history")
	r.file.db.MaxSize = 0
	r.pass(1)
	require.NoError(t, r.file.Fault())
	r.start()
	assert.Equal(t, "succeeded", r.app(j).State)
}

var rewrite = flag.Bool("rewrite", false, "write the sample of the present format")

// Each format has a file in testdata, which must open whole for ever.
func TestFormat1Opens(t *testing.T) {
	const sample = "testdata/format-1.db.gz"
	if *rewrite {
		writeSample(t, sample)
	}
	packed, err := os.ReadFile(sample)
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	content, err := io.ReadAll(reader)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "history.db")
	require.NoError(t, os.WriteFile(path, content, 0o600))

	r := &rig{TB: t, file: open(t, path), now: epoch.Add(40 * time.Second), rmAway: true}
	require.NoError(t, r.file.Fault())
	r.start()
	_, rows := r.usage(Query{By: ByUser})
	near(t, 2*1024*10, rows["ada"].UsedMBSeconds)
	near(t, 1024*40, rows["bob"].LeasedMBSeconds)
	near(t, 1024*60+overheadMB*40, rows["(total)"].LeasedMBSeconds)
	page, err := r.view().Applications(Filter{}, "", 10)
	require.NoError(t, err)
	require.Len(t, page.Items, 2)
	assert.Equal(t, []any{"runs", "running", "done", 40}, []any{page.Items[0].Name, page.Items[0].State, page.Items[1].Name, len(page.Items[1].Timeline)})
	events, _ := r.file.Events()
	nodes, _ := r.view().EndedNodes()
	assert.Equal(t, []any{[]apiv1.Event{event(1, "error")}, "nm.zero.1"}, []any{events, nodes[0].ID})
}

func writeSample(t *testing.T, path string) {
	r := newRig(t)
	done := r.submit("done", "ada", "q", 2)
	r.submit("runs", "bob", "q", 1)
	r.recorder.Bury(apiv1.Node{ID: "nm.zero.1"})
	r.pass(10)
	r.end(done)
	r.pass(30)
	require.NoError(t, r.recorder.Save(r.now, []apiv1.Event{event(1, "error")}, true))
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	require.NoError(t, r.file.view(func(tx *bolt.Tx) error { _, err := tx.WriteTo(writer); return err }))
	require.NoError(t, writer.Close())
	require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o644))
}
