package api

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/http"
	"slices"

	"github.com/bobbin-project/bobbin/internal/core"
)

const digestSize = 8

// A plan is what a dry run has shown, as far as its confirmation must keep to it. The
// client holds all of it, so it outlasts a restart or a takeover. It is no credential:
// whoever may send one may also send the request without it.
type plan struct {
	stakes []stake          // See stakesOf.
	digest [digestSize]byte // It covers the order's terms, and the nodes that it adds, removes and upgrades.
	chosen []int64          // These are the serials of the nodes that the core has picked, in ascending order.
}

// planOf leaves the stakes to its caller.
func planOf(c *core.Core, o order, change core.Change) (p plan) {
	hash := sha256.New()
	fmt.Fprintln(hash, o.terms, len(change.Added))
	if len(change.Added) > 0 { // They are all alike, and a reload may change what they are.
		like := change.Added[0]
		fmt.Fprintln(hash, like.Profile, c.Describe([]core.Node{like})[0].ExecutorName, c.Cost(like.Intent))
	}
	ids := func(nodes []core.Node) []string {
		return slices.Sorted(slices.Values(each(nodes, func(n core.Node) string { return n.ID })))
	}
	fmt.Fprintln(hash, ids(change.Removed))
	if len(change.Upgraded) > 0 {
		fmt.Fprintln(hash, ids(change.Upgraded))
	}
	p.digest = [digestSize]byte(hash.Sum(nil))

	if o.chooses && len(change.Removed) <= maxInstances { // More might not fit into a request.
		p.chosen = slices.Sorted(slices.Values(each(change.Removed, func(n core.Node) int64 { return n.Serial })))
	}
	return p
}

// String writes each serial as its distance from the one before, which mostly takes one byte.
func (p plan) String() string {
	data, last := binary.BigEndian.AppendUint16(nil, uint16(len(p.stakes))), int64(0)
	data = slices.Concat(data, p.digest[:], each(p.stakes, func(s stake) byte { return byte(s) }))
	for _, serial := range p.chosen {
		data, last = binary.AppendVarint(data, serial-last), serial
	}
	return base64.RawURLEncoding.EncodeToString(data)
}

func parsePlan(text string) (*plan, error) {
	foreign := refuse(http.StatusConflict, "plan", fmt.Sprintf("no dry run has given the plan %.40q", text), "take it whole from the answer to one")
	data, err := base64.RawURLEncoding.DecodeString(text)
	const head = 2 + digestSize
	if err != nil || len(data) < head || len(data) < head+int(binary.BigEndian.Uint16(data)) {
		return nil, foreign
	}
	stakes := data[head:][:binary.BigEndian.Uint16(data)]
	p, serial := &plan{stakes: each(stakes, func(b byte) stake { return stake(b) }), digest: [digestSize]byte(data[2:])}, int64(0)
	for data = data[head+len(stakes):]; len(data) > 0; {
		distance, size := binary.Varint(data)
		if size <= 0 {
			return nil, foreign
		}
		data, serial = data[size:], serial+distance
		p.chosen = append(p.chosen, serial)
	}
	return p, nil
}

// first returns the nodes to remove before any other. A nil plan has none.
func (p *plan) first() map[int64]bool {
	if p == nil {
		return nil
	}
	serials := make(map[int64]bool, len(p.chosen))
	for _, serial := range p.chosen {
		serials[serial] = true
	}
	return serials
}

// covers refuses a change that does something else than p, or has more at stake. A nil plan covers all.
func (p *plan) covers(now plan) error {
	if p == nil {
		return nil
	}
	if now.digest != p.digest || len(now.stakes) != len(p.stakes) {
		return stale("the request would now add or remove something else, or is not that of the dry run")
	}
	for i, stake := range now.stakes {
		if stake > p.stakes[i] {
			return stale(stakeWords[stake])
		}
	}
	return nil
}

func stale(cause string) error {
	return refuse(http.StatusConflict, "plan", "the plan no longer holds, so nothing was changed: "+cause, "look at a new dry run")
}
