package conf

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestServiceDefaults(t *testing.T) {
	inScratch(t)
	assert.Equal(t, Service{
		Command: "$YARN_HOME/bin/mapred historyserver", CPUs: 0.1, JVMMaxMemoryMB: 282, Ports: map[string]int{"a": 0}, Executor: DefaultExecutor,
		HealthCheck: HealthCheck{Port: "a", Interval: 5 * time.Second, Timeout: 3 * time.Second, GracePeriod: 2 * time.Minute, Failures: 3},
	}, mustLoad(t, minimal+"services: {s: {command: bin/mapred historyserver, ports: {a: -1}}}").Services["s"])
}

func TestPortThatIsProbed(t *testing.T) {
	inScratch(t)
	for keys, want := range map[string]string{
		"":                              "",
		"ports: {b.port: 0, a.port: 0}": "a.port",
		"ports: {a.port: 0, z.webapp.address: 0}":                           "z.webapp.address",
		"ports: {a.port: 0, myriad.b.port: 0}, healthCheck: {port: b.port}": "myriad.b.port",
		"ports: {a.port: 0}, healthCheck: {path: /info}":                    "a.port",
		"ports: {a.port: 0}, healthCheck: {command: probe}":                 "",
		"ports: {a.port: 0}, healthCheck: {port: ''}":                       "",
	} {
		assert.Equal(t, want, mustLoad(t, minimal+"services: {s: {command: c, "+keys+"}}").Services["s"].HealthCheck.Port, keys)
	}
}
