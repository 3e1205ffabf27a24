package overlay

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-project/bobbin/internal/security/kerberos"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const (
	trackerAddress = "yarn.resourcemanager.resource-tracker.address"
	nodeAddress    = "yarn.nodemanager.address"
	webAddress     = "yarn.nodemanager.webapp.address"
	secureAddress  = "yarn.nodemanager.webapp.https.address"
	rmPrincipal    = "yarn.resourcemanager.principal"
	myriadPrefix   = "myriad."
)

// settings returns the properties that Bobbin lays over the site's.
//
// The NM's size is not among them. The guard compares with whatever size the NM
// was last told, from the reply to its registration on. The configured size is
// left for what the site's cgroups make of it, such as a vcore's share of a CPU.
func settings(config *site.Config, options Options, local, logs []string) map[string]string {
	host := advertisedHost(config, options.Host)
	s := map[string]string{}
	maps.Copy(s, patience(config))
	maps.Copy(s, options.Properties)
	maps.Copy(s, map[string]string{
		trackerAddress: options.Relay,
		// An NM that gives up on the RM kills its containers.
		"yarn.nodemanager.resourcemanager.connect.max-wait.ms":       "-1",
		"yarn.nodemanager.resourcemanager.connect.retry-interval.ms": "1000",
		// The guard: with a queue, the NM starts no container beyond its size. Opportunistic
		// containers wait in it for their leases, and the relay shows the RM the site's own length.
		"yarn.nodemanager.opportunistic-containers-max-queue-length": "1000",
		"yarn.nodemanager.opportunistic-containers-queue-policy":     "BY_QUEUE_LEN",
		// The guard would round virtual memory, and refuse an exact fit.
		"yarn.nodemanager.vmem-check-enabled": "false",
		// An NM that expects to return neither unregisters nor uploads its logs.
		"yarn.nodemanager.recovery.enabled":    "false",
		"yarn.nodemanager.recovery.supervised": "false",

		"yarn.nodemanager.local-dirs": strings.Join(local, ","),
		"yarn.nodemanager.log-dirs":   strings.Join(logs, ","),
		"yarn.nodemanager.hostname":   host,
		"yarn.nodemanager.bind-host":  bindHost(host, config.Get("yarn.nodemanager.bind-host")),
	})
	for _, id := range config.List("yarn.resourcemanager.ha.rm-ids") {
		s[trackerAddress+"."+id] = options.Relay
	}
	if kerberos.Enabled(config) { // The relay goes by the NM's principal, so that no agent needs the RM's keytab.
		s[rmPrincipal+".pattern"] = kerberos.RelayPattern(config, rmPrincipal)
	}
	layPorts(s, host, ownPorts(options.Ports))
	return s
}

// bindHost is where to listen. An agent's public name need not be on any of its interfaces.
func bindHost(host, sites string) string {
	if isLoopback(host) {
		return host
	}
	return cmp.Or(sites, "0.0.0.0")
}

// plainPorts drops Myriad's prefix from the names.
func plainPorts(offered map[string]int) map[string]int {
	ports := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		ports[strings.TrimPrefix(name, myriadPrefix)] = offered[name]
	}
	return ports
}

// layPorts sets each port under its plain name and under Myriad's, to which a site's files may refer.
func layPorts(s map[string]string, host string, ports map[string]int) {
	for name, port := range ports {
		value := strconv.Itoa(port)
		if strings.HasSuffix(name, "address") {
			value = net.JoinHostPort(host, value)
		}
		s[name], s[myriadPrefix+name] = value, value
	}
}

// ownPorts adds to the offered ports those that would collide with another NM's.
// For 0, the kernel chooses.
func ownPorts(offered map[string]int) map[string]int {
	ports := map[string]int{
		nodeAddress:                          0,
		webAddress:                           0,
		"yarn.nodemanager.localizer.address": 0,
		"yarn.nodemanager.collector-service.address": 0,
		"mapreduce.shuffle.port":                     0,
	}
	maps.Copy(ports, plainPorts(offered))
	if _, ok := ports[secureAddress]; !ok {
		ports[secureAddress] = ports[webAddress] // The NM serves HTTP or HTTPS, never both.
	}
	return ports
}

// advertisedHost prefers a name that the site gives its NMs to the agent's.
func advertisedHost(config *site.Config, agent string) string {
	if name := config.Get("yarn.nodemanager.hostname"); isName(name) {
		return name
	}
	if name, _, _ := net.SplitHostPort(config.Get(nodeAddress)); isName(name) && !isLoopback(name) {
		return name
	}
	return agent
}

func isName(host string) bool {
	return host != "" && !net.ParseIP(host).IsUnspecified() && !strings.Contains(host, "${")
}

func isLoopback(host string) bool {
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
