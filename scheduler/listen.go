package scheduler

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/bobbin-project/bobbin/internal/access"
	"github.com/bobbin-project/bobbin/internal/outage"
	"github.com/bobbin-project/bobbin/internal/sleep"
)

// endpoint is where the API listens.
type endpoint struct {
	net.Listener
	url    string // as the agents reach it
	policy *access.Policy
}

func (p *process) listen(ctx context.Context) (e endpoint, err error) {
	bind, public := p.config.RestAPIHost, p.config.RestAPIHost
	if bind == "" || net.ParseIP(bind).IsUnspecified() {
		if public, err = p.ownAddress(ctx); err != nil {
			return e, err
		}
		if bind == "" {
			bind = public
		}
	}
	if e.Listener, err = net.Listen("tcp", net.JoinHostPort(bind, strconv.Itoa(p.config.RestAPIPort))); err != nil {
		return e, fmt.Errorf("%w: if another scheduler runs there, stop it; else set restApiHost and restApiPort to a free address of this machine", err)
	}
	address := e.Addr().(*net.TCPAddr)
	scheme := "http://"
	if e.policy, err = access.Load(p.config, address.IP.IsLoopback(), p.log); err == nil && e.policy.TLS != nil {
		scheme = "https://"
		public, err = e.policy.TLS.PublicName(public, p.config)
	}
	if err != nil {
		return e, errors.Join(err, e.Close())
	}
	e.url = scheme + net.JoinHostPort(public, strconv.Itoa(address.Port))
	p.announce(e, address.IP.IsLoopback())
	return e, nil
}

// announce says where the API is, and warns of what leaves it open to the network.
func (p *process) announce(e endpoint, loopback bool) {
	if e.policy.Tokens == nil {
		p.log.Infof("the API is at %s", e.url)
	} else {
		p.log.Infof("the API is at %s, and its token in %s", e.url, p.config.TokenFile())
	}
	if loopback {
		return
	}
	switch e.policy.Anonymous {
	case access.Operator:
		p.log.Warn("with restApiAnonymous: operator, anyone who reaches the API can tear the cluster down: give each script a token, and remove that key")
	case access.Viewer:
		p.log.Warn("with restApiAnonymous: viewer, anyone who reaches the API can read the config and the nodes' logs: remove that key unless all may")
	case access.None:
	}
	if e.policy.TLS == nil && e.policy.Tokens != nil {
		p.log.Warn("the API's tokens cross the network in the clear: set restApiTls")
	}
}

// ownAddress returns the address from which this machine reaches a master. It waits
// only for ZooKeeper, a name or a route: to connect over UDP sends nothing.
func (p *process) ownAddress(ctx context.Context) (string, error) {
	away := outage.New(p.log, "a route to mesosMaster")
	for {
		masters, failures := p.mesos.Masters(ctx)
		for _, master := range masters {
			conn, err := new(net.Dialer).DialContext(ctx, "udp", master)
			if err == nil {
				away.Report(nil)
				return conn.LocalAddr().(*net.UDPAddr).IP.String(), conn.Close()
			}
			failures = errors.Join(failures, err)
		}
		away.Report(failures)
		if !sleep.For(ctx, time.Second) {
			return "", ctx.Err()
		}
	}
}
