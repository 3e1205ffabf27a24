package overlay

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// Each of these makes the file "ran" if a shell takes it for code, or a property "ran" if XML does.
var hostile = []string{
	"$(touch${IFS}ran)", "`touch ran`", "';touch ran;'", `";touch ran;"`, "x;touch ran", "x\ntouch ran", "x>ran", "x/../../ran",
	"</value></property><property><name>ran</name><value>yes", "]]>&amp;<!--", "${env.A_SECRET}",
}

// fields are where a user or an agent may put text.
var fields = map[string]func(o *Options, text string){
	"host":            func(o *Options, text string) { o.Host = text },
	"profile":         func(o *Options, text string) { o.Node = "nm." + text + ".1" },
	"port":            func(o *Options, text string) { o.Ports = map[string]int{text: 31000} },
	"service address": func(o *Options, text string) { o.Properties = map[string]string{"told": text} },
	"jvmOpts":         func(o *Options, text string) { o.JVMOptions = "-Dx=" + text },
	"variable's name": func(o *Options, text string) { o.Env["HADOOP_"+text+"_OPTS"] = "x" },
	"any variable":    func(o *Options, text string) { o.Env["ANY"] = text },
	"password":        func(o *Options, text string) { o.Env["HADOOP_CREDSTORE_PASSWORD"] = text },
	"HADOOP_OPTS":     func(o *Options, text string) { o.Env["HADOOP_OPTS"] = text },
	"YARN_OPTS":       func(o *Options, text string) { o.Env["YARN_OPTS"] = text },
	"root logger":     func(o *Options, text string) { o.Env["YARN_ROOT_LOGGER"] = text },
}

// addEvals gives the local bin/yarn those of hadoop_add_param and hadoop_deprecate_envvar.
func addEvals(t *testing.T, home string) {
	if distribution != "" {
		return
	}
	data, err := os.ReadFile(home + "/bin/yarn")
	require.NoError(t, err)
	script := string(data)
	for plain, evaluated := range map[string]string{
		`HADOOP_OPTS+=" $2"`:                     `eval "HADOOP_OPTS='$HADOOP_OPTS $2'"`,
		`HADOOP_OPTS=${YARN_OPTS:-$HADOOP_OPTS}`: `[[ -z $YARN_OPTS ]] || eval "HADOOP_OPTS=\"$YARN_OPTS\""`,
	} {
		require.Contains(t, script, plain)
		script = strings.Replace(script, plain, evaluated, 1)
	}
	put(t, home+"/bin/yarn", script)
	put(t, home+"/bin/mapred", script)
}

func TestHostileTextIsRefusedOrStaysText(t *testing.T) {
	for field, set := range fields {
		t.Run(strings.ReplaceAll(field, "'", ""), func(t *testing.T) {
			for _, text := range hostile {
				options := newSite(t, nil)
				addEvals(t, options.Env["YARN_HOME"])
				options.Env["A_SECRET"] = "hunter2"
				put(t, options.Env["HADOOP_CONF_DIR"]+"/hadoop-env.sh", `: "${YARN_OPTS:=-Dfrom=site}"`)
				set(&options, text)

				o, err := Prepare(options)
				if err != nil {
					assert.Regexp(t, "(: change|: give|: use|: remove) ", err.Error())
					assert.Empty(t, contents(t, options.Sandbox), "a refusal changes nothing")
					continue
				}
				require.NotContains(t, []string{"host", "profile", "variable's name"}, field, "the NM pastes %q into scripts", text)
				out, err := o.Command().CombinedOutput()
				require.NoError(t, err, "%q: %s", text, out)
				require.NoError(t, o.Close())
				arguments := string(out) + runService(t, options, "bin/yarn timelineserver; bin/mapred historyserver")
				assert.NoFileExists(t, options.Sandbox+"/ran", "%q", text)
				assert.NotContains(t, arguments, "hunter2")
				if field == "jvmOpts" {
					assert.Equal(t, 3, strings.Count(arguments, strings.ReplaceAll(options.JVMOptions, " ", "\n")), "%q", text)
				}

				config, err := site.Load(o.env["HADOOP_CONF_DIR"])
				require.NoError(t, err)
				assert.NotContains(t, config.Names(), "ran")
				assert.Equal(t, options.Properties["told"], config.WithVariables(o.env.variables(config)).Get("told"))
			}
		})
	}
}

func TestVariablesThatAreNotTheUsersToSet(t *testing.T) {
	for _, name := range []string{"BASH_FUNC_cd%%", "BOBBIN_SERVICE_LIMITS"} {
		options := newSite(t, nil)
		options.Env[name] = "() { touch ran; }"
		_, err := Prepare(options)
		assert.ErrorContains(t, err, "cannot be set")
	}
}
