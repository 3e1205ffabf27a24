// Package fields lets a test notice that a struct has gained a field.
package fields

import (
	"reflect"
	"strings"
)

// Of returns the names of a struct's fields, with spaces between them.
func Of[Struct any]() string {
	var names []string
	for field := range reflect.TypeFor[Struct]().Fields() {
		names = append(names, field.Name)
	}
	return strings.Join(names, " ")
}
