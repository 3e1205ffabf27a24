package conf

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

func (c *Config) readMasters(v value) {
	for _, item := range v.items() {
		addresses, _ := parser[[]string](masters).read(item)
		c.MesosMaster = append(c.MesosMaster, addresses...)
	}
	if len(c.MesosMaster) > 1 && slices.ContainsFunc(c.MesosMaster, func(m string) bool { return placeOf(m).Scheme == "zk" }) {
		v.fault("has a zk:// URL among other addresses: keep only the URL, outside any brackets")
	}
}

func (c *Config) readZKServers(v value) {
	for _, item := range v.items() {
		addresses, _ := parser[[]string](zkServers).read(item)
		c.ZKServers = append(c.ZKServers, addresses...)
	}
}

func (c *Config) readEnvironment(v value) {
	entries, ok := v.entries()
	hasHome := false
	for _, entry := range entries {
		if !isWord(entry.name) || strings.Contains(entry.name, "=") {
			entry.fault(`is not a variable's name: write "NAME: value"`)
			continue
		}
		if isNull(entry.node) {
			continue
		}
		isHome := entry.name == "YARN_HOME" || entry.name == "HADOOP_HOME"
		hasHome = hasHome || isHome
		text, ok := parser[string](oneLine).read(entry)
		if ok && isHome && !path.IsAbs(text) {
			entry.fault("is %q, which is not an absolute path: name the folder on the agents that holds bin/yarn", text)
		}
		c.YarnEnvironment[entry.name] = text
	}
	if ok && !hasHome {
		v.fault("lacks YARN_HOME or HADOOP_HOME: set one to the folder on the agents that holds bin/yarn")
	}
}

// A profile's name becomes part of folder names, and of task IDs, whose parts dots separate.
var profileName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,63}$`)

func (c *Config) readProfiles(v value) {
	entries, _ := v.entries()
	for _, entry := range entries {
		if !profileName.MatchString(entry.name) {
			entry.fault(`is not a usable name: use up to 64 letters, digits, "-" and "_", and start with a letter or a digit`)
		}
		var p Profile
		p.keys().read(entry)
		p.Elastic = p.Elastic || p.CPU == 0 && p.Mem == 0
		c.Profiles[entry.name] = p
	}
}

// No cluster is this large; a slip of the finger must not fill the store.
const maxInstances = 100_000

func (c *Config) readInstances(v value) {
	entries, _ := v.entries()
	profiles := slices.Sorted(maps.Keys(c.Profiles))
	for _, entry := range entries {
		if len(profiles) > 0 && !slices.Contains(profiles, entry.name) {
			v.line = entry.line
			v.fault("names profile %q, which does not exist%s", entry.name, suggest(entry.name, profiles))
		}
		if !entry.blank() {
			c.NMInstances[entry.name], _ = whole("a count of nodes", 0, maxInstances).read(entry)
		}
	}
}

// Myriad's site files refer to a port as ${myriad.<property>}.
const myriadPrefix = "myriad."

var (
	nodeManagerPorts = []string{
		"mapreduce.shuffle.port",
		"yarn.nodemanager.address",
		"yarn.nodemanager.localizer.address",
		"yarn.nodemanager.webapp.address",
	}
	// The ending says whether the property takes host:port or a bare port.
	portProperty = regexp.MustCompile(`^[\w.-]+(address|port)$`)
)

func (n *NodeManager) readPorts(v value) {
	entries, _ := v.entries()
	properties, fixed := map[string]string{}, map[int]string{}
	for _, entry := range entries {
		port := 0
		if !entry.blank() {
			port, _ = whole("a port", 0, maxPort).read(entry)
		}
		property := strings.TrimPrefix(entry.name, myriadPrefix)
		if meant := nearest(property, nodeManagerPorts); meant != property && isSlip(property, meant) {
			entry.fault("is not a NodeManager's port (did you mean %q?)", meant)
		} else if !portProperty.MatchString(property) {
			entry.fault(`is not a port's property: name one that ends in "address" or "port"`)
		} else if other, taken := properties[property]; taken {
			entry.fault("means the same as %s: keep one of the two", other)
		} else if other, taken := fixed[port]; taken && port != 0 {
			entry.fault("is %d, and so is %s: give each a port of its own, or 0 for any", port, printable(other))
		}
		properties[property], fixed[port] = entry.name, entry.name
		n.Ports[entry.name] = port
	}
}

func (n *NodeManager) addDefaultPorts() {
	for _, property := range nodeManagerPorts {
		_, plain := n.Ports[property]
		_, prefixed := n.Ports[myriadPrefix+property]
		if !plain && !prefixed {
			n.Ports[property] = 0
		}
	}
}
