package conf

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A section is a mapping whose keys are fixed.
type section map[string]key

// A key has either a reader, which never sees a blank value, or keys of its own.
type key struct {
	reader func(value)
	keys   section
	// example makes the key required, and is shown when it is missing.
	example string
}

// to returns a key that parses its value into field.
func to[T any](field *T, parse parser[T]) key {
	return key{reader: func(v value) {
		if parsed, ok := parse.read(v); ok {
			*field = parsed
		}
	}}
}

func (k key) required(example string) key {
	k.example = example
	return k
}

// ignored returns a key of Myriad's that does not matter here.
func ignored(why string) key {
	return key{reader: func(v value) { v.warn("is ignored: %s", why) }}
}

// unsupported returns a key that it would be wrong to ignore.
func unsupported(what, fix string) key {
	return key{reader: func(v value) { v.fault("is set, but Bobbin does not support %s: %s", what, fix) }}
}

// read reads the mapping v, and returns the values of the known keys in or below
// it, by their paths from v.
func (s section) read(v value) map[string]value {
	entries, ok := v.entries()
	if !ok {
		return nil
	}
	written := map[string]value{}
	meant := map[string]bool{} // a misspelt key is one fault, not two
	for _, entry := range entries {
		k, known := s[entry.name]
		switch {
		case strings.HasPrefix(entry.name, "x-"): // a home for anchors, as in Compose files
		case !known:
			meant[s.reject(entry)] = true
		case entry.blank():
		case k.keys != nil:
			for path, below := range k.keys.read(entry) {
				written[join(entry.name, path)] = below
			}
		default:
			written[entry.name] = entry
			k.reader(entry)
		}
	}
	for _, name := range s.names() {
		if example := s[name].example; example != "" && written[name].blank() && !meant[name] {
			v.fault("lacks %s, which is required: add a line such as `%[1]s: %s`", name, example)
		}
	}
	return written
}

// reject records an unknown key, and returns the key of s that it may stand for.
func (s section) reject(v value) (meant string) {
	homes := homesOf(v.name)
	switch meant = nearest(v.name, s.names()); {
	case strings.Contains(v.name, ".") && slices.Contains(everyPath(), v.path):
		v.fault("is written with dots: put each part on a line of its own, indented under the last")
	case len(homes) > 0 && !isSlip(v.name, meant): // a profile's "cpus" is a slip for cpu
		v.fault("is in the wrong place: indent it to stand %s", strings.Join(homes, " or "))
		return ""
	case meant != "":
		v.fault("is not a known key (did you mean %q?)", meant)
	case v.node.Anchor != "":
		v.fault(`is not a known key: if it only holds an anchor, start its name with "x-"`)
	case v.path == v.name:
		v.fault("is not a known key: remove it, or find the right one in docs/configuration.md")
	default:
		v.fault("is not a known key: use one of %s", strings.Join(s.names(), ", "))
	}
	return meant
}

func (s section) names() []string { return slices.Sorted(maps.Keys(s)) }

// paths returns the full name of each key in or below s.
func (s section) paths(prefix string) (paths []string) {
	for _, name := range s.names() {
		paths = append(paths, join(prefix, name))
		paths = append(paths, s[name].keys.paths(join(prefix, name))...)
	}
	return paths
}

// homesOf says where a key of this name is known.
func homesOf(name string) (homes []string) {
	for _, path := range everyPath() {
		if path == name {
			homes = append(homes, "at the top level")
		} else if parent, ok := strings.CutSuffix(path, "."+name); ok {
			homes = append(homes, "under "+parent)
		}
	}
	return homes
}

// nearest returns the candidate that name is most likely a slip for, or "".
func nearest(name string, candidates []string) (best string) {
	name = strings.ToLower(name)
	limit := max(2, len(name)/3) + 1
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if len(name) >= 3 && (strings.Contains(lower, name) || strings.HasPrefix(name, lower)) {
			distance = min(distance, 2) // "memory" for mem, "role" for frameworkRole
		}
		if distance < limit {
			best, limit = candidate, distance
		}
	}
	return best
}

// isSlip reports whether name is meant but for one letter, or for case.
func isSlip(name, meant string) bool {
	return meant != "" && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(meant)) <= 1
}

// suggest ends a sentence about a name that is not among the candidates.
func suggest(name string, candidates []string) string {
	if meant := nearest(name, candidates); meant != "" {
		return fmt.Sprintf(" (did you mean %q?)", meant)
	}
	return ": use one of " + printable(strings.Join(candidates, ", "))
}
