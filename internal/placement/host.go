// Package placement decides which hosts suit a node.
package placement

import (
	"net/netip"
	"strings"
)

// Host is an agent as constraints see it.
type Host struct {
	Name string `json:"name"`
	// Attributes has lower-case names. An attribute matches if one of its values does.
	Attributes map[string][]string `json:"attributes,omitempty"`
}

// Key is the same for all agents on one host.
func (h Host) Key() string { return strings.ToLower(h.Name) }

// Is reports whether two names are of one host. Mesos and YARN often differ in whether
// they add the domain.
func (h Host) Is(other Host) bool {
	short, long := h.Key(), other.Key()
	if len(short) > len(long) {
		short, long = long, short
	}
	_, notAddress := netip.ParseAddr(long)
	return short == long || notAddress != nil && strings.HasPrefix(long, short+".")
}
