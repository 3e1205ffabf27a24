package conf

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRedactedHidesSecretsAndNothingElse(t *testing.T) {
	inScratch(t)
	// Each secret stands between « and ».
	text := overMinimal(`
stateStore: file:///var/lib/a?b
yarnEnvironment:
  YARN_HOME: /opt/hadoop
  AWS_SECRET_ACCESS_KEY: «a b»
  http_proxy: http://«me:a/b»@proxy:3128
  HADOOP_OPTS: -Da=b -Djavax.net.ssl.keyStorePassword=«c» -ea
nodemanager:
  jvmOpts: -Dx.token=«"a b"» "-Dx.secret=«c d»" -Dplain=g
executor:
  binary: https://«token»@h/bobbin
  archives: ["https://h/a.tgz?«sig=a&b=c»", "hdfs://nn:8020/keys.tgz"]
containerInfo:
  type: DOCKER
  dockerInfo:
    image: i
    parameters: [{key: env, value: DB_PASSWORD=«a b»}, {key: credential-spec, value: "«c»"}, {key: env, value: A=b}]
executors:
  named: {configUri: "http://«a:b»@h/c.tgz", yarnEnvironment: {Token: "«a»"}}
services:
  s:
    command: API_KEY=«a» run --password «b» --port 1 '-Dpasswd=«e f»'
    jvmOpts: -Dsecret=«a»
    ports: {a: 0}
    healthCheck: {path: "/a?«b»"}
  t: {command: a, healthCheck: {command: "curl http://«a:b»@h/"}}
estimators:
  e: {command: [run, --token, "«a b»", "--key=«c d»", plain]}
`)
	secret := regexp.MustCompile(`«(.*?)»`)
	cfg := mustLoad(t, secret.ReplaceAllString(text, "$1"))
	redacted := cfg.Redacted()
	assert.Equal(t, mustLoad(t, secret.ReplaceAllString(text, "$1")), cfg, "the original")

	cfg = mustLoad(t, regexp.MustCompile(`: \*\*\*`).ReplaceAllString(secret.ReplaceAllString(text, "***"), `: "***"`))
	assert.Equal(t, cfg, redacted)
}

func TestZooKeeperCredentialsShowNowhere(t *testing.T) {
	inScratch(t)
	cfg := mustLoad(t, overMinimal("mesosMaster: zk://mesos:Pass@/1@Z/m\nstateStore: zk://me:Pass:2@z/s\nhaEnabled: true"))
	assert.Equal(t, Place{"zk", []string{"z:2181"}, "/m", "mesos:Pass@/1"}, cfg.MasterRegistry())
	assert.Equal(t, "zk://z:2181/s", cfg.Store().String())
	assert.Equal(t, []string{"zk://***@z:2181/m"}, cfg.Redacted().MesosMaster)
	assert.Equal(t, "zk://***@z:2181/s", cfg.Redacted().StateStore)
}

func TestElectionCredentials(t *testing.T) {
	inScratch(t)
	for text, want := range map[string]string{
		"stateStore: zk://store:b@z/s":               "store:b",
		"stateStore: hdfs:///s":                      "mesos:a",
		"stateStore: hdfs:///s\nzkServers: other":    "",
		"stateStore: hdfs:///s\nzkAuthFile: zk-auth": "",
	} {
		cfg := mustLoad(t, overMinimal("mesosMaster: zk://mesos:a@z/m\nhaEnabled: true\n"+text))
		assert.Equal(t, want, cfg.ElectionCredentials(), text)
	}
}

func TestFaultsQuoteNoSecret(t *testing.T) {
	inScratch(t)
	for _, text := range []string{
		"stateStore: zk://me:planted" + strings.Repeat("x", 80) + "@z",
		"mesosMaster: m1:5050,me:planted@m2:5050",
		"zkServers: me:planted@z1:2181",
		"stateStore: zk://me:a planted@z/s",
		`nodemanager: {jvmOpts: "-Dpassword=planted\a"}`,
		`yarnEnvironment: {YARN_HOME: /h, PASSWORD: "planted\a"}`,
		"yarnEnvironment: {YARN_HOME: /h, PASSWORD: “planted”}",
		"yarnEnvironment: {YARN_HOME: /h, PASSWORD: planted\xff}",
		"yarnEnvironment:\n  PASSWORD: planted: b",
		"yarnEnvironment:\n  PASSWORD: *planted",
		"yarnEnvironment:\n  PASSWORD=planted",
		"yarnEnvironment:\n  PASSWORD:planted",
		"yarnEnvironment: {YARN_HOME: /h, PASSWORD=planted}",
	} {
		_, _, err := load(t, overMinimal(text))
		require.Error(t, err, text)
		assert.NotContains(t, err.Error(), "planted")
	}
}
