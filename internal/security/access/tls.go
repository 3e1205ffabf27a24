package access

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/conf"
)

// TLS follows the files of restApiTls. While they are faulty, as between the renewal of the
// certificate and that of its key, it keeps the last that were good.
type TLS struct{ files watched[ends] }

// ends are the settings for both ends of a connection.
type ends struct{ server, client *tls.Config }

// LoadTLS returns nil if the config has no certificate.
func LoadTLS(config conf.APITLS, log logrus.FieldLogger) (*TLS, error) {
	if config.CertFile == "" {
		return nil, nil
	}
	paths := slices.DeleteFunc([]string{config.CertFile, config.KeyFile, config.ClientCAFile}, func(path string) bool { return path == "" })
	t := &TLS{watched[ends]{paths: paths, log: log, parse: func(last ends, pems [][]byte) (ends, error) {
		pair, err := tls.X509KeyPair(pems[0], pems[1])
		if err != nil {
			return last, fmt.Errorf("%s and %s are not a certificate and its key (%w): give both as PEM, with no passphrase", paths[0], paths[1], err)
		}
		// A resumed session would not be held against the authorities of today.
		server := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12, SessionTicketsDisabled: true}
		if config.ClientCAFile != "" {
			// Probes, tokens and Mesos's fetcher come with no certificate.
			server.ClientAuth, server.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
			if !server.ClientCAs.AppendCertsFromPEM(pems[2]) {
				return last, fmt.Errorf("%s holds no certificate: give those of the clients' authorities as PEM", paths[2])
			}
		}
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		roots.AppendCertsFromPEM(pems[0])
		return ends{server, &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}, nil
	}}}
	if _, err := t.files.refresh(); err != nil {
		return nil, fmt.Errorf("restApiTls: %w", err)
	}
	return t, nil
}

// Server is for one connection to the API.
func (t *TLS) Server() *tls.Config { return t.files.get().server }

// Client is for a call to another scheduler. It trusts the system's authorities, and all that certFile holds.
func (t *TLS) Client() *tls.Config { return t.files.get().client }

// PublicName returns the first of this machine's names that the certificate has. Agents and standbys would refuse any other.
func (t *TLS) PublicName(address string, config *conf.Config) (string, error) {
	names := slices.Concat([]string{address, machineName()}, config.RestAPIHostNames)
	if i := slices.IndexFunc(names, t.covers); i >= 0 {
		return names[i], nil
	}
	return "", fmt.Errorf("restApiTls.certFile is for none of %q, so nodes could not fetch from this scheduler: "+
		"put the certificate's name for this machine into restApiHostNames, or have one made for %s", names, address)
}

func (t *TLS) covers(name string) bool {
	return t.files.get().server.Certificates[0].Leaf.VerifyHostname(name) == nil
}
