package sim

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// exchanges is how many messages can follow from each other within one step, at about 10 ms each.
const exchanges = 20

// kubernetes is a control plane, with a kubelet on each machine.
type kubernetes struct {
	w         *world
	api       *apiServer
	scheduler *kubeScheduler
	kubelets  []*kubelet
	hosts     []*podHost
	session   *session // It is nil while the scheduler is not connected.

	// homes has the machine of each node, and lastFence the last fence that was asked for it.
	homes     map[string]*kubelet
	lastFence map[string]*object

	crowding   int       // A neighbour comes in one step of so many.
	meddlingTo time.Time // Until then somebody keeps editing the nodes' pods.
	limitedAt  time.Time // It is when there last was a quota.
}

// newKubernetes returns a cluster with the same room as Mesos has, of which none is revocable.
func newKubernetes(w *world) *kubernetes {
	k := &kubernetes{
		w: w, api: &apiServer{w: w, rarity: pick(w, []int{12, 40, 200})}, crowding: pick(w, []int{10, 40, 200}),
		homes: map[string]*kubelet{}, lastFence: map[string]*object{},
	}
	k.scheduler = &kubeScheduler{k: k}
	k.scheduler.watch = k.api.follow(nil, k.scheduler.see)
	for _, m := range w.machines {
		l := &kubelet{machine: m, k: k, statuses: k.api.link(), ready: true, total: agentTotal, capacity: agentTotal}
		l.watch = k.api.follow(func(p *pod) bool { return p.bound == l }, l.see)
		k.kubelets = append(k.kubelets, l)
	}
	if w.IntN(4) == 0 {
		k.setQuota()
	}
	return k
}

func (k *kubernetes) kubelet(id string) *kubelet {
	return k.kubelets[slices.IndexFunc(k.kubelets, func(l *kubelet) bool { return l.id == id })]
}

// pace is that of a large cluster. It also makes a run cheap, since most of its cost is in the core's rounds.
func (k *kubernetes) pace() time.Duration {
	if k.w.stormy() {
		return 2 * step
	}
	return 4 * step
}

func (k *kubernetes) step() {
	k.stir()
	for _, l := range k.kubelets {
		l.step()
	}
	if k.session != nil && k.w.ticks() {
		k.session.news = true
	}
	for range exchanges {
		if !k.exchange() {
			break
		}
	}
}

// exchange gives each part a turn, and reports whether any had something to do.
func (k *kubernetes) exchange() (busy bool) {
	if k.api.up() {
		busy = k.api.serve()
		k.api.recount()
		busy = k.scheduler.turn() || busy
		for _, l := range k.kubelets {
			busy = l.turn() || busy
		}
	}
	for _, h := range k.hosts {
		busy = h.turn() || busy
	}
	return k.session != nil && k.session.turn() || busy
}

// pass reports whether a link has something due. In the storm that may wait for a later exchange, so that all parts race.
func (k *kubernetes) pass(l *link) bool {
	ready := l.ready()
	if ready && !k.w.mishap(3) {
		l.deliver()
	}
	return ready
}

func (k *kubernetes) connect() bool {
	if k.api.up() {
		k.session = newSession(k)
	}
	return k.session != nil
}

func (k *kubernetes) hangUp() {
	if k.session != nil {
		k.api.unfollow(k.session.pods)
		k.session = nil
	}
}

func (k *kubernetes) deliver() {
	if k.session == nil {
		return
	}
	s := k.w.scheduler
	for _, event := range k.session.events {
		switch event := event.(type) {
		case core.Rescind:
			s.rescinded[event.ID] = true
		case core.Status:
			if k.w.tracing {
				k.w.logf("core hears that %s is in state %d %s", event.ID, event.State, event.Message)
			}
		}
		s.core.Handle(k.w.now, event)
	}
	k.session.events = k.session.events[:0]
}

func (*kubernetes) poll() *core.Census { return nil }

func (k *kubernetes) apply(calls core.Calls, _ []func()) {
	if s := k.session; s != nil {
		s.broker.Apply(k.w.now, calls)
		s.news, s.suppressed = true, calls.Suppress || s.suppressed && !calls.Revive
	}
}

func (k *kubernetes) free(m *machine) resource.Amount {
	l := k.kubelet(m.id)
	free := l.total
	for _, o := range k.api.objects {
		if p := o.latest; p.kind == nodePod && p.pin == l && p.ended == "" {
			free = free.Beyond(p.counted().Max(p.Needs()))
		} else if p.kind == neighbourPod && (p.bound == l || p.nominated == l) {
			free = free.Beyond(p.counted())
		}
	}
	return free
}

func (k *kubernetes) leased() (total resource.Amount) {
	for _, o := range k.api.objects {
		if o.kind == nodePod {
			total = total.Add(o.latest.Needs().Sub(o.latest.Orders.Base))
		}
	}
	return total
}
