package conf

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bobbin-project/bobbin/internal/security/secret"
)

// parse returns the file's one document, or a Fault.
func parse(path string, data []byte) (*yaml.Node, error) {
	// A byte that is not UTF-8 becomes U+FFFD, which does no harm in a comment.
	text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	documents, err := decode(text)
	switch {
	case err != nil:
		lines := lineEnd.Split(text, -1)
		number, message := explain(lines[:locate(lines, err)], err)
		return nil, Fault{path, number, message}
	case len(documents) == 0:
		return nil, Fault{path, 1, "the file has no settings: it needs profiles, and either kubernetes or mesosMaster and yarnEnvironment"}
	case len(documents) > 1:
		return nil, Fault{path, documents[1].Line, `a second YAML document starts here: remove the "---" above it`}
	}
	return documents[0], nil
}

// decode returns the documents that are not empty.
func decode(text string) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; !isNull(root) {
			documents = append(documents, root)
		}
	}
}

// locate finds the first line by which the text fails with err. The library's
// own number is often that of the enclosing block, or missing.
func locate(lines []string, err error) (number int) {
	if len(lines) > 1 && lines[len(lines)-1] == "" { // Nothing follows the last line's end.
		lines = lines[:len(lines)-1]
	}
	return 1 + sort.Search(len(lines)-1, func(last int) bool {
		_, got := decode(strings.Join(lines[:last+1], "\n") + "\n")
		return got != nil && got.Error() == err.Error()
	})
}

// noBreakSpace goes on from the key that has one. Text from a web page is spaced with them.
const noBreakSpace = "has a no-break space (U+00A0), which YAML takes for a letter: replace each one in the file with a plain space"

var (
	lineEnd       = regexp.MustCompile(`\r\n?|\n`)
	libraryPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	anchorName    = regexp.MustCompile(`anchor '.*'`)
	keyed         = regexp.MustCompile(`^[^#]*:(\s|$)`)
	block         = regexp.MustCompile(`:\s+[|>]`)
	idleTab       = regexp.MustCompile(`^ *\t\s*(#|$)`)
	comment       = regexp.MustCompile(`^\s*#`)

	// slips are the usual causes of a syntax error. Each pattern captures the key.
	slips = []struct {
		line    *regexp.Regexp
		message string
	}{
		{regexp.MustCompile(`^ *\t\s*([\w.-]+)`), "%s is indented with a tab, which YAML forbids: use spaces"},
		{regexp.MustCompile(`^ *\x{a0}[ \x{a0}]*([^\s:]+)`), "%s " + noBreakSpace},
		{regexp.MustCompile(`([\w.-]+):\x{a0}`), "%s " + noBreakSpace},
		{regexp.MustCompile(`(cron):\s+[*@]`), `%s starts with a sign that YAML reserves: write it in quotes, as in "*/5 * * * *"`},
		{regexp.MustCompile(`^\s*(<!--|//|/\*)`), `%s starts no comment in YAML: start the line with "#"`},
		{regexp.MustCompile("^\\s*(```)"), "%s is Markdown, which was pasted with the text: remove this line and its twin at the end"},
		{regexp.MustCompile(`^(<{7}) `), "%s starts a merge conflict: keep one side of it, and remove the three marks"},
		{regexp.MustCompile(`([\w.]+):\s+\*\s*([#,}]|$)`), `%s is a bare *, which YAML takes for an alias: write "*" in quotes`},
		{regexp.MustCompile(`^\s*([\w.]+)\s*=`), `%[1]s is followed by "=", which is not YAML: write "%[1]s: value"`},
		{regexp.MustCompile(`^\s*([\w.]+):\S`), `%[1]s has no space after its colon: write "%[1]s: value"`},
	}
)

// explain says what is wrong in the last of lines, or in the one that leads up to it.
func explain(lines []string, err error) (number int, message string) {
	last := len(lines)
	switch line := lines[last-1]; {
	case idleTab.MatchString(line):
		return last, "this line starts with a tab, which cannot be read even before a comment or on an empty line: remove it"
	case strings.Contains(line, `\/`) && strings.Contains(err.Error(), "unknown escape"):
		return last, `the escape \/ cannot be read: write a plain /`
	}
	// YAML takes a line with no ": " for the start of a text, and fails only at the next key.
	first := last
	for first > 1 && !keyed.MatchString(lines[first-2]) {
		first--
	}
	if first > 1 && block.MatchString(lines[first-2]) {
		first = last // That text is meant as one.
	}
	for n := first; n <= last; n++ {
		for _, slip := range slips {
			if match := slip.line.FindStringSubmatch(lines[n-1]); match != nil && !comment.MatchString(lines[n-1]) {
				return n, fmt.Sprintf(slip.message, printable(match[1]))
			}
		}
	}
	if message := misaligned(lines); message != "" {
		return last, message
	}
	line, cause := secret.RedactYAML(lines[last-1]), libraryPrefix.ReplaceAllString(err.Error(), "")
	if line != lines[last-1] {
		cause = anchorName.ReplaceAllString(cause, "anchor") // It may be a password that starts with *.
	}
	return last, fmt.Sprintf("%.60q is not valid YAML (%s): check the indentation, quotes and brackets here and on the line above", strings.TrimSpace(line), cause)
}

var indentedKey = regexp.MustCompile(`^( *(?:- +)?)([\w.-]+):(\s|$)`)

// misaligned explains a last line whose key stands between two levels. The key that it
// should line up with may be far above.
func misaligned(lines []string) (message string) {
	last := indentedKey.FindStringSubmatch(lines[len(lines)-1])
	if last == nil {
		return ""
	}
	own, deeper := len(last[1]), math.MaxInt
	for i, line := range slices.Backward(lines[:len(lines)-1]) {
		switch above := indentedKey.FindStringSubmatch(line); {
		case above == nil || len(above[1]) >= deeper:
		case len(above[1]) == own:
			return ""
		case len(above[1]) < own:
			return message
		default:
			deeper = len(above[1])
			message = fmt.Sprintf("%s lines up with no key above it: to stand beside %s on line %d, indent it by %d spaces, not %d", last[2], above[2], i+1, deeper, own)
		}
	}
	return message
}
