package store

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/bobbin-project/bobbin/conf"
)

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

func inFolder(t *testing.T, dir string) Options {
	return Options{Place: conf.Place{Scheme: "file", Path: dir}, Log: logTo(t)}
}

func TestFileKeepsTheContract(t *testing.T) {
	contract(t, func(t *testing.T) Options { return inFolder(t, filepath.Join(t.TempDir(), "not", "yet")) })
}

// bbolt commits by writing one of its two first pages, in turn.
func TestTornWriteToTheFileIsUndone(t *testing.T) {
	o := inFolder(t, t.TempDir())
	visit(t, o, Change{FrameworkID: new("acknowledged")})
	path := filepath.Join(o.Place.Path, "state.db")
	before := content(t, path)
	visit(t, o, Change{FrameworkID: new("torn")})

	torn := content(t, path)
	for page := range 2 {
		if from := page * os.Getpagesize(); !bytes.Equal(before[from:from+80], torn[from:from+80]) {
			clear(torn[from+40 : from+80])
		}
	}
	require.NoError(t, os.WriteFile(path, torn, 0o600))
	assert.Equal(t, "acknowledged", visit(t, o).FrameworkID)
}

func TestFormat1OpensWhole(t *testing.T) {
	dir, _ := storeOf(t, raw(t, string(content(t, "testdata/format1"))))
	assert.Equal(t, format1(t), visit(t, inFolder(t, dir)))
}

func TestUnreadableStoreIsRefusedAndLeftAlone(t *testing.T) {
	const damaged = "is damaged or not Bobbin's"
	whole := raw(t, string(content(t, "testdata/format1")))
	page := os.Getpagesize()
	for name, c := range map[string]struct {
		file  []byte
		cause string
	}{
		"newer format":            {raw(t, "meta format 999\nother key value"), `has format "999"`},
		"garbage":                 {bytes.Repeat([]byte("no store "), 10_000), damaged},
		"short garbage":           {[]byte("no store"), damaged},
		"another program's":       {raw(t, "users alice 1"), damaged},
		"broken node":             {raw(t, "meta format 1\nnodes nm.a.1 "+string(seal([]byte("{")))), "node nm.a.1"},
		"running with no launch":  {raw(t, "meta format 1\nnodes nm.a.1 "+string(seal([]byte(`{"id":"nm.a.1","state":"running"}`)))), "does not match its state"},
		"a changed node":          {bytes.ReplaceAll(whole, []byte(`"serial":`), []byte(`"seriam":`)), "checksum is wrong"},
		"a changed framework ID":  {raw(t, "meta format 1\nmeta frameworkID "+checksum([]byte("f1"))+" f3\nnodes a b"), "the framework ID"},
		"empty":                   {nil, damaged},
		"cut after its header":    {whole[:2*page], damaged},
		"zeroed after its header": {slices.Concat(whole[:2*page], make([]byte, len(whole)-2*page)), damaged},
		"cut in its header":       {whole[:page+page/2], damaged},
	} {
		t.Run(name, func(t *testing.T) {
			dir, path := storeOf(t, c.file)
			_, err := newStore(t, inFolder(t, dir)).Acquire(t.Context())
			require.ErrorContains(t, err, c.cause)
			assert.ErrorContains(t, err, path)
			assert.True(t, bytes.Equal(c.file, content(t, path)), "the file has changed")
		})
	}
}
