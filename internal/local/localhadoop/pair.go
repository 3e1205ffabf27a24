package localhadoop

import (
	"context"
	"errors"
	"strconv"
	"strings"
)

const resourceManagerClass = "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager"

// pairSite configures two ResourceManagers, rm0 and rm1, that elect the active one and keep their state in ZooKeeper.
func (c *Cluster) pairSite(zooKeeper string) map[string]string {
	properties := map[string]string{
		"yarn.resourcemanager.zk-address":       zooKeeper,
		"yarn.resourcemanager.cluster-id":       "local",
		"yarn.resourcemanager.ha.enabled":       "true",
		"yarn.resourcemanager.ha.rm-ids":        "rm0,rm1",
		"yarn.resourcemanager.recovery.enabled": "true",
		"yarn.resourcemanager.store.class":      "org.apache.hadoop.yarn.server.resourcemanager.recovery.ZKRMStateStore",
	}
	for rm := range 2 {
		id := "rm" + strconv.Itoa(rm)
		properties["yarn.resourcemanager.hostname."+id] = c.Host
		for name, address := range c.addresses(rm) {
			properties[name+"."+id] = address
		}
		c.Pair = append(c.Pair, &Daemon{
			Cluster: c, Name: id, Args: []string{resourceManagerClass, "-Dyarn.resourcemanager.ha.id=" + id},
			Probe: func(ctx context.Context) error { _, err := c.haState(ctx, rm); return err },
		})
	}
	return properties
}

// ActiveRM returns the one of the Pair that is active.
func (c *Cluster) ActiveRM(ctx context.Context) (*Daemon, error) {
	for rm, daemon := range c.Pair {
		if state, _ := c.haState(ctx, rm); strings.EqualFold(state, "active") {
			return daemon, nil
		}
	}
	return nil, errors.New("no ResourceManager is active")
}

func (c *Cluster) haState(ctx context.Context, rm int) (string, error) {
	var answer struct{ ClusterInfo struct{ HAState string } }
	err := c.GetJSON(ctx, "http://"+c.addresses(rm)[rmWebAddress]+"/ws/v1/cluster/info", &answer)
	return answer.ClusterInfo.HAState, err
}
