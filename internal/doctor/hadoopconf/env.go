package hadoopconf

import (
	"cmp"
	"os"
	"regexp"
	"strings"
)

// assignment is NAME=word or NAME+=word at the start of a line, the word with its quotes.
var (
	assignment = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?(\w+)(\+?)=((?:` + piece.String() + `)*)`)
	piece      = regexp.MustCompile(`'[^']*'|"(?:[^"\\]|\\(?s:.))*"|(?:\$\{[^}]*\}|[^\s"';])+`)
)

// assign makes a script's assignments in env, without running it. So it takes those in
// every branch of an if, and leaves a command's output as it is written.
func assign(env map[string]string, script string) {
	for _, match := range assignment.FindAllStringSubmatch(script, -1) {
		name, value := match[1], piece.ReplaceAllStringFunc(match[3], func(text string) string { return expand(env, text) })
		if match[2] == "+" {
			value = env[name] + value
		}
		env[name] = value
	}
}

func expand(env map[string]string, text string) string {
	if quoted, ok := strings.CutPrefix(text, "'"); ok {
		return strings.TrimSuffix(quoted, "'")
	}
	text = strings.ReplaceAll(strings.Trim(text, `"`), "\\\n", "")
	return os.Expand(text, func(expression string) string {
		name, fallback, _ := strings.Cut(expression, ":-")
		return cmp.Or(env[name], strings.Trim(fallback, `"'`))
	})
}
