package artifact

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func check(content []byte) error {
	return CheckConfig(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}

func pack(t *testing.T, files fs.FS) map[string][]byte {
	var tarred, gzipped, zipped bytes.Buffer
	gz, z := gzip.NewWriter(&gzipped), zip.NewWriter(&zipped)
	tw := tar.NewWriter(io.MultiWriter(&tarred, gz))
	require.NoError(t, errors.Join(tw.AddFS(files), tw.Close(), gz.Close(), z.AddFS(files), z.Close()))
	return map[string][]byte{"tar": tarred.Bytes(), "tgz": gzipped.Bytes(), "zip": zipped.Bytes()}
}

func TestKeytabIsFoundByItsNameOrItsContent(t *testing.T) {
	for name, content := range map[string]string{"conf/nm.keytab": "", "conf/z/innocent.xml": "\x05\x02keys"} {
		files := fstest.MapFS{"conf/core-site.xml": {Data: []byte("<configuration/>")}, "conf/empty": {}}
		for format, archive := range pack(t, files) {
			assert.NoError(t, check(archive), format)
		}
		files[name] = &fstest.MapFile{Data: []byte(content)}
		for format, archive := range pack(t, files) {
			assert.ErrorContains(t, check(archive), `holds the keytab "`+name, format)
		}
	}
}

func TestLinkToAnAgentsKeytabIsLetThrough(t *testing.T) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	require.NoError(t, errors.Join(archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "nm.keytab", Linkname: "/etc/nm.keytab"}), archive.Close()))
	assert.NoError(t, check(packed.Bytes()))
}

func TestWhatCannotBeSearchedIsRefused(t *testing.T) {
	archives := pack(t, fstest.MapFS{"a": {Data: bytes.Repeat([]byte("a"), 9000)}})
	for _, content := range [][]byte{[]byte("\xfd7zXZ\x00"), []byte("BZh9 broken"), archives["tar"][:2000], archives["zip"][:50]} {
		assert.ErrorContains(t, check(content), "cannot be searched", "%.10q", content)
	}
	assert.NoError(t, check([]byte("<configuration/>")), "a single file")
}
