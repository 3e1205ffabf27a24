package doctor

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	masterShare = "maximum-am-resource-percent"
	userFactor  = "user-limit-factor"
	maxCapacity = "maximum-capacity"
)

// queuesBelow reads the queues from the settings, as the RM would show them.
func (h settings) queuesBelow(parent string, labels []string) (queues []yarnproto.Queue) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(h.List(capacity + parent + ".queues")))) {
		if strings.Contains(name, ".") { // Hadoop refuses it, and here it would give one queue many paths.
			continue
		}
		path := parent + "." + name
		q := yarnproto.Queue{Path: path, Labels: h.List(capacity + path + ".accessible-node-labels"), MaxCapacity: h.number(capacity+path+"."+maxCapacity, 100)}
		if q.Labels == nil {
			q.Labels = labels
		}
		if q.MaxCapacity < 0 {
			q.MaxCapacity = 100
		}
		children := h.queuesBelow(path, q.Labels)
		if children == nil {
			q.UserLimitFactor = h.number(capacity+path+"."+userFactor, h.number(capacity+userFactor, 1))
			q.MasterShare = h.number(capacity+path+"."+masterShare, h.number(capacity+masterShare, 0.1))
		}
		queues = append(append(queues, q), children...)
	}
	return queues
}

// limitsOf returns those of a leaf queue's limits that the RM shows as they are written.
func limitsOf(queues []yarnproto.Queue) map[string]string {
	limits := map[string]string{}
	for _, q := range queues {
		if q.MasterShare > 0 {
			limits[capacity+q.Path+"."+masterShare] = strconv.FormatFloat(q.MasterShare, 'g', 4, 64)
			limits[capacity+q.Path+"."+userFactor] = strconv.FormatFloat(q.UserLimitFactor, 'g', 4, 64)
		}
	}
	return limits
}

// checkLimits finds the limits that are shares of a total with no anchor in it. Such a
// total is only what runs already, so they keep a queue from the lease that is meant for it.
func (s *survey) checkLimits(v *verdict, hadoop settings) {
	partitions := s.labelsOf(func(p conf.Profile) bool { return p.Elastic })
	if len(partitions) == 0 || s.config.Anchor {
		return
	}
	if hadoop.fair() {
		s.checkFairLimits(v, hadoop)
		return
	}

	queues := s.rm.queues.value
	if s.rm.queues.err != nil {
		queues = hadoop.queuesBelow("root", []string{"*"})
	}
	lifted := map[string]string{}
	for _, q := range queues {
		if slices.ContainsFunc(partitions, func(p string) bool { return p == "" || slices.Contains(q.Labels, p) || slices.Contains(q.Labels, "*") }) {
			maps.Copy(lifted, lift(q, partitions[0] == ""))
		}
	}
	if len(lifted) > 0 {
		v.warn("without the anchor, YARN takes what runs just now for the whole cluster, so the queues' limits would make jobs wait for each other").
			fix("%s, and run `yarn rmadmin -refreshQueues`", hadoop.atQueues()).Set = lifted
	}
	if len(queues) > 0 {
		v.pass("no limit holds jobs back without the anchor")
	}
}

// lift returns the settings that free a queue of its limits.
func lift(q yarnproto.Queue, inDefaultPartition bool) map[string]string {
	lifted, prefix := map[string]string{}, capacity+q.Path+"."
	if q.MasterShare > 0 && q.MasterShare < 1 {
		lifted[prefix+masterShare] = "1"
	}
	if q.UserLimitFactor > 0 {
		lifted[prefix+userFactor] = "-1"
	}
	if q.MaxCapacity < 100 && inDefaultPartition {
		lifted[prefix+maxCapacity] = "100"
	}
	return lifted
}

var fairShare = regexp.MustCompile(`<(queueMaxAMShareDefault|maxAMShare)>\s*([^<\s]*)`)

// checkFairLimits goes by the file: the RM shows the share only as one of its present total.
func (s *survey) checkFairLimits(v *verdict, hadoop settings) {
	file := cmp.Or(hadoop.Get("yarn.scheduler.fair.allocation.file"), "fair-scheduler.xml")
	text, _ := s.files.value.Read(file)
	lifted := map[string]string{"queueMaxAMShareDefault": "-1"}
	for _, match := range fairShare.FindAllStringSubmatch(text, -1) {
		if share, _ := strconv.ParseFloat(match[2], 32); share != -1 {
			lifted[match[1]] = "-1"
		} else if match[1] != "maxAMShare" {
			delete(lifted, match[1])
		}
	}
	if len(lifted) > 0 {
		v.warn("without the anchor, YARN takes what runs just now for the whole cluster, so the Fair scheduler's limit on ApplicationMasters may let none start").
			fix("in the ResourceManager's %s, and in the copy here, set these elements", file).Set = lifted
	}
	v.pass("no limit holds jobs back without the anchor")
}
