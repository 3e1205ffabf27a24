package master

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/schedulerpb"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/link"
	"github.com/bobbin-project/bobbin/internal/local/localmesos/resources"
)

// Mesos offers nothing that has less than both of these.
const minCPUs, minMem = 0.01, 32

// holding is what an offer, a task or an executor takes of an agent.
type holding struct {
	framework *framework
	role      string
	agent     *agent
	resources resources.Set
}

// allocated lists the holdings of tasks and executors. Every sum is derived from
// this list and the next, so there is no counter to get wrong.
func (m *Master) allocated() (all []holding) {
	for _, f := range m.frameworks {
		for _, t := range f.tasks {
			if !t.GetState().Terminal() {
				all = append(all, t.holding)
			}
		}
		for _, e := range f.executors {
			all = append(all, e.holding)
		}
	}
	return all
}

func (m *Master) offered() (all []holding) {
	for _, o := range m.offers {
		all = append(all, o.holding)
	}
	return all
}

// allocate offers what is free on each agent, by dominant resource fairness. Like Mesos, it takes
// them in a random order. In a fixed one, the same framework could lose every time.
func (m *Master) allocate() {
	now := time.Now()
	for _, f := range m.frameworks {
		f.filters = slices.DeleteFunc(f.filters, func(x filter) bool { return now.After(x.until) })
	}
	held := slices.Concat(m.allocated(), m.offered())
	granted := make([][]holding, len(m.agents))
	for _, i := range rand.Perm(len(m.agents)) {
		if a := m.agents[i]; a.phase == connected && !a.deactivated {
			granted[i] = m.divide(a, held)
			held = append(held, granted[i]...)
		}
	}
	batches := map[*framework][]*mesospb.Offer{}
	for _, h := range slices.Concat(granted...) {
		batches[h.framework] = append(batches[h.framework], m.newOffer(h))
	}
	for f, offers := range batches {
		f.send(&schedulerpb.Event{Type: schedulerpb.Event_OFFERS.Enum(), Offers: &schedulerpb.Event_Offers{Offers: offers}})
	}
	m.askForAgentsBack(held)
}

// divide returns who is to be offered what of one agent.
func (m *Master) divide(a *agent, held []holding) (granted []holding) {
	free := a.total
	for _, h := range held {
		if h.agent == a {
			free = free.Minus(h.resources)
		}
	}
	for _, h := range m.neediestFirst(held) {
		// Mesos keeps an agent with GPUs for the frameworks that ask for them.
		if a.total.Scalar("gpus") > 0 && !link.Capable(h.framework.info, mesospb.FrameworkInfo_Capability_GPU_RESOURCES) {
			continue
		}
		h.agent = a
		h.resources = free.For(h.role, link.Capable(h.framework.info, mesospb.FrameworkInfo_Capability_REVOCABLE_RESOURCES))
		if h.resources.Scalar("cpus") < minCPUs && h.resources.Scalar("mem") < minMem || h.filtered() {
			continue
		}
		for _, client := range h.clients() {
			m.turns[client]++
		}
		free, granted = free.Minus(h.resources), append(granted, h)
	}
	return granted
}

// clients is the holder's path in the tree of roles: "a", "a/b", then the framework within "a/b".
func (h holding) clients() (path []string) {
	parts := strings.Split(h.role, "/")
	for i := range parts {
		path = append(path, strings.Join(parts[:i+1], "/"))
	}
	return append(path, h.role+" "+h.framework.id)
}

// neediestFirst lists who wants offers, as empty holdings. At each level of the
// tree the smaller share goes first, and among equals who has had fewer turns.
func (m *Master) neediestFirst(held []holding) (wanting []holding) {
	var total resources.Set
	for _, a := range m.agents {
		if a.registered() {
			total = total.Plus(a.total)
		}
	}
	holds := map[string]resources.Set{}
	for _, h := range held {
		for _, client := range h.clients() {
			holds[client] = holds[client].Plus(h.resources)
		}
	}
	for _, f := range m.frameworks {
		for _, role := range rolesOf(f.info) {
			if f.events != nil && !slices.Contains(f.suppressed, role) {
				wanting = append(wanting, holding{framework: f, role: role})
			}
		}
	}
	share := func(client string) float64 { return holds[client].Share(total) / cmp.Or(m.weights[client], 1) }
	slices.SortFunc(wanting, func(a, b holding) int {
		return slices.CompareFunc(a.clients(), b.clients(), func(a, b string) int {
			return cmp.Or(cmp.Compare(share(a), share(b)), m.turns[a]-m.turns[b], cmp.Compare(a, b))
		})
	})
	return wanting
}

// filter hides an agent from a role for as long as no more is free there than
// was refused. With no role, it holds back inverse offers.
type filter struct {
	holding
	until time.Time
}

func (h holding) filtered() bool {
	return slices.ContainsFunc(h.framework.filters, func(x filter) bool {
		return x.agent == h.agent && x.role == h.role && x.resources.Contains(h.resources)
	})
}

func (h holding) refuse(filters *mesospb.Filters) {
	const year = 365 * 24 * 60 * 60
	wait := min(filters.GetRefuseSeconds(), year)
	if wait < 0 {
		wait = mesospb.Default_Filters_RefuseSeconds
	}
	if wait > 0 {
		h.framework.filters = append(h.framework.filters, filter{h, time.Now().Add(max(seconds(wait), allocationInterval))})
	}
}

func (f *framework) suppress(roles []string) {
	f.suppressed = append(f.suppressed, roles...)
	slices.Sort(f.suppressed)
	f.suppressed = slices.Compact(f.suppressed)
}

func (m *Master) revive(f *framework, roles []string) {
	if len(roles) == 0 {
		return
	}
	f.suppressed = slices.DeleteFunc(f.suppressed, func(role string) bool { return slices.Contains(roles, role) })
	f.filters = slices.DeleteFunc(f.filters, func(x filter) bool { return x.role == "" || slices.Contains(roles, x.role) })
	m.allocate()
}
