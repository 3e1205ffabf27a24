//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/child"
	"github.com/bobbin-project/bobbin/internal/freeport"
	"github.com/bobbin-project/bobbin/internal/localcluster"
	"github.com/bobbin-project/bobbin/internal/localhadoop"
	"github.com/bobbin-project/bobbin/internal/localmesos"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const hdfsBlockSize = 1 << 20 // the least that a NameNode takes

func TestTeraSortRunsBesideItsBlocks(t *testing.T) {
	long(t)
	const (
		blocks     = 8
		rows       = blocks * hdfsBlockSize / 100
		leastLocal = 0.8 * blocks
	)
	a, b := agentA, agentB
	a.Resources, b.Resources = "cpus:12;mem:13312", "cpus:12;mem:13312" // either holds the whole job
	r := newRig(t, localcluster.Options{Agents: []localmesos.Agent{a, b}, Config: "nmInstances: {zero: 2}"})
	fs := r.startHDFS(a.Hostname, b.Hostname)
	r.up(2)

	// Every writer comes from 127.0.0.1, so HDFS places each block by chance. One
	// time in 14, a single host gets so many that running all maps there would pass.
	var input string
	var generated localhadoop.Report
	for try := 0; ; try++ {
		input = fmt.Sprintf("/input-%d", try)
		generated = fs.example("teragen", "-Dmapreduce.job.maps=1", fmt.Sprint(rows), input)
		spread := fs.blocksByHost(input + "/part-m-00000")
		t.Logf("blocks: %v", spread)
		require.Equal(t, blocks, spread[a.Hostname]+spread[b.Hostname], "each block is on one agent")
		if float64(slices.Max(slices.Collect(maps.Values(spread)))) < leastLocal {
			break
		}
	}

	sorted := fs.example("terasort", "-Dmapreduce.job.reduces=2", input, "/sorted").Counters
	t.Logf("%d of %d maps were data-local", sorted["DATA_LOCAL_MAPS"], sorted["TOTAL_LAUNCHED_MAPS"])
	assert.EqualValues(t, blocks, sorted["TOTAL_LAUNCHED_MAPS"])
	assert.GreaterOrEqual(t, float64(sorted["DATA_LOCAL_MAPS"]), leastLocal)

	// TeraValidate succeeds on any input, and lists the faults beside the checksum.
	fs.example("teravalidate", "/sorted", "file://"+r.Path("verdict"))
	assert.Equal(t, fmt.Sprintf("checksum\t%x\n", generated.Counters["CHECKSUM"]), r.read(r.Path("verdict", "part-r-00000")))

	r.awaitOverheadOnly(2)
	r.requireEveryContainerNamed()
}

// hdfs is a NameNode and its DataNodes, which end with the test.
type hdfs struct {
	*rig
	rpc, web string // the NameNode's host:port
}

// startHDFS puts a DataNode on each host, and returns once all have registered. It must
// come before the nodes, which copy the configuration as they start.
func (r *rig) startHDFS(hosts ...string) *hdfs {
	r.t.Helper()
	ports, err := freeport.Reserve(2)
	require.NoError(r.t, err)
	r.t.Cleanup(ports.Release)
	fs := &hdfs{r, fmt.Sprintf("127.0.0.1:%d", ports.First), fmt.Sprintf("127.0.0.1:%d", ports.Last)}

	require.NoError(r.t, site.File{Properties: map[string]string{
		"dfs.namenode.rpc-address":  fs.rpc,
		"dfs.namenode.http-address": fs.web,
		"dfs.replication":           "1",
		"dfs.blocksize":             fmt.Sprint(hdfsBlockSize),
		// The NameNode takes a DataNode's IP address from its connection: 127.0.0.1.
		"dfs.client.use.datanode.hostname":   "true",
		"dfs.datanode.use.datanode.hostname": "true",
	}}.Write(filepath.Join(r.Hadoop.ConfDir, "hdfs-site.xml")))
	// The daemons insist on folders of web pages in the class path. The jars have none.
	for _, name := range []string{"hdfs", "datanode"} {
		require.NoError(r.t, os.MkdirAll(filepath.Join(r.Hadoop.ConfDir, "webapps", name), 0o755))
	}

	const nameNode, dataNode = "org.apache.hadoop.hdfs.server.namenode.NameNode", "org.apache.hadoop.hdfs.server.datanode.DataNode"
	out, err := r.Hadoop.Command(nameNode, "-format").CombinedOutput()
	require.NoError(r.t, err, "%s", out)
	start := func(log string, args ...string) *child.Process {
		daemon, err := child.Start(r.Hadoop.Command(args...), r.Path(log))
		require.NoError(r.t, err)
		r.t.Cleanup(daemon.Kill)
		return daemon
	}
	daemon := start("namenode.log", nameNode)
	for _, host := range hosts {
		start("datanode-"+host+".log", dataNode,
			"-Ddfs.datanode.hostname="+host,
			"-Ddfs.datanode.address="+host+":0",
			"-Ddfs.datanode.ipc.address="+host+":0",
			"-Ddfs.datanode.http.address="+host+":0",
			"-Ddfs.datanode.data.dir="+r.Path("datanode-"+host))
	}
	require.NoError(r.t, daemon.Await(r.ctx, "the DataNodes to register", func() error {
		var state struct {
			Beans [1]struct{ NumLiveDataNodes int }
		}
		err := fs.get("/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState", &state)
		if live := state.Beans[0].NumLiveDataNodes; err == nil && live < len(hosts) {
			return fmt.Errorf("%d are live", live)
		}
		return err
	}))
	return fs
}

// example runs a job that has HDFS as its file system, for its jar and splits too.
func (fs *hdfs) example(name string, args ...string) localhadoop.Report {
	fs.t.Helper()
	report, err := fs.Hadoop.Example(fs.ctx, name, append([]string{"-fs", "hdfs://" + fs.rpc}, args...)...)
	require.NoError(fs.t, err)
	return report
}

// blocksByHost counts a file's replicas, under the host names that a job is given.
func (fs *hdfs) blocksByHost(path string) map[string]int {
	fs.t.Helper()
	var file struct {
		BlockLocations struct{ BlockLocation []struct{ Hosts []string } }
	}
	require.NoError(fs.t, fs.get("/webhdfs/v1"+path+"?op=GETFILEBLOCKLOCATIONS", &file))
	counts := map[string]int{}
	for _, block := range file.BlockLocations.BlockLocation {
		for _, host := range block.Hosts {
			counts[host]++
		}
	}
	return counts
}

func (fs *hdfs) get(path string, answer any) error {
	request, err := http.NewRequestWithContext(fs.ctx, http.MethodGet, "http://"+fs.web+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", request.URL, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
