package scheduler

import (
	"cmp"
	"context"
	"net"
	"strings"

	"github.com/bobbin-project/bobbin/internal/apiv1"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/mesos"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// FrameworkID is empty until Mesos has given one.
func (s *scheduler) FrameworkID() string { return *s.frameworkID.Load() }

// Estimators describes YARN's and those of the config.
func (s *scheduler) Estimators() []apiv1.Estimate { return s.estimators.List() }

// Health leaves out an anchor that is off.
func (s *scheduler) Health() []apiv1.Health {
	var away error
	if !s.subscribed.Load() {
		away = mesos.ErrNotSubscribed
	}
	all := []apiv1.Health{
		health("mesos", s.masterPages(), away),
		health("resourcemanager", rmPages(s.hadoop), s.yarn.Away()),
		health("store", "", s.store.Away()),
	}
	if s.anchor != nil {
		all = append(all, health("anchor", "", s.anchor.Ready()))
	}
	return all
}

func health(name, url string, err error) apiv1.Health {
	if err != nil {
		return apiv1.Health{Name: name, Message: err.Error(), URL: url}
	}
	return apiv1.Health{Name: name, OK: true, URL: url}
}

// masterPages may be those of any master, since each redirects to the leader.
func (p *process) masterPages() string {
	if master := p.lastMaster.Load(); master != nil {
		return p.mesos.URL(*master)
	}
	if p.config.MasterRegistry().Scheme == "zk" {
		return ""
	}
	return p.mesos.URL(p.config.MesosMaster[0])
}

// rmPages are those of the site's first RM, since a standby redirects to the active one.
func rmPages(hadoop *site.Config) string {
	const prefix = "yarn.resourcemanager."
	scheme, key, port, suffix := "http://", "webapp.address", "8088", ""
	if strings.EqualFold(hadoop.Get("yarn.http.policy"), "HTTPS_ONLY") {
		scheme, key, port = "https://", "webapp.https.address", "8090"
	}
	if ids := hadoop.List(prefix + "ha.rm-ids"); len(ids) > 0 && hadoop.Bool(prefix+"ha.enabled", false) {
		suffix = "." + ids[0]
	}
	host := cmp.Or(hadoop.Get(prefix+key+suffix), hadoop.Get(prefix+"hostname"+suffix))
	if name, number, err := net.SplitHostPort(host); err == nil {
		host, port = name, number
	}
	if host == "" || host == "0.0.0.0" || strings.Contains(host, "$") {
		host = "localhost"
	}
	return scheme + net.JoinHostPort(host, port)
}

// ReadSandbox reads a file of a node that is launched, without the config's secrets.
func (s *scheduler) ReadSandbox(ctx context.Context, n core.Node, file string, offset int64, length int) (data []byte, size int64, err error) {
	agent, err := s.agentAddress(ctx, n.Launch.Agent)
	if err != nil {
		return nil, 0, err
	}
	data, err = s.secrets().Read(offset, length, func(offset int64, length int) (data []byte, err error) {
		data, size, err = s.mesos.ReadSandbox(ctx, agent, s.FrameworkID(), n.ID, file, offset, length)
		return data, err
	})
	return data, size, err
}
