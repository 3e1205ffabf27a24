package anchor

import (
	"hash/fnv"
	"net/netip"
)

// No NodeManager has one of these ports: they are below any that it may bind.
const (
	largePort = 1 + iota
	balancePort
	sparePort
)

// hosts holds every anchor. The RM resolves a node's host at every heartbeat, which
// for an address needs no DNS; and a loopback address leads to no other machine.
var hosts = netip.MustParsePrefix("127.128.0.0/9")

// host returns the one of hosts that is a framework's.
func host(framework string) string {
	hash := fnv.New32a()
	hash.Write([]byte(framework))
	sum := hash.Sum(nil)
	return netip.AddrFrom4([4]byte{127, 128 | sum[1], sum[2], 1 + sum[3]%254}).String()
}

// Is reports whether the node at host:port belongs to an anchor, of any framework.
func Is(address string) bool {
	node, err := netip.ParseAddrPort(address)
	return err == nil && hosts.Contains(node.Addr()) && largePort <= node.Port() && node.Port() <= sparePort
}
