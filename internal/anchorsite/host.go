package anchorsite

import (
	"hash/fnv"
	"net/netip"
)

// Host returns the address of a framework's anchor, which an include file must list.
func Host(framework string) string {
	hash := fnv.New32a()
	hash.Write([]byte(framework))
	sum := hash.Sum(nil)
	return netip.AddrFrom4([4]byte{127, 128 | sum[1], sum[2], 1 + sum[3]%254}).String()
}
