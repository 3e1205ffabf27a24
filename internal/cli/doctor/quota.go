package doctor

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// A bound is the most that one pod can have in Kubernetes, whatever its machine.
type bound struct {
	most   resource.Amount
	source string
}

// bounds has none on Mesos.
func (s *survey) bounds(w workload) (bounds []bound) {
	k := s.master.kubernetes
	if k == nil {
		return nil
	}
	for _, q := range k.Quotas {
		if q.Requests != nil {
			bounds = append(bounds, bound{*q.Requests, "the ResourceQuota " + q.Name})
		}
	}
	if c, ok := k.Caps[w.executor]; ok && c.LimitRange != "" {
		bounds = append(bounds, bound{c.Amount, "the LimitRange " + c.LimitRange})
	} else if ok {
		bounds = append(bounds, bound{c.Amount, "the podTemplate's limit"})
	}
	return bounds
}

// limitText leaves out a resource that has no limit.
func limitText(most resource.Amount) string {
	var parts []string
	if most.MilliCPU < math.MaxInt32 {
		parts = append(parts, fmt.Sprintf("%g cpus", most.CPUs()))
	}
	if most.MemMB < math.MaxInt32 {
		parts = append(parts, fmt.Sprintf("%d MB", most.MemMB))
	}
	return strings.Join(parts, " and ")
}

func (s *survey) checkQuotas(v *verdict) {
	const (
		// storeObjects is how many ConfigMaps the store may have just before a sweep, unless it is huge.
		storeObjects = 140
		// growthPods are a node's own, and the claim and the fence with which it grows.
		growthPods = 3
	)
	k := s.master.kubernetes
	if k.LimitsErr != nil {
		v.note("the namespace's quotas and limits are not checked: %v", k.LimitsErr)
		return
	}
	limited := false
	for _, q := range k.Quotas {
		if q.ConfigMaps != nil && *q.ConfigMaps < storeObjects && s.config.Store().Scheme == "kubernetes" {
			v.fault("the ResourceQuota %s allows %s, and the store would stop taking writes at that", q.Name, count(int(*q.ConfigMaps), "ConfigMap")).
				fix("allow %d more than others use, or point stateStore elsewhere", storeObjects)
		}
		if q.Pods != nil && *q.Pods < growthPods && s.config.Kubernetes.Claims && s.hasElastic() {
			v.warn("the ResourceQuota %s allows %s, and a node takes two more for a moment when it grows", q.Name, count(int(*q.Pods), "pod")).
				fix("allow three for each node")
		}
		if q.Requests != nil {
			limited = true
			v.note("the ResourceQuota %s allows the namespace's pods %s in all, and containers beyond that wait", q.Name, limitText(*q.Requests))
		}
	}
	if !limited {
		v.pass("no ResourceQuota limits the cpus or the memory of all pods in the namespace")
	}
}

// checkCaps warns of a limit that nobody has chosen for nodes, if it is what stops their growth.
func (s *survey) checkCaps(v *verdict) {
	k := s.master.kubernetes
	for _, name := range slices.Sorted(maps.Keys(k.Caps)) {
		c := k.Caps[name]
		stunted := only(slices.Sorted(maps.Keys(s.config.Profiles)), func(profile string) bool {
			w := s.node(profile)
			most := s.leasable(s.config.Elastic.MaxPerNode).Add(w.size).Add(w.overhead)
			return w.executor == name && w.profile.Elastic && slices.ContainsFunc(s.master.agents.value, func(a agent) bool { return !c.Covers(w.of(a).Min(most)) })
		})
		if c.LimitRange != "" && len(stunted) > 0 {
			v.warn("the LimitRange %s gives pods a limit of %s, beyond which no node of %s can grow", c.LimitRange, limitText(c.Amount), some(stunted)).
				fix("set higher limits on the podTemplate's first container, as far as the LimitRange's maximum allows; or keep elastic.maxPerNode within it")
		} else {
			v.pass("a pod of the executor %s can grow to %s", name, limitText(c.Amount))
		}
	}
}

// leasable returns a limit on leases in the cluster's units.
func (s *survey) leasable(limit conf.Size) resource.Amount {
	most := resource.Of(math.MaxInt32, math.MaxInt32)
	if limit.CPU > 0 {
		most.MilliCPU = resource.Of(float64(limit.CPU)*s.config.CPUsPerVCore, 0).MilliCPU
	}
	if limit.Mem > 0 {
		most.MemMB = limit.Mem
	}
	return most
}
