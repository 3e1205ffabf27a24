package doctor

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/internal/core/placement"
)

// addresses is what host names resolve to on this machine.
type addresses struct {
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)

	mu sync.Mutex
	// of has no entry for a name that there was no time for, and an empty one for a
	// name that does not resolve.
	of map[string][]netip.Addr
}

// look is safe for concurrent use.
func (a *addresses) look(ctx context.Context, names []string) {
	var lookups errgroup.Group
	lookups.SetLimit(32)
	for _, name := range names {
		lookups.Go(func() error {
			found, err := a.resolve(ctx, "ip", name)
			if err != nil && ctx.Err() != nil {
				return err
			}
			a.mu.Lock()
			defer a.mu.Unlock()
			if a.of == nil {
				a.of = map[string][]netip.Addr{}
			}
			a.of[name] = nil
			for _, address := range found {
				a.of[name] = append(a.of[name], address.Unmap())
			}
			return nil
		})
	}
	_ = lookups.Wait() // The names that are missing tell of it.
}

// listed reports whether a host is among entries, by name or by address.
func (a *addresses) listed(host string, entries []string) bool {
	return slices.Contains(entries, host) || slices.ContainsFunc(a.of[host], func(ip netip.Addr) bool { return slices.Contains(entries, ip.String()) })
}

func (s *survey) isAgent(name string) bool {
	return slices.ContainsFunc(s.master.agents.value, func(a agent) bool { return a.Is(placement.Host{Name: name}) })
}

func (s *survey) checkHosts(v *verdict) {
	if s.onOwnNetwork() {
		return
	}
	fix := "mend DNS or /etc/hosts" + s.per(", or give those agents a --hostname that every machine resolves", ", or set kubernetes.hostNetwork to false")
	hosts := s.nodeHosts()
	late := only(hosts, func(name string) bool { _, asked := s.addresses.of[name]; return !asked })
	if unknown := only(hosts, func(name string) bool { found, asked := s.addresses.of[name]; return asked && found == nil }); len(unknown) > 0 {
		v.fault("nodes take their %ss' names, by which jobs must reach them, and these do not resolve here: %s", s.machine(), some(unknown)).fix("%s", fix)
	}
	if astray := only(s.remoteHosts(), func(name string) bool { return slices.ContainsFunc(s.addresses.of[name], netip.Addr.IsLoopback) }); len(astray) > 0 {
		v.fault("%s have names that lead to loopback: %s", s.per("agents on other machines", "other machines"), some(astray)).fix("%s", fix)
	}
	if pairs := s.aliases(); len(pairs) > 0 {
		v.warn("%s and YARN name the same hosts differently, so Bobbin neither sees the NodeManagers there nor matches requests for those hosts: %s", s.manager(), some(pairs)).
			fix("%s", s.per("give each of those agents YARN's name as its --hostname", "give each of those NodeManagers its machine's name as yarn.nodemanager.hostname"))
	}
	if len(late) > 0 {
		v.note("DNS did not answer in time for %s", some(late)).fix("give doctor a longer --timeout")
		return
	}
	v.pass("each %s's name resolves, and YARN has no other name for its host", s.machine())
}

// aliases returns the hosts that have one name in Mesos and another in YARN.
func (s *survey) aliases() (pairs []string) {
	agentAt := map[netip.Addr]string{}
	for _, name := range hostsOf(s.master.agents.value) {
		for _, address := range s.addresses.of[name] {
			agentAt[address] = name
		}
	}
	for _, name := range s.rm.hosts() {
		for _, address := range s.addresses.of[name] {
			if agent, ok := agentAt[address]; ok && !(placement.Host{Name: agent}).Is(placement.Host{Name: name}) {
				pairs = append(pairs, fmt.Sprintf("%s is YARN's %s", agent, name))
			}
		}
	}
	return pairs
}

// isLocal reports whether a host, or host:port, means this machine on every machine.
func isLocal(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	ip := net.ParseIP(host)
	return host == "" || strings.EqualFold(host, "localhost") || ip.IsLoopback() || ip.IsUnspecified()
}
