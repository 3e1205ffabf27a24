package yarnproto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/user"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/yarnproto/internal/ipc"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// attemptTimeout is Hadoop's default for ipc.client.rpc-timeout.ms.
const attemptTimeout = 2 * time.Minute

// A Client calls a site's ResourceManager. It is safe for concurrent use.
//
// A call tries each configured ResourceManager once, starting with the last that
// was active, and then returns its error. Retrying is left to the caller.
type Client struct {
	rms    []resourceManager
	active atomic.Int32 // an index into rms
	http   *http.Client
	user   string

	open  context.Context // ends at Close
	close context.CancelFunc
}

type resourceManager struct {
	ports map[service]port
	web   url.URL
}

type port struct {
	address string
	*ipc.Client
}

// NewClient returns a client for the ResourceManagers that conf names. It
// connects at its first call, as $HADOOP_USER_NAME or else as the process's user.
func NewClient(conf *site.Config) (*Client, error) {
	if method := conf.Get("hadoop.security.authentication"); method != "" && !strings.EqualFold(method, "simple") {
		return nil, fmt.Errorf("hadoop.security.authentication is %q, but Bobbin does not support Kerberos: it needs \"simple\"", method)
	}
	name, err := userName()
	if err != nil {
		return nil, err
	}
	suffixes, err := keySuffixes(conf)
	if err != nil {
		return nil, err
	}
	c := &Client{user: name, http: newHTTPClient()}
	for _, suffix := range suffixes {
		rm, err := newResourceManager(conf, suffix, name)
		if err != nil {
			return nil, err
		}
		c.rms = append(c.rms, rm)
	}
	c.open, c.close = context.WithCancel(context.Background())
	return c, nil
}

func userName() (string, error) {
	name := os.Getenv("HADOOP_USER_NAME")
	if name != "" {
		return name, nil
	}
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	if name = cmp.Or(name, os.Getenv("USER")); name == "" {
		return "", fmt.Errorf("user %d has no name to give the ResourceManager: set HADOOP_USER_NAME", os.Getuid())
	}
	return name, nil
}

func newResourceManager(conf *site.Config, suffix, user string) (resourceManager, error) {
	ports := make(map[service]port)
	for _, s := range []service{trackerService, clientService, adminService} {
		address, err := s.address(conf, suffix)
		if err != nil {
			return resourceManager{}, err
		}
		ports[s] = port{address, ipc.NewClient(address, s.protocol, user)}
	}
	web := webService(conf)
	address, err := web.address(conf, suffix)
	return resourceManager{ports: ports, web: url.URL{Scheme: web.protocol, Host: address}}, err
}

// Close ends the calls in flight and closes the connections. Later calls fail.
func (c *Client) Close() error {
	c.close()
	c.http.CloseIdleConnections()
	for _, rm := range c.rms {
		for _, p := range rm.ports {
			p.Close()
		}
	}
	return nil
}

// call calls a method of the active ResourceManager over IPC.
func (c *Client) call(ctx context.Context, s service, method string, request, response proto.Message) error {
	return c.onActive(ctx, func(ctx context.Context, rm resourceManager) error {
		p := rm.ports[s]
		if err := p.Call(ctx, method, request, response); err != nil {
			return fmt.Errorf("%s at %s: %w", method, p.address, err)
		}
		return nil
	})
}

// administer calls a method that only the ResourceManager's administrators may.
func (c *Client) administer(ctx context.Context, method string, request, response proto.Message) error {
	err := c.call(ctx, adminService, method, request, response)
	if threw(err, "AccessControlException") {
		return fmt.Errorf("%w (add %s to the ResourceManager's yarn.admin.acl)", err, c.user)
	}
	return err
}

// onActive makes an attempt on each ResourceManager in turn, until one proves active.
func (c *Client) onActive(ctx context.Context, attempt func(context.Context, resourceManager) error) error {
	if c.open.Err() != nil {
		return fmt.Errorf("the ResourceManager's client: %w", net.ErrClosed)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()

	var failures error
	count, i := int32(len(c.rms)), c.active.Load()
	for range count {
		attemptCtx, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := attempt(attemptCtx, c.rms[i])
		cancel()
		if fromActive(err) {
			c.active.Store(i)
			return err
		}
		if errors.Is(err, context.Canceled) {
			return err
		}
		if failures != nil {
			err = fmt.Errorf("%w; %w", failures, err) // errors.Join would take two lines of a log
		}
		failures = err
		// Move on even when no time is left: one that hangs must not use up the next call's too.
		next := (i + 1) % count
		c.active.CompareAndSwap(i, next)
		if i = next; ctx.Err() != nil {
			break
		}
	}
	return failures
}

// fromActive tells whether an attempt's result is the answer of an active ResourceManager.
func fromActive(err error) bool {
	if thrown, ok := errors.AsType[*ipc.Exception](err); ok {
		return thrown.Class != "org.apache.hadoop.ipc.StandbyException"
	}
	return err == nil
}

// threw tells whether err is a Java exception that mentions words. YARN wraps most
// failures in one class, so only the text tells them apart.
func threw(err error, words string) bool {
	thrown, ok := errors.AsType[*ipc.Exception](err)
	return ok && strings.Contains(thrown.Error(), words)
}
