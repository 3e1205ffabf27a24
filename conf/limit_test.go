package conf

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// repeat gives format each number from 1 to n, and the one before it.
func repeat(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.NewReplacer("#", fmt.Sprint(i+1), "^", fmt.Sprint(i)).Replace(format))
	}
	return text.String()
}

func TestPastALimitTheRefusalIsQuick(t *testing.T) {
	inScratch(t)
	for name, test := range map[string]struct{ text, want string }{
		"size":              {strings.Repeat("#", maxFileSize), "over the limit of 1 MiB"},
		"nested aliases":    {"x-0: &a0 a\n" + repeat(40, "x-#: &a# [*a^, *a^, *a^]\n"), "limit of 50000 keys"},
		"a cycle":           {"executors: &a {b: *a}", "within its own anchor"},
		"a long alias":      {"x-0: &a " + strings.Repeat("a", 500_000) + "\n" + repeat(9, "x-#: *a\n"), "4 MiB"},
		"depth":             {"x-a: " + strings.Repeat("[", 20_000), "depth"},
		"unknown keys":      {repeat(20_000, "key#: 1\n"), "1000 or more faults"},
		"a late error":      {repeat(10_000, "x-#: 1\n") + "a: b: c", "bobbin.yml:10001: "},
		"constraints":       {"executor: {constraints: [" + repeat(65, "a# UNIQUE, ") + "]}", "over the limit of 64"},
		"a regex":           {"executor: {constraints: 'a LIKE " + strings.Repeat("(b{10}){100}", 66) + "'}", "over the limit of 65536"},
		"nodes":             {"nmInstances: {zero: 100001}", "at most 100000"},
		"nodes in all":      {"profiles: {a: &a {cpu: 0, mem: 0}, b: *a}\nnmInstances: {a: 100000, b: 1}", "at most 100000 in all"},
		"autoscaled nodes":  {"autoscale: {profile: zero, max: 100001}", "at most 100000"},
		"service instances": {"services: {s: {command: a, maxInstances: 100001}}", "at most 100000"},
	} {
		began := time.Now()
		_, _, err := load(t, overMinimal(test.text))
		require.Error(t, err, name)
		assert.Contains(t, err.Error(), test.want, name)
		assert.Less(t, time.Since(began), 10*time.Second, name)
	}
}

func TestLargeSiteIsWithinTheLimits(t *testing.T) {
	inScratch(t)
	cfg := mustLoad(t, "mesosMaster: m\nhadoopConfDir: /h\nyarnEnvironment: {YARN_HOME: /h}\n"+"x-env: &env\n"+repeat(100, "  V#: value\n")+
		"executors:\n"+repeat(100, "  e#: {yarnEnvironment: *env}\n")+"profiles:\n"+repeat(1000, "  p#: {cpu: #, mem: #}\n"))
	assert.Len(t, cfg.Profiles, 1000)
}
