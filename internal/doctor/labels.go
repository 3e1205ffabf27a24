package doctor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/conf"
)

const (
	labelsEnabled = "yarn.node-labels.enabled"
	labelsSource  = "yarn.node-labels.configuration-type"
)

// labelsOf returns the labels of some profiles in order, with "" for none.
func (s *survey) labelsOf(which func(conf.Profile) bool) (labels []string) {
	for _, profile := range s.config.Profiles {
		if which(profile) {
			labels = append(labels, profile.Label)
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

func (s *survey) checkLabels(v *verdict, hadoop settings) {
	labels := s.labelsOf(func(p conf.Profile) bool { return p.Label != "" })
	if len(labels) == 0 {
		return
	}
	if hadoop.fair() {
		v.warn("profiles name the labels %s, and the Fair scheduler ignores labels", some(labels)).fix("remove label from the profiles")
	}
	if !hadoop.Bool(labelsEnabled, false) {
		v.fault("profiles name the labels %s, and node labels are off", some(labels)).fix(atRM).set(labelsEnabled, "true")
	}
	if source := cmp.Or(hadoop.Get(labelsSource), "centralized"); source != "centralized" {
		v.fault("%s is %s, so Bobbin cannot label its nodes", labelsSource, source).fix(atRM).set(labelsSource, "centralized")
	}
	if s.rm.labels.err != nil {
		v.note("it is not checked whether the ResourceManager knows %s: it does not list its labels", some(labels))
		return
	}
	if unknown := only(labels, func(l string) bool { _, known := s.rm.labels.value[l]; return !known }); len(unknown) > 0 {
		v.fault("profiles name labels that the ResourceManager does not know: %s", some(unknown)).
			fix("run `yarn rmadmin -addToClusterNodeLabels %s`", strings.Join(unknown, ","))
	}
	v.pass("the ResourceManager knows %s", some(labels))
}
