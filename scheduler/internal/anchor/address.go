package anchor

import (
	"net/netip"

	"github.com/bobbin-project/bobbin/internal/hadoop/anchorsite"
)

// No NodeManager has one of these ports: they are below any that it may bind.
const (
	largePort = 1 + iota
	balancePort
	sparePort
	firstLabelPort
	lastLabelPort = 1023
)

// Is reports whether the node at host:port belongs to an anchor, of any framework.
func Is(address string) bool {
	node, err := netip.ParseAddrPort(address)
	return err == nil && anchorsite.Hosts.Contains(node.Addr()) && largePort <= node.Port() && node.Port() <= lastLabelPort
}
