package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/broker"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// callTimeout is how long a client waits for an answer. No write lands later than that.
const callTimeout = 10 * time.Second

var (
	conflict  = &broker.Failure{Message: "the object has been changed or deleted"}
	noAnswer  = &broker.Failure{Message: "there is no answer"}
	overQuota = &broker.Failure{Refusal: reason.Quota, Message: "exceeded quota"}
)

type podKind int

const (
	nodePod podKind = iota // It runs a node or a service.
	fencePod
	claimPod
	neighbourPod
)

// object is what all versions of a pod have in common. It stands for the UID.
type object struct {
	name    string
	kind    podKind
	pin     *kubelet   // It may go nowhere else.
	launch  *core.Task // It is that of a node's pod.
	passes  string     // It names the claim that a fence lets pass.
	want    core.Want  // It is that of a claim which asks for a machine.
	charged bool       // It is in Bobbin's namespace.
	urgent  bool       // It outranks Bobbin's pods.
	endAt   time.Time  // A neighbour leaves then.

	latest *pod // It is nil once the pod is gone.
	// vouched is the room that the kubelet has shown as allocated, and that the pod has requested or had ever since.
	vouched resource.Amount
	// placedAt is the last version that kube-scheduler had seen when it chose a machine for the pod.
	placedAt int
	// broken is true of a fence that was preempted.
	broken bool
}

// pod is one version of an object, and never changes.
type pod struct {
	*object
	record.Pod
	version          int
	bound, nominated *kubelet
	gated            bool
	unschedulable    string
	podStatus
}

// podStatus is the kubelet's part of a pod, besides Allocated and Stalled.
type podStatus struct {
	actual           resource.Amount
	started, evicted bool
	ended            string
}

// counted is what kube-scheduler counts for the pod.
func (p *pod) counted() resource.Amount {
	switch {
	case p.ended != "":
		return resource.Amount{}
	case p.Stalled == infeasible:
		return p.Allocated.Max(p.actual)
	}
	return p.Requests.Max(p.Allocated).Max(p.actual)
}

// watch is a stream of the pods' versions.
type watch struct {
	link
	covers func(*pod) bool // It is nil for a watch of all pods.
	see    func(p *pod, gone bool)
}

// request is a write on its way, or its answer. Requests pass each other.
type request = message

// apiServer keeps the pods and the namespace's quota.
type apiServer struct {
	w        *world
	objects  []*object
	version  int
	watches  []*watch
	requests []request

	downTo, slowTo time.Time
	rarity         int // One message in so many is late, or meets a worse fate.

	quota *resource.Amount
	// used rises with each write, but falls only when a controller has counted again.
	used    resource.Amount
	countAt time.Time
}

func (api *apiServer) up() bool { return api.w.due(api.downTo) }

// arrival is when a message that is sent now arrives.
func (api *apiServer) arrival() time.Time {
	if w := api.w; !w.due(api.slowTo) || w.mishap(api.rarity) {
		return w.within(2 * time.Second)
	}
	return api.w.now
}

func (api *apiServer) link() link { return link{w: api.w, lateness: api.arrival} }

// follow lists the pods, and then watches them.
func (api *apiServer) follow(covers func(*pod) bool, see func(*pod, bool)) *watch {
	stream := &watch{api.link(), covers, see}
	api.watches = append(api.watches, stream)
	for _, o := range api.objects {
		if covers == nil || covers(o.latest) {
			see(o.latest, false)
		}
	}
	return stream
}

func (api *apiServer) unfollow(stream *watch) {
	if stream != nil {
		stream.cut()
		api.watches = without(api.watches, stream)
	}
}

func (api *apiServer) commit(p *pod, gone bool) {
	api.version++
	p.version = api.version
	p.Version, p.latest, p.vouched = strconv.Itoa(api.version), p, p.vouched.Max(p.Allocated).Min(p.Requests.Max(p.counted()))
	if gone {
		p.latest, api.objects = nil, without(api.objects, p.object)
	}
	for _, stream := range api.watches {
		if stream.covers == nil || stream.covers(p) {
			stream.send(func() { stream.see(p, gone) })
		}
	}
}

func (api *apiServer) find(name string) *object {
	if i := slices.IndexFunc(api.objects, func(o *object) bool { return o.name == name }); i >= 0 {
		return api.objects[i]
	}
	return nil
}

func (api *apiServer) create(p pod) *broker.Failure {
	if api.find(p.name) != nil {
		return conflict
	}
	if p.charged && !api.charge(p.Requests) {
		return overQuota
	}
	api.w.logf("%s is made with %v", p.name, p.Requests)
	api.objects = append(api.objects, p.object)
	api.commit(&p, false)
	return nil
}

// at reports whether a write that names the version would be taken. One that names none is.
func (o *object) at(version string) bool {
	return o != nil && o.latest != nil && (version == "" || version == o.latest.Version)
}

func (api *apiServer) update(o *object, version string, change func(*pod)) *broker.Failure {
	if !o.at(version) {
		return conflict
	}
	next := *o.latest
	change(&next)
	api.commit(&next, false)
	return nil
}

func (api *apiServer) resize(o *object, version string, requests resource.Amount) *broker.Failure {
	switch {
	case !o.at(version):
		return conflict
	case requests == o.latest.Requests:
		return nil
	case !api.charge(requests.Beyond(o.latest.counted())):
		return overQuota
	}
	api.w.logf("%s requests %v", o.name, requests)
	return api.update(o, version, func(p *pod) { p.Requests = requests })
}

// delete leaves a pod that may run to its kubelet, unless the grace period is zero.
func (api *apiServer) delete(o *object, version string, grace time.Duration) *broker.Failure {
	if !o.at(version) {
		return conflict
	}
	api.w.logf("%s is deleted within %v", o.name, grace)
	switch p := *o.latest; {
	case grace == 0, p.bound == nil, p.ended != "":
		p.Deleted, p.Grace = true, 0
		api.commit(&p, true)
	case !p.Deleted || grace < p.Grace:
		p.Deleted, p.Grace = true, grace
		api.commit(&p, false)
	}
	return nil
}

func (api *apiServer) charge(more resource.Amount) bool {
	if api.quota != nil && !more.IsZero() && !api.quota.Covers(api.used.Add(more)) {
		return false
	}
	api.used = api.used.Add(more)
	return true
}

// recount is the quota's controller.
func (api *apiServer) recount() {
	if !api.w.due(api.countAt) {
		return
	}
	api.used, api.countAt = resource.Amount{}, api.arrival()
	for _, o := range api.objects {
		if o.charged {
			api.used = api.used.Add(o.latest.counted())
		}
	}
}

// call makes a write of Bobbin's. It may be lost, and so may its answer. It may also land after its client has given up.
func (api *apiServer) call(reaches bool, write func() *broker.Failure, done func(*broker.Failure)) {
	w := api.w
	answer := func(at time.Time, failure *broker.Failure) {
		api.requests = append(api.requests, request{at, func() { done(failure) }})
	}
	fate := -1
	if w.mishap(api.rarity) {
		fate = w.IntN(4)
	}
	switch {
	case !reaches || !api.up() || fate == 0:
		answer(api.arrival(), noAnswer)
	case fate == 1:
		answer(api.arrival(), noAnswer)
		api.linger(func() { write() })
	default:
		api.requests = append(api.requests, request{api.arrival(), func() {
			if failure := write(); fate == 2 {
				answer(w.within(pick(w, []time.Duration{step, callTimeout})), noAnswer)
			} else {
				answer(api.arrival(), failure)
			}
		}})
	}
}

// linger has a write land at any time until its client's timeout.
func (api *apiServer) linger(write func()) {
	api.requests = append(api.requests, request{api.w.within(pick(api.w, []time.Duration{time.Second, callTimeout})), write})
}

// later makes a write of Kubernetes's own, which is repeated until it has landed.
func (api *apiServer) later(write func()) {
	api.requests = append(api.requests, request{api.arrival(), write})
}

// serve takes the requests that are due in any order, and reports whether there were any. It may leave some for the next call.
func (api *apiServer) serve() (busy bool) {
	for range len(api.requests) {
		if i := api.w.IntN(len(api.requests)); api.w.due(api.requests[i].at) {
			next := api.requests[i]
			api.requests, busy = slices.Delete(api.requests, i, i+1), true
			next.arrive()
		}
	}
	return busy || slices.ContainsFunc(api.requests, func(r request) bool { return api.w.due(r.at) })
}
