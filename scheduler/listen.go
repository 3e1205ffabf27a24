package scheduler

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/bobbin-project/bobbin/internal/outage"
	"github.com/bobbin-project/bobbin/scheduler/internal/api"
)

// endpoint is where the API listens.
type endpoint struct {
	net.Listener
	url   string // as the agents reach it
	token string // empty on loopback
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
	e.url = "http://" + net.JoinHostPort(public, strconv.Itoa(address.Port))
	if address.IP.IsLoopback() {
		p.log.Infof("the API is at %s", e.url)
		return e, nil
	}

	path := p.config.TokenFile()
	load := api.LoadToken
	if p.config.HAEnabled {
		load = api.SharedToken
	}
	if e.token, err = load(path); err != nil {
		return e, errors.Join(err, e.Close())
	}
	p.log.Infof("the API is at %s, and its token in %s", e.url, path)
	return e, nil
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
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// serve answers requests until stop is called, which lets those under way finish.
func (e endpoint) serve(handler http.Handler, fail func(error)) (stop func()) {
	server := &http.Server{Handler: handler, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	go func() { fail(server.Serve(e)) }()
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	}
}
