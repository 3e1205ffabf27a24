package scheduler

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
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

func (s *scheduler) listen(ctx context.Context) (e endpoint, err error) {
	bind, public := s.config.RestAPIHost, s.config.RestAPIHost
	if bind == "" || net.ParseIP(bind).IsUnspecified() {
		if public, err = s.ownAddress(ctx); err != nil {
			return e, err
		}
		if bind == "" {
			bind = public
		}
	}
	if e.Listener, err = net.Listen("tcp", net.JoinHostPort(bind, strconv.Itoa(s.config.RestAPIPort))); err != nil {
		return e, fmt.Errorf("%w: set restApiHost and restApiPort to a free address of this machine", err)
	}
	address := e.Addr().(*net.TCPAddr)
	e.url = "http://" + net.JoinHostPort(public, strconv.Itoa(address.Port))
	if address.IP.IsLoopback() {
		s.log.Infof("the API is at %s", e.url)
		return e, nil
	}

	path := filepath.Join(s.config.StateDir(), "api-token")
	if e.token, err = api.LoadToken(path); err != nil {
		return e, errors.Join(err, e.Close())
	}
	s.log.Infof("the API is at %s, and its token in %s", e.url, path)
	return e, nil
}

// ownAddress returns the address from which this machine reaches a master. It waits
// only for a name or a route: to connect over UDP sends nothing.
func (s *scheduler) ownAddress(ctx context.Context) (string, error) {
	away := outage.New(s.log, "a route to mesosMaster")
	for {
		var failures error
		for _, master := range s.config.MesosMaster {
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
