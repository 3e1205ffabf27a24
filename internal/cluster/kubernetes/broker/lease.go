package broker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes/record"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

const (
	// refusalPatience is how long a refused write is repeated. A quota goes on counting a deleted pod for a moment.
	refusalPatience = 2 * time.Second
	// growthPatience is how long a lease may wait for its pod to be resized, whatever the cause.
	growthPatience = 12 * time.Second
	// staleEnds is how many ended leases may stay on a pod before that alone is worth a write.
	staleEnds = 32
)

// leasing is a node's leases. One is first wanted, then noted on the pod, and then covered by the
// pod's requests. From then on only the executor ends it.
type leasing struct {
	seen   bool // This scheduler has seen a version of the pod.
	wanted []record.Lease
	// These four follow from the last version of the pod. The granted ones are covered, and allocated by the kubelet.
	live, uncovered, granted []record.Lease
	needs                    resource.Amount

	letGone    []string
	lastSerial int // It is that of the last message on the pod.

	// first is the ID of the next lease to be covered, which has been that since firstAt.
	first   string
	firstAt time.Time
	// obstacle is why the last write for it has failed.
	obstacle *Failure
	// retryAt is the time before which no growth begins.
	retryAt time.Time
	// resizedAt is the version of the pod at which a resize may be on its way.
	resizedAt string
	// withdrawn has the ends of uncovered leases that are being taken off the pod.
	withdrawn map[string]core.Status

	// toldOf has the leases that the core knows to live, and whether as granted. ends has what it has yet to hear.
	toldOf map[string]bool
	ends   []core.Status
}

func (n *node) want(t core.Task, cost resource.Amount) {
	n.wanted = append(n.wanted, record.Lease{ID: t.ID, Cost: cost, Terms: *t.Data.Lease})
}

func (l *leasing) wantedCost() (sum resource.Amount) {
	for _, lease := range l.wanted {
		sum = sum.Add(lease.Cost)
	}
	return sum
}

func named(id string) func(record.Lease) bool { return func(l record.Lease) bool { return l.ID == id } }

func (l *leasing) has(id string) bool {
	return slices.ContainsFunc(l.wanted, named(id)) || slices.ContainsFunc(l.live, named(id))
}

func (l *leasing) letGo(id string) {
	if i := slices.IndexFunc(l.live, named(id)); i >= 0 && !l.live[i].LetGo && !slices.Contains(l.letGone, id) {
		l.letGone = append(l.letGone, id)
	}
}

// hinder keeps a refusal. Any other failure only means that the write is repeated.
func (l *leasing) hinder(failure *Failure) {
	if failure != nil && failure.Refusal != reason.None {
		l.obstacle = failure
	}
}

// seeLeases follows a new version of the pod.
func (n *node) seeLeases() {
	p, before := n.pod, slices.Concat(n.live, n.wanted)
	n.wanted = slices.DeleteFunc(n.wanted, func(l record.Lease) bool { return slices.ContainsFunc(p.Orders.Leases, named(l.ID)) })
	n.live, n.needs = p.Live(), p.Needs()
	_, _, n.uncovered = p.Split(p.Requests)
	n.granted, _, _ = p.Split(p.Requests.Min(p.Allocated))
	for _, lease := range n.granted {
		if !n.toldOf[lease.ID] {
			delete(n.toldOf, lease.ID)
		}
	}
	if !n.seen { // These have ended while no scheduler was there to hear of it.
		for _, e := range p.Report.Ended {
			n.endLease(e.ID, core.Status{Used: e.Used, Message: e.Message, EndedAt: e.Time()})
		}
	}
	n.seen = true
	for _, lease := range before {
		if n.has(lease.ID) {
			continue
		}
		end := cmp.Or(n.withdrawn[lease.ID], core.Status{Message: "it is no longer on its pod"})
		if e := p.Report.EndOf(lease.ID); e != nil {
			end = core.Status{Used: e.Used, Rejected: e.Rejected, Message: e.Message, EndedAt: e.Time()}
		}
		n.endLease(lease.ID, end)
	}
	maps.DeleteFunc(n.withdrawn, func(id string, _ core.Status) bool { return !slices.ContainsFunc(n.uncovered, named(id)) })
	n.letGone = slices.DeleteFunc(n.letGone, func(id string) bool {
		return !slices.ContainsFunc(n.live, func(l record.Lease) bool { return l.ID == id && !l.LetGo })
	})
}

func (n *node) endLease(id string, end core.Status) {
	end.ID, end.Agent, end.State = id, n.machine.Name, core.TaskEnded
	n.ends = append(n.ends, end)
	delete(n.toldOf, id)
}

func (b *Broker) tellOfLeases(n *node) {
	for _, end := range n.ends {
		if b.tell(end); end.Rejected {
			b.write(Event{Node: n.id, Warning: true, Reason: "LeaseRefused", Message: end.Message})
		}
	}
	if n.ends = nil; len(n.toldOf) == len(n.live)+len(n.wanted) {
		return
	}
	if n.toldOf == nil {
		n.toldOf = map[string]bool{}
	}
	for i, lease := range slices.Concat(n.live, n.wanted) {
		if _, told := n.toldOf[lease.ID]; !told {
			n.toldOf[lease.ID] = i < len(n.granted)
			b.tell(core.Status{ID: lease.ID, Agent: n.machine.Name, State: core.TaskStaging, Ungranted: i >= len(n.granted)})
		}
	}
}

// tendLeases makes at most one write to the pod. All that has come up since the last one goes into it.
func (b *Broker) tendLeases(now time.Time, n *node) {
	n.watchWait(now)
	requests := b.grow(now, n)
	switch {
	case !n.pod.Requests.Covers(requests) && len(n.withdrawn) == 0:
		if n.turn.Take(now, n.pod.Version) {
			n.resizedAt = n.pod.Version
			b.write(Resize{n.id, n.pod.Version, requests.Max(n.pod.Requests)})
		}
	case len(n.wanted)+len(n.withdrawn)+len(n.letGone)+len(n.messages) > 0, n.drain != nil, len(n.pod.Orders.Leases)-len(n.live) > staleEnds:
		if n.turn.Take(now, n.pod.Version) {
			b.write(Note{n.id, n.pod.Version, n.orders()})
		}
	}
}

// watchWait gives up the leases that the pod's requests do not cover, once the first has waited too long.
func (n *node) watchWait(now time.Time) {
	waiting := slices.Concat(n.uncovered, n.wanted)
	if len(waiting) == 0 {
		n.first, n.obstacle = "", nil
		return
	}
	if waiting[0].ID != n.first {
		n.first, n.firstAt, n.obstacle = waiting[0].ID, now, nil
	}
	switch waited := now.Sub(n.firstAt); {
	case n.machine.overbooked():
		n.withdraw(core.Status{Message: "another pod has taken the room"})
	case n.obstacle != nil && waited >= refusalPatience:
		n.withdraw(core.Status{Rejected: true, Refusal: n.obstacle.Refusal, Message: n.obstacle.Message})
	case waited >= growthPatience:
		n.withdraw(core.Status{Rejected: true, Message: fmt.Sprintf("its pod has not been resized within %v: see whether kube-scheduler and the API server keep up", growthPatience)})
	}
}

// withdraw ends the wanted leases at once. The core hears of the end of a noted one when the pod shows it.
func (n *node) withdraw(end core.Status) {
	for _, lease := range n.wanted {
		n.endLease(lease.ID, end)
	}
	n.wanted, n.withdrawn = nil, map[string]core.Status{}
	for _, lease := range n.uncovered {
		n.withdrawn[lease.ID] = end
	}
}

// orders returns those of the pod, with all changes that are due.
func (n *node) orders() record.Orders {
	o := n.pod.Orders
	o.Leases = slices.DeleteFunc(slices.Concat(n.live, n.wanted), func(l record.Lease) bool { _, is := n.withdrawn[l.ID]; return is })
	for i := range o.Leases {
		o.Leases[i].LetGo = o.Leases[i].LetGo || slices.Contains(n.letGone, o.Leases[i].ID)
	}
	o.Drain, o.Messages = cmp.Or(n.drain, o.Drain), slices.Clone(o.Messages)
	for i, message := range n.messages {
		o.Messages = append(o.Messages, record.Message{Serial: n.lastSerial + 1 + i, Message: message})
	}
	o.Messages = o.Messages[max(0, len(o.Messages)-keptMessages):]
	return o
}
