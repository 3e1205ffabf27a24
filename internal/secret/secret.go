// Package secret keeps the secrets among a task's settings out of what is said about it.
package secret

import (
	"cmp"
	"regexp"
	"strings"
)

const (
	// suggestive is a part of a name that suggests a secret.
	suggestive = `(?i:passw|passphrase|secret|token|key|credential)`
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
			if end := strings.IndexAny(match[3], ";&|)"); end >= 0 { // where a shell would end it
				found = append(found, match[3][:end])
			}
		}
		found = append(found, InURLs(text)...)
	}
	return Join(found)
}

// Hide returns text with "***" for each of the values.
func (v Values) Hide(text string) string {
	for _, value := range v {
		text = strings.ReplaceAll(text, value, Hidden)
	}
	return text
}
