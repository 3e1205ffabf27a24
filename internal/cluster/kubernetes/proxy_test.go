//go:build e2e

package kubernetes_test

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

// proxy stands between the API server and both the scheduler and the executors.
type proxy struct {
	// meddler, unless it is nil, gets each request first, and reports whether it has dealt with it.
	meddler atomic.Pointer[func(http.ResponseWriter, *http.Request) bool]
	watches sync.Map // Its keys are the requests, and its values end them.
}

// proxy must come before start.
func (r *rig) proxy() *proxy {
	config, p := admin.Config, &proxy{}
	upstream, err := url.Parse(config.Host)
	require.NoError(r, err)
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(config)) // Each caller keeps its own token.
	require.NoError(r, err)
	quiet := log.New(io.Discard, "", 0)
	relay := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(upstream) }, Transport: transport, FlushInterval: -1, ErrorLog: quiet}

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if meddle := p.meddler.Load(); meddle != nil && (*meddle)(w, request) {
			return
		}
		if isWatch(request) {
			ctx, end := context.WithCancel(request.Context())
			p.watches.Store(request, end)
			defer p.watches.Delete(request)
			// Outside a server the relay ends a response in good order, as the API server ends a watch.
			request = request.WithContext(context.WithValue(ctx, http.ServerContextKey, nil))
		}
		relay.ServeHTTP(w, request)
	}))
	certificate, err := tls.X509KeyPair(config.CertData, config.KeyData)
	require.NoError(r, err)
	server.TLS, server.EnableHTTP2, server.Config.ErrorLog = &tls.Config{Certificates: []tls.Certificate{certificate}}, true, quiet
	server.StartTLS()
	r.Cleanup(func() { server.Config.Close() })

	kubeconfig, err := os.ReadFile(r.config.Kubernetes.Kubeconfig)
	require.NoError(r, err)
	require.NoError(r, os.WriteFile(r.config.Kubernetes.Kubeconfig, []byte(strings.ReplaceAll(string(kubeconfig), config.Host, server.URL)), 0o600))
	node := &r.site.Spec.Containers[0]
	node.Env = append(node.Env, corev1.EnvVar{Name: "KUBERNETES_SERVICE_PORT", Value: server.URL[strings.LastIndex(server.URL, ":")+1:]})
	return p
}

func isWatch(request *http.Request) bool { return request.URL.Query().Get("watch") == "true" }

func (p *proxy) meddle(f func(http.ResponseWriter, *http.Request) bool) { p.meddler.Store(&f) }

func (p *proxy) endWatches() {
	for _, end := range p.watches.Range {
		end.(context.CancelFunc)()
	}
}

// hold keeps back the scheduler's next write to a path with that suffix, until release is called.
// If the scheduler hangs up before that, the write is lost.
func (p *proxy) hold(suffix string) (held func() bool, release func()) {
	var caught atomic.Bool
	released := make(chan struct{})
	p.meddle(func(_ http.ResponseWriter, request *http.Request) bool {
		if request.UserAgent() != "bobbin" || request.Method == http.MethodGet || !strings.HasSuffix(request.URL.Path, suffix) || caught.Swap(true) {
			return false
		}
		select {
		case <-released:
			return false
		case <-request.Context().Done():
			return true
		}
	})
	return caught.Load, func() { close(released) }
}
