package secret

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
)

// harmless values would be hidden all over a log: the short, the switches, and the paths of files
// such as a keytab.
var harmless = regexp.MustCompile(`^(.{0,3}|(?i:true|false)|(/[\w.-]+){2,}\.\w+)$`).MatchString

// Join makes one list of several, each in any order.
func Join(lists ...Values) Values {
	all := slices.DeleteFunc(slices.Concat(lists...), harmless)
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(all)
}

// Read returns a part of a file, with a star for each byte of a secret. It reads beyond
// both ends of the part, since either may cut a secret in two.
func (v Values) Read(offset int64, length int, read func(offset int64, length int) ([]byte, error)) ([]byte, error) {
	if len(v) == 0 || length == 0 {
		return read(offset, length)
	}
	margin := len(v[0])
	before := int(min(offset, int64(margin)))
	data, err := read(offset-int64(before), before+length+margin)
	for _, value := range v {
		data = bytes.ReplaceAll(data, []byte(value), bytes.Repeat([]byte("*"), len(value)))
	}
	return data[min(before, len(data)):min(before+length, len(data))], err
}
