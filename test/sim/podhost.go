package sim

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/tenant"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// flushTime is how long an executor that ends waits for its pod to show that.
const flushTime = 5 * time.Second

// podHost is an executor's side of Kubernetes: the loop around a tenant.
type podHost struct {
	w        *world
	kubelet  *kubelet
	resident *resident
	pod      *object
	node     *node // It is nil for a service, and once the NM is gone.

	tenant  *tenant.Tenant
	watch   *watch // It is nil while the API server is out of reach.
	news    bool   // The tenant has yet to be asked.
	writing bool
	exitAt  time.Time // It is set once the executor only waits for its last report.

	// These are for the checks.
	released      []string
	owedFor       time.Duration // The requests have been too high for so long, with nothing in the way.
	stalledFor    time.Duration // The kubelet has refused them for so long, and for so many leases.
	stalledLeases int
}

func newPodHost(l *kubelet, r *resident) *podHost {
	o := r.spec.object
	h := &podHost{w: l.k.w, kubelet: l, resident: r, pod: o, tenant: &tenant.Tenant{ID: o.name}}
	if o.launch.Node.Service {
		h.tenant.Report(cluster.Status{ID: o.name, State: cluster.Running})
	} else {
		h.node = newNode(h.w, l.machine, h, *o.launch.Node)
		l.nodes = append(l.nodes, h.node)
	}
	l.k.hosts = append(l.k.hosts, h)
	return h
}

func (h *podHost) awake() bool   { return h.node == nil || h.w.due(h.node.executorFrozenTo) }
func (h *podHost) reaches() bool { return h.kubelet.connected && h.kubelet.k.api.up() }

func (h *podHost) step() {
	switch h.news = h.news || h.w.ticks(); {
	case !h.exitAt.IsZero() && (h.tenant.Noted() || h.w.due(h.exitAt)):
		h.kubelet.end(h.resident, "its container has exited")
	case !h.reaches():
		h.hangUp()
	case h.watch == nil && h.awake():
		h.watch = h.kubelet.k.api.follow(func(p *pod) bool { return p.object == h.pod }, func(p *pod, _ bool) { h.tenant.See(p.Pod) })
	}
}

func (h *podHost) hangUp() {
	h.kubelet.k.api.unfollow(h.watch)
	h.watch = nil
}

func (h *podHost) turn() (busy bool) {
	if !h.awake() {
		return false
	}
	if busy = h.watch != nil && h.kubelet.k.pass(&h.watch.link); !busy && !h.news {
		return false
	}
	h.news = false
	for _, order := range h.tenant.Orders(h.w.now) {
		h.obey(order)
	}
	if write, due := h.tenant.Write(h.w.now); due {
		h.write(write)
		return true
	}
	return busy
}

func (h *podHost) obey(order cluster.Order) {
	n := h.node
	switch order := order.(type) {
	case cluster.Launch:
		h.w.logf("%s is taken", order.ID)
		h.w.checkLaunch(core.Task{ID: order.ID})
		if lease, _ := task.ParseLease(order.ID); n != nil {
			n.tell(func() { n.grant(order.ID, lease.Size, *order.Data.Lease) })
		}
	case cluster.Kill:
		if n != nil {
			h.w.require(order.ID == n.id || order.Grace > 0 || n.robbed, "promise 1: %s is taken off its pod while its node has it", order.ID)
			n.inbox = append(n.inbox, func() { n.kill(order.ID, order.Grace) })
		} else if h.exitAt.IsZero() {
			h.finish(cluster.Status{State: cluster.Stopped})
		}
	case cluster.Message:
		if n != nil {
			n.tell(func() { n.hear(order.Message) })
		}
	}
}

func (h *podHost) write(write tenant.Write) {
	api, writer := h.kubelet.k.api, h.tenant
	h.writing = true
	api.call(h.reaches(), func() *broker.Failure {
		if write.Report != nil {
			return api.update(h.pod, write.Version, func(p *pod) {
				h.w.logf("%s reports %q and the ends %v", p.name, write.Report.State, write.Report.Ended)
				p.Report, p.Idle = *write.Report, write.Idle
			})
		}
		h.w.require(!h.pod.at(write.Version) || h.pod.latest.Requests.Covers(write.Requests), "%s raises its own requests", h.pod.name)
		return api.resize(h.pod, write.Version, write.Requests)
	}, func(*broker.Failure) {
		if writer == h.tenant {
			h.tenant.Done(h.w.now)
			h.news, h.writing = true, false
		}
	})
}

// terminate is the kubelet's SIGTERM.
func (h *podHost) terminate() {
	h.obey(cluster.Kill{ID: h.pod.name, Grace: tenant.DrainTime(h.pod.launch.Grace + task.StopGrace)})
}

// kill is the end of all the pod's processes.
func (h *podHost) kill(how string) {
	h.w.logf("%s ends: %s", h.pod.name, how)
	if h.node != nil {
		h.node.checkEnd("killed by its kubelet")
		h.kubelet.drop(h.node)
	}
	h.hangUp()
	h.node, h.kubelet.k.hosts = nil, without(h.kubelet.k.hosts, h)
}

func (h *podHost) finish(last cluster.Status) {
	last.ID, h.exitAt, h.news = h.pod.name, h.w.now.Add(flushTime), true
	h.tenant.Report(last)
}

func (h *podHost) report(s core.Status) {
	status := cluster.Status{ID: s.ID, Address: s.Address, HeartbeatInterval: s.HeartbeatInterval}
	if s.State == core.TaskKilling {
		status.State = cluster.Stopping
	}
	h.tenant.Report(status)
	h.news = true
}

func (h *podHost) release(r ledger.Release) {
	h.w.logf("%s is released", r.Lease)
	h.released, h.news = append(h.released, r.Lease), true
	h.tenant.Release(r)
	if lease, _ := task.ParseLease(r.Lease); lease.Held && h.node != nil {
		h.node.busyAt = h.w.now
	}
}

func (h *podHost) upgrade() {
	handover, err := json.Marshal(h.tenant)
	h.tenant, h.writing = &tenant.Tenant{}, false
	h.w.require(err == nil && json.Unmarshal(handover, h.tenant) == nil, "%s cannot hand over", h.pod.name)
	h.hangUp()
}

func (h *podHost) leave(n *node, end core.Status) {
	last := cluster.Status{State: cluster.Failed, Message: end.Message, Excluded: end.Excluded}
	if n.killing && !end.Excluded {
		last.State = cluster.Stopped
	}
	h.kubelet.drop(n)
	h.node = nil
	h.finish(last)
}

func (h *podHost) reap(n *node, end core.Status) {
	h.kubelet.drop(n)
	h.node = nil
	h.kubelet.end(h.resident, end.Message)
}

// granted goes by the API server. Of a pod that was deleted by force, only the kubelet still knows.
func (h *podHost) granted(n *node) (granted, held resource.Amount) {
	p := h.pod.latest
	if p == nil {
		return n.nm.running().Max(n.nm.limit).Max(n.profile), held
	}
	for _, lease := range p.Orders.Leases {
		if lease.Terms.Held && slices.Contains(h.tenant.Taken, lease.ID) {
			held = held.Add(lease.Cost)
		}
	}
	return p.Requests.Sub(overhead), held
}

func (h *podHost) coming() (more resource.Amount) {
	if p := h.pod.latest; p != nil {
		more = p.Needs().Beyond(p.Requests)
	}
	return more
}
