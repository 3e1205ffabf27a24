package conf

import (
	"regexp"
	"strings"
)

const (
	hidden = "***"
	// secretName is a part of a name that suggests a secret.
	secretName = `(?i:passw|passphrase|secret|token|key|credential)`
	// shellWord is one argument, however it is quoted.
	shellWord = `(?:"[^"]*"|'[^']*'|\\.|\S)+`
)

var (
	isSecret = regexp.MustCompile(secretName).MatchString
	// secretOption is NAME=value, as after -D, with or without quotes around it all, or --name value.
	secretOption = regexp.MustCompile(strings.NewReplacer("NAME", `[\w.-]*`+secretName+`[\w.-]*`, "WORD", shellWord).Replace(
		`("NAME=)[^"]*(")|('NAME=)[^']*(')|(NAME=|--NAME +)WORD`))
	urlUser  = regexp.MustCompile(`(\w://)(?:[^\s/]*|[^\s/:]*:\S*)@`)
	urlQuery = regexp.MustCompile(`(\w://[^\s?]*\?)[^\s"']+`)
)

// Redacted returns a copy that is fit to be shown: "***" stands for the values of
// variables, Docker parameters and options whose names suggest a secret, and for
// the credentials and queries of URLs. The copy shares with c what it leaves as it is.
func (c *Config) Redacted() *Config {
	r := *c
	r.Executors = mapValues(c.Executors, func(_ string, e Executor) Executor { return e.redacted() })
	r.Services = mapValues(c.Services, func(_ string, s Service) Service {
		s.Command, s.JVMOpts = redact(s.Command), redact(s.JVMOpts)
		s.HealthCheck.Command = redact(s.HealthCheck.Command)
		if path, _, hasQuery := strings.Cut(s.HealthCheck.Path, "?"); hasQuery {
			s.HealthCheck.Path = path + "?" + hidden
		}
		return s
	})
	r.Estimators = mapValues(c.Estimators, func(_ string, e Estimator) Estimator {
		e.Command = redactArguments(e.Command)
		return e
	})
	return &r
}

func (e Executor) redacted() Executor {
	e.YarnEnvironment = mapValues(e.YarnEnvironment, redactNamed)
	e.NodeManager.JVMOpts = redact(e.NodeManager.JVMOpts)
	for _, url := range []*string{&e.Binary, &e.NodeManagerURI, &e.ConfigURI, &e.JVMURI} {
		*url = redactURLs(*url)
	}
	e.Archives = mapItems(e.Archives, redactURLs)
	if e.Container != nil {
		container := *e.Container
		container.Parameters = mapItems(container.Parameters, func(p Parameter) Parameter {
			return Parameter{p.Key, redactNamed(p.Key, redactArgument(p.Value))}
		})
		e.Container = &container
	}
	return e
}

func redactArguments(arguments []string) []string {
	previous := ""
	return mapItems(arguments, func(argument string) string {
		option := previous
		previous = argument
		if strings.HasPrefix(option, "-") && !strings.Contains(option, "=") && isSecret(option) {
			return hidden
		}
		return redactArgument(argument)
	})
}

// redactArgument knows that the value in NAME=value runs to the end, spaces and all.
func redactArgument(text string) string {
	if name, _, ok := strings.Cut(text, "="); ok && propertyName.MatchString(name) && isSecret(name) {
		return name + "=" + hidden
	}
	return redact(text)
}

func redactNamed(name, text string) string {
	if isSecret(name) {
		return hidden
	}
	return redact(text)
}

// redact takes a text that a shell would split.
func redact(text string) string {
	return secretOption.ReplaceAllString(redactURLs(text), "${1}${3}${5}"+hidden+"${2}${4}")
}

func redactURLs(text string) string {
	return urlQuery.ReplaceAllString(urlUser.ReplaceAllString(text, "${1}"+hidden+"@"), "${1}"+hidden)
}
