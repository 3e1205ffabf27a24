// Package testca is a certificate authority for tests.
package testca

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Pair is a certificate and its key, also as PEM files.
type Pair struct {
	tls.Certificate
	CertFile, KeyFile string
}

// Authority signs certificates that hold for an hour.
type Authority struct {
	Pair
	t testing.TB
}

// New returns one that nothing trusts yet.
func New(t testing.TB) Authority {
	return Authority{sign(t, newKey(t), &x509.Certificate{Subject: pkix.Name{CommonName: rand.Text()}, IsCA: true, BasicConstraintsValid: true}, nil), t}
}

// Issue returns a pair with that common name, for a client or for a server at those hosts.
func (a Authority) Issue(name string, hosts ...string) Pair {
	return sign(a.t, newKey(a.t), leaf(name, hosts), &a.Certificate)
}

// IssueRSA is Issue for a server that has only ciphers with RSA, as Mesos has by default.
func (a Authority) IssueRSA(name string, hosts ...string) Pair {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(a.t, err)
	return sign(a.t, key, leaf(name, hosts), &a.Certificate)
}

func leaf(name string, hosts []string) *x509.Certificate {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return template
}

// Client trusts this authority alone, and shows a certificate if it is given one.
func (a Authority) Client(own ...Pair) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(a.Leaf)
	for _, pair := range own {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair.Certificate, nil }
	}
	return config
}

func newKey(t testing.TB) crypto.Signer {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

func sign(t testing.TB, key crypto.Signer, template *x509.Certificate, signer *tls.Certificate) Pair {
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Minute), time.Now().Add(time.Hour)
	certificate, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	dir := t.TempDir()
	p := Pair{CertFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem")}
	require.NoError(t, os.WriteFile(p.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	require.NoError(t, os.WriteFile(p.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	p.Certificate, err = tls.LoadX509KeyPair(p.CertFile, p.KeyFile)
	require.NoError(t, err)
	return p
}
