package doctor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cli/client"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos"
	"github.com/bobbin-project/bobbin/internal/security/access"
	"github.com/bobbin-project/bobbin/internal/security/secret"
)

// api is what would become of the scheduler's API on this machine.
type api struct {
	address  string // It is empty if it follows from a master that is away.
	loopback bool
	listen   error
	token    error
	public   bool  // Every user may read the tokens.
	files    error // It is a fault in the file of tokens, or in those of TLS.

	// These lead to a scheduler that runs here already.
	url         string
	credentials client.Credentials
}

func tryAPI(ctx context.Context, config *conf.Config, leader string) (a api) {
	public := config.RestAPIHost // This is what the scheduler tells the agents.
	if public == "" || net.ParseIP(public).IsUnspecified() {
		public = addressToward(ctx, leader)
	}
	host := cmp.Or(config.RestAPIHost, public)
	if host == "" {
		return a
	}
	a.address = net.JoinHostPort(host, strconv.Itoa(config.RestAPIPort))
	at, err := net.ResolveTCPAddr("tcp", a.address)
	if err != nil {
		a.listen = err
		return a
	}
	listener, err := net.ListenTCP("tcp", at)
	if a.listen = err; err == nil {
		_ = listener.Close()
	}
	a.loopback = at.IP.IsLoopback() || net.ParseIP(public).IsLoopback()
	a.url = "http://" + net.JoinHostPort(cmp.Or(public, "127.0.0.1"), strconv.Itoa(config.RestAPIPort))
	var secured *access.TLS
	if secured, a.files = access.LoadTLS(config.RestAPITLS, logrus.StandardLogger()); secured != nil && public != "" {
		public, a.files = secured.PublicName(public, config)
		a.url, a.credentials.Authorities = "https://"+net.JoinHostPort(public, strconv.Itoa(config.RestAPIPort)), secured.Client().RootCAs
	}
	if access.NeedsTokens(config) {
		var text []byte
		if text, a.token = secret.ReadText(config.TokenFile()); a.token == nil {
			tokens, fault := access.ParseTokens(config.TokenFile(), text)
			if len(tokens) > 0 {
				a.credentials.Token = tokens[0].Secret
			}
			a.files, a.public = cmp.Or(a.files, fault), access.IsPublic(config.TokenFile())
		} else if errors.Is(a.token, fs.ErrNotExist) {
			a.token = writable(config.TokenFile())
		}
	}
	return a
}

// addressToward returns the address from which this machine reaches a master, or "".
func addressToward(ctx context.Context, master string) string {
	route, err := new(net.Dialer).DialContext(ctx, "udp", master) // This sends nothing.
	if err != nil {
		return ""
	}
	defer route.Close()
	return route.LocalAddr().(*net.UDPAddr).IP.String()
}

// servesAgents reports whether they fetch anything from the scheduler.
func servesAgents(config *conf.Config) bool {
	if config.Kubernetes.BobbinImage != "" {
		return false
	}
	for _, e := range config.Executors {
		files := append([]string{cmp.Or(e.Binary, "/"), e.NodeManagerURI, e.ConfigURI, e.JVMURI}, e.Archives...)
		if slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, "/") }) {
			return true
		}
	}
	return false
}

func (s *survey) checkAPI(v *verdict) {
	a := s.api
	if a.address == "" {
		v.note("not checked without a master: its address is the one from which this machine reaches %s", s.manager())
		return
	}
	running := s.store.value.locked || slices.ContainsFunc(s.namesakes(), func(f mesos.Framework) bool { return f.Connected }) ||
		s.config.OnKubernetes() && s.store.value.frameworkID != ""
	if a.listen != nil && (!running || !errors.Is(a.listen, syscall.EADDRINUSE)) {
		v.fault("the scheduler could not listen: %v", a.listen).fix("set restApiHost and restApiPort to a free address of this machine")
	}
	if remote := s.remoteHosts(); a.loopback && len(remote) > 0 && servesAgents(s.config) {
		v.fault("%s cannot reach it on loopback: %s", s.per("agents fetch Bobbin from the scheduler, and those on other machines", "pods fetch Bobbin from the scheduler, and on these machines they"), some(remote)).
			fix("set restApiHost to an address of this machine that they reach%s", s.per("", ", or set kubernetes.bobbinImage"))
	}
	if a.public {
		v.warn("every user of this machine may read the API's tokens").fix("run `chmod o= %s`, and replace them", s.config.TokenFile())
	}
	s.checkJobsHere(v)
	if a.token != nil {
		v.fault("the API needs a token, and its file can be neither read nor made: %v", a.token).
			fix("set restApiTokenFile to a path that the scheduler's user may write to")
	}
	if a.files != nil {
		v.fault("the scheduler would not start: %v", a.files).fix("mend or replace that file")
	}
	if a.listen != nil {
		v.pass("a scheduler already listens at %s", a.address)
	} else {
		v.pass("the scheduler can listen at %s", a.address)
	}
}
