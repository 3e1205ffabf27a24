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

	"github.com/bobbin-project/bobbin/internal/hadoop/ipc"
	"github.com/bobbin-project/bobbin/internal/security/kerberos"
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
	active atomic.Int32 // It is an index into rms.
	user   string
	login  *kerberos.Login // It is nil without Kerberos.

	http      *http.Client
	transport *http.Transport

	open  context.Context // It ends at Close.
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

// NewClient returns a client for the ResourceManagers that conf names. It connects at
// its first call. With Kerberos it logs in as the site's NodeManagers do. Without, it
// is $HADOOP_USER_NAME or else the process's user.
func NewClient(conf *site.Config) (c *Client, err error) {
	c = new(Client)
	if c.login, err = kerberos.FromSite(conf); err != nil {
		return nil, err
	}
	if c.login != nil {
		c.user = c.login.Principal.String()
	} else if c.user, err = userName(); err != nil {
		return nil, err
	}
	if c.transport, err = newTransport(conf); err != nil {
		return nil, err
	}
	c.http = c.newHTTPClient(c.transport)
	suffixes, err := keySuffixes(conf)
	if err != nil {
		return nil, err
	}
	for _, suffix := range suffixes {
		rm, err := c.newResourceManager(conf, suffix)
		if err != nil {
			return nil, err
		}
		c.rms = append(c.rms, rm)
	}
	c.open, c.close = context.WithCancel(context.Background())
	return c, nil
}

// LogIn proves the keytab and the clock to the KDC now, which calls otherwise do when
// they need to. Without Kerberos it does nothing.
func (c *Client) LogIn(ctx context.Context) error {
	if c.login == nil {
		return nil
	}
	return c.login.Check(ctx)
}

func (c *Client) newIPC(address string, s service, user string) *ipc.Client {
	if c.login == nil {
		return ipc.NewClient(address, s.protocol, user, nil)
	}
	return ipc.NewClient(address, s.protocol, c.user, &ipc.Credentials{Login: c.login, ServerKey: "yarn.resourcemanager.principal"})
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

func (c *Client) newResourceManager(conf *site.Config, suffix string) (resourceManager, error) {
	ports := make(map[service]port)
	for _, s := range []service{trackerService, clientService, adminService} {
		address, err := s.address(conf, suffix)
		if err != nil {
			return resourceManager{}, err
		}
		ports[s] = port{address, c.newIPC(address, s, c.user)}
	}
	web := webService(conf)
	address, err := web.address(conf, suffix)
	return resourceManager{ports: ports, web: url.URL{Scheme: web.protocol, Host: address}}, err
}

// Close ends the calls in flight and closes the connections. Later calls fail.
func (c *Client) Close() error {
	c.close()
	c.transport.CloseIdleConnections()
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
			return fmt.Errorf("%s at %s: %w", method, p.address, withFix(err))
		}
		return nil
	})
}

// withFix adds to the refusals that a secured daemon words only for Java's developers.
func withFix(err error) error {
	switch {
	case threw(err, "AuthorizationException"):
		return &kerberos.Fault{Cause: err.Error(), Fix: "allow that user in the ResourceManager's hadoop-policy.xml; with Kerberos, check this machine's reverse DNS too"}
	case threw(err, "SIMPLE authentication is not enabled"):
		return &kerberos.Fault{Cause: "the ResourceManager needs Kerberos, and hadoop.security.authentication is simple here", Fix: "copy the site's core-site.xml"}
	case threw(err, "GSS initiate failed"):
		return &kerberos.Fault{Cause: "the ResourceManager refuses the ticket", Fix: "see its log, and check its clock and its keytab"}
	}
	return err
}

// administer calls a method that only the ResourceManager's administrators may.
func (c *Client) administer(ctx context.Context, method string, request, response proto.Message) error {
	err := c.call(ctx, adminService, method, request, response)
	if !threw(err, "AccessControlException") {
		return err
	}
	if c.login != nil { // The ACL takes the name that hadoop.security.auth_to_local makes of the principal.
		return fmt.Errorf("%w (add that user, as whom %s counts, to the ResourceManager's yarn.admin.acl)", err, c.user)
	}
	return fmt.Errorf("%w (add %s to the ResourceManager's yarn.admin.acl)", err, c.user)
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
			err = fmt.Errorf("%w; %w", failures, err) // errors.Join would take two lines of a log.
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
