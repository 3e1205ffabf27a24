// Package client calls a scheduler's /api/v1/. Its errors give the cause and the fix in
// the words of the command line.
package client

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// patience is longer than a standby takes to find that its leader does not answer.
const patience = 35 * time.Second

// maxAnswer is above the longest of a scheduler, which lists 100,000 nodes in a teardown.
const maxAnswer = 256 << 20

// Credentials are how both ends know each other. Each may be absent.
type Credentials struct {
	Token       string
	Cleartext   bool           // The token may cross the network unencrypted.
	Authorities *x509.CertPool // These take the place of the system's.
	Certificate *tls.Certificate
}

func (c Credentials) web() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: c.Authorities}
	if c.Certificate != nil {
		// By itself Go would hold back one of an authority that the server does not name, and the user would never learn why.
		transport.TLSClientConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return c.Certificate, nil }
	}
	// A redirect would turn a change into a GET that succeeds.
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Client is a way to one scheduler.
type Client struct {
	Server string     // It is its URL, with any path prefix and no last slash.
	Role   apiv1.Role // It is what the scheduler said at Connect.
	token  string
	web    *http.Client

	sealed  bool  // Its connections are sealed with the token.
	found   bool  // The token is from the scheduler's own file, and so may go nowhere else.
	unfound error // It is why the scheduler's own token file was of no use.
}

// Connect makes sure that Bobbin answers at server, so that no change goes to anything else. Without
// a token or a certificate, it looks for the token of a scheduler on this machine.
func Connect(ctx context.Context, server string, credentials Credentials) (*Client, error) {
	switch {
	case strings.Contains(server, "://"):
	case credentials.Authorities != nil || credentials.Certificate != nil:
		server = "https://" + server
	default:
		server = "http://" + server
	}
	u, err := url.Parse(server)
	switch {
	case strings.Contains(server, "@"):
		return nil, fmt.Errorf("the server's URL may hold no user or password: %s", tokenFix)
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "", u.RawQuery != "":
		return nil, fmt.Errorf("%q is not a scheduler's URL: give one such as http://HOST:8192", server)
	}
	server, _, _ = strings.Cut(server, "#") // A URL that is copied from the dashboard has one.
	c := &Client{Server: strings.TrimSuffix(strings.TrimRight(server, "/"), "/api/v1"), token: credentials.Token, web: credentials.web()}

	switch {
	case c.token == "" && credentials.Certificate == nil:
		if err := c.findToken(ctx); err != nil {
			return c, err
		}
	case c.token != "" && crossesInTheClear(u) && !credentials.Cleartext:
		c.seal()
	}
	err = c.Do(ctx, http.MethodGet, "role", nil, &c.Role)
	if err == nil && c.Role.Role == "" {
		err = c.notBobbin("other JSON")
	}
	return c, err
}

// Route joins the parts of a route, and escapes each.
func Route(parts ...string) string {
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = url.PathEscape(part)
	}
	return strings.Join(escaped, "/")
}

// Do sends body and fills answer, both as JSON. Either may be nil.
func (c *Client) Do(ctx context.Context, method, route string, body, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := c.request(ctx, method, route, body)
	if err != nil {
		return err
	}
	response, err := c.send(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	switch {
	case len(text) > maxAnswer:
		return c.notBobbin(fmt.Sprintf("more than %d MiB", maxAnswer>>20))
	case err != nil:
		return c.unanswered(method, err)
	case answer != nil && json.Unmarshal(text, answer) != nil:
		return c.notBobbin("something that is not the API's JSON")
	}
	return nil
}

// Copy writes an answer that is text, and may be too long to hold. It writes whole lines.
func (c *Client) Copy(ctx context.Context, route string, to io.Writer) error {
	request, err := c.request(ctx, http.MethodGet, route, nil)
	if err != nil {
		return err
	}
	response, err := c.send(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if _, err := fmt.Fprintln(to, lines.Text()); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return c.unanswered(http.MethodGet, err)
	}
	return nil
}

// Get returns what a route answers.
func Get[T any](ctx context.Context, c *Client, route string) (answer T, err error) {
	err = c.Do(ctx, http.MethodGet, route, nil, &answer)
	return answer, err
}

// List returns the items of all pages, and never nil for none.
func List[T any](ctx context.Context, c *Client, route string, filter url.Values) ([]T, error) {
	items, query := []T{}, url.Values{"limit": {"1000"}}
	maps.Copy(query, filter)
	for {
		page, err := Get[apiv1.Page[T]](ctx, c, route+"?"+query.Encode())
		if err != nil {
			return nil, err
		}
		if items = append(items, page.Items...); page.Next == "" {
			return items, nil
		}
		if page.Next == query.Get("after") {
			return nil, fmt.Errorf("%s gives the same page of %s again: see that no proxy drops the query", c.Server, route)
		}
		query.Set("after", page.Next)
	}
}

func (c *Client) request(ctx context.Context, method, route string, body any) (*http.Request, error) {
	var text bytes.Buffer
	header := http.Header{}
	if body != nil {
		header.Set("Content-Type", "application/json")
		if err := json.NewEncoder(&text).Encode(body); err != nil {
			return nil, err
		}
	}
	if c.token != "" {
		header.Set("Authorization", "Bearer "+c.token)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.Server+"/api/v1/"+route, &text)
	if err == nil {
		request.Header = header
	}
	return request, err
}

// send returns a response of success only.
func (c *Client) send(request *http.Request) (*http.Response, error) {
	response, err := c.web.Do(request)
	if err != nil {
		return nil, c.unanswered(request.Method, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, c.refusal(response)
	}
	return response, nil
}
