// Package localmesos stands in for Apache Mesos on one machine: a master and its
// agents in one process, with real executors. It is not for production.
//
// The master and the agents share no state, and talk through package link.
package localmesos

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/internal/localmesos/agent"
	"github.com/bobbin-project/bobbin/internal/localmesos/container"
	"github.com/bobbin-project/bobbin/internal/localmesos/master"
)

// Options describes a cluster.
type Options struct {
	// Listen is the master's HOST:PORT, on loopback.
	Listen string
	// WorkDir gets the sandboxes, which stay there, under
	// slaves/AGENT/frameworks/FRAMEWORK/executors/EXECUTOR/runs/latest.
	WorkDir string
	Agents  []Agent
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
	workDir, err := filepath.Abs(o.WorkDir)
	if err != nil {
		return err
	}
	host, port, err := net.SplitHostPort(o.Listen)
	if err != nil {
		return fmt.Errorf("the listen address must be HOST:PORT: %w", err)
	}
	ip, err := loopback(host)
	if err != nil {
		return fmt.Errorf("listen address: %w", err)
	}
	if err := os.MkdirAll(workDir, 0o755); err != nil {
		return fmt.Errorf("create the work directory: %w", err)
	}
	listener, address, err := listen(ip, port)
	if err != nil {
		return err
	}
	defer listener.Close()
	m := master.New(address, o.Log)

	parts := map[net.Listener]part{listener: m}
	for i, a := range o.Agents {
		p, key, err := a.parse()
		if err != nil {
			return fmt.Errorf("agent %d: %s: %w", i+1, key, err)
		}
		listener, address, err := listen(p.ip, "0")
		if err != nil {
			return fmt.Errorf("agent %d: %w", i+1, err)
		}
		defer listener.Close()
		info, link := m.Register(a.Hostname, address, p.attributes, p.firm, p.revocable)
		parts[listener] = agent.New(info, address, link, workDir, o.Log)
	}

	o.Log.WithFields(logrus.Fields{"address": address, "agents": len(o.Agents)}).Info("The Mesos master is listening")
	group, ctx := errgroup.WithContext(ctx)
	for listener, p := range parts {
		server := &http.Server{Handler: p.Handler(), ReadHeaderTimeout: time.Minute}
		group.Go(func() error {
			p.Run(ctx)
			_ = server.Close()
			return nil
		})
		group.Go(func() error {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

// part is the master or an agent.
type part interface {
	Handler() http.Handler
	Run(context.Context)
}

func listen(ip netip.Addr, port string) (net.Listener, netip.AddrPort, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(ip.String(), port))
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	return listener, netip.AddrPortFrom(ip, uint16(listener.Addr().(*net.TCPAddr).Port)), nil
}
