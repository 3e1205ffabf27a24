package api

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/bobbin-project/bobbin/internal/apiv1"
	"github.com/bobbin-project/bobbin/scheduler/internal/artifact"
	"github.com/bobbin-project/bobbin/webui"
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

// Front returns the API of a process whose role changes. The process itself answers for its
// health, its role, its metrics, the dashboard and its binary: a launch that is on record names
// the binary of whoever led then. A standby sends the rest to the leader, with the client's token.
//
// If token is not empty, each route needs it but the probes, the dashboard's files, and
// those for Mesos's fetcher, which can send none.
func Front(role func() Role, shelf *artifact.Shelf, token string) http.Handler {
	router := newRouter(ownRoutes(role, shelf, token))
	router.Handle("/readyz", relay(role, 0))
	router.Handle("/api/artifacts/{name}", relay(role, leaderPatience))
	router.PathPrefix("/api/").Handler(guard(token, relay(role, leaderPatience)))
	router.NotFoundHandler = webui.Handler()
	return router
}

func ownRoutes(role func() Role, shelf *artifact.Shelf, token string) routes {
	return routes{
		"GET /healthz":     probe(func() error { return nil }),
		"GET /api/v1/role": guard(token, answer(func(*http.Request) (apiv1.Role, error) { return describe(role()), nil })),
		"GET /metrics": guard(token, func(w http.ResponseWriter, r *http.Request) {
			// Prometheus scrapes each scheduler, and would count the leader's numbers twice.
			cmp.Or[http.Handler](role().API, newScrape(false)).ServeHTTP(w, r)
		}),
		"GET " + artifact.Prefix + "{digest}/{name}": func(w http.ResponseWriter, r *http.Request) {
			if !shelf.Serve(w, r) {
				fail(w, r, refuse(http.StatusNotFound, "", "this scheduler has no such artifact", "replace the node whose launch names it"))
			}
		},
	}
}

func describe(role Role) apiv1.Role {
	switch {
	case role.API != nil:
		return apiv1.Role{Role: "leader"}
	case role.Leader != "":
		return apiv1.Role{Role: "standby", Leader: role.Leader}
	}
	return apiv1.Role{Role: "waiting", Reason: role.Waiting.Error()}
}

// relay hands a request to whoever leads.
func relay(role func() Role, patience time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		now := role()
		for end := time.Now().Add(patience); now.Waiting != nil && time.Now().Before(end) && r.Context().Err() == nil; now = role() {
			time.Sleep(10 * time.Millisecond)
		}
		switch {
		case now.API != nil:
			now.API.ServeHTTP(w, r)
		case now.Leader != "" && r.Header.Get(forwardedHeader) == "":
			forward(now.Leader)(w, r)
		case now.Waiting != nil && patience == 0: // a probe, which needs no advice to ask the probe
			http.Error(w, now.Waiting.Error(), http.StatusServiceUnavailable)
		default:
			fail(w, r, unavailable(cmp.Or[error](now.Waiting, &apiv1.Error{Message: "the leader is changing", Fix: "try again"})))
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
	unanswered := func(w http.ResponseWriter, r *http.Request, err error) {
		fail(w, r, refuse(http.StatusServiceUnavailable, "", fmt.Sprintf("the leader at %s does not answer (%v)", leader, err), "once one does, see whether the request took effect"))
	}
	target, err := url.Parse(leader)
	if err != nil {
		return func(w http.ResponseWriter, r *http.Request) { unanswered(w, r, err) }
	}
	return (&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host // which the leader holds against a browser's Origin
			r.Out.Header.Set(forwardedHeader, "true")
		},
		Transport: forwarding, ErrorHandler: unanswered, ErrorLog: log.New(io.Discard, "", 0),
	}).ServeHTTP
}
