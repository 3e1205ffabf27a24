// Package api is the scheduler's HTTP interface.
package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/gorilla/mux"

	"github.com/bobbin-project/bobbin/internal/core"
)

// Scheduler is what the API drives.
type Scheduler interface {
	// Do runs f on the core, and returns once all that f changed is durable.
	Do(ctx context.Context, f func(*core.Core)) error
	// Ready returns why the scheduler cannot serve jobs yet, or nil.
	Ready() error
	// Teardown removes the framework with all its nodes, and ends the scheduler.
	Teardown(ctx context.Context) error
}

// New returns the API of a scheduler that leads, to go behind a Front. If token is not
// empty, every route needs it but the probe.
func New(scheduler Scheduler, token string) http.Handler {
	router := mux.NewRouter()
	read := []string{http.MethodGet, http.MethodHead}
	router.Handle("/readyz", probe(scheduler.Ready)).Methods(read...)

	m := myriad{scheduler}
	router.Handle("/api/state", guard(token, view(scheduler, state))).Methods(read...)
	router.Handle("/api/cluster/flexup", guard(token, m.flexUp)).Methods(http.MethodPut)
	router.Handle("/api/cluster/flexdown", guard(token, m.flexDown)).Methods(http.MethodPut)
	router.Handle("/api/framework/shutdown/framework", guard(token, m.shutdown)).Methods(http.MethodPost)
	router.Handle("/api/v1/demand", guard(token, view(scheduler, demand))).Methods(read...)

	// On loopback no token stands between a web page and a teardown.
	return http.NewCrossOriginProtection().Handler(router)
}

// view answers with what read makes of the core, as JSON.
func view[T any](scheduler Scheduler, read func(*core.Core) T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var answer T
		if err := scheduler.Do(r.Context(), func(c *core.Core) { answer = read(c) }); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		respond(w, answer)
	}
}

func respond[T any](w http.ResponseWriter, answer T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // fails only if the client has gone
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
