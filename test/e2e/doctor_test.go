//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cli/doctor"
	"github.com/bobbin-project/bobbin/internal/hadoop/anchorsite"
	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/yarnproto"
)

// assertDoctor runs doctor as that user of Hadoop's, and holds its faults and warnings
// against a regexp for each, in order.
func (r *rig) assertDoctor(config, user string, want ...string) {
	r.t.Helper()
	cmd := exec.CommandContext(r.ctx, binary, "doctor", "--json", "--timeout", "1m", "--config", config)
	cmd.Env = append(os.Environ(), "HADOOP_USER_NAME="+user)
	output, _ := cmd.Output()
	var report doctor.Report
	require.NoError(r.t, json.Unmarshal(output, &report))
	var text strings.Builder
	require.NoError(r.t, report.Write(&text))
	r.t.Log("\n" + text.String())

	var found []string
	for _, f := range report.Findings {
		if f.Level == doctor.Fault || f.Level == doctor.Warning {
			found = append(found, fmt.Sprintf("%s %s: %s => %s %v", f.Level, f.Check, f.Message, f.Fix, f.Set))
		}
	}
	require.Len(r.t, found, len(want))
	for i := range want {
		assert.Regexp(r.t, want[i], found[i])
	}
	assert.Equal(r.t, min(report.Faults, 1), cmd.ProcessState.ExitCode())
}

func TestDoctorFindsNothingOnTheDemosCluster(t *testing.T) {
	needsMesos(t)
	r := newRig(t, localcluster.Options{Config: "nmInstances: {zero: 2}\n", Agents: []localmesos.Agent{
		{Hostname: "127.0.0.2", Attributes: "rack:a", Resources: "cpus:3;mem:3072;cpus(yarn):1;mem(yarn):1024"},
		agentB,
	}})
	r.startManager()
	require.NoError(t, r.StartRM(r.ctx))

	r.assertDoctor(r.ConfigFile, "")
	assert.NoDirExists(t, r.Path("state"))
	nodes, err := r.rm.Nodes(r.ctx)
	require.NoError(t, err)
	assert.Empty(t, nodes)

	// Nor in what init writes for it, once that has this test's store and port.
	drafted := r.Path("drafted.yml")
	output, err := exec.CommandContext(r.ctx, binary, "init", "--hadoop-conf", r.Hadoop.ConfDir, "--mesos-master", r.Master, "--output", drafted).CombinedOutput()
	require.NoError(t, err, string(output))
	r.rewrite(drafted, "file:///var/lib/bobbin", r.Path("state")+"\nrestApiPort: "+r.API[strings.LastIndex(r.API, ":")+1:])
	r.assertDoctor(drafted, "")

	// Nor beside a scheduler, whose anchor is where doctor says that it would be.
	r.rewrite(r.ConfigFile, "{zero: 2}", "{zero: 0}")
	require.NoError(t, r.StartScheduler(r.ctx))
	require.NoError(t, r.AwaitNodes(r.ctx, 0))
	r.assertDoctor(r.ConfigFile, "")
	nodes, err = r.rm.Nodes(r.ctx)
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(nodes, func(n yarnproto.Node) bool { return strings.HasPrefix(n.Address, anchorsite.Host("bobbin")+":") }), nodes)
}

func TestDoctorNamesEachFaultOfAMisconfiguredRM(t *testing.T) {
	needsMesos(t)
	const queues = "yarn.scheduler.capacity."
	include := filepath.Join(t.TempDir(), "include")
	require.NoError(t, os.WriteFile(include, []byte(agentA.Hostname), 0o644))
	r := newRig(t, localcluster.Options{
		Agents: []localmesos.Agent{agentA, agentB},
		Config: "  gpu: {cpu: 0, mem: 0, label: gpu}\n  huge: {cpu: 64, mem: 1024}\nnmInstances: {huge: 1}\nframeworkUser: worker\n",
		Hadoop: localhadoop.Options{
			Properties: map[string]string{
				"yarn.acl.enable":                                    "true",
				"yarn.admin.acl":                                     "boss admins",
				"yarn.apps.cache.enable":                             "true",
				"yarn.nodemanager.aux-services":                      "mapreduce_shuffle,myriad_executor",
				"yarn.nodemanager.resource.memory-mb":                "${nodemanager.resource.memory-mb}",
				"yarn.resourcemanager.nodes.include-path":            include,
				"yarn.resourcemanager.placement-constraints.handler": "placement-processor",
				"yarn.scheduler.configuration.store.class":           "memory",
				"yarn.scheduler.maximum-allocation-mb":               "65536",
			},
			Mapred: map[string]string{"mapreduce.shuffle.port": "${myriad.mapreduce.shuffle.port}"},
			Capacity: map[string]string{
				queues + "resource-calculator":       "org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator",
				queues + "root.acl_administer_queue": "boss",
			},
		},
	})
	r.startManager()
	fit := []string{`^fault fit: profile huge`}
	settings := []string{
		`^fault myriad: .*aux-services:mapreduce_shuffle\]`,
		`^warning myriad: mapreduce.shuffle.port .*mapred-site.xml:\d+`,
		`^fault myriad: yarn.nodemanager.resource.memory-mb`,
		`^warning settings: .*apps.cache.enable:false`,
		`^fault admission: .*add ` + regexp.QuoteMeta(anchorsite.Host("bobbin")),
		`^warning admission: .*add 127.0.0.3`,
		`^fault anchor: .*handler:scheduler`,
		`^fault labels: .*node-labels.enabled:true`,
	}
	unknownLabel, largest := `^fault labels: .*-addToClusterNodeLabels gpu`, `^warning containers: .*maximum-allocation-mb:3520`
	if borrowedMesos != "" { // doctor sees its agents whole
		largest = `^warning containers: .*maximum-allocation-mb:\d+`
	}

	// With the RM away, the files tell most.
	r.assertDoctor(r.ConfigFile, "guest", slices.Concat(fit, []string{`^fault yarn: no ResourceManager answers`}, settings, []string{largest})...)

	require.NoError(t, r.StartRM(r.ctx))
	settings = append(settings, unknownLabel, largest)
	r.assertDoctor(r.ConfigFile, "guest", slices.Concat(fit, []string{
		`^fault admin: .*yarn.admin.acl:boss,guest,worker admins`,
		`^fault visibility: .*yarn.admin.acl:boss,guest,worker admins`,
	}, settings)...)

	// To mend the files does not mend an RM that runs.
	yarnSite := filepath.Join(r.Hadoop.ConfDir, "yarn-site.xml")
	r.rewrite(yarnSite, "placement-processor", "scheduler", "65536", "2048")
	r.rewrite(filepath.Join(r.Hadoop.ConfDir, "capacity-scheduler.xml"), "DefaultResource", "DominantResource", ">0.1<", ">1<")
	r.rewrite(r.ConfigFile, "worker", "boss")
	differ := `^warning files: .*handler:placement-processor .*DefaultResourceCalculator .*percent:0.1 .*allocation-mb:65536`
	r.assertDoctor(r.ConfigFile, "boss", slices.Concat(fit, []string{differ}, settings)...)

	// The files have the tracker's port and the admin port the wrong way round.
	r.rewrite(yarnSite, ".admin.address", ".resource-tracker.address", ".resource-tracker.address", ".admin.address")
	r.assertDoctor(r.ConfigFile, "boss", slices.Concat(fit, []string{
		`^fault yarn: .*tracker port.*resource-tracker.address:.+:\d+`,
		`^fault yarn: .*admin port.*admin.address:.+:\d+`,
		differ,
	}, settings)...)
}

func TestDoctorFindsTheActiveRMAndReadsSharedStores(t *testing.T) {
	needsMesos(t)
	long(t)
	oldest, err := localhadoop.InstallVersion(t.Context(), logrus.StandardLogger(), "3.3.6")
	require.NoError(t, err)
	z, fs := startStores(t)
	r := newRig(t, localcluster.Options{
		Home: oldest, Agents: []localmesos.Agent{agentA}, Store: "zk://" + z.Address + "/bobbin",
		Hadoop: localhadoop.Options{ZooKeeper: z.Address},
	})
	r.startManager()
	require.NoError(t, r.Hadoop.Pair[1].Start(r.ctx))
	r.await("the second RM to lead", func(t *assert.CollectT) {
		_, err := r.rm.Metrics(r.ctx)
		require.NoError(t, err)
	})
	require.NoError(t, r.Hadoop.Pair[0].Start(r.ctx))
	r.assertDoctor(r.ConfigFile, "")

	require.NoError(t, r.StartScheduler(r.ctx))
	require.NoError(t, r.AwaitNodes(r.ctx, 0))
	r.assertDoctor(r.ConfigFile, "")
	require.NoError(t, r.AwaitNodes(r.ctx, 0), "the scheduler keeps its store")

	// A scheduler on another store would be a second framework of that name.
	r.rewrite(r.ConfigFile, "zk://"+z.Address, fs.URL)
	r.assertDoctor(r.ConfigFile, "", `^fault framework`)
}

func TestDoctorMendsAWebPortThatKnowsNoUsers(t *testing.T) {
	needsMesos(t)
	long(t)
	const (
		filters = "org.apache.hadoop.http.lib.StaticUserWebFilter,org.apache.hadoop.security.HttpCrossOriginFilterInitializer"
		mended  = "org.apache.hadoop.security.AuthenticationFilterInitializer," + filters
	)
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{agentA}, Hadoop: localhadoop.Options{Fair: true, Properties: map[string]string{
		"yarn.acl.enable": "true", "yarn.admin.acl": "boss", "hadoop.http.filter.initializers": filters,
	}}})
	r.rewrite(filepath.Join(r.Hadoop.ConfDir, "fair-scheduler.xml"), "</allocations>", `<queue name="root"><aclAdministerApps>boss</aclAdministerApps></queue></allocations>`)
	r.startManager()
	require.NoError(t, r.StartRM(r.ctx))
	r.assertDoctor(r.ConfigFile, "boss", `^fault visibility: .*initializers:`+mended)

	r.RM.Kill()
	r.rewrite(filepath.Join(r.Hadoop.ConfDir, "yarn-site.xml"), filters, mended)
	require.NoError(t, r.StartRM(r.ctx))
	r.assertDoctor(r.ConfigFile, "boss")
}
