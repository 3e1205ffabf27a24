package doctor

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/hadoop/anchorsite"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	schedulingWait = "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms"
	// anchorIs is for those who have not met the word.
	anchorIs = "two nodes without a NodeManager that stand for what the cluster could still grant"
)

func (s *survey) checkAnchor(v *verdict, hadoop settings) {
	if hadoop.waitsForEver() && hadoop.recoversWork() {
		v.fault("%s is huge and recovery is on, so after a restart the ResourceManager allocates nothing for that long", schedulingWait).
			fix(atRM).set(schedulingWait, "10000")
	}
	if !s.config.Anchor {
		s.checkWithoutAnchor(v, hadoop)
		return
	}
	// Both have been read once already, so neither can fail.
	running, _ := anchorsite.Hazards(hadoop.Config, s.rm.version)
	written, _ := anchorsite.Hazards(s.files.value.Config, s.rm.version)
	for _, h := range running {
		v.fault("%s (the anchor is %s)", h.Cause, anchorIs).
			fix("set this at the ResourceManager and in %s, and restart it; or do without, with `anchor: off`", s.files.value.Origin(h.Property)).set(h.Property, h.Safe)
	}
	for _, h := range written {
		if !slices.ContainsFunc(running, func(r anchorsite.Hazard) bool { return r.Property == h.Property }) {
			v.fault("the scheduler goes by its files, and would refuse to start: there %s", h.Cause).
				fix("in %s set this", s.files.value.Origin(h.Property)).set(h.Property, h.Safe)
		}
	}
	v.pass("the settings are safe for the anchor, which is %s", anchorIs)
}

// waitsForEver reports whether the RM keeps its configured maximum allocation, whatever its nodes.
func (h settings) waitsForEver() bool {
	return h.number(schedulingWait, 0) >= float64(24*time.Hour/time.Millisecond)
}

func (h settings) recoversWork() bool {
	return h.Bool(recovery, false) && h.Bool("yarn.resourcemanager.work-preserving-recovery.enabled", true)
}

// fixedSizes returns, in YARN's units, those of the nodes that have one without a lease.
func (s *survey) fixedSizes() []resource.Amount {
	sizes := s.staticSizes()
	for name, p := range s.config.Profiles {
		if s.config.NMInstances[name] > 0 || s.config.Autoscale.Profile == name && s.config.Autoscale.Min > 0 {
			sizes = append(sizes, resource.Of(float64(p.CPU), p.Mem))
		}
	}
	return only(sizes, func(size resource.Amount) bool { return !size.IsZero() })
}

func (s *survey) checkWithoutAnchor(v *verdict, hadoop settings) {
	largest, _ := yarnproto.MaximumContainer(hadoop.Config) // checkLargest reports the error.
	want, sizes := resource.FromYARN(largest), s.fixedSizes()
	const fix = "set `anchor: auto`, or add to nmInstances a profile of {cpu: %d, mem: %d}"
	switch {
	case hadoop.waitsForEver():
		v.pass("it is off, and %s keeps the maximum allocation up", schedulingWait)
	case len(sizes) == 0:
		v.fault("it is off and no node has a fixed size, so YARN would refuse every job as too large").fix(fix, largest.VCores, largest.MemoryMB)
	case !largestOf(sizes, want).Covers(want):
		v.warn("it is off, so YARN refuses containers above its largest fixed node, of %v, though the site allows %v",
			yarnproto.Resource(largestOf(sizes, want).YARN()), largest).fix(fix, largest.VCores, largest.MemoryMB)
	default:
		v.pass("it is off, and a node of a fixed size keeps the maximum allocation up")
	}
}
