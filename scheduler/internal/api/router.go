package api

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gorilla/mux"
)

// routes has handlers by "METHOD PATH". A path under /api/v1/ names the parameters of
// its query, as in "?limit&after", and no others are taken.
type routes map[string]http.HandlerFunc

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
