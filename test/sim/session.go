package sim

import (
	"cmp"
	"reflect"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// session is the scheduler's connection to the API server: the loop around a broker. Its writes may outlive it.
type session struct {
	k          *kubernetes
	broker     *broker.Broker
	pods       *watch
	others     link // It is the watch of the Nodes and of the quota.
	news       bool // The broker has yet to step.
	events     []core.Event
	suppressed bool
}

func newSession(k *kubernetes) *session {
	s := &session{k: k, broker: broker.New(k.w.name("s"), true), others: k.api.link()}
	for _, l := range k.kubelets {
		s.broker.SeeMachine(l.describe(), false)
	}
	s.broker.SeeQuota(k.api.quota)
	s.pods = k.api.follow(nil, s.see)
	return s
}

func (l *kubelet) describe() broker.Machine {
	m := broker.Machine{Name: l.id, Host: placement.Host{Name: l.id}, Ready: l.ready, Total: l.total, Slots: 110, Ports: resource.PortRange{First: 1, Last: 65535}}
	if l.cordoned {
		m.Bars = func([]byte) reason.Reason { return reason.Unschedulable }
	}
	return m
}

// showMachine and showQuota do nothing without a session.
func (s *session) showMachine(l *kubelet) {
	if s != nil {
		m := l.describe()
		s.others.send(func() { s.broker.SeeMachine(m, false) })
	}
}

func (s *session) showQuota(quota *resource.Amount) {
	if s != nil {
		s.others.send(func() { s.broker.SeeQuota(quota) })
	}
}

func (s *session) see(p *pod, gone bool) {
	on := ""
	if l := cmp.Or(p.bound, p.nominated); l != nil {
		on = l.id
	}
	switch {
	case p.kind == nodePod:
		s.k.homes[p.name] = p.pin
		s.broker.SeeNode(s.k.w.now, broker.Pod{
			Pod: p.Pod, Machine: p.pin.id, Counted: p.counted(), Gated: p.gated, Unschedulable: p.unschedulable,
			Started: p.started || p.Report.State != "", Ended: p.ended, Evicted: p.evicted, Freed: p.ended != "",
		}, gone)
	case p.kind != neighbourPod:
		s.broker.SeeBlank(broker.Blank{Name: p.name, Machine: on, Trouble: cmp.Or(p.ended, p.unschedulable)}, gone)
	case gone || p.ended != "":
		s.broker.SeeNeighbour(p.name, nil)
	default:
		s.broker.SeeNeighbour(p.name, &broker.Neighbour{Machine: on, Size: p.counted(), Nominated: p.bound == nil, Charged: p.charged})
	}
}

func (s *session) turn() (busy bool) {
	w := s.k.w
	busy = s.k.pass(&s.pods.link)
	if busy = s.k.pass(&s.others) || busy; !busy && !s.news {
		return false
	}
	events, writes := s.broker.Step(w.now)
	s.events, s.news = append(s.events, events...), false
	for _, write := range writes {
		if _, is := write.(broker.Event); !is && s.k.session == s {
			s.begin(write)
		}
	}
	return true
}

// begin makes one write. The scheduler may die while that is on its way, most often if it is a resize.
func (s *session) begin(write broker.Write) {
	k, w, effect := s.k, s.k.w, s.effect(write)
	if _, resizes := write.(broker.Resize); w.mishap(8*k.api.rarity) || resizes && w.mishap(k.api.rarity) {
		w.logf("FAULT: the scheduler dies during a %T", write)
		k.api.linger(func() { effect() })
		w.scheduler.crash(w.within(pick(w, []time.Duration{step, 4 * time.Second})))
		return
	}
	k.api.call(true, effect, func(failure *broker.Failure) {
		if k.session == s {
			s.news = true
			s.broker.Done(w.now, write, failure)
		}
	})
}

// effect returns what the API server does with a write.
func (s *session) effect(write broker.Write) func() *broker.Failure {
	k, api := s.k, s.k.api
	blank := func(o *object, size resource.Amount, bound *kubelet) func() *broker.Failure {
		o.charged = true
		return func() *broker.Failure {
			return api.create(pod{object: o, Pod: record.Pod{Requests: size}, bound: bound})
		}
	}
	switch write := write.(type) {
	case broker.Launch:
		k.w.checkLaunch(write.Task)
		k.homes[write.ID] = k.kubelet(write.Node.Launch.Agent)
		o := &object{name: write.ID, pin: k.homes[write.ID], launch: &write.Task, charged: true}
		return func() *broker.Failure {
			return api.create(pod{object: o, Pod: record.Pod{Orders: write.Orders, Requests: write.Orders.Base}, gated: true})
		}
	case broker.Ungate:
		return func() *broker.Failure { return api.update(api.find(write.Node), "", func(p *pod) { p.gated = false }) }
	case broker.Note:
		return func() *broker.Failure { return s.note(write) }
	case broker.Resize:
		k.tempt(write.Node)
		fence := k.lastFence[write.Node]
		return func() *broker.Failure {
			o := api.find(write.Node)
			if o.at(write.Version) {
				k.checkGrowth(o.latest, write.Requests, fence)
			}
			return api.resize(o, write.Version, write.Requests)
		}
	case broker.Delete:
		return func() *broker.Failure { return api.delete(api.find(write.Node), write.Version, write.Grace) }
	case broker.Fence:
		k.tempt(write.Node)
		on := k.homes[write.Node]
		k.lastFence[write.Node] = &object{name: write.Name, kind: fencePod, pin: on, passes: write.Claim}
		return blank(k.lastFence[write.Node], resource.Amount{}, on)
	case broker.Claim:
		k.tempt(write.Node)
		return blank(&object{name: write.Name, kind: claimPod, pin: k.homes[write.Node]}, write.Size, nil)
	case broker.Ask:
		return blank(&object{name: write.Name, kind: claimPod, want: write.Want}, write.Size, nil)
	case broker.Remove:
		return func() *broker.Failure { return api.delete(api.find(write.Name), "", 0) }
	}
	panic("the API server has no such call")
}

// note makes no new version if it changes nothing.
func (s *session) note(write broker.Note) *broker.Failure {
	o := s.k.api.find(write.Node)
	if o.at(write.Version) && reflect.DeepEqual(o.latest.Orders, write.Orders) {
		return nil
	}
	return s.k.api.update(o, write.Version, func(p *pod) {
		s.k.w.logf("%s is ordered %v", o.name, write.Orders.Leases)
		p.Orders = write.Orders
	})
}
