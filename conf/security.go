package conf

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// TokenFile returns the path of the API's tokens.
func (c *Config) TokenFile() string {
	if c.RestAPITokenFile != "" {
		return c.RestAPITokenFile
	}
	if store := c.Store(); store.Scheme == "file" {
		return filepath.Join(store.Path, "api-token")
	}
	return filepath.Join(secretsDir(), "api-token")
}

// HistoryPath returns the path of the scheduler's history. The port tells the schedulers of one machine apart.
func (c *Config) HistoryPath() string {
	if c.HistoryFile != "" {
		return c.HistoryFile
	}
	if store := c.Store(); store.Scheme == "file" {
		return filepath.Join(store.Path, "history.db")
	}
	return filepath.Join(secretsDir(), fmt.Sprintf("history-%d.db", c.RestAPIPort))
}

// secretsDir is where a scheduler keeps the files that it makes, if its store is no folder. systemd
// names it for a service. A user who cannot enter the usual folder has one in their home.
func secretsDir() string {
	if dir, _, _ := strings.Cut(os.Getenv("STATE_DIRECTORY"), ":"); dir != "" {
		return dir
	}
	home, err := os.UserHomeDir()
	if err != nil || os.Geteuid() == 0 || unix.Access(defaultDir, unix.X_OK) == nil {
		return defaultDir
	}
	return filepath.Join(home, ".local", "state", "bobbin")
}

func anonymousRole(text string) (string, error) {
	switch role := strings.ToLower(text); role {
	case "none", "viewer", "operator":
		return role, nil
	}
	return "", errors.New("is not a role: write none, viewer or operator")
}

// apiHostName is in lower case, since browsers send it so.
func apiHostName(text string) (string, error) { return host(strings.ToLower(text)) }

func commonName(text string) (string, error) {
	if text == "" {
		return "", errors.New("names nobody: write the common name of a client certificate")
	}
	return oneLine(text)
}

func (t *APITLS) keys(dir string) section {
	return section{
		"certFile":     to(&t.CertFile, folder(dir)),
		"keyFile":      to(&t.KeyFile, folder(dir)),
		"clientCaFile": to(&t.ClientCAFile, folder(dir)),
		"operators":    each(&t.Operators, parser[string](commonName).lenient),
	}
}

// companions are the keys that mean nothing without another.
var companions = []struct{ key, needs string }{
	{"mesosAuthenticationSecretFilename", "mesosAuthenticationPrincipal"},
	{"mesosTls.certFile", "mesosTls.keyFile"},
	{"mesosTls.keyFile", "mesosTls.certFile"},
	{"restApiTls.certFile", "restApiTls.keyFile"},
	{"restApiTls.keyFile", "restApiTls.certFile"},
	{"restApiTls.clientCaFile", "restApiTls.certFile"},
	{"restApiTls.operators", "restApiTls.clientCaFile"},
}

func checkCompanions(written map[string]value) {
	for _, c := range companions {
		if v := written[c.key]; !v.blank() && written[c.needs].blank() {
			v.fault("needs %s: set both, or neither", c.needs)
		}
	}
}

// principal applies the rule of HTTP Basic, which ends the name at a colon.
func principal(text string) (string, error) {
	if !isWord(text) || strings.Contains(text, ":") || placeholder.MatchString(text) {
		return "", errors.New("is not a principal: write one word with no colon, as the masters' --credentials have it")
	}
	return text, nil
}

func (t *MesosTLS) keys(dir string) section {
	return section{
		"caFile":   to(&t.CAFile, folder(dir)),
		"certFile": to(&t.CertFile, folder(dir)),
		"keyFile":  to(&t.KeyFile, folder(dir)),
	}
}

// settle turns TLS on if the block or any master asks for it. No master is then spoken to without.
func (t *MesosTLS) settle(masters value) {
	if masters.blank() {
		return
	}
	names := func(scheme string) bool {
		return slices.ContainsFunc(masters.items(), func(v value) bool { return strings.Contains(strings.ToLower(v.node.Value), scheme) })
	}
	if t.Enabled = *t != (MesosTLS{}) || names("https://"); t.Enabled && names("http://") {
		masters.fault("has http://, but mesosTls or another address asks for TLS: write https://")
	}
}
