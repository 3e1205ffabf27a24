package access

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/testca"
)

func identify(p *Policy, token string) (Caller, error) {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.Header.Set("Authorization", "Bearer "+token)
	return p.Identify(r)
}

func TestAPIIsOpenOnLoopbackAndClosedElsewhereUnlessTheConfigSays(t *testing.T) {
	for _, c := range []struct {
		anonymous string
		loopback  bool
		want      Role
	}{
		{"", true, Operator}, {"", false, None}, {"none", true, None}, {"viewer", true, Viewer}, {"viewer", false, Viewer}, {"operator", false, Operator},
	} {
		config := &conf.Config{RestAPIAnonymous: c.anonymous, StateStore: "file://" + t.TempDir()}
		p, err := Load(config, c.loopback, nil)
		require.NoError(t, err)
		assert.Equal(t, c.want, p.Anonymous, c)
		_, err = os.Stat(config.TokenFile())
		assert.Equal(t, c.want < Operator, err == nil, "a token is made for %v", c)
	}
}

func TestTokenIsMadeOnceAndKeptPrivateButNeverForOneOfSeveral(t *testing.T) {
	config := &conf.Config{RestAPITokenFile: filepath.Join(t.TempDir(), "new", "api-token"), HAEnabled: true}
	_, err := Load(config, false, nil)
	assert.ErrorContains(t, err, "write it into "+config.RestAPITokenFile)

	config.HAEnabled = false
	first, err := Load(config, false, nil)
	require.NoError(t, err)
	made, _ := first.Tokens.Least(Operator)
	assert.Regexp(t, `^\w{20,}$`, made)
	info, err := os.Stat(config.RestAPITokenFile)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	config.HAEnabled = true
	second, err := Load(config, false, nil)
	require.NoError(t, err)
	_, err = identify(second, made)
	assert.NoError(t, err)
}

func TestLinesOfATokenFile(t *testing.T) {
	tokens, err := ParseTokens("f", []byte("# who may\n\nbare\r\n  sees\tViewer\nacts operator Otto  Lind\n"))
	require.NoError(t, err)
	assert.Equal(t, []Token{
		{"bare", Caller{"token on line 3", Operator, ByToken}},
		{"sees", Caller{"token on line 4", Viewer, ByToken}},
		{"acts", Caller{"Otto Lind", Operator, ByToken}},
	}, tokens)

	for text, want := range map[string]string{
		" \n# a\n":                "f is empty",
		"viewer hunter2":          "f:1: the second word is not a role",
		"hunter2 none":            "f:1: the second word is not a role",
		"hunter2 viewer\nhunter2": "f:2: an earlier line has the same token",
		"\ufeffhunter2":           "f:1: the token is not plain ASCII",
	} {
		_, err := ParseTokens("f", []byte(text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestTokenHoldsJustWhileTheFileHasIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tokens")
	write := func(text string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o600)) }
	write("one viewer")
	log, heard := test.NewNullLogger()
	p, err := Load(&conf.Config{RestAPITokenFile: path}, false, log)
	require.NoError(t, err)
	roles := func() [2]Role {
		one, _ := identify(p, "one")
		two, _ := identify(p, "two")
		return [2]Role{one.Role, two.Role}
	}
	assert.Equal(t, [2]Role{Viewer, None}, roles())

	write("one\ntwo viewer")
	assert.Equal(t, [2]Role{Operator, Viewer}, roles())
	weakest, _ := p.Tokens.Least(Viewer)
	assert.Equal(t, "two", weakest)

	write("one veiwer\ntwo viewer")
	assert.Equal(t, [2]Role{None, Viewer}, roles())
	assert.Contains(t, heard.LastEntry().Message, ":1: the second word")

	require.NoError(t, os.Remove(path))
	assert.Equal(t, [2]Role{None, None}, roles())
	assert.Contains(t, heard.LastEntry().Message, "no such file")
	assert.Len(t, heard.AllEntries(), 3, "one for each change")
}

func TestOwnHostNames(t *testing.T) {
	pair := testca.New(t).Issue("scheduler", "*.certified.example")
	config := &conf.Config{
		RestAPIHost: "Bound.example", RestAPIHostNames: []string{"alias.example"}, RestAPITLS: conf.APITLS{CertFile: pair.CertFile, KeyFile: pair.KeyFile},
	}
	p, err := Load(config, true, nil)
	require.NoError(t, err)
	for _, host := range []string{"", "localhost:80", "10.0.0.1", "[::1]", "[::1]:80", "bound.example", "ALIAS.example.:80", "a.certified.example", machineName()} {
		assert.True(t, p.IsOwnHost(host), host)
	}
	for _, host := range []string{"other.example", "localhost.other.example:80", "127.0.0.1.other.example", "a.localhost", "a.alias.example"} {
		assert.False(t, p.IsOwnHost(host), host)
	}

	_, err = p.TLS.PublicName("10.0.0.1", config)
	assert.ErrorContains(t, err, "restApiHostNames")
	config.RestAPIHostNames = append(config.RestAPIHostNames, "a.certified.example")
	name, err := p.TLS.PublicName("10.0.0.1", config)
	require.NoError(t, err)
	assert.Equal(t, "a.certified.example", name)
}

func TestFaultyTLSFilesAreNamed(t *testing.T) {
	ca := testca.New(t)
	pair := ca.Issue("scheduler")
	for want, files := range map[string]conf.APITLS{
		"no such file":                  {CertFile: pair.CertFile, KeyFile: pair.KeyFile + ".absent"},
		"not a certificate and its key": {CertFile: pair.CertFile, KeyFile: ca.KeyFile},
		"holds no certificate":          {CertFile: pair.CertFile, KeyFile: pair.KeyFile, ClientCAFile: ca.KeyFile},
	} {
		_, err := LoadTLS(files, nil)
		assert.ErrorContains(t, err, want)
	}
}
