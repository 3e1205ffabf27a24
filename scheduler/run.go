// Package scheduler is Bobbin's Mesos scheduler. It launches NodeManagers, and
// leases capacity to them as YARN's applications ask for it.
package scheduler

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/anchorsite"
	"github.com/bobbin-project/bobbin/internal/mesos"
	"github.com/bobbin-project/bobbin/internal/zookeeper"
	"github.com/bobbin-project/bobbin/scheduler/internal/api"
	"github.com/bobbin-project/bobbin/scheduler/internal/election"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// process is what lasts for all of Run, whether it leads or stands by.
type process struct {
	config   *conf.Config
	log      logrus.FieldLogger
	hadoop   *site.Config
	largest  yarnproto.Resource // container
	rm       *yarnproto.Client
	masters  mesos.Finder
	binary   *api.Binary
	endpoint endpoint

	candidate *election.Candidate       // nil without haEnabled
	leading   atomic.Pointer[scheduler] // nil while it does not
}

// Run schedules until ctx ends. It leaves the nodes running: the next Run on the same
// store takes them over. With HAEnabled it stands by while another leads. It also
// returns after a teardown through the API.
//
// The agents fetch the running program and start it with the one argument "executor",
// on which it must call nmexecutor.Run.
func Run(ctx context.Context, config *conf.Config, log logrus.FieldLogger) error {
	p := &process{config: config, log: log}
	if err := p.run(ctx); ctx.Err() == nil && !errors.Is(err, errTornDown) {
		return err
	}
	return nil
}

func (p *process) run(ctx context.Context) (err error) {
	if err := p.findYARN(); err != nil {
		return fmt.Errorf("hadoopConfDir: %w", err)
	}
	defer p.rm.Close()

	p.masters = func(context.Context) ([]string, error) { return p.config.MesosMaster, nil }
	if place := p.config.MasterRegistry(); place.Scheme == "zk" {
		registry := zookeeper.NewRegistry(place.Servers, place.Path)
		defer registry.Close()
		p.masters = registry.Masters
	}

	if p.binary, err = api.OpenBinary("/proc/self/exe"); err != nil {
		return fmt.Errorf("read this program, to serve it to the agents: %w", err)
	}
	defer p.binary.Close()

	if p.endpoint, err = p.listen(ctx); err != nil {
		return err
	}
	defer p.endpoint.Close()

	work := p.lead
	if p.config.HAEnabled {
		p.candidate, work = p.newCandidate(), p.campaign
		defer p.candidate.Close()
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer p.endpoint.serve(api.Front(p.role, p.binary, p.endpoint.token), fail)()
	return work(ctx)
}

func (p *process) findYARN() (err error) {
	if p.hadoop, err = site.Load(p.config.HadoopConfDir); err != nil {
		return err
	}
	if p.largest, err = yarnproto.MaximumContainer(p.hadoop); err != nil {
		return err
	}
	if p.rm, err = yarnproto.NewClient(p.hadoop); err != nil || !p.config.Anchor {
		return err
	}
	return anchorsite.Check(p.hadoop)
}
