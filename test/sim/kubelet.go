package sim

import (
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// A kubelet shows a resize at once if it has rested, and otherwise after statusPace. The cgroup follows after cgroupLag.
const (
	statusPace = time.Second
	cgroupLag  = 400 * time.Millisecond

	deferred   = "Deferred"
	infeasible = "Infeasible"
)

// kubelet admits pods and their resizes in the order in which it sees them, by what it has allocated.
type kubelet struct {
	*machine
	k         *kubernetes
	watch     *watch
	statuses  link
	residents []*resident

	// These three are its Node.
	ready, cordoned bool
	total           resource.Amount

	// capacity is the total as the kubelet has it. The Node follows that by postAt.
	capacity resource.Amount
	postAt   time.Time
	// unseen is taken by a static pod, of which the API server knows nothing.
	unseen                                    resource.Amount
	cutOffTo, heardAt, cordonedTo, squeezedTo time.Time
	// A neighbour that was placed here before the version exposedAt may have lost its room in a way that Bobbin
	// cannot prevent. Either a fence was preempted, or the machine has shrunk and kube-scheduler has left out an
	// infeasible resize, which the kubelet may have replaced with a feasible one by then.
	exposedAt int
}

// resident is a pod on its machine.
type resident struct {
	spec      *pod
	allocated resource.Amount
	stalled   string
	podStatus
	executor *podHost

	changed                            bool // The API server has yet to be told.
	showAt, actuateAt, startAt, killAt time.Time
}

func (l *kubelet) see(p *pod, gone bool) {
	i := slices.IndexFunc(l.residents, func(r *resident) bool { return r.spec.object == p.object })
	if i < 0 {
		l.admit(p)
		i = len(l.residents) - 1
	}
	w, r := l.k.w, l.residents[i]
	before := r.spec
	switch r.spec = p; {
	case gone:
		l.end(r, "it is gone")
		l.residents = without(l.residents, r)
	case p.Deleted && !before.Deleted: // A kubelet overlooks a shorter grace that comes later.
		if r.killAt = w.now.Add(p.Grace); r.executor == nil {
			l.end(r, "it never started")
		} else {
			r.executor.terminate()
		}
	}
	if p.Requests != before.Requests {
		l.resize(r)
	}
	l.retry()
}

func (l *kubelet) allocated() (sum resource.Amount) {
	for _, r := range l.residents {
		if r.ended == "" {
			sum = sum.Add(r.allocated)
		}
	}
	return sum
}

func (l *kubelet) admit(p *pod) {
	w, needed := l.k.w, l.allocated().Add(p.Requests)
	r := &resident{spec: p, startAt: w.within(time.Second)}
	l.residents = append(l.residents, r)
	switch {
	case !p.Requests.IsZero() && !l.capacity.Covers(needed.Add(l.unseen)):
		w.logf("%s rejects %s", l.id, p.name)
		l.checkRejection(p, needed)
		l.end(r, "the kubelet has rejected it")
	case p.kind == fencePod, p.kind == claimPod:
		r.allocated, r.killAt = p.Requests, w.now.Add(broker.BlankLife)
	default:
		r.allocated, r.actual = p.Requests, p.Requests
	}
}

func (l *kubelet) resize(r *resident) {
	wanted, stalled := r.spec.Requests, ""
	switch {
	case r.ended != "":
		return
	case r.allocated.Covers(wanted):
	case !l.capacity.Covers(wanted):
		stalled = infeasible
	case !l.capacity.Covers(l.allocated().Sub(r.allocated).Add(wanted).Add(l.unseen)):
		stalled = deferred
	}
	switch stalled {
	case "":
		r.allocated = wanted
	case r.stalled:
		return
	}
	l.k.w.logf("%s has %v allocated %s", r.spec.name, r.allocated, stalled)
	r.stalled, r.changed = stalled, true
}

func (l *kubelet) retry() {
	for _, r := range l.residents {
		if r.stalled == deferred {
			l.resize(r)
		}
	}
}

// end kills whatever still runs in the pod.
func (l *kubelet) end(r *resident, how string) {
	if r.ended != "" {
		return
	}
	if r.ended, r.changed, r.showAt = how, true, (time.Time{}); r.executor != nil {
		r.executor.kill(how)
	}
}

func (l *kubelet) step() {
	w := l.k.w
	l.keepNode()
	for _, r := range l.residents {
		switch {
		case r.ended != "":
		case !r.killAt.IsZero() && w.due(r.killAt):
			l.end(r, "its time is up")
		case r.spec.kind != nodePod:
		case !r.started && w.due(r.startAt):
			r.started, r.changed, r.executor = true, true, newPodHost(l, r)
		case !r.changed && r.actual != r.allocated && w.due(r.actuateAt):
			r.actual, r.changed, r.showAt = r.allocated, true, time.Time{}
		}
		if r.executor != nil && r.ended == "" {
			r.executor.step()
		}
	}
	for _, n := range l.nodes {
		n.step()
	}
}

// keepNode ends the machine's faults in their time, and does what the Nodes' controller does.
func (l *kubelet) keepNode() {
	w := l.k.w
	if l.connected = w.due(l.cutOffTo); l.connected {
		l.heardAt = w.now
	}
	if w.due(l.squeezedTo) {
		l.capacity, l.unseen = agentTotal, resource.Amount{}
	}
	total := l.total
	if w.due(l.postAt) {
		total = l.capacity
	}
	l.setNode(!w.due(l.heardAt.Add(pingTimeout)), !w.due(l.cordonedTo), total)
	l.retry()
}

func (l *kubelet) setNode(ready, cordoned bool, total resource.Amount) {
	if ready != l.ready || cordoned != l.cordoned || total != l.total {
		l.k.w.logf("%s has %v, ready %v, cordoned %v", l.id, total, ready, cordoned)
		l.ready, l.cordoned, l.total = ready, cordoned, total
		l.k.session.showMachine(l)
	}
}

func (l *kubelet) turn() (busy bool) {
	if !l.connected {
		return false
	}
	busy = l.k.pass(&l.watch.link)
	for _, r := range l.residents {
		if r.changed && l.k.w.due(r.showAt) {
			l.show(r)
		}
	}
	return l.k.pass(&l.statuses) || busy
}

// show writes the pod's status. A pod that was deleted goes once it has ended.
func (l *kubelet) show(r *resident) {
	w, api, o := l.k.w, l.k.api, r.spec.object
	allocated, stalled, status := r.allocated, r.stalled, r.podStatus
	r.changed, r.showAt, r.actuateAt = false, w.now.Add(statusPace), w.now.Add(cgroupLag)
	l.statuses.send(func() {
		api.update(o, "", func(p *pod) { p.Allocated, p.Stalled, p.podStatus = allocated, stalled, status })
		if status.ended != "" && o.latest != nil && o.latest.Deleted {
			api.delete(o, "", 0)
		}
	})
}
