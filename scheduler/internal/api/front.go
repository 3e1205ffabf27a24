package api

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/gorilla/mux"

	"github.com/bobbin-project/bobbin/scheduler/internal/artifact"
)

const (
	// leaderPatience is how long a request waits for a scheduler that can answer it.
	leaderPatience = 10 * time.Second
	// forwardPatience is longer than a leader waits for its store.
	forwardPatience = 20 * time.Second

	forwardedHeader = "Bobbin-Forwarded"
)

// Role is what a scheduler's process does just now. One field is set.
type Role struct {
	API     http.Handler // it leads
	Leader  string       // it stands by for the scheduler at this URL
	Waiting error        // for an election or the store
}

// Front returns the API of a process whose role changes. The process itself answers
// for its health, its role and its binary: a launch that is on record names the binary
// of whoever led then, and Mesos's fetcher sends no token. A standby sends the rest to
// the leader, with the client's token.
func Front(role func() Role, artifacts http.Handler, token string) http.Handler {
	router := mux.NewRouter()
	read := []string{http.MethodGet, http.MethodHead}
	router.Handle("/healthz", probe(func() error { return nil })).Methods(read...)
	router.PathPrefix(artifact.Prefix).Handler(artifacts).Methods(read...)
	router.Handle("/api/v1/role", guard(token, func(w http.ResponseWriter, _ *http.Request) { respond(w, describe(role())) })).Methods(read...)
	router.Handle("/readyz", route(role, "", 0))
	router.PathPrefix("/").Handler(route(role, token, leaderPatience))
	return router
}

type roleView struct {
	Role   string `json:"role"`
	Leader string `json:"leader,omitempty"`
	Reason string `json:"reason,omitempty"`
}

func describe(role Role) roleView {
	switch {
	case role.API != nil:
		return roleView{Role: "leader"}
	case role.Leader != "":
		return roleView{Role: "standby", Leader: role.Leader}
	}
	return roleView{Role: "waiting", Reason: role.Waiting.Error()}
}

func route(role func() Role, token string, patience time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		now := role()
		for end := time.Now().Add(patience); now.Waiting != nil && time.Now().Before(end) && r.Context().Err() == nil; now = role() {
			time.Sleep(10 * time.Millisecond)
		}
		switch {
		case now.API != nil:
			now.API.ServeHTTP(w, r)
		case now.Leader != "" && r.Header.Get(forwardedHeader) == "":
			guard(token, forward(now.Leader))(w, r) // a leader on loopback asks for none
		default:
			http.Error(w, cmp.Or(now.Waiting, errors.New("the leader is changing: try again")).Error(), http.StatusServiceUnavailable)
		}
	}
}

// forwarding keeps no connection, so it never repeats a request.
var forwarding = &http.Transport{
	DialContext:           (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
	ResponseHeaderTimeout: forwardPatience,
	DisableKeepAlives:     true,
}

func forward(leader string) http.HandlerFunc {
	fail := func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, fmt.Sprintf("the leader at %s does not answer (%v): once one does, see in /api/state whether the request took effect", leader, err), http.StatusServiceUnavailable)
	}
	target, err := url.Parse(leader)
	if err != nil {
		return func(w http.ResponseWriter, r *http.Request) { fail(w, r, err) }
	}
	return (&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host // which the leader holds against a browser's Origin
			r.Out.Header.Set(forwardedHeader, "true")
		},
		Transport: forwarding, ErrorHandler: fail, ErrorLog: log.New(io.Discard, "", 0),
	}).ServeHTTP
}
