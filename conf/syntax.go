package conf

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parse returns the file's one document, or a Fault.
func parse(path string, data []byte) (*yaml.Node, error) {
	text := tidy(data)
	documents, err := decode(text)
	switch {
	case err != nil:
		number, line := locate(text, err)
		return nil, Fault{path, number, explain(line, err)}
	case len(documents) == 0:
		return nil, Fault{path, 1, "the file has no settings: it needs mesosMaster, hadoopConfDir, yarnEnvironment and profiles"}
	case len(documents) > 1:
		return nil, Fault{path, documents[1].Line, `a second YAML document starts here: remove the "---" above it`}
	}
	return documents[0], nil
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// The YAML library reads all of JSON but this escape.
	jsonEscapes = strings.NewReplacer(`\\`, `\\`, `\/`, `/`)
	// YAML refuses a tab even where it indents nothing.
	idleTabs = regexp.MustCompile(`(?m)^ *\t[ \t]*(#|$)`)
	// Text from a web page is spaced with no-break spaces, which YAML takes for letters.
	pastedSpaces = regexp.MustCompile(`(?m)(^|:)[ \x{a0}]+`)
)

// tidy undoes what editors do unseen. It keeps the numbers of lines. A byte that
// is not UTF-8 becomes U+FFFD, which does no harm in a comment.
func tidy(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if json.Valid(data) {
		return jsonEscapes.Replace(string(data))
	}
	text := idleTabs.ReplaceAllString(lineEnds.Replace(string(data)), "$1")
	return pastedSpaces.ReplaceAllStringFunc(text, func(s string) string { return strings.ReplaceAll(s, "\u00a0", " ") })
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
func locate(text string, err error) (number int, line string) {
	end := 0
	for line = range strings.Lines(text) {
		number++
		end += len(line)
		if _, got := decode(text[:end]); got != nil && got.Error() == err.Error() {
			break
		}
	}
	return number, strings.TrimRight(line, " \t\n")
}

var (
	libraryPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

	// slips are the usual causes of a syntax error. Each pattern captures the key.
	slips = []struct {
		line    *regexp.Regexp
		message string
	}{
		{regexp.MustCompile(`^ *\t\s*([\w.-]+)`), "%s is indented with a tab, which YAML forbids: use spaces"},
		{regexp.MustCompile(`([\w.]+):\s+\*\s*([#,}]|$)`), `%s is a bare *, which YAML takes for an alias: write "*" in quotes`},
		{regexp.MustCompile(`^\s*([\w.]+)\s*=`), `%[1]s is followed by "=", which is not YAML: write "%[1]s: value"`},
		{regexp.MustCompile(`^\s*([\w.]+):\S`), `%[1]s has no space after its colon: write "%[1]s: value"`},
	}
)

func explain(line string, err error) string {
	for _, slip := range slips {
		if match := slip.line.FindStringSubmatch(line); match != nil {
			return fmt.Sprintf(slip.message, printable(match[1]))
		}
	}
	return fmt.Sprintf("%.60q is not valid YAML (%s): check the indentation, quotes and brackets here and on the line above",
		strings.TrimSpace(line), libraryPrefix.ReplaceAllString(err.Error(), ""))
}
