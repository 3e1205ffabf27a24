package sim

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

func (k *kubernetes) faults() []fault {
	w, api := k.w, k.api
	onKubelet := func(strike func(*kubelet, time.Time)) func(*world, *machine, time.Time) {
		return func(_ *world, m *machine, until time.Time) { strike(k.kubelet(m.id), until) }
	}
	anywhere := func(strike func(time.Time)) func(*world, *machine, time.Time) {
		return func(_ *world, _ *machine, until time.Time) { strike(until) }
	}
	// onPod stands for somebody who may end a node, whatever is lost.
	onPod := func(strike func(*podHost)) func(*world, *machine, time.Time) {
		return func(*world, *machine, time.Time) {
			if len(k.hosts) > 0 {
				h := pick(w, k.hosts)
				w.asked[h.pod.name] = true
				strike(h)
			}
		}
	}
	return slices.Concat(schedulerFaults, yarnFaults, nodeFaults, []fault{
		{"the API server is away", anywhere(func(until time.Time) {
			api.downTo = until
			w.scheduler.disconnect()
		})},
		{"the API server is slow", anywhere(func(until time.Time) { api.slowTo = until })},
		{"the executors' watches expire", anywhere(func(time.Time) {
			for _, h := range k.hosts {
				h.hangUp()
			}
		})},
		{"somebody keeps editing the pods", anywhere(func(until time.Time) { k.meddlingTo = until })},
		{"kube-scheduler is frozen", anywhere(func(until time.Time) { k.scheduler.frozenTo = until })},
		{"the quota changes", anywhere(func(time.Time) { k.setQuota() })},
		{"the machine is cut off", onKubelet(func(l *kubelet, until time.Time) { l.cutOffTo, l.connected = until, false })},
		{"the machine is cordoned", onKubelet(func(l *kubelet, until time.Time) {
			l.cordonedTo = until
			for _, o := range api.objects {
				w.asked[o.name] = w.asked[o.name] || o.pin == l
			}
		})},
		{"a static pod takes what is free", onKubelet(func(l *kubelet, until time.Time) {
			l.unseen, l.squeezedTo = l.total.Beyond(l.allocated()), until
		})},
		{"the machine shrinks", onKubelet(func(l *kubelet, until time.Time) {
			l.capacity, l.squeezedTo, l.postAt = l.allocated().Max(overhead), until, w.within(10*time.Second)
		})},
		{"a pod is deleted", onPod(func(h *podHost) { api.delete(h.pod, "", h.pod.launch.Grace+task.StopGrace) })},
		{"a pod is deleted by force", onPod(func(h *podHost) { api.delete(h.pod, "", 0) })},
		{"a pod is evicted", onPod(func(h *podHost) {
			h.resident.evicted = true
			h.kubelet.end(h.resident, "it is evicted")
		})},
		{"a pod runs out of memory", onPod(func(h *podHost) { h.kubelet.end(h.resident, "it is out of memory") })},
	})
}

func (k *kubernetes) setQuota() {
	k.api.quota = new(smallest.Times(int64(1 + k.w.IntN(4*len(k.kubelets)))).Add(overhead))
	k.w.logf("the quota is %v", k.api.quota)
	k.session.showQuota(k.api.quota)
}

func (k *kubernetes) calmDown() {
	for _, o := range k.api.objects {
		o.endAt = k.w.now
	}
}

// stir is what the cluster's other users do in one step. Its operator lifts the quota once its reason has been put to the test.
func (k *kubernetes) stir() {
	w, api := k.w, k.api
	if api.quota != nil {
		if k.limitedAt = w.now; w.due(w.start.Add(storm + noticeTime)) {
			api.quota = nil
			k.session.showQuota(nil)
		}
	}
	if !api.up() {
		return
	}
	if w.mishap(k.crowding) {
		k.addNeighbour(nil, resource.Of(float64(1+w.IntN(16))/4, 256*int64(1+w.IntN(16))))
	}
	for _, o := range api.objects {
		switch {
		case o.kind == neighbourPod && w.due(o.endAt):
			api.delete(o, "", 0)
		case o.kind == nodePod && !w.due(k.meddlingTo):
			api.later(func() { api.update(o, "", func(*pod) {}) })
		case o.kind == fencePod && w.mishap(50):
			k.scheduler.preempt(o, nil)
		}
	}
}

// tempt at times brings a neighbour that wants all that is free beside a node, just as that grows.
func (k *kubernetes) tempt(node string) {
	if !k.w.mishap(k.crowding / 2) {
		return
	}
	l := k.homes[node]
	if free := l.total.Beyond(l.allocated()); !free.IsZero() {
		k.addNeighbour(l, free)
	}
}

func (k *kubernetes) addNeighbour(pin *kubelet, size resource.Amount) {
	w := k.w
	o := &object{name: w.name("neighbour"), kind: neighbourPod, pin: pin, charged: w.IntN(8) == 0, urgent: w.IntN(6) == 0, endAt: w.within(8 * time.Second)}
	k.api.create(pod{object: o, Pod: record.Pod{Requests: size}})
}
