// Package localmesos stands in for Apache Mesos on one machine: a master and its
// agents in one process, with real executors. It is not for production.
//
// The master and the agents share no state, and talk through package link. Faults
// lets a test stop, start and part them.
package localmesos

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/local/localmesos/agent"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/container"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/master"
)

// Options describes a cluster.
type Options struct {
	// Listen is the master's HOST:PORT, on loopback.
	Listen string
	// WorkDir gets the sandboxes, which stay there, under
	// slaves/AGENT/frameworks/FRAMEWORK/executors/EXECUTOR/runs/latest.
	WorkDir string
	Agents  []Agent
	// Weights has a number for each role that does not have 1, as the master's flag of that name does.
	Weights map[string]string
	// Security may be nil, for a cluster that is open to all.
	Security *Security
	// Log may be nil, for the standard logger.
	Log logrus.FieldLogger
}

// InitIfAsked must come first in the main or TestMain of any program that calls
// Run, which starts that program again as the parent of each executor. In such a
// process it never returns; in any other it returns at once.
func InitIfAsked() { container.InitIfAsked() }

// Run runs a cluster until ctx ends. It then kills every executor with all its
// descendants, and returns nil once they are gone. When the master first
// answers, all agents have joined it.
func Run(ctx context.Context, o Options) error {
	if o.Log == nil {
		o.Log = logrus.StandardLogger()
	}
	if o.WorkDir == "" {
		return errors.New("local-mesos needs a work directory")
	}
	weights, err := master.ParseWeights(o.Weights)
	if err != nil {
		return err
	}
	workDir, err := filepath.Abs(o.WorkDir)
	if err != nil {
		return err
	}
	name, port, err := net.SplitHostPort(o.Listen)
	if err != nil {
		return fmt.Errorf("the listen address must be HOST:PORT: %w", err)
	}
	ip, err := loopback(name)
	if err != nil {
		return fmt.Errorf("listen address: %w", err)
	}
	if err := os.MkdirAll(workDir, 0o755); err != nil {
		return fmt.Errorf("create the work directory: %w", err)
	}
	c := &machines{log: o.Log, endpoint: endpoint{security: o.Security}}
	ctx, cancel := context.WithCancel(ctx)
	defer c.close()
	defer cancel()
	if err := c.endpoint.listen(ip, port); err != nil {
		return err
	}
	c.master = master.New(c.endpoint.address, weights, o.Log)
	for i, a := range o.Agents {
		p, key, err := a.parse()
		if err != nil {
			return fmt.Errorf("agent %d: %s: %w", i+1, key, err)
		}
		h := &host{endpoint: endpoint{security: o.Security}}
		if err := h.endpoint.listen(p.ip, "0"); err != nil {
			return fmt.Errorf("agent %d: %w", i+1, err)
		}
		h.info = c.master.Admit(a.Hostname, h.endpoint.address, p.attributes, p.firm, p.revocable)
		h.agent = agent.New(h.info, h.endpoint.address, workDir, o.Log)
		h.agent.ExecutorEnvironment = o.Security.environment()
		h.endpoint.serve(h.agent.Handler())
		c.hosts = append(c.hosts, h)
	}

	// Faults have a port of their own, which stays open while the master's is closed.
	var faults endpoint
	if err := faults.listen(ip, "0"); err != nil {
		return err
	}
	defer faults.close()
	if err := os.WriteFile(filepath.Join(workDir, faultsFile), []byte(faults.address.String()), 0o644); err != nil {
		return fmt.Errorf("write to the work directory: %w", err)
	}
	c.lead(ctx)
	faults.serve(c.faultHandler(ctx))
	o.Log.WithFields(logrus.Fields{"address": c.endpoint.address, "agents": len(o.Agents)}).Info("The Mesos master is listening")
	<-ctx.Done()
	return nil
}
