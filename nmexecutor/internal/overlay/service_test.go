package overlay

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

func runService(t *testing.T, options Options, command string) string {
	t.Helper()
	s, err := PrepareService(options)
	require.NoError(t, err)
	out, err := s.Shell(t.Context(), `eval "$BOBBIN_COMMAND"`, command).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestAServiceFindsItsPorts(t *testing.T) {
	const address = "mapreduce.jobhistory.address"
	options := newSite(t, map[string]string{address: "old:10020", "yarn.timeline-service.bind-host": "10.0.0.1"})
	options.Ports = map[string]int{myriadPrefix + address: 31001, "metrics-port": 31000}
	options.MemoryMB = 32

	out := runService(t, options, "echo $HOST $PORT0 $PORT1 $PORT_METRICS_PORT $PORT_MAPREDUCE_JOBHISTORY_ADDRESS $JAVA_OPTS")
	assert.Regexp(t, "^agent.example 31001 31000 31000 31001 -Xms32m -Xmx72m ", out)
	config, err := site.Load(options.Sandbox + "/service-conf")
	require.NoError(t, err)
	for name, want := range map[string]string{
		address:                           "agent.example:31001",
		myriadPrefix + address:            "agent.example:31001",
		"metrics-port":                    "31000",
		"mapreduce.jobhistory.bind-host":  "0.0.0.0",
		"yarn.timeline-service.bind-host": "10.0.0.1",
		trackerAddress:                    "",
	} {
		assert.Equal(t, want, config.Get(name), name)
	}
}

func TestTheSitesScriptsCannotLeadAServiceAstray(t *testing.T) {
	for command, script := range map[string]string{
		"bin/mapred historyserver":            "",
		"$YARN_HOME/bin/mapred historyserver": "MAPRED_HISTORYSERVER_OPTS=-Xmx4g HADOOP_MAPRED_LOG_DIR=/dev/null/x",
		"./bin/mapred historyserver":          "HADOOP_JOB_HISTORYSERVER_OPTS='-Xmx4g -Dhadoop.root.logger=INFO,RFA' HADOOP_OPTS=-Xmx3g",
		"bin/yarn timelineserver":             "YARN_OPTS=-Xmx3g YARN_TIMELINESERVER_OPTS=-Xmx4g YARN_NODEMANAGER_USER=someone",
		"bin/yarn jar own.jar":                "HADOOP_CLIENT_OPTS=-Xmx4g YARN_OPTS=",
	} {
		t.Run(strings.ReplaceAll(command, "$", ""), func(t *testing.T) {
			options := newSite(t, nil)
			options.JVMOptions = "-javaagent:[a]*.jar"
			dir := options.Env["HADOOP_CONF_DIR"]
			for _, name := range []string{"mapred-env.sh", "yarn-env.sh"} {
				put(t, dir+"/"+name, "export HADOOP_USER_CLASSPATH_FIRST=1 HADOOP_CLASSPATH="+dir+" HADOOP_CONF_DIR="+dir+" "+script)
			}

			out := runService(t, options, command)
			last := func(option string) string { return strings.Fields(out[strings.LastIndex(out, option):])[0] }
			assert.Regexp(t, "(?m)^"+options.Sandbox+"/service-conf/?:", out)
			assert.Equal(t, "-Xmx252m", last("-Xmx"))
			assert.Equal(t, "-Dhadoop.root.logger=INFO,console", last("-Dhadoop.root.logger"))
			assert.Equal(t, 1, strings.Count(out, options.JVMOptions))
		})
	}
}
