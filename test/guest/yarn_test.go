//go:build guest

package guest_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/hadoop/lce"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/test/kit/testhadoop"
)

// overheadMB is what a node holds beyond its containers.
const overheadMB = 512 + 64

// yarn is one test's ResourceManager and applications.
type yarn struct {
	*testing.T
	dir    string
	host   string // Nodes reach this machine at that address.
	hadoop *localhadoop.Cluster
}

// withUsers returns the properties of a site whose containers run as their jobs' users.
func withUsers(t *testing.T, withCgroups bool) map[string]string {
	require.NotEmpty(t, os.Getenv(executorVariable), "name the bin/container-executor of a Hadoop distribution in %s", executorVariable)
	return map[string]string{
		"yarn.nodemanager.container-executor.class": "org.apache.hadoop.yarn.server.nodemanager.LinuxContainerExecutor",
		lce.Prefix + "group":                        "hadoop",
		lce.Prefix + "nonsecure-mode.limit-users":   "false",
		"yarn.nodemanager.resource.cpu.enabled":     fmt.Sprint(withCgroups),
		"yarn.nodemanager.resource.memory.enabled":  fmt.Sprint(withCgroups),
		lce.V2: fmt.Sprint(withCgroups && *cgroups == 2),
	}
}

// startRM runs a ResourceManager on this machine, for nodes that have Hadoop in /opt/hadoop.
func (y *yarn) startRM(properties map[string]string) {
	const classpath = "$HADOOP_CONF_DIR,/opt/hadoop/share/hadoop/common/*,/opt/hadoop/share/hadoop/common/lib/*,/opt/hadoop/share/hadoop/hdfs/*," +
		"/opt/hadoop/share/hadoop/yarn/*,/opt/hadoop/share/hadoop/yarn/lib/*,/opt/hadoop/share/hadoop/mapreduce/*"
	options := localhadoop.Options{
		Host: y.host,
		Properties: map[string]string{
			"yarn.application.classpath": classpath, "yarn.nodemanager.local-dirs": "", "yarn.nodemanager.log-dirs": "",
			"yarn.scheduler.minimum-allocation-mb": "256", "yarn.admin.acl": "hadoop",
		},
		Mapred: map[string]string{
			"mapreduce.application.classpath": classpath, "mapreduce.jobhistory.intermediate-done-dir": "/history",
			"yarn.app.mapreduce.am.staging-dir": "/staging", "yarn.app.mapreduce.am.resource.mb": "768", "yarn.app.mapreduce.am.command-opts": "-Xmx512m",
		},
		Capacity: map[string]string{"yarn.scheduler.capacity.maximum-am-resource-percent": "1"},
	}
	maps.Copy(options.Properties, properties)
	var err error
	y.hadoop, err = hadoop.NewCluster(filepath.Join(y.dir, "hadoop"), options)
	require.NoError(y, err)
	y.Cleanup(y.hadoop.Close)
	_, err = y.hadoop.StartRM(y.Context())
	require.NoError(y, err)
}

func (y *yarn) startApp(user string) *testhadoop.App {
	app, err := testhadoop.StartApp(y.Context(), y.hadoop, testhadoop.AppOptions{User: user})
	require.NoError(y, err)
	y.Cleanup(app.Kill)
	return app
}

// run starts a container that stays after its script, and returns what that has printed. The shell must see its /tmp.
func (y *yarn) run(app *testhadoop.App, memoryMB int, script string, shell func(require.TestingT, string) string) (testhadoop.AppContainer, string) {
	count := len(app.Containers()) + 1
	require.NoError(y, app.Ask(y.Context(), testhadoop.Request{
		Count: 1, MemoryMB: memoryMB,
		Script: "(" + script + ") >out 2>&1; install -m 644 out /tmp/$CONTAINER_ID.part; mv /tmp/$CONTAINER_ID.part /tmp/$CONTAINER_ID; sleep 3600",
	}))
	await(y.T, "a container to start", func(t *assert.CollectT) { assert.Len(t, app.Containers(), count) })
	c, out := app.Containers()[count-1], ""
	await(y.T, "its script to end", func(t *assert.CollectT) { out = shell(t, "cat /tmp/"+c.ID) })
	return c, out
}

// fill is a script that takes that much memory, and leaves a process behind which keeps it.
func fill(memoryMB int) string {
	return fmt.Sprintf("dd if=/dev/zero bs=%dM count=1 iflag=fullblock | (head -c 1 >/dev/null; touch full; sleep 3600) & until [ -e full ]; do sleep 1; done", memoryMB)
}
