// Package scheduler is Bobbin's scheduler. It launches NodeManagers, and leases capacity to
// them as YARN's applications ask for it.
//
// All decisions are made by the package internal/core. This one is the loop around it, in
// loop.go, and joins it to the store, the cluster, the ResourceManager and the API.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/hadoop/anchorsite"
	"github.com/bobbin-project/bobbin/internal/hadoop/resourcetype"
	"github.com/bobbin-project/bobbin/internal/hadoop/rmsite"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/platform/zookeeper"
	"github.com/bobbin-project/bobbin/scheduler/internal/api"
	"github.com/bobbin-project/bobbin/scheduler/internal/artifact"
	"github.com/bobbin-project/bobbin/scheduler/internal/election"
	"github.com/bobbin-project/bobbin/scheduler/internal/history"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// process is what lasts for all of Run, whether it leads or stands by.
type process struct {
	config    *conf.Config // It stays as at the start, for the keys that a reload cannot change.
	current   atomic.Pointer[loaded]
	reloading sync.Mutex

	log        logrus.FieldLogger
	journal    *api.Journal // It has the log's last lines.
	hadoop     *site.Config
	largest    yarnproto.Resource // It is the largest container that YARN allows.
	smallest   yarnproto.Resource
	memoryOnly bool // The RM ignores vcores.
	// nodeManagerTypes is what the site's files give an NM of the other resource types.
	nodeManagerTypes resource.Counts
	rm               *yarnproto.Client
	cluster          cluster.Cluster
	history          *history.File
	artifacts        artifact.Server
	binary           string // It is the route under which this program is served.
	endpoint         endpoint

	candidate *election.Candidate       // It is nil without haEnabled.
	leading   atomic.Pointer[scheduler] // It is nil while the process does not lead.
}

// Options are what Run needs besides the config.
type Options struct {
	Log      logrus.FieldLogger // If it is nil, logrus's standard logger is used.
	Warnings []conf.Fault       // These are from loading the config, for the log and the API.
	Reload   <-chan os.Signal   // Each signal has the config's file read again.
}

// Run schedules until ctx ends. It leaves the nodes running: the next Run on the same
// store takes them over. With HAEnabled it stands by while another leads. It also
// returns after a teardown through the API.
//
// The agents fetch the running program and start it with the one argument "executor",
// on which it must call nmexecutor.Run.
func Run(ctx context.Context, config *conf.Config, options Options) error {
	p := &process{config: config, journal: api.NewJournal()}
	p.log = p.journal.Tee(cmp.Or[logrus.FieldLogger](options.Log, logrus.StandardLogger()))
	if err := p.run(ctx, options); ctx.Err() == nil && !errors.Is(err, cluster.ErrTornDown) {
		return err
	}
	return nil
}

func (p *process) run(ctx context.Context, options Options) (err error) {
	if err := p.findYARN(); err != nil {
		return fmt.Errorf("hadoopConfDir: %w", err)
	}
	defer p.rm.Close()

	if p.cluster, err = openCluster(p.config, p.log); err != nil {
		return err
	}
	defer p.cluster.Close()

	defer p.artifacts.Close()
	if p.binary, err = p.artifacts.Add("/proc/self/exe", "bobbin", nil); err != nil {
		return fmt.Errorf("read this program, to serve it to the machines: %w", err)
	}

	if p.endpoint, err = p.listen(ctx); err != nil {
		return err
	}
	defer p.endpoint.Close()
	if err := p.adopt(p.config, options.Warnings); err != nil {
		return err
	}

	if err := zookeeper.MakePassword(p.config, p.log); err != nil {
		return err
	}
	if p.history, err = history.Open(p.config.HistoryPath()); err != nil {
		return errors.Join(p.history.Fault(), err)
	}
	defer p.history.Close()
	if fault := p.history.Fault(); fault != nil {
		p.log.Warn(fault)
	}
	work := p.lead
	if p.config.HAEnabled {
		if p.candidate, err = p.newCandidate(); err != nil {
			return err
		}
		work = p.campaign
		defer p.candidate.Close()
	}

	ctx, fail := context.WithCancelCause(ctx)
	var chores sync.WaitGroup
	defer chores.Wait()
	defer fail(nil)
	chores.Go(func() { p.reloadOn(ctx, options.Reload) })
	chores.Go(func() { p.refuseOldHadoop(ctx, fail) })
	front := &api.Front{Role: p.role, Artifacts: &p.artifacts, Policy: p.endpoint.policy, Log: p.log}
	defer p.endpoint.serve(front, fail)()
	chores.Go(func() { p.tendHistory(ctx, front) })
	return work(ctx)
}

func (p *process) findYARN() (err error) {
	if p.hadoop, err = site.Load(p.config.HadoopConfDir); err != nil {
		return err
	}
	if p.largest, err = yarnproto.MaximumContainer(p.hadoop); err != nil {
		return err
	}
	if p.smallest, err = yarnproto.MinimumNode(p.hadoop); err != nil {
		return err
	}
	if p.memoryOnly, err = rmsite.MemoryOnly(p.hadoop); err != nil {
		return err
	}
	if p.nodeManagerTypes, err = resourcetype.OfNodeManager(p.hadoop); err != nil {
		p.log.Warnf("a NodeManager with the scheduler's files would not start: %v", err)
	}
	if p.rm, err = yarnproto.NewClient(p.hadoop); err != nil || !p.config.Anchor {
		return err
	}
	return anchorsite.Check(p.hadoop, "")
}
