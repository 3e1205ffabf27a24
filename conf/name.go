package conf

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// A name becomes part of folder names, URLs and task IDs, whose parts dots separate.
var usableName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,63}$`)

// named returns the entries of a mapping whose keys are the file's own names.
func (v value) named() []value {
	entries, _ := v.entries()
	for _, entry := range entries {
		if !usableName.MatchString(entry.name) {
			entry.fault(`is not a usable name: use up to 64 letters, digits, "-" and "_", and start with a letter or a digit`)
		}
	}
	return entries
}

// nameIn reads a reference to one of the defined.
func nameIn[T any](kind string, defined map[string]T) parser[string] {
	return func(text string) (string, error) {
		if _, ok := defined[text]; !ok && len(defined) > 0 { // that there is none is a fault of its own
			return "", fmt.Errorf("names no %s%s", kind, suggest(text, slices.Sorted(maps.Keys(defined))))
		}
		return text, nil
	}
}
