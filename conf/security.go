package conf

import (
	"errors"
	"strings"
)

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
