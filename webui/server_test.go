//go:build e2e

package webui_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/webui"
)

// Every test runs behind this prefix. A request outside it gets a 404, which fails the test.
const prefix = "/proxy/yarn"

// server answers from a cluster that the test sets, so that the page can be shown any state.
type server struct {
	url string

	mu sync.Mutex
	cluster
	tokens  map[string]apiv1.Caller // "" is for a request with none
	down    bool
	evicted []apiv1.Node // by each flex up
	asked   string       // the query of the last report
	changes []string     // each request that was neither a GET nor a dry run
}

func newServer(t *testing.T, c cluster) *server {
	s := &server{cluster: c, tokens: map[string]apiv1.Caller{"": {Name: "anonymous", Role: "operator", Proof: "none"}}}
	mux := http.NewServeMux()
	mux.Handle(prefix+"/", http.StripPrefix(prefix, webui.Handler()))
	mux.Handle(prefix+"/api/v1/", http.StripPrefix(prefix+"/api/v1", s.api()))
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	s.url = site.URL + prefix + "/"
	return s
}

func (s *server) with(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// takeChanges returns what has been asked for since the last call.
func (s *server) takeChanges() (changes []string) {
	s.with(func() { changes, s.changes = s.changes, nil })
	return changes
}

func (s *server) api() http.Handler {
	mux := http.NewServeMux()
	for pattern, answer := range s.routes() {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.with(func() { reply(w, answer(r)) })
		})
	}
	mux.HandleFunc("GET /events/stream", s.stream)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var down, allowed bool
		s.with(func() {
			down, allowed = s.down, s.caller(r).Role != ""
		})
		switch {
		case down:
			panic(http.ErrAbortHandler)
		case r.URL.Path == "/sign-in":
			reply(w, apiv1.SignIn{})
		case !allowed:
			reply(w, refusal{http.StatusUnauthorized, "the token is missing or wrong", "send it"})
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func (s *server) caller(r *http.Request) apiv1.Caller {
	return s.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
}

type refusal struct {
	status     int
	cause, fix string
}

func reply(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	if no, ok := body.(refusal); ok {
		w.WriteHeader(no.status)
		body = apiv1.Error{Message: no.cause, Fix: no.fix}
	} else if _, ok := body.(apiv1.Error); ok {
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(body)
}

func (s *server) routes() map[string]func(*http.Request) any {
	return map[string]func(*http.Request) any{
		"GET /status":                s.status,
		"GET /whoami":                func(r *http.Request) any { return s.caller(r) },
		"GET /history":               pages(&s.History),
		"GET /waits":                 pages(&s.Waits),
		"GET /applications":          s.applications,
		"GET /applications/{id}":     s.application,
		"GET /usage":                 func(r *http.Request) any { s.asked = r.URL.RawQuery; return s.Report },
		"GET /usage.csv":             func(r *http.Request) any { s.changes = append(s.changes, r.URL.String()); return "" },
		"GET /savings":               func(*http.Request) any { return s.Savings },
		"GET /nodes":                 s.nodes,
		"GET /nodes/{id}":            s.node,
		"GET /nodes/{id}/containers": pages(&s.Containers),
		"GET /nodes/{id}/log":        s.log,
		"GET /profiles":              pages(&s.Profiles),
		"GET /executors":             pages(&s.Executors),
		"GET /services":              pages(&s.Services),
		"GET /estimates":             pages(&s.Estimates),
		"GET /events":                pages(&s.Events),
		"GET /config":                func(*http.Request) any { return s.Config },

		"PUT /profiles/{name}/count": change(s, s.flex),
		"POST /profiles/{name}/flex": change(s, s.flex),
		"PUT /services/{name}/count": change(s, s.flex),
		"POST /services/{name}/flex": change(s, s.flex),
		"POST /nodes/{id}/drain":     change(s, func(apiv1.Drain) any { return apiv1.Change{Removed: s.Nodes[:1]} }),
		"POST /rollout":              change(s, s.restart),
		"DELETE /rollout":            s.cancelRollout,
		"PUT /pause":                 s.command(func() { s.Status.Paused = true }),
		"DELETE /pause":              s.command(func() { s.Status.Paused = false }),
		"PUT /cordons/{host}":        s.cordon,
		"DELETE /cordons/{host}":     s.command(func() { s.Status.Cordoned = nil }),
		"POST /reload":               s.command(func() {}),
	}
}

func pages[T any](all *[]T) func(*http.Request) any {
	return func(r *http.Request) any {
		limit, _ := strconv.Atoi(cmp.Or(r.FormValue("limit"), "100"))
		from, _ := strconv.Atoi(r.FormValue("after"))
		from, to := min(from, len(*all)), min(from+limit, len(*all))
		page := apiv1.Page[T]{Items: (*all)[from:to], Total: len(*all)}
		if to < len(*all) {
			page.Next = strconv.Itoa(to)
		}
		return page
	}
}

func (s *server) status(*http.Request) any {
	status := s.Status
	status.Time, status.Nodes = time.Now(), map[string]int{}
	for _, n := range s.Nodes {
		status.Nodes[n.State]++
	}
	return status
}

func (s *server) nodes(r *http.Request) any {
	all := s.Nodes
	if r.FormValue("state") == "ended" {
		all = s.Ended
	}
	matches := slices.DeleteFunc(slices.Clone(all), func(n apiv1.Node) bool {
		return cmp.Or(r.FormValue("state"), n.State) != n.State || cmp.Or(r.FormValue("profile"), n.Profile) != n.Profile ||
			!strings.Contains(n.ID+" "+n.Host, r.FormValue("q"))
	})
	return pages(&matches)(r)
}

func (s *server) node(r *http.Request) any {
	all := s.Nodes
	for _, service := range s.Services {
		all = slices.Concat(all, service.Instances)
	}
	if i := slices.IndexFunc(all, func(n apiv1.Node) bool { return strings.HasPrefix(n.ID, r.PathValue("id")) }); i >= 0 {
		return all[i]
	}
	return refusal{http.StatusNotFound, "there is no such node", "list them"}
}

func (s *server) log(r *http.Request) any {
	text := s.Logs[r.FormValue("file")]
	end, _ := strconv.Atoi(cmp.Or(r.FormValue("before"), strconv.Itoa(len(text))))
	offset, _ := strconv.Atoi(cmp.Or(r.FormValue("offset"), strconv.Itoa(max(end-64<<10, 0))))
	return apiv1.Log{Text: text[offset:end], From: int64(offset), Next: int64(end), Ended: len(s.Ended) > 0}
}

func (s *server) applications(r *http.Request) any {
	matches := slices.DeleteFunc(slices.Clone(s.Apps), func(a apiv1.Application) bool {
		return cmp.Or(r.FormValue("state"), a.State) != a.State || cmp.Or(r.FormValue("user"), a.User) != a.User ||
			cmp.Or(r.FormValue("queue"), a.Queue) != a.Queue || !strings.Contains(a.ID+" "+a.Name, r.FormValue("q"))
	})
	return pages(&matches)(r)
}

func (s *server) application(r *http.Request) any {
	if i := slices.IndexFunc(s.Apps, func(a apiv1.Application) bool { return a.ID == r.PathValue("id") }); i >= 0 {
		return s.Apps[i]
	}
	return refusal{http.StatusNotFound, "there is no such application", "list them"}
}

func (s *server) stream(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	last, _ := strconv.ParseInt(r.Header.Get("Last-Event-ID"), 10, 64)
	fmt.Fprint(w, ": a comment\n\n")
	for down := false; !down && r.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
		s.with(func() {
			down = s.down
			for _, e := range s.Events {
				if e.ID > last {
					data, _ := json.Marshal(e)
					fmt.Fprintf(w, "id: %d\ndata: %s\n\n", e.ID, data)
					last = e.ID
				}
			}
		})
		http.NewResponseController(w).Flush()
	}
}

func (s *server) flex(f apiv1.Flex) any {
	if f.Count != nil {
		f.By = *f.Count - 2
	}
	switch {
	case f.By > 100:
		return refusal{http.StatusBadRequest, "that is too many", "add at most 100"}
	case slices.Contains(f.PreferredHosts, "a/b"):
		return apiv1.Error{Message: `preferredHosts has "a/b"`, Field: "preferredHosts", Fix: "write the names of hosts"}
	case f.By < 0:
		return apiv1.Change{Removed: s.Nodes[:-f.By], Warnings: []string{"an ApplicationMaster runs on one of them"}}
	}
	return apiv1.Change{Added: make([]apiv1.Node, f.By), Hosts: []string{"agent-0009.example", "agent-0010.example"}, Evicted: s.evicted}
}

func (s *server) restart(r apiv1.Restart) any {
	if r.InPlace {
		return apiv1.Change{Upgraded: s.Nodes[:2]}
	}
	return apiv1.Change{
		Removed: s.Nodes[2:3], Hit: []apiv1.Hit{{Application: app, User: "ada", Containers: 3, Master: true, Nodes: 1}},
		Warnings: []string{"the successor of " + s.Nodes[2].ID + " could not start now"},
	}
}

func (s *server) cancelRollout(r *http.Request) any {
	s.command(func() {})(r)
	if s.Status.Rollout.State == "running" {
		s.Status.Rollout.State = "cancelled"
	}
	return s.Status.Rollout
}

func (s *server) cordon(r *http.Request) any {
	s.command(func() {})(r)
	return apiv1.Change{Warnings: []string{"no machine is known as " + r.PathValue("host")}}
}

// change holds a request's body to its type, and notes it as Go writes that type, without
// its plan. It refuses a confirmation that lacks the plan of the present nodes.
func change[Body any](s *server, answer func(Body) any) func(*http.Request) any {
	return func(r *http.Request) any {
		var body Body
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&body); err != nil || r.Header.Get("Content-Type") != "application/json" {
			return refusal{http.StatusUnsupportedMediaType, fmt.Sprint(err), "send the route's JSON"}
		}
		text, _ := json.Marshal(body)
		plan := fmt.Sprint(len(s.Nodes), " nodes")
		member := regexp.MustCompile(`,?"plan":"` + plan + `"`)
		result := answer(body)
		switch change, ok := result.(apiv1.Change); {
		case !ok:
		case bytes.Contains(text, []byte(`"dryRun":true`)):
			change.Plan = plan
			return change
		case !member.Match(text):
			return refusal{http.StatusConflict, "the plan no longer holds", "look at a new dry run"}
		default:
			s.changes = append(s.changes, fmt.Sprintf("%s %s %s", r.Method, r.URL.Path, member.ReplaceAll(text, nil)))
		}
		return result
	}
}

// command notes a request that has no body.
func (s *server) command(do func()) func(*http.Request) any {
	return func(r *http.Request) any {
		body, _ := io.ReadAll(r.Body)
		s.changes = append(s.changes, r.Method+" "+r.URL.Path+string(body))
		do()
		return s.Config // only a reload's answer is read
	}
}
