package api

import (
	_ "embed"
	"fmt"
	"net/http"
)

const v1 = "/api/v1/"

var (
	//go:embed openapi.yaml
	openAPI []byte
	//go:embed application.wadl
	wadl []byte
)

func (a *API) routes() routes {
	return routes{
		"GET /readyz":  probe(a.scheduler.Ready),
		"GET /metrics": a.metrics,

		"GET /api/v1/status":                    answer(a.status),
		"GET /api/v1/history?limit&after&since": answer(a.history),
		"GET /api/v1/history/copy?after":        answer(a.historyPart),
		"GET /api/v1/waits?limit&after":         answer(a.waits),
		"GET /api/v1/demand?limit&after":        answer(a.demand),

		"GET /api/v1/applications?limit&after&q&user&queue&state": answer(a.applications),
		"GET /api/v1/applications/{id}":                           answer(a.application),
		"GET /api/v1/usage?by&since&until&limit&steps":            answer(a.usage),
		"GET /api/v1/usage.csv?by&since&until":                    a.usageCSV,
		"GET /api/v1/savings?since&until":                         answer(a.savings),

		"GET /api/v1/nodes?limit&after&state&profile&q": answer(a.nodes),
		"GET /api/v1/nodes/{id}":                        answer(a.node),
		"GET /api/v1/nodes/{id}/containers?limit&after": answer(a.containers),
		"GET /api/v1/nodes/{id}/log?file&offset&before": answer(a.log),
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

func document(kind string, content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		_, _ = w.Write(content) // That fails only if the client has gone.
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
