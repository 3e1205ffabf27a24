package secret

import (
	"bytes"
	"strings"
)

// IsKeytab goes by a file's name and its first two bytes. It knows both versions of the format, which begin with 5.
func IsKeytab(name string, head []byte) bool {
	return strings.HasSuffix(name, ".keytab") || bytes.HasPrefix(head, []byte{5, 1}) || bytes.HasPrefix(head, []byte{5, 2})
}
