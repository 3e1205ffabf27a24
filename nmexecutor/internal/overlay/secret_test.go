package overlay

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newSiteWithSecrets(t *testing.T) Options {
	options := newSite(t, nil)
	options.JVMOptions = `-Dplain=1 -Dstore.password=hunter2\"#`
	options.Env["HADOOP_OPTS"] = "-Dproxy=http://me:hunter2@proxy"
	return options
}

func TestSecretOptionsReachJavaInArgumentFiles(t *testing.T) {
	options := newSiteWithSecrets(t)
	put(t, options.Env["JAVA_HOME"]+"/lib/modules", "")
	o, _ := prepare(t, options)
	assert.Empty(t, o.Warnings)
	node, err := o.Command().Output()
	require.NoError(t, err)

	for _, arguments := range []string{string(node), runService(t, options, "bin/mapred historyserver")} {
		assert.NotContains(t, arguments, "hunter2")
		assert.Contains(t, arguments, "\n-Dplain=1\n")
		var files []string
		for _, match := range regexp.MustCompile(`(?m)^@(.*)`).FindAllStringSubmatch(arguments, -1) {
			text, err := os.ReadFile(match[1])
			require.NoError(t, err)
			files = append(files, string(text))
		}
		assert.Equal(t, []string{`"-Dproxy=http://me:hunter2@proxy"`, `"-Dstore.password=hunter2\\\"#"`}, files)
	}
	assert.NotContains(t, runService(t, options, "echo $JAVA_OPTS")+contents(t, options.Sandbox), "hunter2")
}

func TestJava8KeepsItsOptionsAndGetsAWarning(t *testing.T) {
	options := newSiteWithSecrets(t)
	o, _ := prepare(t, options)
	require.Len(t, o.Warnings, 1)
	assert.ErrorContains(t, o.Warnings[0], "name Java 9 or later")
	assert.NotContains(t, o.Warnings[0].Error(), "hunter2")
	arguments, err := o.Command().Output()
	require.NoError(t, err)
	assert.Contains(t, string(arguments), "-Dstore.password=hunter2")
}

func TestTheAgentsJavaIsNotTrustedWithArgumentFiles(t *testing.T) {
	options := newSiteWithSecrets(t)
	put(t, options.Env["JAVA_HOME"]+"/lib/modules", "")
	t.Setenv("JAVA_HOME", options.Env["JAVA_HOME"])
	delete(options.Env, "JAVA_HOME")
	o, _ := prepare(t, options)
	assert.Len(t, o.Warnings, 1)
}
