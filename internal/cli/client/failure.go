package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/bobbin-project/bobbin/internal/apiv1"
)

const (
	serverFix = "give the scheduler's URL with --server or $BOBBIN_SERVER"
	tokenFix  = "name a copy of the scheduler's restApiTokenFile with --token-file, or set $BOBBIN_TOKEN"
)

// Outage is a failure that may pass by itself, such as a scheduler's restart.
type Outage struct {
	Cause, Fix string
	Closed     bool // nothing takes connections there
}

func (o *Outage) Error() string { return o.Cause + ": " + o.Fix }

func (c *Client) unanswered(method string, err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return &Outage{fmt.Sprintf("no scheduler answers at %s (%v)", c.Server, op.Err), "start one, or " + serverFix, !op.Timeout()}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it took too long")
	}
	fix := "try again, or " + serverFix
	if method != http.MethodGet {
		fix = "see whether the change took effect before you repeat it"
	}
	return &Outage{Cause: fmt.Sprintf("%s gave no answer (%v)", c.Server, err), Fix: fix}
}

func (c *Client) refusal(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // without it, the status says enough
	var refused apiv1.Error
	ours := json.Unmarshal(body, &refused) == nil && refused.Message != "" && refused.Fix != ""

	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized && !strings.HasPrefix(response.Header.Get("WWW-Authenticate"), "Bearer"):
		return c.notBobbin("a demand to log in")
	case status == http.StatusUnauthorized && c.token == "":
		return fmt.Errorf("%s wants a token: %s", c.Server, tokenFix)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%s refuses the token: %s", c.Server, tokenFix)
	case ours && status > http.StatusInternalServerError:
		return &Outage{Cause: refused.Message, Fix: refused.Fix}
	case ours:
		return &refused
	case status >= http.StatusInternalServerError:
		return &Outage{
			Cause:  fmt.Sprintf("%s answers HTTP %s", c.Server, response.Status),
			Fix:    "if that is a proxy, see whether the scheduler behind it runs",
			Closed: status == http.StatusBadGateway,
		}
	case response.Header.Get("Location") != "":
		return c.notBobbin("a redirect to " + response.Header.Get("Location"))
	}
	return c.notBobbin("HTTP " + response.Status)
}

func (c *Client) notBobbin(answer string) error {
	return fmt.Errorf("%s is not Bobbin's API, since it answers with %s: %s; the port is its restApiPort", c.Server, answer, serverFix)
}
