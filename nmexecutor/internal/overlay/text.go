package overlay

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Hadoop has no way to quote any of what is checked here. Its scripts pass options and
// paths through eval, the NM pastes its host, folders and environment into each
// container's script, and a ${...} in a property reads the environment.

// unsafeInPaths are what Hadoop takes for separators, or pastes unquoted into scripts.
const unsafeInPaths = " \t\n,:'\"`$\\;&|<>()"

var (
	plainName    = regexp.MustCompile(`^[\w.-]+$`)
	plainHost    = regexp.MustCompile(`^[\w.:-]*$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

	// evaluated are the variables that a shell reads a second time: Hadoop's own, and
	// the others of the default yarn.nodemanager.env-whitelist.
	evaluated = regexp.MustCompile(`^((HADOOP|YARN|MAPRED|HDFS)_.*|JAVA_HOME|(JAVA|LD)_LIBRARY_PATH|CLASSPATH_PREPEND_DISTCACHE|PATH|LANG|TZ)$`)
	// A password is for the JVM alone.
	password  = regexp.MustCompile(`_PASSWORD$`)
	shellCode = regexp.MustCompile("['\"`]|\\$[({[]")
)

// checkText refuses what would not stay text. It quotes no option and no variable's
// value, which may be secret.
func (options *Options) checkText() error {
	switch {
	case strings.ContainsAny(options.Sandbox, unsafeInPaths):
		return fmt.Errorf("the sandbox %q has one of %q in its path, which Hadoop cannot handle: change the agent's --work_dir", options.Sandbox, unsafeInPaths)
	case !plainHost.MatchString(options.Host):
		return fmt.Errorf("the agent's name %q is no host's name or address: change its --hostname", options.Host)
	case strings.Contains(options.JVMOptions, "'"):
		return errors.New("the JVM options have a ', after which Hadoop's scripts would run them as shell code: remove it")
	}
	for _, name := range slices.Sorted(maps.Keys(options.Properties)) {
		if value := options.Properties[name]; strings.Contains(value, "${") {
			return fmt.Errorf("the address %q of %q has a ${, which Hadoop would expand: change the --hostname of that service's agent", value, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(options.Env)) {
		if !variableName.MatchString(name) || strings.HasPrefix(name, "BOBBIN_") {
			return fmt.Errorf("yarnEnvironment cannot set %q: use letters, digits and _, and do not start with BOBBIN_", name)
		}
		if code := shellCode.FindString(options.Env[name]); code != "" && evaluated.MatchString(name) && !password.MatchString(name) {
			return fmt.Errorf("yarnEnvironment's %s has a %s, after which Hadoop's scripts may run it as shell code: remove it", name, code)
		}
	}
	return nil
}
