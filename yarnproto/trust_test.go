package yarnproto

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

func TestHTTPSTrustsWhatKeytoolHasStored(t *testing.T) {
	rm := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"clusterInfo": {"resourceManagerVersion": "3.4.2"}}`)
	}))
	defer rm.Close()
	dir := t.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	require.NoError(t, os.WriteFile(path("rm.der"), rm.Certificate().Raw, 0o644))
	keytool := func(kind string, args ...string) {
		args = append(args, "-J-XX:TieredStopAtLevel=1", "-storetype", kind, "-keystore", path(kind), "-storepass", "secret")
		output, err := exec.CommandContext(t.Context(), "keytool", args...).CombinedOutput()
		require.NoError(t, err, string(output))
	}
	keytool("jks", "-genkeypair", "-alias", "own", "-keyalg", "EC", "-dname", "CN=own", "-keypass", "secret")
	keytool("jks", "-importcert", "-noprompt", "-file", path("rm.der"))
	keytool("pkcs12", "-importcert", "-noprompt", "-file", path("rm.der"))
	jks, err := os.ReadFile(path("jks"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path("half"), jks[:len(jks)/2], 0o644))

	require.NoError(t, site.File{Properties: map[string]string{
		"yarn.http.policy": "HTTPS_ONLY", httpsService.key: rm.Listener.Addr().String(),
	}}.Write(path("yarn-site.xml")))
	version := func(truststore, password string) error {
		require.NoError(t, site.File{Properties: map[string]string{truststoreKey: truststore, truststorePasswordKey: password}}.Write(path("ssl-client.xml")))
		conf, err := site.Load(dir)
		require.NoError(t, err)
		c, err := NewClient(conf)
		if err != nil {
			return err
		}
		defer c.Close()
		_, err = c.Version(t.Context())
		return err
	}
	assert.NoError(t, version(path("jks"), ""))
	assert.NoError(t, version(path("pkcs12"), "secret"))
	assert.ErrorContains(t, version("", ""), "unknown authority")
	assert.ErrorContains(t, version(path("pkcs12"), "wrong"), "ssl.client.truststore.password does not open")
	assert.ErrorContains(t, version(path("half"), ""), "ends in the middle")
	assert.ErrorContains(t, version(path("rm.der"), ""), "make it a JKS or PKCS12 file")
	assert.ErrorContains(t, version(path("gone"), ""), "no such file")
}
