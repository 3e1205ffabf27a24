package conf

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"time"
)

const defaultZKTimeout = 8 * time.Second

func zkTimeout(text string) (time.Duration, error) {
	d, err := milliseconds(2 * time.Second)(text)
	if err == nil && d < 2*time.Second {
		err = errors.New("would depose a leader at the least delay: write at least 2s")
	}
	return d, err
}

func (c *Config) readZKServers(v value) {
	for _, item := range v.items() {
		addresses, _ := parser[[]string](zkServers).read(item)
		c.ZKServers = append(c.ZKServers, addresses...)
	}
}

func zkServers(text string) ([]string, error) {
	if addresses, ok := servers(text, "2181"); ok {
		return addresses, nil
	}
	return nil, errors.New("is not a list of ZooKeeper's servers: write host:port with commas between, such as z1:2181,z2:2181")
}

// checkElection finds the election a ZooKeeper, and its candidates a store to share.
func (c *Config) checkElection(enabled, servers, timeout value) {
	if c.HAEnabled && c.Store().Scheme == "file" { // All that Myriad meant by it is to keep the state.
		enabled.warn("is ignored: the state is always kept, now in %s; for a standby scheduler, set stateStore to %s", c.Store().Path,
			either(c.OnKubernetes(), kubernetesStore, "hdfs://... or zk://..."))
		c.HAEnabled = false
	}
	if !c.HAEnabled {
		for _, v := range []value{servers, timeout} {
			if !v.blank() {
				v.warn("is ignored: only an election uses it, which needs haEnabled and a stateStore %s", either(c.OnKubernetes(), "that is not local", "in HDFS or ZooKeeper"))
			}
		}
		c.ZKServers, c.ZKTimeout = nil, defaultZKTimeout
		return
	}
	if !servers.blank() || c.OnKubernetes() {
		return
	}
	for _, place := range []Place{c.Store(), c.MasterRegistry()} {
		if place.Scheme == "zk" {
			c.ZKServers = place.Servers
			return
		}
	}
	enabled.fault("needs a ZooKeeper: add a line such as `zkServers: z1:2181,z2:2181,z3:2181`")
}

func (c *Config) checkZKAuthFile(v value) {
	switch store := c.Store(); {
	case c.ZKAuthFile == "":
	case store.Credentials != "":
		v.fault("is set, and stateStore has credentials too: keep one of the two")
	case store.Scheme != "zk" && !c.ElectsInZooKeeper():
		v.warn("is ignored: only an election and a stateStore in ZooKeeper use it")
		c.ZKAuthFile = ""
	}
}

// ElectsInZooKeeper reports whether there is an election at ZKServers. On Kubernetes it is a Lease instead.
func (c *Config) ElectsInZooKeeper() bool { return c.HAEnabled && !c.OnKubernetes() }

// ElectionCredentials returns the user:password for ZKServers that a URL has, or "" if
// none does or ZKAuthFile holds them.
func (c *Config) ElectionCredentials() string {
	if masters := c.MasterRegistry(); c.ZKAuthFile == "" && slices.Equal(masters.Servers, c.ZKServers) {
		return cmp.Or(c.Store().Credentials, masters.Credentials)
	}
	return c.Store().Credentials
}

// OwnZKAuthFile returns the file in which the scheduler keeps a password that it makes for its
// znodes. It is "" if there are none, or if the config gives credentials for them all.
func (c *Config) OwnZKAuthFile() string {
	store := c.Store()
	lacking := store.Scheme == "zk" && store.Credentials == "" || c.ElectsInZooKeeper() && c.ElectionCredentials() == ""
	if c.ZKAuthFile != "" || !lacking {
		return ""
	}
	return filepath.Join(secretsDir(), "zk-auth")
}
