package overlay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/internal/hadoop/distro"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// environment is what bin/yarn starts with.
type environment map[string]string

// newEnvironment finds Hadoop and the site's configuration.
func newEnvironment(options Options, logDir string) (environment, error) {
	env := environment{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); !strings.HasPrefix(name, "MESOS_") {
			env[name] = value
		}
	}
	given := options.Env
	maps.Copy(env, given)
	env["YARN_HOME"] = cmp.Or(given["YARN_HOME"], given["HADOOP_HOME"], env["YARN_HOME"], env["HADOOP_HOME"], homeInPath())
	if env["YARN_HOME"] == "" {
		return nil, errors.New("yarnEnvironment has no YARN_HOME: set it to the folder that holds bin/yarn where the nodes run")
	}
	env["HADOOP_CONF_DIR"] = cmp.Or(given["HADOOP_CONF_DIR"], given["YARN_CONF_DIR"], env["HADOOP_CONF_DIR"],
		filepath.Join(env["YARN_HOME"], "etc", "hadoop"))
	// Containers inherit these, and run in other folders.
	for name, value := range env {
		isPath := strings.HasSuffix(name, "_HOME") || strings.HasSuffix(name, "_CONF_DIR")
		if isPath && value != "" && !filepath.IsAbs(value) {
			env[name] = filepath.Join(options.Sandbox, value)
		}
	}
	env.followLayout(given)
	if _, err := exec.LookPath(env.yarn()); err != nil {
		return nil, fmt.Errorf("%w: install Hadoop on this machine or in its image, or correct yarnEnvironment's YARN_HOME", err)
	}

	// Mesos switches the user, but leaves USER as it was or unset.
	if u, err := user.Current(); err == nil {
		env["USER"] = u.Username
	}
	// With these set, Hadoop would skip the env scripts.
	delete(env, "HADOOP_ENV_PROCESSED")
	delete(env, "HADOOP_YARN_ENV_PROCESSED")
	delete(env, "HADOOP_MAPRED_ENV_PROCESSED")
	env["HADOOP_LOG_DIR"] = filepath.Join(options.Sandbox, logDir)
	return env, nil
}

// homeInPath returns the Hadoop whose bin/yarn is in PATH, or "". Apache's image names its own in no other way.
func homeInPath() string {
	yarn, err := exec.LookPath("yarn")
	if err == nil {
		yarn, err = filepath.EvalSymlinks(yarn)
	}
	if home, found := strings.CutSuffix(yarn, "/bin/yarn"); err == nil && found {
		if layout, ok := distro.Find(home); ok && layout.Whole() {
			return home
		}
	}
	return ""
}

// followLayout does what the /usr/bin/yarn of Hadoop's packages does before it runs bin/yarn.
func (env environment) followLayout(given map[string]string) {
	home, ok := distro.Find(env["YARN_HOME"])
	_, err := os.Stat(env.yarn())
	if isWrapper := err == nil && home.Yarn != filepath.Clean(env["YARN_HOME"]); !ok || isWrapper {
		return
	}
	env["YARN_HOME"] = home.Yarn
	if home.Libexec != "" {
		env["HADOOP_LIBEXEC_DIR"] = cmp.Or(given["HADOOP_LIBEXEC_DIR"], home.Libexec)
		env["HADOOP_HOME"] = cmp.Or(given["HADOOP_HOME"], filepath.Dir(home.Libexec))
		// The env scripts of CDH go by this, and without it miss MapReduce in a parcel.
		env["CDH_MR2_HOME"] = cmp.Or(env["CDH_MR2_HOME"], filepath.Join(home.Yarn, "..", "hadoop-mapreduce"))
	}
}

func (env environment) yarn() string { return filepath.Join(env["YARN_HOME"], "bin", "yarn") }

// variables returns what ${...} will mean to the NM, as far as that is known
// before the site's scripts have run.
func (env environment) variables(config *site.Config) map[string]string {
	variables := map[string]string{
		"yarn.log.dir":    env["HADOOP_LOG_DIR"],
		"hadoop.log.dir":  env["HADOOP_LOG_DIR"],
		"yarn.home.dir":   env["YARN_HOME"],
		"hadoop.home.dir": cmp.Or(env["HADOOP_HOME"], env["YARN_HOME"]),
	}
	if _, ok := config.Lookup("hadoop.tmp.dir"); !ok {
		variables["hadoop.tmp.dir"] = "/tmp/hadoop-${user.name}" // That is Hadoop's default.
	}
	for name, value := range env {
		variables["env."+name] = value
	}
	return variables
}

// redirect points Hadoop to confDir, and gives env.sh there its values.
func (env environment) redirect(confDir, jvmOptions string, memoryMB int64) {
	env["HADOOP_CONF_DIR"] = confDir
	env["YARN_CONF_DIR"] = confDir
	env["BOBBIN_CONF_DIR"] = confDir
	env["BOBBIN_LOG_DIR"] = env["HADOOP_LOG_DIR"]
	// The last of two like options wins.
	env["BOBBIN_JVM_OPTIONS"] = strings.Join([]string{
		"-Dyarn.log.dir=" + env["HADOOP_LOG_DIR"], consoleOptions, jvmOptions, memoryOptions(memoryMB),
	}, " ")
}

const consoleOptions = "-Dlog4j.configuration=" + log4jFile + " -Dhadoop.root.logger=INFO,console"

// memoryOptions fit the JVM into totalMB, since an OOM of the cgroup would take
// every container with it. The initial and young sizes are set only because the
// site's may exceed the new heap.
func memoryOptions(totalMB int64) string {
	heap, direct := task.SplitJVM(totalMB)
	return fmt.Sprintf("-Xms32m -Xmx%dm -XX:NewSize=8m -XX:MaxNewSize=%dm -XX:MaxDirectMemorySize=%dm -XX:ReservedCodeCacheSize=48m",
		heap, heap/3, direct)
}

func (env environment) list() []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}
