package core

import (
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
)

// adoptServices starts those that are new in the config. After that their numbers are the operator's.
func (c *Core) adoptServices() {
	names := slices.Sorted(maps.Keys(c.config.Services))
	if slices.Equal(names, c.settings.Services) {
		return
	}
	for _, name := range names {
		if like := (Node{Profile: name, Service: true}); !slices.Contains(c.settings.Services, name) {
			for range c.config.Services[name].Initial - len(c.standing(like)) {
				c.infof("adding %s", c.create(like).ID)
			}
		}
	}
	c.settings.Services = names
	c.saveSettings()
}

// Addresses returns where the named service listens, or for "" all services, by Hadoop
// property. Of several instances the oldest counts. For "", which is what nodes are told,
// one that is being replaced counts where it is likely to return.
func (c *Core) Addresses(service string) map[string]string {
	addresses := map[string]string{}
	for _, n := range slices.Backward(c.nodes) {
		if !n.Service {
			continue
		}
		var host string
		var ports map[string]int
		switch {
		case n.State == Stopping, service != "" && n.Profile != service:
		case n.Launch != nil:
			host, ports = n.Launch.Host.Name, n.Launch.Ports
		case service == "" && len(n.Prefer) > 0:
			host, ports = n.Prefer[0], n.LastPorts
		}
		for property, port := range ports {
			address := strconv.Itoa(port)
			if strings.HasSuffix(property, "address") {
				address = net.JoinHostPort(host, address)
			}
			addresses[strings.TrimPrefix(property, "myriad.")] = address
		}
	}
	return addresses
}
