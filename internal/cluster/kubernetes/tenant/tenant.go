// Package tenant is an executor's side of its own pod, as a state machine with no I/O. Versions
// of the pod and the executor's reports go in. Orders for the executor and writes to the pod come out.
package tenant

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

const (
	// stallPatience is how long a resize may stay deferred. kube-scheduler counts it meanwhile, so it keeps other pods out.
	stallPatience = 3 * time.Second
	// grantPatience is how long a lease may wait for any other cause, such as a scheduler that has died halfway.
	grantPatience = 15 * time.Second
	// A pod's annotations have at most 256 KiB, so these bound a report.
	namedContainers = 8
	longestMessage  = 8 << 10
)

// Tenant is not safe for concurrent use. Its exported fields pass to the next binary in an
// upgrade, and every later release must read their JSON.
type Tenant struct {
	ID string `json:"id"` // It is that of the node or the service.
	// Notes is what the pod's report is to be.
	Notes record.Report `json:"report"`
	// Taken has the IDs of the leases that the executor has been given, and has not released.
	Taken []string `json:"taken,omitempty"`
	// Heard is the serial of the last message that it has been given.
	Heard int `json:"heard,omitempty"`

	pod     *record.Pod // It is nil until the pod has been seen.
	idle    bool
	turn    record.Turn
	waiting map[string]wait
	// told has the kills that the executor has been given.
	told map[kill]bool
}

// wait is that of a lease which the kubelet has yet to grant.
type wait struct{ since, stalledSince time.Time }

type kill struct {
	id       string
	deadline time.Time
	grace    time.Duration
}

// See takes a new version of the pod. Versions may be skipped.
func (t *Tenant) See(pod record.Pod) {
	t.pod = &pod
	t.Notes.Ended = slices.DeleteFunc(slices.Clone(t.Notes.Ended), func(e record.End) bool { return !t.ordered(e.ID) })
}

func (t *Tenant) ordered(lease string) bool {
	return slices.ContainsFunc(t.pod.Orders.Leases, func(l record.Lease) bool { return l.ID == lease })
}

// Orders returns what the executor has yet to be told. Call it after See, and a few times a second besides.
func (t *Tenant) Orders(now time.Time) (orders []cluster.Order) {
	if t.pod == nil {
		return nil
	}
	granted, _, rest := t.pod.Split(t.pod.Requests.Min(t.pod.Allocated))
	for _, lease := range granted {
		if t.isNew(lease) {
			t.Taken = append(t.Taken, lease.ID)
			orders = append(orders, cluster.Launch{ID: lease.ID, Data: task.Data{Lease: &lease.Terms}})
		}
	}
	t.await(now, rest)
	orders = append(orders, t.kills(now)...)
	for _, message := range t.pod.Orders.Messages {
		if message.Serial > t.Heard {
			t.Heard, orders = message.Serial, append(orders, cluster.Message{Message: message.Message})
		}
	}
	return orders
}

func (t *Tenant) isNew(lease record.Lease) bool {
	return !slices.Contains(t.Taken, lease.ID) && t.Notes.EndOf(lease.ID) == nil
}

// await ends the leases that have waited too long. That withdraws their resize.
func (t *Tenant) await(now time.Time, leases []record.Lease) {
	before := t.waiting
	t.waiting = map[string]wait{}
	for _, lease := range leases {
		w := wait{since: cmp.Or(before[lease.ID].since, now)}
		if t.pod.Stalled != "" {
			w.stalledSince = cmp.Or(before[lease.ID].stalledSince, now)
		}
		switch {
		case !t.isNew(lease):
		case t.pod.Stalled != "" && now.Sub(w.stalledSince) >= stallPatience:
			t.end(record.End{ID: lease.ID, Rejected: true, Message: "the kubelet does not grant the resize: " + t.pod.Stalled})
		case now.Sub(w.since) >= grantPatience:
			t.end(record.End{ID: lease.ID, Rejected: true, Message: fmt.Sprint("the pod has not been resized within ", grantPatience)})
		default:
			t.waiting[lease.ID] = w
		}
	}
}

// kills returns each once. A lease that somebody has taken off the pod has nothing behind it, and ends at once.
func (t *Tenant) kills(now time.Time) (orders []cluster.Order) {
	told := map[kill]bool{}
	order := func(k kill) {
		if told[k] = true; t.told[k] {
			return
		}
		if !k.deadline.IsZero() {
			k.grace = max(0, k.deadline.Sub(now))
		}
		orders = append(orders, cluster.Kill{ID: k.id, Grace: k.grace})
	}
	for _, id := range t.Taken {
		if i := slices.IndexFunc(t.pod.Orders.Leases, func(l record.Lease) bool { return l.ID == id }); i < 0 {
			order(kill{id: id})
		} else if t.pod.Orders.Leases[i].LetGo {
			order(kill{id: id, grace: task.NoDeadline})
		}
	}
	if drain := t.pod.Orders.Drain; drain != nil {
		order(kill{t.ID, drain.Deadline.UTC(), task.NoDeadline})
	}
	if t.pod.Deleted {
		order(kill{id: t.ID, grace: DrainTime(t.pod.Grace)})
	}
	t.told = told
	return orders
}

// DrainTime is how much of a pod's grace period a drain may take. The rest is for the NM to stop.
func DrainTime(grace time.Duration) time.Duration { return max(0, grace-task.StopGrace) }

var states = map[cluster.State]record.State{
	cluster.Running: record.Running, cluster.Stopping: record.Stopping, cluster.Stopped: record.Stopped, cluster.Failed: record.Failed,
}

// Report takes a status of the node or the service, or of a lease that the executor refuses.
func (t *Tenant) Report(s cluster.Status) {
	if s.ID != t.ID {
		t.end(record.End{ID: s.ID, Rejected: !s.Unused, Message: s.Message})
		return
	}
	n := &t.Notes
	n.State, n.Message, n.FailedUpgrade, n.Excluded = states[s.State], fmt.Sprintf("%.*s", longestMessage, s.Message), s.FailedUpgrade, s.Excluded
	n.Address, n.HeartbeatInterval = cmp.Or(s.Address, n.Address), cmp.Or(s.HeartbeatInterval, n.HeartbeatInterval)
	n.Upgradable, n.Binary = s.Upgradable || n.Upgradable, cmp.Or(s.Binary, n.Binary)
}

// Release takes the end of a lease.
func (t *Tenant) Release(r ledger.Release) {
	r.Containers = r.Containers[max(0, len(r.Containers)-namedContainers):]
	t.end(record.End{ID: r.Lease, Used: len(r.Containers) > 0, Message: r.String()})
}

func (t *Tenant) end(e record.End) {
	t.Taken = slices.DeleteFunc(t.Taken, func(id string) bool { return id == e.ID })
	t.Notes.Ended = append(slices.Clip(t.Notes.Ended), e)
}

// SetIdle says whether the node's end would cost no job anything.
func (t *Tenant) SetIdle(idle bool) { t.idle = idle }

// Write is a change to the pod at one version. It has either new notes or lower requests,
// since the API server takes the two only in separate calls.
type Write struct {
	Version  string
	Report   *record.Report
	Idle     bool
	Requests resource.Amount
}

// Write returns the next one, if one is due. Done must follow it.
func (t *Tenant) Write(now time.Time) (Write, bool) {
	for i, e := range t.Notes.Ended {
		if e.At == 0 { // The others may be shared with an earlier write.
			t.Notes.Ended[i].At = now.UnixMilli()
		}
	}
	w, due := t.due()
	return w, due && t.turn.Take(now, w.Version)
}

// Done takes the end of a write, whatever its result.
func (t *Tenant) Done(now time.Time) { t.turn.Done(now) }

// due lets the notes go first, since the requests follow from those on the pod.
func (t *Tenant) due() (Write, bool) {
	if t.pod == nil {
		return Write{}, false
	}
	if !t.Noted() {
		return Write{Version: t.pod.Version, Report: new(t.Notes), Idle: t.idle}, true
	}
	requests := t.pod.Requests.Min(t.pod.Needs())
	return Write{Version: t.pod.Version, Requests: requests}, requests != t.pod.Requests
}

// Noted reports whether the pod shows all that the executor has reported. It may still have ends
// that the scheduler has seen, which are not worth a write.
func (t *Tenant) Noted() bool {
	if t.pod == nil {
		return false
	}
	there, own := t.pod.Report, t.Notes
	ends := func(r *record.Report) map[record.End]bool {
		set := map[record.End]bool{}
		for _, e := range r.Ended {
			if t.ordered(e.ID) {
				set[e] = true
			}
		}
		r.Ended = nil
		return set
	}
	return maps.Equal(ends(&there), ends(&own)) && reflect.DeepEqual(there, own) && t.pod.Idle == t.idle
}
