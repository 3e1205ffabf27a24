//go:build e2e

package e2e

import (
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/test/kit/layout"
)

// roomy have space for the overhead that init writes.
var roomy = []localmesos.Agent{{Hostname: "127.0.0.2", Resources: "cpus:6;mem:8192"}, {Hostname: "127.0.0.3", Resources: "cpus:6;mem:8192"}}

// initRig lays a distribution out around the rig's Hadoop, and makes what init writes for it
// the rig's configuration. It changes only the store, the API's port and token, and the nodes' user.
func initRig(t *testing.T, l layout.Layout, options localhadoop.Options) *rig {
	properties := map[string]string{}
	maps.Copy(properties, l.Properties)
	maps.Copy(properties, options.Properties)
	options.Properties, options.Mapred = properties, map[string]string{"mapreduce.shuffle.port": "13562"}
	r := newRig(t, localcluster.Options{Agents: roomy, Hadoop: options})

	root := r.Path("root")
	confDir := filepath.Join(root, l.ConfDir)
	require.NoError(t, os.MkdirAll(filepath.Dir(confDir), 0o755))
	require.NoError(t, os.Symlink(r.Hadoop.ConfDir, confDir))
	require.NoError(t, l.Write(root, filepath.Join(hadoop.Dir, "bin", "yarn"), r.Hadoop.Env()["JAVA_HOME"]))

	require.NoError(t, os.Remove(r.ConfigFile))
	cmd := exec.CommandContext(r.ctx, binary, "init", "--hadoop-conf", confDir, "--mesos-master", r.Master, "--output", r.ConfigFile)
	cmd.Env = []string{} // as under sudo, the shell says nothing of Hadoop or Java
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	me, err := user.Current()
	require.NoError(t, err)
	r.rewrite(r.ConfigFile, "frameworkUser: yarn", "frameworkUser: "+me.Username,
		"file:///var/lib/bobbin", r.Path("state")+"\nrestApiTokenFile: "+r.TokenFile()+"\nrestApiPort: "+r.API[strings.LastIndex(r.API, ":")+1:])
	return r
}

// onlyOn has the default queue run its jobs on a label.
func onlyOn(label string) map[string]string {
	const root = "yarn.scheduler.capacity.root."
	share := "accessible-node-labels." + label + ".capacity"
	return map[string]string{
		root + share:                                   "100",
		root + "default." + share:                      "100",
		root + "default.accessible-node-labels":        label,
		root + "default.default-node-label-expression": label,
		root + "default.maximum-am-resource-percent":   "1",
		root + "default.user-limit-factor":             "-1",
	}
}

// This site also has its local-dirs from hadoop-env.sh, the default shuffle port, and a
// queue whose jobs run only on a label.
func TestJobRunsOnBigtopWithWhatInitWrote(t *testing.T) {
	long(t)
	needsMesos(t)
	r := initRig(t, layout.Bigtop, localhadoop.Options{
		Properties: map[string]string{"yarn.node-labels.enabled": "true", "yarn.nodemanager.resource.memory-mb": "4096"},
		Capacity:   onlyOn("etl"),
	})
	r.startManager()
	require.NoError(t, r.StartRM(r.ctx))
	r.addLabel("etl")
	r.assertDoctor(r.ConfigFile, "")

	// Without init's profile, doctor names the label, even if only the RM knows the queue's default.
	without, queueFile := r.Path("without.yml"), filepath.Join(r.Hadoop.ConfDir, "capacity-scheduler.xml")
	require.NoError(t, os.WriteFile(without, []byte(r.read(r.ConfigFile)), 0o600))
	r.rewrite(without, `, label: "etl"`, "")
	r.rewrite(queueFile, "default-node-label-expression", "forgotten")
	r.assertDoctor(without, "", `^fault labels: .*label etl, which is the default of the queue root.default`)

	require.NoError(t, r.StartScheduler(r.ctx))
	require.NoError(t, r.AwaitNodes(r.ctx, 2))
	r.wordCount(1, 1)

	used, err := filepath.Glob(r.Path("root/var/lib/hadoop-yarn/cache/*/nm-local-dir/bobbin-local-*/usercache"))
	require.NoError(t, err)
	assert.Len(t, used, 2)
}

func TestJobRunsOnTheOtherLayoutsWithWhatInitWrote(t *testing.T) {
	needsMesos(t)
	long(t)
	for _, l := range []layout.Layout{layout.Tarball, layout.CDH, layout.EMR} {
		t.Run(l.Name, func(t *testing.T) {
			r := initRig(t, l, localhadoop.Options{}).up(1)
			r.assertDoctor(r.ConfigFile, "")
			r.wordCount(1, 1)
		})
	}
}

// On EMR each NodeManager reports a label of its own, again and again.
func TestProfilesLabelWinsOverThatWhichANodeManagerReports(t *testing.T) {
	long(t)
	r := initRig(t, layout.EMR, localhadoop.Options{Capacity: onlyOn("CORE"), Properties: map[string]string{
		"yarn.node-labels.enabled":                                        "true",
		"yarn.node-labels.configuration-type":                             "distributed",
		"yarn.nodemanager.node-labels.provider":                           "config",
		"yarn.nodemanager.node-labels.provider.configured-node-partition": "TASK",
		"yarn.nodemanager.node-labels.resync-interval-ms":                 "100",
	}})
	r.startManager()
	require.NoError(t, r.StartRM(r.ctx))
	r.addLabel("CORE,TASK")
	r.assertDoctor(r.ConfigFile, "")
	require.NoError(t, r.StartScheduler(r.ctx))
	require.NoError(t, r.AwaitNodes(r.ctx, 2))
	r.wordCount(1, 1)

	nodes, err := r.rm.Nodes(r.ctx)
	require.NoError(t, err)
	var labels []string
	for _, node := range nodes {
		labels = append(labels, node.Label)
	}
	assert.Subset(t, labels, []string{"CORE", "TASK"}, "a profile with no label leaves it to the site")
}

func TestHadoop330IsRefused(t *testing.T) {
	needsMesos(t)
	long(t)
	old, err := localhadoop.InstallVersion(t.Context(), logrus.StandardLogger(), "3.3.0")
	require.NoError(t, err)
	r := newRig(t, localcluster.Options{Home: old, Agents: []localmesos.Agent{agentA}})
	r.startManager()
	require.NoError(t, r.StartRM(r.ctx))
	r.assertDoctor(r.ConfigFile, "", `^fault yarn: .*Hadoop 3.3.0.*upgrade to 3.3.1`)

	output, err := exec.CommandContext(r.ctx, binary, "scheduler", "--config", r.ConfigFile).CombinedOutput()
	assert.Error(t, err)
	assert.Contains(t, string(output), "Hadoop 3.3.0 is too old for Bobbin, which needs 3.3.1 or later")
	nodes, err := r.rm.Nodes(r.ctx)
	require.NoError(t, err)
	assert.Empty(t, nodes, "the anchor is not left behind")
}
