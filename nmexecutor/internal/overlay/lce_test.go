package overlay

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// newLCESite keeps its files and logs on disk.
func newLCESite(t *testing.T, disk string) Options {
	options := newSite(t, map[string]string{
		"yarn.nodemanager.container-executor.class": "org.apache.hadoop.yarn.server.nodemanager.LinuxContainerExecutor",
		"yarn.nodemanager.local-dirs":               disk,
		"yarn.nodemanager.log-dirs":                 disk,
		"yarn.nodemanager.resource.cpu.enabled":     "${env.CGROUPS}",
	})
	put(t, options.Env["YARN_HOME"]+"/bin/container-executor", "")
	return options
}

func TestOtherUsersCanReadAFetchedConfWhateverTheUmask(t *testing.T) {
	disk := t.TempDir()
	options := newLCESite(t, disk)
	put(t, options.Env["HADOOP_CONF_DIR"]+"/ssl-client.xml", "ssl.client.truststore.password")
	require.NoError(t, os.Rename(options.Env["HADOOP_CONF_DIR"], options.Sandbox+"/config"))
	require.NoError(t, os.Chmod(options.Sandbox, 0o750))
	options.Env["HADOOP_CONF_DIR"] = "config"
	defer syscall.Umask(syscall.Umask(0o077))

	o, _ := prepare(t, options)
	conf := disk + "/bobbin-local-n1/nodemanager-conf"
	assert.Contains(t, o.Command().Env, "HADOOP_CONF_DIR="+conf)
	laid, err := site.Load(conf)
	require.NoError(t, err)
	assert.Equal(t, conf+":"+conf, laid.Get("yarn.nodemanager.runtime.linux.docker.default-ro-mounts"))
	for path, want := range map[string]fs.FileMode{
		filepath.Dir(conf): fs.ModeDir | 0o755, conf: fs.ModeDir | 0o755, disk + "/bobbin-logs-n1": fs.ModeDir | 0o755,
		conf + "/core-site.xml": 0o644, conf + "/yarn-site.xml": 0o644, conf + "/hadoop-env.sh": 0o644, conf + "/ssl-client.xml": 0o755,
	} {
		info, err := os.Lstat(path)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode(), path)
	}
}

func TestSandboxThatJobsCanEnterMayHaveTheirFolders(t *testing.T) {
	options := newLCESite(t, "")
	require.NoError(t, os.Chmod(options.Sandbox, 0o755))
	o, _ := prepare(t, options)
	assert.Contains(t, o.Command().Env, "HADOOP_CONF_DIR="+options.Sandbox+"/bobbin-local-n1/nodemanager-conf")
}

func TestWhatJobUsersCouldNotRunOnIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"name folders outside it":   func(o *Options) { o.Env["DISK"] = o.Sandbox },
		"where JAVA_HOME is":        func(o *Options) { o.Env["JAVA_HOME"] = "jdk" },
		"an fsGroup":                func(o *Options) { o.Private = []string{o.Env["JAVA_HOME"] + "/bin/java"} },
		"where everybody may write": func(o *Options) { require.NoError(t, os.Chmod(o.Env["DISK"], 0o777)) },
		"since the agent objects":   func(o *Options) { o.Env["CGROUPS"], o.NoCgroups = "true", errors.New("the agent objects") },
		"in its group":              func(o *Options) { o.Env["HADOOP_YARN_HOME"] = "/absent" },
	} {
		options := newLCESite(t, "${env.DISK}")
		options.Env["DISK"] = t.TempDir()
		require.NoError(t, os.Chmod(options.Sandbox, 0o750))
		spoil(&options)
		_, err := Prepare(options)
		assert.ErrorContains(t, err, want)
		assert.NoDirExists(t, options.Env["DISK"]+"/bobbin-local-n1")
	}
}
