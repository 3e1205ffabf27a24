package overlay

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// contents returns all that can be read in dir without following a link.
func contents(t *testing.T, dir string) (all string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		all += string(data)
		return err
	}))
	return all
}

func TestTheCopySurvivesOddFiles(t *testing.T) {
	options := newSite(t, map[string]string{"found": "yes"})
	dir := options.Env["HADOOP_CONF_DIR"]
	require.NoError(t, os.Symlink(dir, dir+"/loop"))
	require.NoError(t, os.Symlink("absent", dir+"/dangling"))
	require.NoError(t, os.Symlink(options.Sandbox, dir+"/sandbox"))
	_, config := prepare(t, options)
	assert.Equal(t, "yes", config.Get("found"))
}

func TestTheSandboxHoldsNoKeytabAndNoSecret(t *testing.T) {
	options, vault := newSite(t, nil), t.TempDir()
	dir := options.Env["HADOOP_CONF_DIR"]
	private := map[string]string{
		"nm.keytab": "hunter2", "deep/unnamed": "\x05\x02hunter2", "ssl-server.xml": "hunter2", "closed/store.jks": "hunter2", "linked.jceks": "hunter2",
		"open.p12": "\x30\x82hunter2", "open.pem": "BEGIN PRIVATE KEY hunter2", "hdfs-site.xml": "<name>fs.s3a.secret.key</name><value>hunter2</value>",
		"proxy.sh": "PROXY=http://me:hunter2@proxy", "log4j.properties": "log4j.appender.mail.SMTPPassword=hunter2",
	}
	require.NoError(t, os.Symlink(vault+"/store", dir+"/linked.jceks"))
	for name, content := range private {
		put(t, dir+"/"+name, content)
	}
	put(t, dir+"/deep/topology", "for all")
	require.NoError(t, site.File{Properties: map[string]string{"private": "hunter2"}}.Write(dir+"/core-site.xml"))
	for path, mode := range map[string]fs.FileMode{dir + "/ssl-server.xml": 0o640, dir + "/core-site.xml": 0o640, dir + "/closed": 0o750, vault: 0o700} {
		require.NoError(t, os.Chmod(path, mode))
	}

	o, config := prepare(t, options)
	assert.NotContains(t, contents(t, options.Sandbox), "hunter2")
	assert.Contains(t, contents(t, options.Sandbox), "for all")
	assert.Equal(t, "hunter2", config.Get("private"))
	for name, content := range private {
		data, err := os.ReadFile(o.env["HADOOP_CONF_DIR"] + "/" + name)
		require.NoError(t, err, "the NM must still find it")
		assert.Equal(t, content, string(data))
	}
}

func TestAPrivateFolderIsNotCopiedNorWrittenTo(t *testing.T) {
	options := newSite(t, map[string]string{"private": "hunter2"})
	dir := options.Env["HADOOP_CONF_DIR"]
	put(t, dir+"/yarn-env.sh", "# hunter2")
	put(t, dir+"/"+log4jFile, "# hunter2")
	require.NoError(t, os.Chmod(dir, 0o750))
	before := contents(t, dir)

	o, config := prepare(t, options)
	assert.Equal(t, "hunter2", config.Get("private"))
	assert.NoError(t, o.Command().Run())
	assert.NotContains(t, contents(t, options.Sandbox), "hunter2")
	assert.Equal(t, before, contents(t, dir))
}
