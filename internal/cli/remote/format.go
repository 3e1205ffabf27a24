package remote

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

func count[N int | int64 | float64](n N, noun string) string { return resource.Plural(n, noun) }

// size is empty for none, which leaves a table's eye to the rest.
func size(s apiv1.Size) string {
	if s == (apiv1.Size{}) {
		return ""
	}
	return withOther(count(s.CPU, "vcore")+", "+resource.Memory(s.Mem), s.CPU == 0 && s.Mem == 0, s.Other)
}

// withOther adds the other resource types to a text of cpus and memory, which it drops if that says nothing.
func withOther(basic string, none bool, other resource.Counts) string {
	var parts []string
	if !none || other.IsZero() {
		parts = append(parts, basic)
	}
	for name, n := range other.All() {
		parts = append(parts, fmt.Sprint(n, " ", name))
	}
	return strings.Join(parts, ", ")
}

func cost(c apiv1.Cost) string {
	return withOther(count(c.CPUs, "cpu")+", "+resource.Memory(c.Mem), false, c.Other)
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

var uuidTail = regexp.MustCompile(`(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// short cuts a task's UUID down to its first part, as the dashboard does.
func short(id string) string { return uuidTail.ReplaceAllString(id, "") }

// some names the first few of many.
func some(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// words joins those that are not empty.
func words(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(word string) bool { return word == "" }), ", ")
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func pairs[V int | string](values map[string]V) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		lines = append(lines, fmt.Sprintf("%s=%v", key, values[key]))
	}
	return lines
}

func each[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
