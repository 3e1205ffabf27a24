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
	// clear, if set, is called for a value that is empty on purpose: "", [] or {}.
	clear func()
	// obsolete keeps the key out of the advice for an unknown one.
	obsolete bool
}

// later is a key whose meaning depends on others: section.read only returns its value.
var later = key{reader: func(value) {}}

// others, in a section, takes the unknown keys that resemble no known one.
const others = "*"

// to returns a key that parses its value into field.
func to[T any](field *T, parse parser[T]) key {
	return key{reader: func(v value) {
		if parsed, ok := parse.read(v); ok {
			*field = parsed
		}
	}}
}

// each returns a key that parses a list, or one value, into field.
func each[T any](field *[]T, read func(value) T) key {
	return key{reader: func(v value) {
		*field = nil
		for _, item := range v.items() {
			*field = append(*field, read(item))
		}
	}}
}

// clearing returns k, which may now also undo the value that field has inherited.
func clearing[T any](field *T, k key) key {
	k.clear = func() { *field = *new(T) }
	return k
}

func (k key) required(example string) key {
	k.example = example
	return k
}

// ignored returns a key of Myriad's that does not matter here.
func ignored(why string) key {
	return key{obsolete: true, reader: func(v value) { v.warn("is ignored: %s", why) }}
}

// refused returns a key of Myriad's that it would be wrong to ignore.
func refused(why string) key {
	return key{obsolete: true, reader: func(v value) { v.fault("is set, but %s", why) }}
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
		case v.file.swamped():
			return written
		case strings.HasPrefix(entry.name, "x-"): // a home for anchors, as in Compose files
		case !known:
			meant[s.reject(entry)] = true
		case entry.blank():
			if k.clear != nil && !isNull(entry.node) {
				k.clear()
			}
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
	homes := homesOf(v)
	if meant = nearest(v.name, s.names()); s[meant].obsolete && !isSlip(v.name, meant) {
		meant = nearest(v.name, s.current().names())
	}
	switch {
	case strings.Contains(v.name, ".") && slices.Contains(outline().paths(""), v.path):
		v.fault("is written with dots: put each part on a line of its own, indented under the last")
	case isSlip(v.name, meant), v.name == "mem" && meant == "jvmMaxMemoryMB":
		// A profile's "cpus" and the "mem" of a JVM are not misplaced, although they are keys elsewhere.
		v.fault("is not a known key (did you mean %q?)", meant)
	case len(homes) > 0:
		v.fault("is in the wrong place: indent it to stand %s", strings.Join(homes, " or "))
		return ""
	case meant != "":
		v.fault("is not a known key (did you mean %q?)", meant)
	case v.node.Anchor != "":
		v.fault(`is not a known key: if it only holds an anchor, start its name with "x-"`)
	case s[others].reader != nil:
		s[others].reader(v)
	case v.path == v.name:
		v.fault("is not a known key: remove it, or find the right one in docs/configuration.md")
	default:
		v.fault("is not a known key: use one of %s", strings.Join(s.current().names(), ", "))
	}
	return meant
}

func (s section) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool { return name == others })
}

// current returns s without its obsolete keys, at any depth.
func (s section) current() section {
	current := section{}
	for name, k := range s {
		if !k.obsolete {
			k.keys = k.keys.current()
			current[name] = k
		}
	}
	return current
}

// paths returns the full name of each key in or below s.
func (s section) paths(prefix string) (paths []string) {
	for _, name := range s.names() {
		paths = append(paths, join(prefix, name))
		paths = append(paths, s[name].keys.paths(join(prefix, name))...)
	}
	return paths
}

// homesOf says where a key of v's name is known: in v's own part of the file if it
// is there, and else in the places nearest the top.
func homesOf(v value) (homes []string) {
	paths := slices.DeleteFunc(outline().current().paths(""), func(path string) bool {
		return path != v.name && !strings.HasSuffix(path, "."+v.name)
	})
	part, _, _ := strings.Cut(v.path, ".")
	distance := func(path string) int {
		if strings.HasPrefix(path, part+".") {
			return -1
		}
		return strings.Count(path, ".")
	}
	slices.SortStableFunc(paths, func(a, b string) int { return distance(a) - distance(b) })
	for _, path := range paths {
		switch {
		case distance(path) > distance(paths[0]):
		case path == v.name:
			homes = append(homes, "at the top level")
		default:
			homes = append(homes, "under "+strings.TrimSuffix(path, "."+v.name))
		}
	}
	return homes
}

// nearest returns the candidate that name is most likely a slip for, or "".
func nearest(name string, candidates []string) (best string) {
	name = strings.ToLower(name[:min(len(name), 100)]) // which bounds the work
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
