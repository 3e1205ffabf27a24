package site

import (
	"os"
	"os/user"
	"regexp"
	"strings"
)

// maxSubstitutions is where Hadoop gives up on a value.
const maxSubstitutions = 20

// reference matches the innermost ${...} first, so that names may be computed.
var reference = regexp.MustCompile(`\$\{([^}$ ]+)\}`)

func (c *Config) expand(written string) string {
	value := written
	for range maxSubstitutions {
		match := reference.FindStringSubmatch(value)
		if match == nil {
			return value
		}
		replacement, ok := c.variable(match[1])
		if !ok {
			return value
		}
		if strings.Contains(replacement, match[0]) {
			break
		}
		value = strings.Replace(value, match[0], replacement, 1)
	}
	return written
}

// variable prefers the process's environment and system properties to the files.
func (c *Config) variable(name string) (string, bool) {
	lookup := c.systemProperty
	if strings.HasPrefix(name, "env.") {
		lookup = c.environment
	}
	if value, ok := lookup(name); ok {
		return value, true
	}
	s, ok := c.settings[name]
	return s.value, ok
}

// environment resolves env.X, env.X-default and env.X:-default as a shell would.
func (c *Config) environment(expression string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(expression, "-")
	emptyIsUnset := false
	if hasFallback {
		name, emptyIsUnset = strings.CutSuffix(name, ":")
	}
	value, ok := c.variables[name]
	if !ok {
		value, ok = os.LookupEnv(strings.TrimPrefix(name, "env."))
	}
	if !ok || (emptyIsUnset && value == "") {
		return fallback, hasFallback
	}
	return value, true
}

func (c *Config) systemProperty(name string) (string, bool) {
	if value, ok := c.variables[name]; ok {
		return value, true
	}
	switch name {
	case "user.name":
		if u, err := user.Current(); err == nil {
			return u.Username, true
		}
	case "user.home":
		if u, err := user.Current(); err == nil {
			return u.HomeDir, true
		}
	}
	return "", false
}
