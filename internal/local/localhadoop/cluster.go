package localhadoop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
)

// StartTimeout is how long a daemon may take to answer.
const StartTimeout = 2 * time.Minute

// Options are the choices that a cluster leaves open.
type Options struct {
	// Host is the address of this machine on which the daemons listen. The default is 127.0.0.1.
	Host string
	// Properties go into yarn-site.xml, over the cluster's own.
	Properties map[string]string
	// Mapred goes into mapred-site.xml, over the cluster's own.
	Mapred map[string]string
	// Capacity goes into capacity-scheduler.xml, over the cluster's own. An empty
	// value removes a property.
	Capacity map[string]string
	// Fair chooses the Fair scheduler, at its defaults but for the DRF policy.
	Fair bool
	// Recovery lets running jobs survive a restart of the ResourceManager.
	Recovery bool
	// ZooKeeper, a host:port, gives the cluster a Pair of ResourceManagers.
	ZooKeeper string
	// Security is nil for simple authentication.
	Security *Security
}

// Cluster is a Hadoop configuration, and its ResourceManager. It
// starts no NodeManager unless asked to.
type Cluster struct {
	// Host is the address on which the daemons listen.
	Host string
	// ConfDir holds the *-site.xml files.
	ConfDir string
	// Pair takes the place of StartRM if the options name a ZooKeeper.
	Pair []*Daemon
	// Security is nil for simple authentication. Otherwise DaemonsKeytab has the keys of the RM and of HDFS.
	Security      *Security
	DaemonsKeytab string

	home  *Home
	dir   string
	ports *freeport.Block
	web   http.Client

	usersKeytab string

	mu       sync.Mutex
	rm       *child.Process
	atClose  []func()
	capacity map[string]string
}

// NewCluster writes a cluster's configuration. All that the cluster and its jobs
// write stays under dir.
func (h *Home) NewCluster(dir string, options Options) (*Cluster, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(dir, " \t\n,:") {
		return nil, fmt.Errorf("cannot run Hadoop in %q: choose a folder with no space, comma or colon in its path", dir)
	}
	ports, err := freeport.Reserve(2 * len(rmAddresses))
	if err != nil {
		return nil, err
	}
	c := &Cluster{Host: cmp.Or(options.Host, "127.0.0.1"), ConfDir: filepath.Join(dir, "conf"), home: h, dir: dir, ports: ports, Security: options.Security, capacity: maps.Clone(capacityScheduler)}
	if err := c.configure(options); err != nil {
		ports.Release()
		return nil, err
	}
	return c, nil
}

// Env returns all that bin/yarn needs in an otherwise empty environment.
func (c *Cluster) Env() map[string]string {
	env := map[string]string{
		"PATH":            os.Getenv("PATH"),
		"JAVA_HOME":       c.home.javaHome,
		"YARN_HOME":       c.home.Dir,
		"HADOOP_HOME":     c.home.Dir,
		"HADOOP_CONF_DIR": c.ConfDir,
		"HADOOP_LOG_DIR":  c.Path("logs"),
		"HADOOP_PID_DIR":  c.Path("tmp"),
		"HADOOP_OPTS":     jvmOptions + " -Djava.io.tmpdir=" + c.Path("tmp"),
	}
	if c.Security != nil {
		c.secureEnv(env)
	}
	return env
}

// WebURL returns the address of the ResourceManager's web page.
func (c *Cluster) WebURL() string { return "http://" + c.addresses(0)[rmWebAddress] }

// Examples returns the path of Hadoop's example jobs, for `yarn jar`.
func (c *Cluster) Examples() string { return c.home.examples }

// Command returns bin/yarn with args, for this cluster. The caller's environment
// is left out, since it may point to another cluster.
func (c *Cluster) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(c.home.yarn(), args...)
	cmd.Dir = c.dir
	for name, value := range c.Env() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// StartRM starts the ResourceManager and returns once it answers. After that
// process has ended it may be called again, and uses the same ports.
func (c *Cluster) StartRM(ctx context.Context) (*child.Process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rm != nil {
		select {
		case <-c.rm.Done():
		default:
			return nil, fmt.Errorf("the ResourceManager still runs, as process %d", c.rm.Pid())
		}
	}
	rm, err := child.Start(c.Command("resourcemanager"), c.Path("logs", "resourcemanager.log"))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, StartTimeout)
	defer cancel()
	if err := rm.Await(ctx, "the ResourceManager to answer", func() error { return c.probeRM(ctx) }); err != nil {
		rm.Kill()
		return nil, err
	}
	c.rm = rm
	return rm, nil
}

// probeRM tries every port, because the RM opens them seconds apart.
func (c *Cluster) probeRM(ctx context.Context) error {
	for _, address := range c.addresses(0) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		conn.Close()
	}
	if c.Security != nil {
		return nil // Its pages may be behind HTTPS.
	}
	_, err := c.haState(ctx, 0)
	return err
}

// SetCapacity lays more over capacity-scheduler.xml, as Options.Capacity does, and
// returns once the ResourceManager has applied it.
func (c *Cluster) SetCapacity(ctx context.Context, properties map[string]string) error {
	if err := c.writeCapacity(properties); err != nil {
		return err
	}
	return c.RunTool(ctx, "rmadmin.log", "rmadmin", "-refreshQueues")
}

// AtClose has Close call end before it ends the ResourceManager.
func (c *Cluster) AtClose(end func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.atClose = append(c.atClose, end)
}

// Close ends the daemons and gives up the ports. The files stay.
func (c *Cluster) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, end := range c.atClose {
		end()
	}
	if c.rm != nil {
		c.rm.Kill() // It has nothing to save, and takes seconds to stop when asked.
	}
	for _, rm := range c.Pair {
		rm.Kill()
	}
	c.ports.Release()
}

// Path returns the path of a file in the cluster's folder.
func (c *Cluster) Path(names ...string) string {
	return filepath.Join(c.dir, filepath.Join(names...))
}
