// Package localcluster runs a local Mesos or Kubernetes, a real ResourceManager and Bobbin's
// scheduler on this machine, for the demo and the tests.
package localcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
	"github.com/bobbin-project/bobbin/internal/platform/child"
	"github.com/bobbin-project/bobbin/internal/platform/freeport"
	"github.com/bobbin-project/bobbin/internal/security/access"
)

const (
	portsPerAgent = 10
	stopGrace     = 10 * time.Second
	pollInterval  = 50 * time.Millisecond
	role          = "yarn"
)

// Options describe a cluster.
type Options struct {
	Binary string // It is the path of bobbin.
	Dir    string
	Home   *localhadoop.Home
	Hadoop localhadoop.Options
	Agents []localmesos.Agent // Free ports are added to their resources.
	// Kubernetes has the agents be the machines of a local Kubernetes, in place of a Mesos.
	Kubernetes bool
	Master     string  // It is the host:port of a Mesos on this machine, to borrow in place of local-mesos.
	Store      string  // The default is a file in Dir, or on Kubernetes that itself.
	Config     string  // This YAML is added to the scheduler's file, which ends in its profiles.
	Weight     float64 // It is that of Bobbin's role on local-mesos, if it is not 1.
	Overhead   string  // This YAML takes the place of the keys nodemanager and executor, which give a node 0.3 cpus and 576 MB.
}

// Cluster is the files and processes of one run.
type Cluster struct {
	Hadoop     *localhadoop.Cluster
	Master     string // It is the host:port of Mesos, or the URL of the API server.
	API        string // It is a URL.
	Token      string // It is an operator's token for the API.
	ConfigFile string

	Mesos, RM, Scheduler *child.Process           // Each is nil until it is started.
	Kubernetes           *localkubernetes.Cluster // So is this.

	options Options
	pods    *pods
	ports   *freeport.Block
	loan    loan
}

// New writes the cluster's files, and starts nothing.
func New(options Options) (*Cluster, error) {
	ports, err := freeport.Reserve(2 + portsPerAgent*len(options.Agents))
	if err != nil {
		return nil, err
	}
	c := &Cluster{Token: access.NewToken(), options: options, ports: ports}
	if c.Hadoop, err = options.Home.NewCluster(c.Path("hadoop"), options.Hadoop); err != nil {
		ports.Release()
		return nil, err
	}
	c.Master, c.API = cmp.Or(options.Master, fmt.Sprintf("127.0.0.1:%d", ports.First)), fmt.Sprintf("http://127.0.0.1:%d", ports.First+1)
	c.ConfigFile = c.Path("bobbin.yml")
	if err := errors.Join(c.writeAgents(), c.writeConfig(), os.WriteFile(c.TokenFile(), []byte(c.Token+"\n"), 0o600)); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// agents are those of the options, with their ports.
func (c *Cluster) agents() []localmesos.Agent {
	agents := slices.Clone(c.options.Agents)
	for i := range agents {
		first := c.ports.First + 2 + i*portsPerAgent
		agents[i].Resources += fmt.Sprintf(";ports:[%d-%d]", first, first+portsPerAgent-1)
	}
	return agents
}

func (c *Cluster) writeAgents() error {
	text, err := yaml.Marshal(c.agents())
	return errors.Join(err, os.WriteFile(c.Path("agents.yml"), text, 0o644))
}

func (c *Cluster) writeConfig() error {
	manager, store, history := "mesosMaster: "+c.Master+"\nframeworkRole: "+role+"\n", c.Path("state"), ""
	if c.OnKubernetes() {
		manager, store, history = c.kubernetesConfig(), "kubernetes://", c.Path("history.db")
	}
	text, err := yaml.Marshal(struct {
		RestAPIPort     int               `yaml:"restApiPort"`
		TokenFile       string            `yaml:"restApiTokenFile"`
		HadoopConfDir   string            `yaml:"hadoopConfDir"`
		StateStore      string            `yaml:"stateStore"`
		HistoryFile     string            `yaml:"historyFile,omitempty"`
		YarnEnvironment map[string]string `yaml:"yarnEnvironment"`
	}{c.ports.First + 1, c.TokenFile(), c.Hadoop.ConfDir, cmp.Or(c.options.Store, store), history, c.Hadoop.Env()})
	overhead := cmp.Or(c.options.Overhead, "nodemanager: {cpus: 0.2, jvmMaxMemoryMB: 512}\nexecutor: {cpus: 0.1, jvmMaxMemoryMB: 64}")
	text = append(text, manager+overhead+`
profiles:
  zero: {cpu: 0, mem: 0}
  small: {cpu: 2, mem: 2048}
  medium: {cpu: 3, mem: 3072}
`+c.options.Config...)
	return errors.Join(err, os.WriteFile(c.ConfigFile, text, 0o644))
}

// Path returns a path in the cluster's folder.
func (c *Cluster) Path(names ...string) string {
	return filepath.Join(c.options.Dir, filepath.Join(names...))
}

// TokenFile holds Token.
func (c *Cluster) TokenFile() string { return c.Path("api-token") }

// Dashboard returns a link that signs in.
func (c *Cluster) Dashboard() string { return c.API + "/#token=" + c.Token }

// OnKubernetes reports whether that is the cluster's manager.
func (c *Cluster) OnKubernetes() bool { return c.options.Kubernetes }

// StartManager returns once the Mesos master answers, or Kubernetes takes pods.
func (c *Cluster) StartManager(ctx context.Context) (err error) {
	if c.OnKubernetes() {
		return c.startKubernetes(ctx)
	}
	if c.options.Master != "" {
		return c.borrow(ctx)
	}
	c.Mesos, err = c.start("mesos.log", "local-mesos", "--listen", c.Master, "--agents", c.Path("agents.yml"), "--work-dir", c.Path("mesos"),
		"--weights", fmt.Sprintf("%s=%g", role, cmp.Or(c.options.Weight, 1)))
	if err != nil {
		return err
	}
	return c.Mesos.Await(ctx, "the Mesos master to answer", func() error { _, err := c.Tasks(ctx); return err })
}

// StartRM returns once the RM answers. It may be called again after the RM has ended.
func (c *Cluster) StartRM(ctx context.Context) (err error) {
	c.RM, err = c.Hadoop.StartRM(ctx)
	return err
}

// StartScheduler returns once the API answers. It may be called again after the
// scheduler has ended.
func (c *Cluster) StartScheduler(ctx context.Context) (err error) {
	if c.Scheduler, err = c.start("scheduler.log", "scheduler", "--config", c.ConfigFile); err != nil {
		return err
	}
	return c.Scheduler.Await(ctx, "the scheduler to answer", func() error { _, err := c.get(ctx, "/healthz"); return err })
}

// AwaitNodes returns once the scheduler is ready, with that many nodes running.
func (c *Cluster) AwaitNodes(ctx context.Context, count int) error {
	return c.Scheduler.Await(ctx, fmt.Sprintf("%d running nodes", count), func() error {
		state, err := c.State(ctx)
		if err != nil {
			return err
		}
		if len(state.ActiveTasks) != count {
			return fmt.Errorf("the nodes are %+v; %s", state, c.Scheduler.LogTail())
		}
		_, err = c.get(ctx, "/readyz")
		return err
	})
}

// UseBinary has each later start run that bobbin, as after an upgrade.
func (c *Cluster) UseBinary(path string) { c.options.Binary = path }

func (c *Cluster) start(log string, args ...string) (*child.Process, error) {
	return child.Start(exec.Command(c.options.Binary, args...), c.Path(log))
}

// Close ends every process of the cluster. The files stay.
func (c *Cluster) Close() (err error) {
	for _, process := range []*child.Process{c.Scheduler, c.Mesos} {
		if process != nil {
			process.Stop(stopGrace)
		}
	}
	if c.pods != nil {
		c.pods.stop()
	}
	if c.Kubernetes != nil {
		c.Kubernetes.Close()
	}
	if c.loan.ballast != nil {
		err = c.giveBack()
	}
	c.Hadoop.Close()
	c.ports.Release()
	return err
}
