// Package placement decides which hosts suit a node.
package placement

import (
	"net/netip"
	"slices"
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
	domain, begins := strings.CutPrefix(long, short)
	if !begins || domain == "" {
		return begins
	}
	_, notAddress := netip.ParseAddr(long)
	return domain[0] == '.' && notAddress != nil
}

// Hosts is a set in which a host is found under any of its names.
type Hosts map[string][]Host // by the first label

// Add puts a host into the set.
func (hs Hosts) Add(h Host) { hs[h.label()] = append(hs[h.label()], h) }

// Has reports whether h [Host.Is] one of the set.
func (hs Hosts) Has(h Host) bool { return len(hs) > 0 && slices.ContainsFunc(hs[h.label()], h.Is) }

// label is what all names of a host have in common.
func (h Host) label() string {
	label, _, _ := strings.Cut(h.Key(), ".")
	return label
}
