package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"go/version"
	"strings"
	"sync"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesosapi"
)

// master is what Mesos says, or Kubernetes's API server.
type master struct {
	err    error  // It is set if there is no leader to ask.
	leader string // It is a host:port.

	version    string            // It is empty if the master does not say.
	flags      map[string]string // It is nil if the master does not show them.
	agents     answer[[]agent]
	frameworks answer[[]mesos.Framework]

	// These are nil on Mesos. pods has the result of each executor's dry run.
	kubernetes *kubernetes.Inspection
	pods       map[string]error
}

func askMaster(ctx context.Context, config *conf.Config) (m master) {
	site, err := mesos.Open(config)
	if err != nil {
		return master{err: &mesosapi.Refusal{Cause: err, Fix: "mend that file, or remove the key"}}
	}
	defer site.Close()
	if m.leader, m.err = findLeader(ctx, site); m.err != nil {
		return m
	}
	var all sync.WaitGroup
	all.Go(func() { m.version = pageOf(ctx, site.Access, m.leader, "/version").Version })
	all.Go(func() { m.flags = pageOf(ctx, site.Access, m.leader, "/master/flags").Flags })
	all.Go(func() {
		agents, err := site.Agents(ctx, m.leader, config.FrameworkRole)
		m.agents = ask(agentsOf(agents), err)
		askAgents(ctx, site.Access, m.agents.value)
	})
	all.Go(func() { m.frameworks = ask(site.Frameworks(ctx, m.leader)) })
	all.Wait()
	return m
}

// findLeader asks all masters at once, so that one that hangs does not use up the time.
func findLeader(ctx context.Context, site mesos.Site) (string, error) {
	masters, err := site.Masters(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan answer[string], len(masters))
	for _, address := range masters {
		go func() { answers <- ask(site.Leader(ctx, address)) }()
	}
	for range masters {
		leader := <-answers
		if leader.err == nil {
			return leader.value, nil
		}
		err = errors.Join(err, leader.err)
	}
	return "", err
}

type page struct {
	Version string
	Flags   map[string]string
}

// pageOf returns nothing of a page that the master keeps to itself.
func pageOf(ctx context.Context, access mesosapi.Access, address, path string) (p page) {
	if body, err := access.Page(ctx, address, path); err == nil {
		_ = json.Unmarshal(body, &p)
	}
	return p
}

// before compares releases such as 1.9.0 by their first two numbers.
func before(release, other string) bool {
	release, _, _ = strings.Cut(strings.ReplaceAll(release, "+", "-"), "-")
	return version.IsValid("go"+release) && version.Compare(version.Lang("go"+release), "go"+other) < 0
}

const oldestMesos = "1.9"

func (s *survey) checkMaster(v *verdict) {
	m := s.master
	if refusal, ok := errors.AsType[*mesosapi.Refusal](m.err); ok {
		v.fault("no master admits Bobbin, so the role and the agents are not checked: %v", refusal.Cause).fix("%s", refusal.Fix)
		return
	}
	if m.err != nil {
		v.fault("no master leads, so the role and the agents are not checked: %v", m.err).
			fix("start Mesos, or set mesosMaster to the masters' host:port or to the URL of their --zk flag")
		return
	}
	if s.config.MesosAuthenticationSecretFilename != "" && !s.config.MesosTLS.Enabled && !isLocal(m.leader) {
		v.warn("the principal's secret goes to %s unencrypted", m.leader).fix("run the masters with LIBPROCESS_SSL_ENABLED=true, and set mesosTls.caFile")
	}
	if before(m.version, oldestMesos) {
		v.fault("the master at %s runs Mesos %s", m.leader, m.version).fix("upgrade to %s or later", oldestMesos)
	}
	v.pass("%s leads at %s, and admits %s", strings.TrimSpace("Mesos "+m.version), m.leader, s.principal())
}

func (s *survey) principal() string {
	if name := s.config.MesosAuthenticationPrincipal; name != "" {
		return "the principal " + name
	}
	return "a framework with no principal"
}
