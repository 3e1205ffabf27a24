package kubelet

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	stdlog "log"
	"math"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/platform/sleep"
)

const followInterval = 50 * time.Millisecond

// logServer answers the API server's calls for pods/log, and nobody else's.
func (k *Kubelet) logServer() (*http.Server, error) {
	identity, err := tls.X509KeyPair(k.Config.CertData, k.Config.KeyData)
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM(k.Config.CAData)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.serveLog)
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "local-kubernetes serves only the logs of containers", http.StatusNotImplemented)
	})
	return &http.Server{
		Handler: routes, ErrorLog: stdlog.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{identity}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert},
	}, err
}

func (k *Kubelet) serveLog(w http.ResponseWriter, r *http.Request) {
	if k.silent.Load() {
		http.Error(w, errSilent.Error(), http.StatusServiceUnavailable)
		return
	}
	query := r.URL.Query()
	file, running, err := k.openLog(r.PathValue("namespace"), r.PathValue("pod"), r.PathValue("container"), query.Get("previous") == "true")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	defer file.Close()
	v, lines := viewOf(query), number(query, "tailLines")
	var unsent bytes.Buffer
	for more := true; more; lines = math.MaxInt {
		more = query.Get("follow") == "true" && running()
		_, err := unsent.ReadFrom(file)
		whole := unsent.Next(bytes.LastIndexByte(unsent.Bytes(), '\n') + 1)
		v.write(w, tail(string(whole), lines))
		more = more && err == nil && v.bytes > 0 && http.NewResponseController(w).Flush() == nil && sleep.For(r.Context(), followInterval)
	}
}

// openLog also returns a function that tells whether the log may still grow.
func (k *Kubelet) openLog(namespace, pod, container string, previous bool) (log *os.File, running func() bool, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, p := range k.pods {
		for _, c := range p.containers {
			if p.first.Namespace != namespace || p.first.Name != pod || c.spec.Name != container {
				continue
			}
			run, suffix := c.status.State.Running, logSuffix
			if c.status.ContainerID == "" {
				return nil, nil, fmt.Errorf("container %q in pod %q is waiting to start: %s", container, pod, c.status.State.Waiting.Reason)
			}
			if previous && c.status.State.Waiting == nil {
				run, suffix = nil, previousSuffix
			}
			log, err = os.Open(c.file(suffix))
			return log, func() (running bool) {
				k.locked(func() { running = run != nil && c.status.State.Running == run })
				return running
			}, err
		}
	}
	return nil, nil, fmt.Errorf("container %q in pod %q is not available", container, pod)
}

// view is what a caller wants to see of a log.
type view struct {
	since      time.Time
	timestamps bool
	// bytes is how many more may be sent.
	bytes int
}

// viewOf trusts the query, which the API server has checked.
func viewOf(query url.Values) view {
	v := view{timestamps: query.Get("timestamps") == "true", bytes: number(query, "limitBytes")}
	v.since, _ = time.Parse(time.RFC3339, query.Get("sinceTime"))
	if query.Has("sinceSeconds") {
		v.since = time.Now().Add(-time.Duration(number(query, "sinceSeconds")) * time.Second)
	}
	return v
}

// number returns the largest there is for a limit that is not set.
func number(query url.Values, name string) int {
	if n, err := strconv.Atoi(query.Get(name)); err == nil {
		return n
	}
	return math.MaxInt
}

func (v *view) write(w io.Writer, log string) {
	for line := range strings.Lines(log) {
		stamp, text, _ := strings.Cut(line, " ")
		if at, _ := time.Parse(time.RFC3339Nano, stamp); at.Before(v.since) {
			continue
		}
		if v.timestamps {
			text = line
		}
		text = text[:min(len(text), v.bytes)]
		v.bytes -= len(text)
		_, _ = io.WriteString(w, text) // A caller that has left shows in its request's context.
	}
}
