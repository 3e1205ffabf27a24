package doctor

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	maxMemory = "yarn.scheduler.maximum-allocation-mb"
	maxVCores = "yarn.scheduler.maximum-allocation-vcores"
	minMemory = "yarn.scheduler.minimum-allocation-mb"
	minVCores = "yarn.scheduler.minimum-allocation-vcores"
)

// reach returns, in YARN's units, the size to which each possible node could grow.
func (s *survey) reach() (sizes []resource.Amount) {
	limit := func(size conf.Size) resource.Amount {
		return resource.Of(float64(cmp.Or(size.CPU, math.MaxInt32)), cmp.Or(size.Mem, math.MaxInt32))
	}
	leases := limit(s.config.Elastic.Max).Min(limit(s.config.Elastic.MaxPerNode))
	milliCPUPerVCore := resource.Of(s.config.CPUsPerVCore, 0).MilliCPU
	for name, profile := range s.config.Profiles {
		w := s.node(name)
		agents, unmet := s.sift(w)
		if unmet != nil {
			continue
		}
		for _, a := range agents {
			size := resource.Of(float64(profile.CPU), profile.Mem)
			if profile.Elastic {
				room := w.of(a)
				for _, b := range s.bounds(w) {
					room = room.Min(b.most)
				}
				spare := room.Sub(w.overhead).Sub(w.size)
				size = size.Add(leases.Min(resource.Of(float64(spare.MilliCPU/milliCPUPerVCore), spare.MemMB)))
			}
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// largestOf prefers a size that covers want, and then more memory.
func largestOf(sizes []resource.Amount, want resource.Amount) resource.Amount {
	return slices.MaxFunc(sizes, func(a, b resource.Amount) int {
		a, b = a.Min(want), b.Min(want)
		return cmp.Or(cmp.Compare(min(a.MilliCPU, 1), min(b.MilliCPU, 1)), cmp.Compare(a.MemMB, b.MemMB), cmp.Compare(a.MilliCPU, b.MilliCPU))
	})
}

func (s *survey) checkLargest(v *verdict, hadoop settings) {
	largest, errLargest := yarnproto.MaximumContainer(hadoop.Config)
	smallest, errSmallest := yarnproto.MinimumNode(hadoop.Config)
	if err := cmp.Or(errLargest, errSmallest); err != nil {
		v.fault("%v", err)
		return
	}
	sizes := s.reach()
	if len(sizes) == 0 {
		return // Other checks say why.
	}
	want := resource.FromYARN(largest)
	best := largestOf(append(sizes, s.staticSizes()...), want)
	room := yarnproto.Resource(best.YARN())
	switch {
	case !best.Covers(resource.FromYARN(smallest)) || room.VCores == 0:
		v.fault("no node could hold more than %v, and YARN's smallest container has %v", room, smallest).
			fix("add larger %ss, lower the overhead under nodemanager, or raise %selastic.max and elastic.maxPerNode", s.machine(), s.per("", "the pods' limits, the quota, "))
	case !best.Covers(want):
		// A site that has left the maximum alone has not said that it wants such containers.
		level, property := Note, hadoop.maximumProperties()
		if hadoop.chosen(property.memory) && room.MemoryMB < largest.MemoryMB || hadoop.chosen(property.vcores) && room.VCores < largest.VCores {
			level = Warning
		}
		v.add(level, "YARN allows containers of %v, and no node could hold more than %v: a larger request would wait for ever", largest, room).
			fix("to have YARN refuse it, %s", atRM).
			set(property.memory, strconv.FormatInt(min(room.MemoryMB, largest.MemoryMB), 10)).
			set(property.vcores, strconv.Itoa(int(min(room.VCores, largest.VCores))))
	default:
		v.pass("a node can hold the largest container, of %v", largest)
	}
}

// maximumProperties returns the names under which the site's maximum counts.
func (h settings) maximumProperties() (names struct{ memory, vcores string }) {
	pick := func(newer, older string) string {
		if h.chosen(newer) {
			return newer
		}
		return older
	}
	names.memory, names.vcores = pick(typedMaxMemory, maxMemory), pick(typedMaxVCores, maxVCores)
	return names
}

// These come before maxMemory and maxVCores.
const (
	typedMaxMemory = "yarn.resource-types.memory-mb.maximum-allocation"
	typedMaxVCores = "yarn.resource-types.vcores.maximum-allocation"
)
