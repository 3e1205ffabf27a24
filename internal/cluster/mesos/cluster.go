// Package mesos runs Bobbin on Apache Mesos. Cluster is the scheduler's side, a framework, and
// Host is an executor's. Both translate between Mesos's messages and Bobbin's own terms, and
// leave the HTTP APIs to the package mesosapi.
//
// No other package of the product may import Mesos's messages, except the stand-in in internal/local.
package mesos

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesosapi"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/schedulerpb"
	"github.com/bobbin-project/bobbin/internal/core"
)

const (
	parallelCalls = 32
	// teardownPatience is how long the master has to confirm a teardown whose call was cut off.
	teardownPatience = 10 * time.Second
)

// Cluster is a cluster.Cluster, whose comments describe its methods.
type Cluster struct {
	site   Site
	config *conf.Config
	log    logrus.FieldLogger

	// identity and claim pass from Join to Run. The claim is nil if the master was away.
	identity cluster.Identity
	claim    *Claim

	master      atomic.Pointer[mesosapi.Scheduler]
	frameworkID atomic.Pointer[string]
	reach       atomic.Pointer[reach]             // It is nil while there is no subscription.
	lastMaster  atomic.Pointer[string]            // It is the host:port of a master that has answered.
	agents      atomic.Pointer[map[string]string] // It has their addresses by ID, as of the last census.
	// removed is set while a teardown is under way, and is closed when the framework is gone.
	removed atomic.Pointer[chan struct{}]
}

var _ cluster.Cluster = (*Cluster)(nil)

// New reads the files that the config names, and asks nobody. The caller must Close the cluster.
func New(config *conf.Config, log logrus.FieldLogger) (*Cluster, error) {
	site, err := Open(config)
	return &Cluster{site: site, config: config, log: log}, err
}

// Close ends the session with ZooKeeper, if the masters are found there.
func (c *Cluster) Close() { c.site.Close() }

// Masters asks ZooKeeper, or else the config.
func (c *Cluster) Masters(ctx context.Context) ([]string, error) { return c.site.Masters(ctx) }

// Describe may give the pages of any master, since each redirects to the leader.
func (c *Cluster) Describe() (name, url string) {
	if master := c.lastMaster.Load(); master != nil {
		url = c.site.URL(*master)
	} else if c.config.MasterRegistry().Scheme != "zk" {
		url = c.site.URL(c.config.MesosMaster[0])
	}
	return "Mesos", url
}

// Object is empty, since a node's ID is that of its task.
func (*Cluster) Object(string) string { return "" }

// Template is the part of ExecutorInfo that all of an executor's nodes share.
func (*Cluster) Template(name string, executor conf.Executor) ([]byte, error) {
	return template(name, executor), nil
}

// Apply repeats no call. The last ones wait for the rest, because REVIVE must lift the
// filters that those set.
func (c *Cluster) Apply(ctx context.Context, plan core.Calls, receipts []cluster.Receipt) {
	first, last, err := callsOf(c.config.FrameworkName, plan)
	if err != nil {
		c.log.Error(err)
	}
	c.send(ctx, first, receipts)
	c.send(ctx, last, nil)
}

func (c *Cluster) send(ctx context.Context, calls []*schedulerpb.Call, receipts []cluster.Receipt) {
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for _, call := range calls {
		group.Go(func() error { return c.call(ctx, call) })
	}
	for _, receipt := range receipts {
		group.Go(func() error { return receipt(ctx) })
	}
	if err := group.Wait(); err != nil && !errors.Is(err, mesosapi.ErrNotSubscribed) && ctx.Err() == nil {
		c.log.Warn(err)
	}
}

func (c *Cluster) call(ctx context.Context, call *schedulerpb.Call) error {
	if master := c.master.Load(); master != nil {
		return master.Call(ctx, call)
	}
	return mesosapi.ErrNotSubscribed
}

// Teardown may see the master end the subscription, and so the call, before it answers. The
// next subscription then learns that the framework is removed.
func (c *Cluster) Teardown(ctx context.Context) error {
	removed := make(chan struct{})
	c.removed.Store(&removed)
	lost := c.call(context.WithoutCancel(ctx), &schedulerpb.Call{Type: schedulerpb.Call_TEARDOWN.Enum()})
	if lost == nil {
		return nil
	}
	time.AfterFunc(teardownPatience, func() { c.removed.CompareAndSwap(&removed, nil) })
	select {
	case <-removed:
		return nil
	case <-time.After(teardownPatience):
		return fmt.Errorf("the master has not confirmed the teardown, so try again: %w", lost)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ReadLog reads from the node's sandbox, through its agent.
func (c *Cluster) ReadLog(ctx context.Context, n core.Node, file string, offset int64, length int) (data []byte, size int64, err error) {
	agent, err := c.agentAddress(ctx, n.Launch.Agent)
	if err != nil {
		return nil, 0, err
	}
	return c.site.ReadSandbox(ctx, agent, *c.frameworkID.Load(), n.ID, file, offset, length)
}
