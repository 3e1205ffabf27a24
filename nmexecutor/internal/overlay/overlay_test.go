package overlay

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// newSite returns options for a site that has a bin/yarn, and a
// java that prints its class path and then its arguments.
func newSite(t *testing.T, yarnSite map[string]string) Options {
	t.Helper()
	home := t.TempDir()
	putScripts(t, home)
	put(t, home+"/bin/java", "#!/bin/sh\nprintf '%s\\n' \"$CLASSPATH\" \"$@\"\n")
	require.NoError(t, os.MkdirAll(home+"/etc/hadoop", 0o755))
	require.NoError(t, site.File{Properties: yarnSite, Final: true}.Write(home+"/etc/hadoop/yarn-site.xml"))
	return Options{
		Node: "n1", Sandbox: t.TempDir(), Host: "agent.example", Relay: "127.0.0.1:9", MemoryMB: 512,
		Env: map[string]string{"YARN_HOME": home, "JAVA_HOME": home, "HADOOP_CONF_DIR": home + "/etc/hadoop"},
	}
}

// distribution is the Hadoop whose scripts the tests run, if they are not the local Hadoop's.
var distribution = os.Getenv("HADOOP_HOME")

func putScripts(t *testing.T, home string) {
	t.Helper()
	for _, name := range []string{"/bin/yarn", "/bin/mapred"} {
		from := "../../../internal/local/localhadoop/home/bin/yarn"
		if distribution != "" {
			from = distribution + name
		}
		script, err := os.ReadFile(from)
		require.NoError(t, err)
		put(t, home+name, string(script))
	}
	if distribution != "" {
		require.NoError(t, os.Symlink(distribution+"/libexec", home+"/libexec"))
		require.NoError(t, os.Symlink(distribution+"/share", home+"/share"))
	}
}

func TestMain(m *testing.M) {
	os.Unsetenv("HADOOP_HOME") // Each test has a home of its own.
	syscall.Umask(0o022)       // whether others may read a file decides how it is copied
	m.Run()
}

func put(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o755))
}

// prepare also returns the configuration that the NM would read.
func prepare(t *testing.T, options Options) (*Overlay, *site.Config) {
	t.Helper()
	o, err := Prepare(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, o.Close()) })
	config, err := site.Load(o.env["HADOOP_CONF_DIR"])
	require.NoError(t, err)
	return o, config
}

func TestSettingsWinOverFinalOnesInAnyFile(t *testing.T) {
	options := newSite(t, map[string]string{
		"yarn.resourcemanager.ha.rm-ids":    "a, b",
		trackerAddress + ".a":               "rm-a:8031",
		"yarn.nodemanager.recovery.enabled": "true",
		"yarn.nodemanager.aux-services":     "spark_shuffle",
	})
	dir := options.Env["HADOOP_CONF_DIR"]
	elsewhere := t.TempDir()
	require.NoError(t, site.File{Final: true, Properties: map[string]string{trackerAddress: "rm:8031", "linked": "yes"}}.Write(elsewhere+"/rm.xml"))
	require.NoError(t, os.Symlink(elsewhere, dir+"/parts"))
	require.NoError(t, site.File{Includes: []string{"parts/rm.xml"}}.Write(dir+"/core-site.xml"))
	options.Ports = map[string]int{"myriad." + webAddress: 31001, "mapreduce.shuffle.port": 31002, "<odd>&.port": 31003}

	o, config := prepare(t, options)
	assert.Equal(t, "rm:8031", o.Site.Get(trackerAddress))
	for name, want := range map[string]string{
		trackerAddress:                       options.Relay,
		trackerAddress + ".a":                options.Relay,
		trackerAddress + ".b":                options.Relay,
		"yarn.nodemanager.recovery.enabled":  "false",
		"yarn.nodemanager.aux-services":      "spark_shuffle",
		"linked":                             "yes",
		webAddress:                           "agent.example:31001",
		"myriad." + webAddress:               "agent.example:31001",
		"myriad.mapreduce.shuffle.port":      "31002",
		"<odd>&.port":                        "31003",
		"yarn.nodemanager.localizer.address": "agent.example:0",
	} {
		assert.Equal(t, want, config.Get(name), name)
	}
}

func TestPropertiesWinOverTheSitesButNotOverBobbins(t *testing.T) {
	const history = "mapreduce.jobhistory.address"
	options := newSite(t, map[string]string{history: "old:10020"})
	options.Properties = map[string]string{history: "new:31000", trackerAddress: "astray:1", nodeAddress: "astray:2"}
	_, config := prepare(t, options)
	assert.Equal(t, "new:31000", config.Get(history))
	assert.Equal(t, options.Relay, config.Get(trackerAddress))
	assert.Equal(t, "agent.example:0", config.Get(nodeAddress))
}

func TestAddresses(t *testing.T) {
	for _, test := range []struct{ agent, property, value, address, bind string }{
		{"agent", "yarn.nodemanager.hostname", "0.0.0.0", "agent:0", "0.0.0.0"},
		{"agent", "yarn.nodemanager.hostname", "own", "own:0", "0.0.0.0"},
		{"agent", nodeAddress, "own:45454", "own:0", "0.0.0.0"},
		{"agent", "yarn.nodemanager.bind-host", "10.0.0.1", "agent:0", "10.0.0.1"},
		{"127.0.0.2", nodeAddress, "127.0.0.1:0", "127.0.0.2:0", "127.0.0.2"},
		{"localhost", "yarn.nodemanager.bind-host", "0.0.0.0", "localhost:0", "localhost"},
	} {
		s := settings(site.New(map[string]string{test.property: test.value}), Options{Host: test.agent}, nil, nil)
		assert.Equal(t, test.address, s[nodeAddress], test)
		assert.Equal(t, test.bind, s["yarn.nodemanager.bind-host"], test)
	}
}

func TestTheSitesScriptsCannotLeadAstray(t *testing.T) {
	t.Setenv("MESOS_EXECUTOR_AUTHENTICATION_TOKEN", "secret")
	t.Setenv("HADOOP_YARN_ENV_PROCESSED", "true")
	t.Setenv("USER", "stale")
	options := newSite(t, nil)
	dir := options.Env["HADOOP_CONF_DIR"]
	astray := "export HADOOP_CONF_DIR=" + dir + " YARN_CONF_DIR=" + dir + " YARN_LOG_DIR=/dev/null/x YARN_PID_DIR=/dev/null/x\n"
	put(t, dir+"/hadoop-env.sh", astray+"HADOOP_OPTS=-Dfrom=hadoop-env HADOOP_USER_CLASSPATH_FIRST=1 HADOOP_CLASSPATH="+dir+"\nreturn")
	put(t, dir+"/yarn-env.sh", astray+"YARN_NODEMANAGER_USER=$(id -un) YARN_NODEMANAGER_OPTS='-Xms4g -Xmx4g' # no newline")
	options.JVMOptions = "-Dx=$(touch${IFS}ran) -Xmx8g"

	o, _ := prepare(t, options)
	cmd := o.Command()
	assert.NotContains(t, strings.Join(cmd.Env, "\n"), "secret")
	out, err := cmd.Output()
	require.NoError(t, err)
	classpath, arguments, _ := strings.Cut(string(out), "\n")
	assert.Regexp(t, "^"+options.Sandbox+"/nodemanager-conf/?:", classpath)
	assert.Regexp(t, `(?s)-Dfrom=hadoop-env.*-Xmx4g.*-Dyarn.log.dir=`+options.Sandbox+`.*-Xmx8g\n-Xms32m\n-Xmx252m\n.*DirectMemorySize=84m`, arguments)
	assert.Equal(t, 3, strings.Count(arguments, "-Xmx"))
	assert.NoFileExists(t, options.Sandbox+"/ran")
}

func TestAnotherUserIsRefused(t *testing.T) {
	options := newSite(t, nil)
	put(t, options.Env["HADOOP_CONF_DIR"]+"/hadoop-env.sh", "export YARN_NODEMANAGER_USER=someone")
	o, _ := prepare(t, options)
	out, err := o.Command().CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(out), "set frameworkUser to someone")
}

func TestAFetchedHadoopIsFoundInTheSandbox(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", "")
	options := newSite(t, map[string]string{"found": "yes"})
	require.NoError(t, os.Rename(options.Env["YARN_HOME"], options.Sandbox+"/hadoop"))
	options.Env = map[string]string{"HADOOP_HOME": "hadoop", "JAVA_HOME": "hadoop"}
	o, config := prepare(t, options)
	assert.Equal(t, "yes", config.Get("found"))
	assert.Contains(t, o.Command().Env, "JAVA_HOME="+options.Sandbox+"/hadoop")
	assert.NoError(t, o.Command().Run())
}

func TestFaultsNameTheirFix(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"cannot name a folder":                func(o *Options) { o.Node = "../x" },
		"change the agent's --work_dir":       func(o *Options) { o.Sandbox += "/a,b" },
		"raise nodemanager.jvmMaxMemoryMB":    func(o *Options) { o.MemoryMB = 128 },
		"would run it as shell code":          func(o *Options) { o.JVMOptions = "-Dx='y'" },
		"correct yarnEnvironment's YARN_HOME": func(o *Options) { o.Env["YARN_HOME"] = "absent" },
		"yarnEnvironment's HADOOP_CONF_DIR":   func(o *Options) { o.Env["HADOOP_CONF_DIR"] = "absent" },
	} {
		options := newSite(t, nil)
		spoil(&options)
		_, err := Prepare(options)
		assert.ErrorContains(t, err, want)
	}
	for want, yarnSite := range map[string]map[string]string{
		"define it in yarn-site.xml": {"yarn.nodemanager.local-dirs": "${not.set}/local"},
		"export it in hadoop-env.sh": {"yarn.nodemanager.local-dirs": "${env.NOT_SET}/local"},
		"must name local folders":    {"yarn.nodemanager.log-dirs": "hdfs://nn/logs"},
		"must be able to write":      {"yarn.nodemanager.log-dirs": "/dev/null/logs"},
	} {
		options := newSite(t, yarnSite)
		_, err := Prepare(options)
		assert.ErrorContains(t, err, want)
		assert.NoDirExists(t, options.Sandbox+"/bobbin-local-n1")
	}
}
