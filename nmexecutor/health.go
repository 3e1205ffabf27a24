package nmexecutor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/internal/platform/logtail"
	"github.com/bobbin-project/bobbin/internal/platform/sleep"
	"github.com/bobbin-project/bobbin/internal/security/secret"
	"github.com/bobbin-project/bobbin/nmexecutor/internal/overlay"
)

// startingInterval bounds the pause between probes until one passes, so that a long
// interval does not delay a service's start.
const startingInterval = time.Second

// health probes a service.
type health struct {
	task.HealthCheck
	site    *overlay.Service
	secrets secret.Values
	address string     // It is that of the checked port, if there is one.
	probing sync.Mutex // It is held during each probe.
}

func newHealth(check task.HealthCheck, site *overlay.Service, host string, secrets secret.Values) (*health, error) {
	h := &health{HealthCheck: check, site: site, secrets: secrets}
	if check.Port != "" {
		port, ok := site.Port(check.Port)
		if !ok {
			return nil, fmt.Errorf("the health check names the port %q, which the service does not have: add it to the service's ports", check.Port)
		}
		h.address = net.JoinHostPort(host, strconv.Itoa(port))
	}
	if h.probes() && (check.Interval <= 0 || check.Timeout <= 0) {
		return nil, errors.New("the health check needs an interval and a timeout above 0")
	}
	return h, nil
}

func (h *health) probes() bool { return h.Port != "" || h.Command != "" }

// watch closes healthy at the first pass. It returns why the service has failed, or nil
// once ctx has ended.
func (h *health) watch(ctx context.Context, healthy chan<- struct{}) error {
	deadline := time.Now().Add(h.GracePeriod)
	for err := h.probe(ctx); err != nil; err = h.probe(ctx) {
		if !time.Now().Before(deadline) {
			return fmt.Errorf("the service passed no health check within its grace period of %v: %w", h.GracePeriod, err)
		}
		if !sleep.For(ctx, min(h.Interval, startingInterval, time.Until(deadline))) {
			return nil
		}
	}
	close(healthy)

	for failures := 0; h.probes() && sleep.For(ctx, h.Interval); {
		if err := h.probe(ctx); err == nil {
			failures = 0
		} else if failures++; failures >= h.Failures {
			return fmt.Errorf("the service failed its health check, %d in a row: %w", failures, err)
		}
	}
	<-ctx.Done()
	return nil
}

func (h *health) probe(ctx context.Context) error {
	h.probing.Lock()
	defer h.probing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, h.Timeout)
	defer cancel()
	switch {
	case h.Command != "":
		return h.run(ctx)
	case h.Port == "":
		return nil
	case h.Path != "":
		return h.get(ctx)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", h.address)
	if err != nil {
		return err
	}
	return conn.Close()
}

// get takes any status from 200 to 399. It uses no proxy and follows no redirect.
func (h *health) get(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+h.address+"/"+strings.TrimPrefix(h.Path, "/"), nil)
	if err != nil {
		return err
	}
	shown := secret.RedactURLs(request.URL.String())
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%s: %w", shown, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("%s answers %s", shown, response.Status)
	}
	return nil
}

// tellStatus runs a command, prints its exit status, and ends whatever it has left in the
// group. The reaper takes the status of every child, so Wait cannot be trusted to get it.
const tellStatus = runCommand + ` >&2; echo $?; kill -KILL 0`

func (h *health) run(ctx context.Context) error {
	shell := h.site.Shell(ctx, tellStatus, h.Command)
	log, err := os.Create(filepath.Join(shell.Dir, "health.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	shell.Stderr = log
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }

	out, err := shell.Output()
	switch status := strings.TrimSpace(string(out)); {
	case status == "0":
		return nil
	case status != "":
		err = errors.New("exit status " + status)
	case ctx.Err() != nil:
		err = fmt.Errorf("no end within its timeout of %v", h.Timeout)
	}
	return fmt.Errorf("`%s`: %w\n%s", h.Command, err, logtail.Without(h.secrets, log.Name()))
}
