package conf

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML returns the configuration with every default spelt out. [Load] reads it
// back to the same value.
func (c *Config) YAML() ([]byte, error) { return c.write(nil) }

// Explain loads a file as [LoadWith] does. It returns the effective configuration as YAML,
// without secrets, and with a comment beside each value that says where it came from.
func Explain(path string, set []string) (text []byte, warnings []Fault, err error) {
	var origins map[string]string
	c, warnings, err := loadAndAmend(path, set, func(_ *Config, root value, _ map[string]value) { origins = root.file.origins })
	if err != nil {
		return nil, warnings, err
	}
	text, err = c.Redacted().write(origins)
	return text, warnings, err
}

func (c *Config) write(origins map[string]string) ([]byte, error) {
	var document yaml.Node
	if err := document.Encode(c.keys(new(c.Executors[DefaultExecutor])).on(c).values()); err != nil {
		return nil, err
	}
	if origins != nil {
		annotate(&document, "", origins)
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&document), encoder.Close())
	return out.Bytes(), err
}

// annotate puts its origin beside each value of a mapping. A list counts as one value.
func annotate(mapping *yaml.Node, parent string, origins map[string]string) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		path := join(parent, pair[0].Value)
		origin, given := origins[path]
		switch {
		case pair[1].Kind == yaml.MappingNode && len(pair[1].Content) > 0:
			annotate(pair[1], path, origins)
			continue
		case given:
		case strings.HasPrefix(path, "executors.") && !replaced(path, origins):
			origin = "inherited"
		default:
			origin = "default"
		}
		// The library drops the comment of a list with several lines, unless it is the key's.
		pair[1-min(1, len(pair[1].Content))].LineComment = origin
	}
}

// replaced reports whether the path lies in a named executor's own containerInfo, which inherits nothing.
func replaced(path string, origins map[string]string) bool {
	executor, _, within := strings.Cut(path, ".containerInfo.")
	return within && origins[executor+".containerInfo"] != ""
}

// origin says where a value stands, for a reader who knows which file is meant.
func (v value) origin() string {
	if v.source != "" {
		return v.source
	}
	return fmt.Sprint("line ", v.line)
}
