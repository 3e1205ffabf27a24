package store

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/placement"
	"github.com/bobbin-project/bobbin/internal/resource"
)

// format1 is what testdata/format1 means.
func format1(t *testing.T) State {
	rack, err := placement.ParseConstraint("rack LIKE a.*")
	require.NoError(t, err)
	bare := func(agent, host string) *core.Launch {
		return &core.Launch{Agent: agent, Host: placement.Host{Name: host}, MilliCPUPerVCore: 1000}
	}
	return State{FrameworkID: "7c9e6679-0001", Nodes: []core.Node{
		{
			ID: "nm.small.a", Serial: 7, Profile: "small", Constraints: placement.Constraints{rack},
			State: core.Stopping, Failures: 2, Address: "host-a:31000",
			NotBefore: time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC),
			Deadline:  time.Date(2026, 1, 2, 4, 0, 0, 0, time.UTC),
			Launch: &core.Launch{
				Agent: "S1", Host: placement.Host{Name: "host-a", Attributes: map[string][]string{"rack": {"a1", "a2"}}},
				Size: resource.Of(2, 2048), Elastic: true, Label: "gpu", MilliCPUPerVCore: 500,
				Task: resource.Pool{{
					Origin: "WgYKBHlhcm5qCBoEeWFybiAB", Reserved: true,
					Amount: resource.Of(1.2, 2560), Ports: []resource.PortRange{{First: 31000, Last: 31001}},
				}},
				Executor: resource.Pool{{Origin: "WgYKBHlhcm4=", Amount: resource.Of(0.1, 64)}},
				Ports:    map[string]int{"yarn.nodemanager.address": 31000},
				Template: []byte{0x78, 0x02},
			},
		},
		{ID: "nm.zero.b", Serial: 8, Profile: "zero", State: core.Pending},
		{ID: "nm.zero.c", Serial: 9, Profile: "zero", State: core.Staging, Launch: bare("S2", "host-c")},
		{ID: "nm.zero.d", Serial: 10, Profile: "zero", State: core.Running, Launch: bare("S3", "host-d")},
	}}
}

// raw returns a bbolt file with the records, which are written as in testdata.
func raw(t *testing.T, records string) []byte {
	path := filepath.Join(t.TempDir(), "raw.db")
	db, err := bbolt.Open(path, 0o600, nil)
	require.NoError(t, err)
	require.NoError(t, db.Update(func(tx *bbolt.Tx) error {
		for line := range strings.Lines(records) {
			if record := strings.SplitN(strings.TrimSpace(line), " ", 3); record[0] != "#" {
				bucket, err := tx.CreateBucketIfNotExists([]byte(record[0]))
				require.NoError(t, err)
				require.NoError(t, bucket.Put([]byte(record[1]), []byte(record[2])))
			}
		}
		return nil
	}))
	require.NoError(t, db.Close())
	return content(t, path)
}

func content(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// storeOf returns a folder whose store is the given file.
func storeOf(t *testing.T, file []byte) (dir, path string) {
	dir = t.TempDir()
	path = filepath.Join(dir, "state.db")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	return dir, path
}

// visit opens the store, makes the changes and returns what it held before.
func visit(t *testing.T, dir string, changes ...Change) State {
	file, state, err := Open(dir)
	require.NoError(t, err)
	for _, change := range changes {
		require.NoError(t, file.Apply(change))
	}
	require.NoError(t, file.Close())
	return state
}

func TestChangesOutliveTheProcess(t *testing.T) {
	dir, want := filepath.Join(t.TempDir(), "not", "yet"), format1(t)
	assert.Equal(t, State{Fresh: true}, visit(t, dir))
	assert.Equal(t, State{Fresh: true}, visit(t, dir, Change{FrameworkID: &want.FrameworkID}, Change{Save: want.Nodes}),
		"a start that stored nothing does not count")

	brief := core.Node{ID: "nm.zero.e", State: core.Pending}
	assert.Equal(t, want, visit(t, dir, Change{Save: []core.Node{brief}, Forget: []string{brief.ID, "nm.small.a", "nm.never.known"}}))

	want.Nodes = want.Nodes[1:]
	assert.Equal(t, want, visit(t, dir, Change{FrameworkID: new(""), Forget: []string{"nm.zero.b", "nm.zero.c", "nm.zero.d"}}))
	assert.Equal(t, State{}, visit(t, dir), "an emptied store is not fresh, or nmInstances would apply again")
}

func TestFormat1OpensWhole(t *testing.T) {
	dir, _ := storeOf(t, raw(t, string(content(t, "testdata/format1"))))
	assert.Equal(t, format1(t), visit(t, dir))
}

func TestUnreadableStoreIsRefusedAndLeftAlone(t *testing.T) {
	const damaged = "is damaged or not Bobbin's"
	whole := raw(t, string(content(t, "testdata/format1")))
	page := os.Getpagesize()
	for name, c := range map[string]struct {
		file  []byte
		cause string
	}{
		"newer format":           {raw(t, "meta format 999\nother key value"), `has format "999"`},
		"garbage":                {bytes.Repeat([]byte("no store "), 10_000), damaged},
		"short garbage":          {[]byte("no store"), damaged},
		"another program's":      {raw(t, "users alice 1"), damaged},
		"broken node":            {raw(t, "meta format 1\nnodes nm.a.1 {"), "node nm.a.1"},
		"running with no launch": {raw(t, "meta format 1\n"+`nodes nm.a.1 {"id":"nm.a.1","state":"running"}`), "node nm.a.1"},
		"cut in its header":      {whole[:page+page/2], damaged},
	} {
		t.Run(name, func(t *testing.T) {
			dir, path := storeOf(t, c.file)
			_, _, err := Open(dir)
			require.ErrorContains(t, err, c.cause)
			assert.ErrorContains(t, err, path)
			assert.True(t, bytes.Equal(c.file, content(t, path)), "the file has changed")
		})
	}
}

func TestSecondOpenerIsRefused(t *testing.T) {
	dir := t.TempDir()
	first, _, err := Open(dir)
	require.NoError(t, err)

	_, _, err = Open(dir)
	assert.ErrorContains(t, err, "another scheduler is using "+dir)

	require.NoError(t, first.Apply(Change{FrameworkID: new("first")}))
	require.NoError(t, first.Close())
	assert.Equal(t, "first", visit(t, dir).FrameworkID)
}
