package yarnproto

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// newTransport uses no proxy: the daemons are as near as their IPC ports, which have none.
func newTransport(conf *site.Config) (t *http.Transport, err error) {
	t = &http.Transport{
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{},
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     time.Minute,
	}
	if webService(conf) == httpsService {
		t.TLSClientConfig.RootCAs, err = trustedRoots(conf)
	}
	return t, err
}

// WebURL returns the address of the ResourceManager's pages, for a browser. Of several it
// names the one that the next call would try first; a standby redirects to the active one.
func (c *Client) WebURL() string {
	pages := c.rms[c.active.Load()].web
	if pages.Hostname() == defaultHostname {
		pages.Host = net.JoinHostPort("localhost", pages.Port())
	}
	return pages.String()
}

// NodeManagerClient returns a new HTTP client for the web ports of the site's
// NodeManagers, and their URLs' scheme. It trusts and authenticates as c does. It keeps
// no connection, since there may be thousands of them, and follows no redirect.
func (c *Client) NodeManagerClient() (client *http.Client, scheme string) {
	transport := c.transport.Clone()
	transport.DisableKeepAlives = true
	return c.newHTTPClient(transport), c.rms[0].web.Scheme
}

func (c *Client) newHTTPClient(transport http.RoundTripper) *http.Client {
	if c.login != nil {
		transport = c.login.Transport(transport)
	}
	return &http.Client{
		Transport: transport,
		// A standby redirects to the active one. Trying that one next finds it for IPC too.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

const (
	clusterPath = "/ws/v1/cluster/"
	asJSON      = "application/json"
)

// get returns what the active ResourceManager has at a path below clusterPath.
// Every answer is an object with one member, whose name is root.
func get[T any](ctx context.Context, c *Client, path string, query url.Values, root string) (value T, err error) {
	err = c.ask(ctx, clusterPath+path, query, asJSON, func(a answer) error {
		var read T // A broken answer must leave nothing behind for the next.
		err := a.decode(root, &read)
		if err == nil {
			value = read
		}
		return err
	})
	return value, err
}

// getList is get for an answer such as {"nodes": {"node": [...]}}.
func getList[T any](ctx context.Context, c *Client, path string, query url.Values, root, element string) ([]T, error) {
	member, err := get[map[string]list[T]](ctx, c, path, query, root)
	return member[element], err
}

// ask tries each ResourceManager until take accepts the answer of one.
func (c *Client) ask(ctx context.Context, path string, query url.Values, accept string, take func(answer) error) error {
	// The user decides which applications show their requests.
	parameters := url.Values{"user.name": {c.user}}
	maps.Copy(parameters, query)

	return c.onActive(ctx, func(ctx context.Context, rm resourceManager) error {
		target := rm.web
		target.Path = path
		if err := fetch(ctx, c.http, target, parameters, accept, maxBody, take); err != nil {
			return fmt.Errorf("GET %s: %w", &target, err)
		}
		return nil
	})
}

// convert returns the elements of a list as the package exports them.
func convert[T, U any](l []T, f func(T) U) []U {
	out := slices.Grow([]U(nil), len(l))
	for _, element := range l {
		out = append(out, f(element))
	}
	return out
}

// resourceJSON converts to a Resource.
type resourceJSON struct {
	MemoryMB int64 `json:"memory"`
	VCores   int32 `json:"vCores"`
}
