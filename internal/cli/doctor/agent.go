package doctor

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// An agent is what the role could have of one, were it empty.
type agent struct {
	placement.Host
	version         string
	endpoint        string            // It is a host:port.
	flags           map[string]string // It is nil if the agent does not show them.
	remote          bool              // It is on another machine than this one.
	gpus            bool
	firm, revocable resource.Amount
	ports           []resource.PortRange
	bars            map[string]reason.Reason // It says why a machine of Kubernetes's admits no pod of an executor.
}

func agentsOf(list []mesos.Agent) (agents []agent) {
	own, _ := net.InterfaceAddrs()
	for _, entry := range list {
		total := entry.Total.Stock()
		a := agent{Host: entry.Host, version: entry.Version, endpoint: entry.Endpoint, gpus: entry.GPUs, firm: total.Firm, revocable: total.Revocable}
		_, address, _ := strings.Cut(entry.PID, "@")
		if at, err := netip.ParseAddrPort(address); err == nil && !at.Addr().IsLoopback() {
			a.remote = !slices.ContainsFunc(own, func(o net.Addr) bool { return strings.HasPrefix(o.String(), at.Addr().String()+"/") })
		}
		for _, share := range entry.Total {
			a.ports = append(a.ports, share.Ports...)
		}
		agents = append(agents, a)
	}
	return agents
}

func (a agent) hasPort(port int) bool {
	return slices.ContainsFunc(a.ports, func(r resource.PortRange) bool { return r.First <= port && port <= r.Last })
}

func (a agent) portCount() (n int) {
	for _, r := range a.ports {
		n += r.Last - r.First + 1
	}
	return n
}

// hostsOf returns each host's name once.
func hostsOf(agents []agent) (names []string) {
	for _, a := range agents {
		names = append(names, a.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// nodeHosts returns the names that nodes would take, as far as those are known.
func (s *survey) nodeHosts() []string {
	if s.onOwnNetwork() {
		return nil
	}
	return hostsOf(s.master.agents.value)
}

func only[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(t T) bool { return !keep(t) })
}

// remoteHosts returns the agents' hosts but for this machine.
func (s *survey) remoteHosts() []string {
	return hostsOf(only(s.master.agents.value, func(a agent) bool { return a.remote }))
}

func (s *survey) checkAgents(v *verdict) {
	agents := s.master.agents.value
	if err := s.master.agents.err; err != nil {
		v.note("the master does not list its agents, so neither their sizes nor their names are checked: %v", err)
		return
	}
	if len(agents) == 0 {
		v.fault("Mesos has no active agent").fix("start one with --master=%s", strings.Join(s.config.Redacted().MesosMaster, ","))
		return
	}
	if old := only(agents, func(a agent) bool { return before(a.version, oldestMesos) }); len(old) > 0 {
		v.fault("agents run a Mesos as old as %s: %s", old[0].version, some(hostsOf(old))).fix("upgrade them to %s or later", oldestMesos)
	}
	var sum resource.Amount
	var versions []string
	for _, a := range agents {
		sum, versions = sum.Add(a.firm), append(versions, a.version)
	}
	v.pass("%s of Mesos %s, with %v for the role %s", count(len(agents), "agent"), some(versions), sum, s.config.FrameworkRole)
}
