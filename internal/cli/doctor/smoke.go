package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cli/client"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// Smoke says how to run one real container. It is the one check that changes anything.
type Smoke struct {
	Queue    string
	Patience time.Duration // It is for each step.
}

// smoke is a test under way. The container is an application's AM, which only writes a word into its log and sleeps.
type smoke struct {
	Smoke
	config *conf.Config
	hadoop *site.Config
	access api

	rm        *yarnproto.Client
	scheduler *client.Client
	word, app string
	container yarnproto.Container
	// before has the leases that were there already, and leases those that have come on the container's node since.
	before, leases []apiv1.Lease
}

// A smokeStep returns what it has achieved.
type smokeStep struct {
	name, fix string
	run       func(context.Context) (string, error)
}

// Run adds a finding for each step, up to the first that fails. It does nothing if the report's config or Hadoop's files could not be read.
func (o Smoke) Run(ctx context.Context, r *Report) {
	v := r.on("smoke")
	if r.survey == nil || r.survey.files.err != nil {
		v.note("not run without the config and Hadoop's files")
		return
	}
	s := &smoke{Smoke: o, config: r.survey.config, hadoop: r.survey.files.value.Config, access: r.survey.api, word: uuid.NewString()}
	defer s.close(ctx, v)
	for _, step := range []smokeStep{
		{"scheduler", "start it, and run this on its machine or in its pod; `bobbin status` shows what it lacks", s.connect},
		{"submission", "name a queue with --queue that this user may submit to, and see that the ResourceManager's web port knows its callers", s.submit},
		{"demand", "see that the scheduler's user may view all applications, and that both use the same ResourceManager", s.awaitDemand},
		{"allocation", "`bobbin why` shows all that waits", s.awaitAllocation},
		{"start", "see the node's log with `bobbin logs`, and that this user may run containers", s.awaitStart},
		{"release", "see the executor's log with `bobbin logs --executor`", s.awaitRelease},
	} {
		began := time.Now()
		bounded, cancel := context.WithTimeoutCause(ctx, s.Patience, fmt.Errorf("not done within %v", s.Patience))
		done, err := step.run(bounded)
		if cancel(); err != nil {
			v.fault("the step %q has failed: %v", step.name, err).fix("%s", step.fix)
			return
		}
		took := time.Since(began).Round(time.Millisecond)
		v.add(OK, "%s took %v: %s", step.name, took, done).Seconds = took.Seconds()
	}
}

func (s *smoke) close(ctx context.Context, v *verdict) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if s.app != "" {
		if err := s.rm.Kill(ctx, s.app); err != nil {
			v.warn("%s may be left: %v", s.app, err).fix("run `yarn application -kill %s`", s.app)
		}
	}
	if s.rm != nil {
		_ = s.rm.Close() // It never fails.
	}
}

// errOver ends a wait that can no longer succeed.
var errOver = errors.New("the application has ended")

// await repeats a look until that finds nothing in the way. If the time runs out, it returns what was in the way last.
func await(ctx context.Context, look func() error) error {
	var last error
	for {
		err := look()
		if err == nil || errors.Is(err, errOver) {
			return err
		}
		if ctx.Err() == nil || last == nil {
			last = err
		}
		if !sleep.For(ctx, 50*time.Millisecond) {
			return fmt.Errorf("%w: %w", context.Cause(ctx), last)
		}
	}
}

func (s *smoke) connect(ctx context.Context) (_ string, err error) {
	if s.scheduler, err = client.Connect(ctx, s.access.url, s.access.credentials); err != nil {
		return "", err
	}
	status, err := client.Get[apiv1.Status](ctx, s.scheduler, "status")
	for _, part := range status.Health {
		if !part.OK && part.Name != "history" {
			return "", fmt.Errorf("the scheduler cannot use its %s: %s", part.Name, part.Message)
		}
	}
	if err == nil {
		s.before, err = client.List[apiv1.Lease](ctx, s.scheduler, "leases", nil)
	}
	return "it answers at " + s.access.url, err
}

func (s *smoke) submit(ctx context.Context) (_ string, err error) {
	size, err := yarnproto.MinimumNode(s.hadoop)
	if err != nil {
		return "", err
	}
	if s.rm, err = yarnproto.NewClient(s.hadoop); err != nil {
		return "", err
	}
	size = yarnproto.Resource{MemoryMB: max(size.MemoryMB, 128), VCores: max(size.VCores, 1)}
	id, err := s.rm.Submit(ctx, yarnproto.Submission{Name: "bobbin doctor --smoke", Queue: s.Queue, Size: size, Command: "echo " + s.word + " ><LOG_DIR>/stdout; sleep 300"})
	if err != nil {
		return "", err
	}
	s.app = id
	return fmt.Sprintf("%s of %s asks for %v", id, s.rm.User(), size), await(ctx, func() error {
		app, err := s.alive(ctx)
		if err == nil && app.State != "ACCEPTED" {
			err = errors.New("the application is " + app.State)
		}
		return err
	})
}

func (s *smoke) alive(ctx context.Context) (yarnproto.App, error) {
	app, err := s.rm.App(ctx, s.app)
	if slices.Contains([]string{"FINISHED", "FAILED", "KILLED"}, app.State) {
		return app, fmt.Errorf("%w as %s: %s", errOver, app.State, strings.Join(strings.Fields(app.Diagnostics), " "))
	}
	return app, err
}

func (s *smoke) atScheduler(ctx context.Context) (apiv1.Application, error) {
	return client.Get[apiv1.Application](ctx, s.scheduler, client.Route("applications", s.app))
}

func (s *smoke) awaitDemand(ctx context.Context) (string, error) {
	return "the scheduler has seen it", await(ctx, func() error {
		app, err := s.atScheduler(ctx)
		if err == nil && len(app.Asked) == 0 && app.Containers == 0 {
			err = errors.New("the scheduler sees no request of " + s.app)
		}
		_, errAlive := s.alive(ctx)
		return cmp.Or(errAlive, err)
	})
}

func (s *smoke) awaitAllocation(ctx context.Context) (string, error) {
	err := await(ctx, func() error {
		if _, err := s.alive(ctx); err != nil {
			return err
		}
		containers, err := s.rm.Containers(ctx, s.app)
		if len(containers) > 0 {
			s.container = containers[0]
			return nil
		}
		if app, _ := s.atScheduler(ctx); len(app.Waits) > 0 { // Without an answer, the RM's says what there is to say.
			return fmt.Errorf("the container waits as %s: %s", app.Waits[0].Reason, app.Waits[0].Message)
		}
		return cmp.Or(err, errors.New("YARN has allocated no container"))
	})
	if err != nil {
		return "", err
	}
	host, _, _ := strings.Cut(s.container.Node, ":")
	nodes, err := client.List[apiv1.Node](ctx, s.scheduler, "nodes", url.Values{"state": {"running"}})
	i := slices.IndexFunc(nodes, func(n apiv1.Node) bool { return n.Address == s.container.Node })
	if i < 0 {
		return "YARN has put it on the static NodeManager of " + host + ", so no lease is tested", err
	}
	s.leases = slices.DeleteFunc(nodes[i].Leases, func(le apiv1.Lease) bool {
		return slices.ContainsFunc(s.before, func(old apiv1.Lease) bool { return old.ID == le.ID })
	})
	if len(s.leases) == 0 {
		return fmt.Sprintf("YARN has put it on room that %s had on %s, so no lease is tested", nodes[i].ID, nodes[i].Host), nil
	}
	return fmt.Sprintf("YARN has put it on a new lease of %s, on %s", nodes[i].ID, nodes[i].Host), nil
}

func (s *smoke) awaitStart(ctx context.Context) (string, error) {
	return s.container.ID + " has written to its log", await(ctx, func() error {
		if _, err := s.alive(ctx); err != nil {
			return err
		}
		node, err := s.rm.Node(ctx, s.container.Node)
		if err != nil {
			return err
		}
		switch text, err := s.rm.NodeManagers().Log(ctx, node.HTTPAddress, s.container.ID, "stdout"); {
		case err != nil:
			return fmt.Errorf("the NodeManager at %s does not show the container's log: %w", node.HTTPAddress, err)
		case !strings.Contains(text, s.word):
			return errors.New("the container has written nothing")
		}
		return nil
	})
}

// awaitRelease is content with the end of any lease that has come on the node, since a node's leases are a pool.
func (s *smoke) awaitRelease(ctx context.Context) (string, error) {
	if err := s.rm.Kill(ctx, s.app); err != nil {
		return "", err
	}
	err := await(ctx, func() error {
		switch _, err := s.alive(ctx); {
		case !errors.Is(err, errOver):
			return cmp.Or(err, errors.New("the application has not ended"))
		case len(s.leases) == 0:
			return nil
		}
		node, err := client.Get[apiv1.Node](ctx, s.scheduler, client.Route("nodes", s.leases[0].Node))
		if err == nil && !slices.ContainsFunc(s.leases, func(le apiv1.Lease) bool {
			return !slices.ContainsFunc(node.Leases, func(still apiv1.Lease) bool { return still.ID == le.ID })
		}) {
			err = errors.New("its node still has " + s.leases[0].ID)
		}
		return err
	})
	if err == nil {
		s.app = ""
	}
	if len(s.leases) == 0 {
		return "the application has ended", err
	}
	return "the application has ended, and the cluster has the lease back", err
}
