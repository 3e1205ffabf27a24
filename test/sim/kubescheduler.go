package sim

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// kubeScheduler decides on what its watch has shown it, and binds later. It knows nothing of a resize before that shows.
type kubeScheduler struct {
	k        *kubernetes
	watch    *watch
	view     []*placing
	version  int // It is the last that the watch has shown.
	frozenTo time.Time
}

// placing is a pod as kube-scheduler has it.
type placing struct {
	*pod
	on      *kubelet // It is bound there, or assumed to be.
	retryAt time.Time
}

func (s *kubeScheduler) see(p *pod, gone bool) {
	i := slices.IndexFunc(s.view, func(known *placing) bool { return known.object == p.object })
	switch s.version = p.version; {
	case gone:
		s.view = slices.Delete(s.view, i, i+1)
	case i < 0:
		s.view = append(s.view, &placing{pod: p, on: p.bound})
	default:
		s.view[i].pod = p
	}
}

func (s *kubeScheduler) turn() (busy bool) {
	w := s.k.w
	if !w.due(s.frozenTo) {
		return false
	}
	busy = s.k.pass(&s.watch.link)
	for _, p := range s.view {
		if p.on == nil && !p.gated && w.due(p.retryAt) {
			s.place(p)
			busy = true
		}
	}
	return busy
}

func (s *kubeScheduler) place(p *placing) {
	w, api, o := s.k.w, s.k.api, p.object
	p.retryAt = w.within(time.Second).Add(step)
	first := w.IntN(len(s.k.kubelets))
	for i := range s.k.kubelets {
		on := s.k.kubelets[(first+i)%len(s.k.kubelets)]
		switch fits, fence := s.fits(p, on); {
		case fits && fence == nil:
			p.on, p.placedAt = on, s.version
			if slices.ContainsFunc(s.view, func(other *placing) bool { return other.on == on && other.Stalled == infeasible }) {
				on.exposedAt = max(on.exposedAt, s.version+1)
			}
			send := api.later
			if p.kind == neighbourPod && w.mishap(3) { // It waits for a volume.
				send = api.linger
			}
			send(func() {
				w.logf("%s is bound to %s", o.name, on.id)
				api.update(o, "", func(p *pod) { p.bound, p.nominated, p.unschedulable = on, nil, "" })
			})
			return
		case fits && p.urgent:
			api.later(func() { s.preempt(fence, o) })
			p.retryAt = w.now.Add(step)
			return
		}
	}
	if p.unschedulable == "" {
		api.later(func() {
			if o.latest != nil && o.latest.bound == nil {
				w.logf("%s is unschedulable", o.name)
				api.update(o, "", func(p *pod) { p.unschedulable = "no machine will do" })
			}
		})
	}
}

// fits reports whether the machine would do but for a fence, and returns any fence that is in the way.
func (s *kubeScheduler) fits(p *placing, on *kubelet) (fits bool, fence *object) {
	if p.pin != nil && p.pin != on || !on.ready || on.cordoned {
		return false, nil
	}
	var taken resource.Amount
	hasNode := false
	for _, other := range s.view {
		if other == p || other.ended != "" || other.on != on && (other.on != nil || other.nominated != on) {
			continue
		}
		taken, hasNode = taken.Add(other.counted()), hasNode || other.kind == nodePod && !other.launch.Node.Service
		if other.kind == fencePod && other.passes != p.name {
			fence = other.object
		}
	}
	return on.total.Covers(taken.Add(p.Requests)) && (!p.want.Apart || !hasNode) && (!p.want.Beside || hasNode), fence
}

// preempt takes a fence away for a pod of higher priority, and keeps the machine for that.
func (s *kubeScheduler) preempt(fence, by *object) {
	if fence.latest == nil {
		return
	}
	s.k.w.logf("%s is preempted", fence.name)
	fence.broken = true
	s.k.api.delete(fence, "", 0)
	if by != nil && by.latest != nil && by.latest.bound == nil {
		s.k.api.update(by, "", func(p *pod) { p.nominated = fence.pin })
	}
}
