// Package secret keeps the secrets among a task's settings out of what is said about it.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	// suggestive is a part of a name that suggests a secret.
	suggestive = `(?i:passw|passphrase|secret|token|key|credential)`
	// shortest spares values such as "1" and "on", which would be hidden all over a log.
	shortest = 4
)

var (
	isSecret = regexp.MustCompile(suggestive).MatchString
	// inText finds the value in NAME=value or --name value, and a URL's password.
	inText = regexp.MustCompile(`(?:` + suggestive + `[\w.-]*=|--[\w.-]*` + suggestive + `[\w.-]* +)(?:"([^"]*)"|'([^']*)'|([^\s"']+))|://[^\s/:]*:(\S+)@`)
)

// Suggests reports whether a word in text suggests a secret, or a URL there has a password.
func Suggests(text string) bool { return isSecret(text) || inText.MatchString(text) }

// Values are secrets, the longest first.
type Values []string

// In finds the secrets in an environment, and in options and commands.
func In(env map[string]string, texts ...string) Values {
	var found Values
	for name, value := range env {
		if isSecret(name) {
			found = append(found, value)
		}
		texts = append(texts, value)
	}
	for _, text := range texts {
		for _, match := range inText.FindAllStringSubmatch(text, -1) {
			found = append(found, cmp.Or(match[1:]...))
		}
	}
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(found, func(value string) bool { return len(value) < shortest })
}

// Hide returns text with "***" for each of the values.
func (v Values) Hide(text string) string {
	for _, value := range v {
		text = strings.ReplaceAll(text, value, "***")
	}
	return text
}
