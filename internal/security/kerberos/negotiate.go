package kerberos

import (
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"sync"
)

const (
	webPrincipalKey = "hadoop.http.authentication.kerberos.principal"
	authCookie      = "hadoop.auth"
	negotiate       = "Negotiate"
)

// Transport returns next with the authentication of Hadoop's web ports, SPNEGO, for
// requests that have no body. It shows a ticket when a port asks, and then that port's
// cookie for as long as that is good.
func (l *Login) Transport(next http.RoundTripper) http.RoundTripper {
	return &negotiator{login: l, next: next, cookies: map[string]*http.Cookie{}}
}

// maxCookies keeps those of NodeManagers that are gone from piling up.
const maxCookies = 1000

type negotiator struct {
	login *Login
	next  http.RoundTripper

	mu      sync.Mutex
	cookies map[string]*http.Cookie // Its keys are host:port, since each daemon signs its own.
}

func (n *negotiator) RoundTrip(request *http.Request) (*http.Response, error) {
	attempt := request.Clone(request.Context())
	n.mu.Lock()
	if cookie := n.cookies[request.URL.Host]; cookie != nil {
		attempt.AddCookie(cookie)
	}
	n.mu.Unlock()
	response, err := n.next.RoundTrip(attempt)
	if err != nil || response.StatusCode != http.StatusUnauthorized || !strings.HasPrefix(response.Header.Get("WWW-Authenticate"), negotiate) {
		return response, err
	}
	discard(response)
	again := request.Clone(request.Context())
	if request.GetBody != nil { // The first attempt has used the body up.
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return n.authenticate(again)
}

func (n *negotiator) authenticate(request *http.Request) (*http.Response, error) {
	server := parsePrincipal(n.login.conf.Get(webPrincipalKey))
	if server.Host == "" || server.Host == hostWildcard {
		server.Service, server.Host = "HTTP", canonical(request.Context(), request.URL.Hostname())
	}
	if server.Realm == "" || server.Realm == "LOCALHOST" { // The second is Hadoop's default.
		server.Realm = n.login.realmOf(server.Host)
	}
	offer, err := n.login.initiate(request.Context(), server)
	if err != nil {
		return nil, err
	}
	// As Hadoop's own client does, it sends Kerberos's token with no list of mechanisms around it.
	request.Header.Set("Authorization", negotiate+" "+base64.StdEncoding.EncodeToString(offer.token))
	response, err := n.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	proof, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(response.Header.Get("WWW-Authenticate"), negotiate+" "))
	if _, err := offer.complete(proof); err != nil {
		discard(response)
		if response.StatusCode == http.StatusOK {
			return nil, err
		}
		return nil, fault("see its log, and check its clock, its keytab and "+webPrincipalKey,
			"the web port answers a ticket for %s with %q", server, response.Status)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.cookies) >= maxCookies {
		clear(n.cookies)
	}
	for _, cookie := range response.Cookies() {
		if cookie.Name == authCookie {
			n.cookies[request.URL.Host] = cookie
		}
	}
	return response, nil
}

// discard lets the connection carry another request.
func discard(response *http.Response) {
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
	response.Body.Close()
}
