package conf

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRedactedHidesSecretsAndNothingElse(t *testing.T) {
	inScratch(t)
	// Each secret stands between « and ».
	text := overMinimal(`
yarnEnvironment:
  YARN_HOME: /opt/hadoop
  AWS_SECRET_ACCESS_KEY: «a b»
  http_proxy: http://«me:a/b»@proxy:3128
  HADOOP_OPTS: -Da=b -Djavax.net.ssl.keyStorePassword=«c» -ea
nodemanager:
  jvmOpts: -Dx.token=«"a b"» "-Dx.secret=«c d»" '-Dpasswd=«e f»' -Dplain=g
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
    command: API_KEY=«a» run --password «b» --port 1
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
