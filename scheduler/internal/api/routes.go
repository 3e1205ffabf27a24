package api

import (
	_ "embed"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gorilla/mux"
)

const v1 = "/api/v1/"

var (
	//go:embed openapi.yaml
	openAPI []byte
	//go:embed application.wadl
	wadl []byte
)

// routes has handlers by "METHOD PATH". A path under /api/v1/ names the parameters of
// its query, as in "?limit&after", and no others are taken.
type routes map[string]http.HandlerFunc

func (a *API) routes() routes {
	return routes{
		"GET /readyz":  probe(a.scheduler.Ready),
		"GET /metrics": a.metrics,

		"GET /api/v1/status":              answer(a.status),
		"GET /api/v1/history?limit&after": answer(a.history),
		"GET /api/v1/waits?limit&after":   answer(a.waits),
		"GET /api/v1/demand?limit&after":  answer(a.demand),

		"GET /api/v1/nodes?limit&after&state&profile&q": answer(a.nodes),
		"GET /api/v1/nodes/{id}":                        answer(a.node),
		"GET /api/v1/nodes/{id}/containers?limit&after": answer(a.containers),
		"GET /api/v1/nodes/{id}/log?file&offset":        answer(a.log),
		"POST /api/v1/nodes/{id}/drain":                 accept(a.drain),
		"GET /api/v1/leases?limit&after":                answer(a.leases),

		"GET /api/v1/profiles?limit&after":  answer(a.profiles),
		"PUT /api/v1/profiles/{name}/count": accept(a.setCount(ofProfile)),
		"POST /api/v1/profiles/{name}/flex": accept(a.flexBy(ofProfile)),
		"GET /api/v1/services?limit&after":  answer(a.services),
		"PUT /api/v1/services/{name}/count": accept(a.setCount(ofService)),
		"POST /api/v1/services/{name}/flex": accept(a.flexBy(ofService)),
		"GET /api/v1/executors?limit&after": answer(a.executors),

		"GET /api/v1/estimates?limit&after": answer(a.estimates),
		"PUT /api/v1/estimates/{source}":    accept(a.putEstimate),
		"DELETE /api/v1/estimates/{source}": answer(a.deleteEstimate),

		"GET /api/v1/events?limit&after": answer(a.events),
		"GET /api/v1/events/stream":      a.stream,
		"GET /api/v1/config":             answer(a.config),
		"POST /api/v1/reload":            answer(a.reload),
		"GET /api/v1/openapi.yaml":       document("application/yaml", openAPI),

		"PUT /api/v1/pause":             answer(a.pause),
		"DELETE /api/v1/pause":          answer(a.pause),
		"PUT /api/v1/cordons/{host}":    answer(a.cordon),
		"DELETE /api/v1/cordons/{host}": answer(a.uncordon),
		"GET /api/v1/rollout":           answer(a.rollout),
		"POST /api/v1/rollout":          accept(a.restart),
		"DELETE /api/v1/rollout":        answer(a.cancelRollout),
		"POST /api/v1/teardown":         accept(a.teardown),
		"DELETE /api/v1/teardown":       answer(a.cancelTeardown),

		"PUT /api/cluster/flexup":                myriadFlex(a.flexUp),
		"PUT /api/cluster/flexdown":              myriadFlex(a.flexDown),
		"PUT /api/cluster/flexupservice":         myriadFlex(a.flexUpService),
		"PUT /api/cluster/flexdownservice":       myriadFlex(a.flexDownService),
		"GET /api/state":                         answer(a.state),
		"GET /api/config":                        answer(a.myriadConfig),
		"POST /api/framework/shutdown/framework": a.shutdown,
		"GET /api/artifacts/config.tgz":          a.servedConfig,
		"GET /api/artifacts/binary.tgz":          a.servedBinary,
		"GET /api/application.wadl":              document("application/vnd.sun.wadl+xml", wadl),
	}
}

func parseRoute(route string) (method, path string, query []string) {
	method, target, _ := strings.Cut(route, " ")
	path, names, _ := strings.Cut(target, "?")
	return method, path, strings.FieldsFunc(names, func(r rune) bool { return r == '&' })
}

func newRouter(all routes) *mux.Router {
	paths := map[string]methods{}
	for route, handler := range all {
		method, path, query := parseRoute(route)
		if strings.HasPrefix(path, v1) {
			handler = only(query, handler)
		}
		if paths[path] == nil {
			paths[path] = methods{}
		}
		if paths[path][method] = handler; method == http.MethodGet {
			paths[path][http.MethodHead] = handler
		}
	}
	// Cleaning a path answers with a redirect, which a client may follow with another method.
	router := mux.NewRouter().SkipClean(true)
	for path, handler := range paths {
		router.Handle(path, handler)
	}
	router.NotFoundHandler = http.HandlerFunc(notFound)
	return router
}

func notFound(w http.ResponseWriter, r *http.Request) {
	fail(w, r, refuse(http.StatusNotFound, "", fmt.Sprintf("there is nothing at %.200q", r.URL.Path), "see the routes in /api/v1/openapi.yaml"))
}

// methods are the handlers of one path.
type methods map[string]http.HandlerFunc

func (m methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if handler, ok := m[r.Method]; ok {
		handler(w, r)
		return
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
	w.Header().Set("Allow", allowed)
	fail(w, r, refuse(http.StatusMethodNotAllowed, "", "this route does not take "+r.Method, "use "+allowed))
}

// only refuses other parameters than those named, lest ?dryRun=true be taken for a dry run.
func only(names []string, next http.HandlerFunc) http.HandlerFunc {
	fix := "leave the query out"
	if len(names) > 0 {
		fix = "use only " + strings.Join(names, ", ")
	}
	return func(w http.ResponseWriter, r *http.Request) {
		query, err := url.ParseQuery(r.URL.RawQuery)
		if err != nil {
			fail(w, r, invalid("", "the query is malformed: "+err.Error(), "escape its values"))
			return
		}
		for name := range query {
			if !slices.Contains(names, name) {
				fail(w, r, invalid(name, fmt.Sprintf("this route has no parameter %.80q", name), fix))
				return
			}
		}
		next(w, r)
	}
}

func document(kind string, content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		_, _ = w.Write(content) // fails only if the client has gone
	}
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}
