package overlay

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/test/kit/layout"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

func TestEachLayoutReachesJavaFromAnyOfItsHomes(t *testing.T) {
	for _, l := range layout.All {
		homes := []string{l.Yarn}
		if l.Wrapper != "" {
			homes = append(homes, l.Common, strings.TrimSuffix(l.Wrapper, "/bin/yarn"))
		}
		for _, home := range homes {
			t.Run(l.Name+" from "+filepath.Base(home), func(t *testing.T) {
				options, root := newSite(t, nil), t.TempDir()
				java, confDir := options.Env["JAVA_HOME"], filepath.Join(root, l.ConfDir)
				require.NoError(t, l.Write(root, options.Env["YARN_HOME"]+"/bin/yarn", java))
				require.NoError(t, site.File{Properties: l.Properties}.Write(confDir+"/yarn-site.xml"))
				options.Env = map[string]string{"YARN_HOME": filepath.Join(root, home), "HADOOP_CONF_DIR": confDir, "JAVA_HOME": "", "HADOOP_HOME": ""}
				if l.Wrapper == "" { // the others must find this Java, and not the machine's
					options.Env["PATH"] = java + "/bin:" + os.Getenv("PATH")
				}

				o, config := prepare(t, options)
				output, err := o.Command().CombinedOutput()
				require.NoError(t, err, "%s", output)
				assert.Contains(t, string(output), "\n-Dproc_nodemanager\n")
				if l.Name == layout.Bigtop.Name {
					assert.Regexp(t, `^\Q`+root+`\E/var/lib/hadoop-yarn/cache/`, config.Get("yarn.nodemanager.local-dirs"))
				}
			})
		}
	}
}

func TestVeryLongFileIsLinkedAndNotCopied(t *testing.T) {
	options := newSite(t, nil)
	dump := options.Env["HADOOP_CONF_DIR"] + "/dump.txt"
	put(t, dump, "")
	require.NoError(t, os.Truncate(dump, maxCopied+1))
	o, _ := prepare(t, options)
	target, err := os.Readlink(o.env["HADOOP_CONF_DIR"] + "/dump.txt")
	require.NoError(t, err)
	assert.Equal(t, dump, target)
}

func TestHadoopInPathCountsAndJavaScriptsYarnDoesNot(t *testing.T) {
	home := t.TempDir()
	put(t, home+"/bin/yarn", "")
	require.NoError(t, os.Chmod(home+"/bin/yarn", 0o755))
	t.Setenv("PATH", home+"/bin")
	assert.Empty(t, homeInPath())

	put(t, home+"/libexec/yarn-config.sh", "")
	assert.Equal(t, home, homeInPath())
}
