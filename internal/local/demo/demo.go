// Package demo takes a local cluster from no capacity to a checked word count, and back to none.
// It owns what the demo prints, and leaves the processes to the package localcluster.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/local/localkubernetes"
	"github.com/bobbin-project/bobbin/internal/local/localmesos"
)

const (
	maps, reducers = 12, 2

	startLimit = 3 * time.Minute
	jobLimit   = 10 * time.Minute
)

var agents = []localmesos.Agent{
	{Hostname: "127.0.0.2", Attributes: "rack:a", Resources: "cpus:3;mem:3072;cpus(yarn):1;mem(yarn):1024"},
	{Hostname: "127.0.0.3", Attributes: "rack:b", Resources: "cpus:4;mem:4096"},
}

// Options say how the demo runs.
type Options struct {
	Kubernetes bool // It takes the place of Mesos.
	Keep       bool // The cluster stays up until the context ends.
}

// Run tells out what happens.
func Run(ctx context.Context, out io.Writer, options Options) error {
	story := newStory(out)
	err := run(ctx, story, options)
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted; nothing is left running")
	}
	return err
}

func run(ctx context.Context, story *story, options Options) error {
	home, err := localhadoop.Install(ctx, story.logger())
	var tools string // It is the folder of kubectl.
	if err == nil && options.Kubernetes {
		tools, err = localkubernetes.Install(ctx, story.logger())
	}
	if err != nil {
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bobbin-demo-")
	if err != nil {
		return err
	}
	cluster, err := localcluster.New(localcluster.Options{
		Binary: binary, Dir: dir, Home: home, Agents: agents, Kubernetes: options.Kubernetes,
		Config: fmt.Sprintf("nmInstances: {zero: %d}\n", len(agents)),
	})
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}

	if err = play(ctx, story, cluster); err == nil && options.Keep {
		story.tell("The cluster stays up until Ctrl-C:\n%s", directions(cluster, tools))
		<-ctx.Done()
	}
	story.tell("Stopping the cluster")
	if err = errors.Join(err, cluster.Close()); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w\nThe logs are in %s", err, dir)
	}
	return errors.Join(err, os.RemoveAll(dir))
}

func play(ctx context.Context, story *story, cluster *localcluster.Cluster) error {
	if err := start(ctx, story, cluster); err != nil {
		return err
	}
	leases, err := watch(ctx, story, cluster)
	if err != nil {
		return err
	}
	defer leases.stop()

	jobCtx, cancel := context.WithTimeout(ctx, jobLimit)
	defer cancel()
	story.tell("Submitting a word count of %d maps and %d reducers", maps, reducers)
	err = cluster.Hadoop.WordCount(jobCtx, localhadoop.WordCount{Maps: maps, Reducers: reducers, Progress: func(m, r int) {
		story.tell("Job: map %d%%, reduce %d%%", m, r)
	}})
	if err != nil {
		return err
	}
	story.tell("The job's output is right: every word's count matches the input")
	if err := cluster.Scheduler.Await(jobCtx, "the last lease to end", leases.none); err != nil {
		return err
	}
	story.tell("YARN is back to no capacity. %s", leases.summary())
	return nil
}

func start(ctx context.Context, story *story, cluster *localcluster.Cluster) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	manager, nodes := "a local Mesos with %d agents", "a NodeManager on each agent"
	if cluster.OnKubernetes() {
		manager, nodes = "a Kubernetes control plane with %d machines", "a NodeManager's pod on each machine"
	}
	for _, step := range []struct {
		what  string
		start func(context.Context) error
	}{
		{fmt.Sprintf(manager, len(agents)), cluster.StartManager},
		{"Hadoop's ResourceManager", cluster.StartRM},
		{"Bobbin, which puts " + nodes, cluster.StartScheduler},
	} {
		story.tell("Starting %s", step.what)
		if err := step.start(ctx); err != nil {
			return err
		}
	}
	if err := cluster.AwaitNodes(ctx, len(agents)); err != nil {
		return err
	}
	story.tell("The NodeManagers are up, each of size zero: YARN has no capacity")
	return nil
}

func directions(cluster *localcluster.Cluster, tools string) string {
	env, manager := cluster.Hadoop.Env(), "Mesos's master   "+cluster.Master
	if cluster.OnKubernetes() {
		manager = fmt.Sprintf("The pods         KUBECONFIG=%s %s/kubectl get pods -w -o custom-columns=%s",
			cluster.Kubernetes.Kubeconfig, tools, "'NAME:.metadata.name,REQUESTS:.spec.containers[0].resources.requests'")
	}
	return fmt.Sprintf(`
  Dashboard        %s
  Status           %s status --server %s
  YARN's web page  %s
  %s
  Config and logs  %s
  Another job      HADOOP_CONF_DIR=%s %s/bin/yarn jar %s pi 4 1000
`, cluster.Dashboard(), os.Args[0], cluster.API, cluster.Hadoop.WebURL(), manager, cluster.Path(), env["HADOOP_CONF_DIR"], env["YARN_HOME"], cluster.Hadoop.Examples())
}
