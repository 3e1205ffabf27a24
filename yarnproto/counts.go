package yarnproto

import (
	"cmp"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

// Counts has a number for each resource type besides memory and vcores, in the unit that the
// site gives that type. It can be compared with ==, and its methods Get and All read it.
type Counts = resource.Counts

// NewSize returns a size for a registration or a resize. It names no unit, so Hadoop reads each
// count in that of its type.
func NewSize(size Resource, other Counts) *yarnpb.ResourceProto {
	whole := yarnpb.NewResource(size.MemoryMB, size.VCores)
	for name, n := range other.All() {
		whole.ResourceValueMap = append(whole.ResourceValueMap, &yarnpb.ResourceInformationProto{Key: &name, Value: &n})
	}
	return whole
}

// isOther reports whether a resource type is neither memory nor vcores.
func isOther(name string) bool { return name != "memory-mb" && name != "vcores" }

type capabilityJSON struct {
	resourceJSON
	ResourceInformations struct{ ResourceInformation list[amountJSON] } // It has every type that the site has.
}

type amountJSON struct {
	Name  string
	Value int64
}

// counts takes nil for nothing.
func (c *capabilityJSON) counts() (other Counts) {
	if c == nil {
		return other
	}
	for _, amount := range c.ResourceInformations.ResourceInformation {
		if isOther(amount.Name) {
			other = other.Add(resource.Count(amount.Name, amount.Value))
		}
	}
	return other
}

// types has 1 for each other type that the ResourceManager knows.
func (c *capabilityJSON) types() (known Counts) {
	for _, amount := range c.ResourceInformations.ResourceInformation {
		if isOther(amount.Name) {
			known = known.Add(resource.Count(amount.Name, 1))
		}
	}
	return known
}

func firstName(c Counts) string {
	for name := range c.All() {
		return name
	}
	return ""
}

func compareCounts(a, b Counts) int {
	if a == b {
		return 0
	}
	return cmp.Compare(a.String(), b.String())
}
