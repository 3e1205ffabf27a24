package testhadoop

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop/kdc"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
)

// BlockSize is that of HDFS's files: the least that a NameNode takes.
const BlockSize = 1 << 20

const (
	nameNodeClass = "org.apache.hadoop.hdfs.server.namenode.NameNode"
	dataNodeClass = "org.apache.hadoop.hdfs.server.datanode.DataNode"
)

// HDFSOptions are the choices that a file system leaves open.
type HDFSOptions struct {
	// Hosts are the addresses of this machine that get a DataNode. The default is the cluster's.
	Hosts []string
	// HA adds a second NameNode, as a standby.
	HA bool
}

// HDFS is a file system with one replica of each block.
type HDFS struct {
	URL       string // It is hdfs://host:port, or hdfs://nameservice.
	NameNodes []*NameNode
	DataNodes []*localhadoop.Daemon

	cluster *localhadoop.Cluster
	ports   *freeport.Block
}

// NameNode answers, after Start, once it has every DataNode and has left safe mode.
// One of two starts as a standby.
type NameNode struct {
	*localhadoop.Daemon
	id, rpc, web string
}

// StartHDFS writes the cluster's hdfs-site.xml, and returns once files can be written.
// It must come before any node, since those copy the configuration as they start.
// The caller must Close it.
func StartHDFS(ctx context.Context, c *localhadoop.Cluster, options HDFSOptions) (*HDFS, error) {
	ports, err := freeport.Reserve(4)
	if err != nil {
		return nil, err
	}
	fs := &HDFS{cluster: c, ports: ports}
	fs.addNameNode()
	if options.HA {
		fs.addNameNode()
	}
	for _, host := range options.Hosts {
		fs.addDataNode(host)
	}
	if len(options.Hosts) == 0 {
		fs.addDataNode(c.Host)
	}
	if err := fs.start(ctx); err != nil {
		fs.Close()
		return nil, err
	}
	return fs, nil
}

func (fs *HDFS) addNameNode() {
	i := len(fs.NameNodes)
	port := fs.ports.First + 2*i
	n := &NameNode{id: fmt.Sprint("namenode", i), rpc: fmt.Sprint(fs.cluster.Host, ":", port), web: fmt.Sprint(fs.cluster.Host, ":", port+1)}
	n.Daemon = &localhadoop.Daemon{
		Cluster: fs.cluster, Name: n.id,
		Args:  []string{nameNodeClass, "-Ddfs.ha.namenode.id=" + n.id, "-Ddfs.namenode.name.dir=file://" + fs.cluster.Path(n.id)},
		Probe: func(ctx context.Context) error { return n.serving(ctx, len(fs.DataNodes)) },
	}
	fs.NameNodes = append(fs.NameNodes, n)
}

func (fs *HDFS) addDataNode(host string) {
	name := "datanode-" + host
	fs.DataNodes = append(fs.DataNodes, &localhadoop.Daemon{
		Cluster: fs.cluster, Name: name,
		Args: []string{
			dataNodeClass,
			"-Ddfs.datanode.hostname=" + host,
			"-Ddfs.datanode.address=" + host + ":0",
			"-Ddfs.datanode.ipc.address=" + host + ":0",
			"-Ddfs.datanode.http.address=" + host + ":0",
			"-Ddfs.datanode.data.dir=" + fs.cluster.Path(name),
		},
		Probe: func(context.Context) error { return nil }, // Only a NameNode can tell.
	})
}

func (fs *HDFS) configure() error {
	properties := map[string]string{
		"dfs.replication":                 "1",
		"dfs.blocksize":                   fmt.Sprint(BlockSize),
		"dfs.heartbeat.interval":          "1",
		"dfs.namenode.safemode.extension": "0",
		// The NameNode takes a DataNode's IP address from its connection: 127.0.0.1.
		"dfs.client.use.datanode.hostname":   "true",
		"dfs.datanode.use.datanode.hostname": "true",
	}
	if fs.cluster.Security != nil {
		maps.Copy(properties, secureHDFS(fs.cluster))
	}
	if first := fs.NameNodes[0]; len(fs.NameNodes) == 1 {
		fs.URL = "hdfs://" + first.rpc
		properties["dfs.namenode.rpc-address"], properties["dfs.namenode.http-address"] = first.rpc, first.web
	} else {
		fs.URL = "hdfs://pair"
		maps.Copy(properties, map[string]string{
			"dfs.nameservices":                        "pair",
			"dfs.ha.namenodes.pair":                   first.id + "," + fs.NameNodes[1].id,
			"dfs.namenode.shared.edits.dir":           "file://" + fs.cluster.Path("edits"),
			"dfs.client.failover.proxy.provider.pair": "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
		})
		for _, n := range fs.NameNodes {
			properties["dfs.namenode.rpc-address.pair."+n.id], properties["dfs.namenode.http-address.pair."+n.id] = n.rpc, n.web
		}
	}
	return errors.Join(
		fs.cluster.Write("hdfs-site.xml", properties),
		// The daemons insist on folders of web pages in the class path. The jars have none.
		os.MkdirAll(fs.cluster.Path("conf", "webapps", "hdfs"), 0o755),
		os.MkdirAll(fs.cluster.Path("conf", "webapps", "datanode"), 0o755),
	)
}

func (fs *HDFS) start(ctx context.Context) error {
	if err := fs.configure(); err != nil {
		return err
	}
	first, standbys := fs.NameNodes[0], fs.NameNodes[1:]
	if err := fs.run(ctx, append(slices.Clip(first.Args), "-format")...); err != nil {
		return err
	}
	for _, n := range standbys {
		if err := os.CopyFS(fs.cluster.Path(n.id), os.DirFS(fs.cluster.Path(first.id))); err != nil {
			return err
		}
	}
	for _, d := range fs.daemons() {
		if err := d.Spawn(); err != nil {
			return err
		}
	}
	for _, n := range fs.NameNodes {
		if err := n.Await(ctx, "the DataNodes to register", n.Probe); err != nil {
			return err
		}
	}
	if len(standbys) == 0 {
		return nil
	}
	return fs.Activate(ctx, first)
}

// Activate makes a standby the active NameNode. The other must be dead or a standby.
func (fs *HDFS) Activate(ctx context.Context, n *NameNode) error {
	return fs.run(ctx, "org.apache.hadoop.hdfs.tools.DFSHAAdmin", "-Dipc.client.connect.max.retries=0", "-transitionToActive", "--forceactive", n.id)
}

// EC runs `hdfs ec`, which sets the folders' erasure coding.
func (fs *HDFS) EC(ctx context.Context, args ...string) error {
	return fs.run(ctx, append([]string{"org.apache.hadoop.hdfs.tools.ECAdmin", "-fs", fs.URL}, args...)...)
}

func (fs *HDFS) run(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, localhadoop.StartTimeout)
	defer cancel()
	return fs.cluster.RunTool(ctx, "hdfs-tools.log", args...)
}

func (fs *HDFS) daemons() (all []*localhadoop.Daemon) {
	for _, n := range fs.NameNodes {
		all = append(all, n.Daemon)
	}
	return append(all, fs.DataNodes...)
}

// Close ends the daemons and gives up the ports. The files stay.
func (fs *HDFS) Close() {
	for _, d := range fs.daemons() {
		d.Kill()
	}
	fs.ports.Release()
}

func (n *NameNode) serving(ctx context.Context, dataNodes int) error {
	var jmx struct {
		Beans [1]struct {
			NumLiveDataNodes int
			FSState          string
		}
	}
	err := n.Get(ctx, "/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState", &jmx)
	if state := jmx.Beans[0]; err == nil && (state.NumLiveDataNodes < dataNodes || state.FSState != "Operational") {
		return fmt.Errorf("its state is %+v", state)
	}
	return err
}

// Get reads JSON from the NameNode's web server, which has /jmx and /webhdfs.
func (n *NameNode) Get(ctx context.Context, path string, answer any) error {
	return n.Cluster.GetJSON(ctx, "http://"+n.web+path, answer)
}

func secureHDFS(c *localhadoop.Cluster) map[string]string {
	return map[string]string{
		"dfs.namenode.kerberos.principal":           "hdfs/localhost@" + kdc.Realm,
		"dfs.datanode.kerberos.principal":           "hdfs/localhost@" + kdc.Realm,
		"dfs.web.authentication.kerberos.principal": "HTTP/localhost@" + kdc.Realm,
		"dfs.namenode.keytab.file":                  c.DaemonsKeytab,
		"dfs.datanode.keytab.file":                  c.DaemonsKeytab,
		"dfs.block.access.token.enable":             "true",
		"dfs.data.transfer.protection":              c.Security.Protection,
		"dfs.permissions.enabled":                   "false", // Otherwise only hdfs could write.
		"ignore.secure.ports.for.testing":           "true",  // Otherwise it would need HTTPS.
	}
}
