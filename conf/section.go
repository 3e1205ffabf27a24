package conf

import (
	"maps"
	"slices"
	"strings"
)

// A section is a mapping whose keys are fixed.
type section map[string]key

// A key is one row of a section. It has either a reader, which never sees a blank value, or keys of its own.
type key struct {
	reader func(value)
	keys   section
	// field is what is written for the key: a pointer to its place in the config, as a rule.
	// A key with neither a field nor keys is not written.
	field any
	// spelling, if it is not nil, is written in place of the field.
	spelling any
	// example makes the key required, and is shown when it is missing.
	example string
	// clear, if set, is called for a value that is empty on purpose: "", [] or {}.
	clear func()
	// compound is true of a key whose value is a mapping with names that the file chooses, or
	// a list of mappings. No flag or variable can set it.
	compound bool
	// obsolete keeps the key out of the advice for an unknown one.
	obsolete bool
	// These two are the faults for a key that only the other cluster manager knows. section.on
	// makes the one that applies the refusal, and the key is then not read.
	notOnKubernetes, notOnMesos, refusal string
	// alternative is what can take the place of a required key, or is empty.
	alternative string
}

// later returns a key whose meaning depends on others, so section.read only returns its value.
func later(field any) key { return key{reader: func(value) {}, field: field} }

// others, in a section, takes the unknown keys that resemble no known one.
const others = "*"

// to returns a key that parses its value into field.
func to[T any](field *T, parse parser[T]) key {
	return key{field: field, reader: func(v value) {
		if parsed, ok := parse.read(v); ok {
			*field = parsed
		}
	}}
}

// each returns a key that parses a list, or one value, into field.
func each[T any](field *[]T, read func(value) T) key {
	return key{field: field, reader: func(v value) {
		*field = nil
		for _, item := range v.items() {
			*field = append(*field, read(item))
		}
	}}
}

// list returns a key that reads a list of mappings, or one, into field. Each item starts as
// initial, and keys gives its table.
func list[T any](field *[]T, initial T, keys func(*T) section) key {
	k := each(field, func(v value) T {
		item := initial
		keys(&item).read(v)
		return item
	})
	k.spelling, k.compound = mapItems(*field, func(item T) map[string]any { return keys(&item).values() }), true
	return k
}

// named returns what to write for a mapping of names to sections.
func named[T any](all map[string]T, keys func(*T) section) map[string]map[string]any {
	return mapValues(all, func(_ string, one T) map[string]any { return keys(&one).values() })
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

// or returns k, whose fault for being missing also names the alternative.
func (k key) or(alternative string) key {
	k.alternative = ", or " + alternative
	return k
}

// spelt returns k, which is written as that in place of its field.
func (k key) spelt(spelling any) key {
	k.spelling = spelling
	return k
}

// unwrittenIf returns k, which is written as empty if its value could not be read back.
func (k key) emptyIf(unreadable bool) key {
	if unreadable {
		k.spelling = ""
	}
	return k
}

// asCompound returns k, which no flag or variable can set.
func (k key) asCompound() key {
	k.compound = true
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
	meant := map[string]bool{} // A misspelt key is one fault, not two.
	for _, entry := range entries {
		k, known := s[entry.name]
		switch {
		case v.file.swamped():
			return written
		case strings.HasPrefix(entry.name, "x-"): // Such a key is a home for anchors, as in Compose files.
		case !known:
			meant[s.reject(entry)] = true
		case entry.blank():
			if k.clear != nil && !isNull(entry.node) {
				k.clear()
			}
		case k.refusal != "":
			entry.fault("%s", k.refusal)
		case k.keys != nil:
			written[entry.name] = entry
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
			v.fault("lacks %s, which is required: add a line such as `%[1]s: %s`%s", name, example, s[name].alternative)
		}
	}
	return written
}

// values returns what to write for the section, in the form that the YAML library takes.
func (s section) values() map[string]any {
	values := map[string]any{}
	for name, k := range s {
		switch {
		case k.keys != nil:
			values[name] = k.keys.values()
		case k.spelling != nil:
			values[name] = k.spelling
		case k.field != nil:
			values[name] = k.field
		}
	}
	return values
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
