package sim

import (
	"flag"
	"os/exec"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/test/kit/mutant"
)

var (
	first = flag.Uint64("seed", 0, "the first seed")
	seeds = flag.Uint64("seeds", 2000, "how many seeds to run")
)

var managers = []Manager{Mesos, Kubernetes}

func TestPromisesHold(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // A run keeps next to nothing, so the collector would hardly rest.
	for _, m := range managers {
		t.Run(string(m), func(t *testing.T) { runSeeds(t, m) })
	}
}

func runSeeds(t *testing.T, on Manager) {
	var ran atomic.Uint64
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for seed := *first; seed < *first+*seeds && ctx.Err() == nil; seed++ {
		group.Go(func() error {
			ran.Add(1)
			return Run(on, seed)
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatalf("%v\nRepeat it with: go test ./test/sim -run %s -seeds 1 -seed SEED", err, t.Name())
	}
	t.Logf("%d seeds passed", ran.Load())
}

func TestSeedDecidesEverything(t *testing.T) {
	for _, m := range managers {
		for seed := range uint64(20) {
			trace := run(m, seed, true).trace
			assert.Equal(t, trace, run(m, seed, true).trace)
			assert.NotEqual(t, trace, run(m, seed+1, true).trace)
		}
	}
}

// flaw is a deliberate fault in a file, and the verdict that some seed must reach on it.
type flaw struct{ name, file, rule, fault, verdict string }

func TestDeliberateFaultsAreCaught(t *testing.T) {
	catch(t, Mesos, []flaw{
		{
			"release before shrink", "../../internal/ledger/nodemanager.go",
			"return le.phase == closing && le.heard", "return le.phase == closing", "promise 1",
		}, {
			"launch before record", "../../internal/core/launch.go",
			"l.fleet.save(n)", "", "is launched before that is recorded",
		}, {
			"a dropped rescind", "../../internal/core/offer.go",
			"return o.ID == offerID", "return false", "although it was rescinded",
		}, {
			"no eviction", "../../internal/core/launch.go",
			"l.evictFor(n, sp); ", "", "long after the last fault",
		}, {
			"held for ever", "../../internal/core/hold.go",
			"r.now.Sub(r.demand.firstRound) < estimatorsStart", "true", "long after the last fault",
		}, {
			"an idle node's output is dropped", "../../internal/core/scale.go",
			"if idle.NoOutput {", "if true { s.fleet.drain(n, CauseIdle, s.now)", "promise 6: .* is drained while it has output",
		}, {
			"a last attempt is stopped", "../../internal/core/deadlock.go",
			"answer.Verdict == Yes && ", "", "promise 6: .* not an AM with an attempt left",
		}, {
			"an AM is stopped beside tasks", "../../internal/core/deadlock.go",
			"return rq.Containers > 1 })", "return false })", "promise 6: .* though there is no deadlock",
		}, {
			"a held lease is cut short", "../../internal/core/hold.go",
			"task.NoDeadline", "0 * task.NoDeadline", "promise 6: .* is ended under its container",
		}, {
			"a node that the store lacks is ended", "../../internal/core/adopt.go",
			"t.distrustStore()", "t.fleet.drain(n, CauseRequest, t.now)", "promise 6: .* is drained while",
		}, {
			"a node that the RM hears is unregistered", "../../internal/core/unreachable.go",
			"n.listing.silence >= timeout", "true", "promise 6: .* is unregistered while",
		}, {
			"a KILL is sent once", "../../internal/core/drain.go",
			"now.Add(repeatInterval)", "now.Add(time.Hour)", "long after the last fault",
		}, {
			"a frozen node keeps its leases coming", "../../internal/core/listing.go",
			"l.unheard || t.ignoresLeases(n, usage, yarn)", "false", "promise 5: on-its-way is not why",
		}, {
			"a block is blamed on Mesos", "../../internal/core/worker.go",
			"return n.trouble()", "return reason.ClusterFull", "promise 5: mesos-full is not why",
		}, {
			"a node is distrusted for ever", "../../internal/core/listing.go",
			"n.listing.unresponsive = unresponsive", "n.listing.unresponsive = n.listing.unresponsive || unresponsive", "promise 5: unresponsive is not why",
		}, {
			"the RM's overcommit timeout stays in force", "../../internal/ledger/overcommit.go",
			"if o.seen {", "if false {", "promise 6: the RM kills containers",
		}, {
			"a recommission goes unnoticed", "../../internal/core/listing.go",
			"true, usage.Decommissioning,", "true, usage.Decommissioning || l.decommissioning,", "promise 5: draining is not why",
		}, {
			"a host is excluded for ever", "../../internal/core/exclusion.go",
			".Verdict == No", ".Verdict == No && false", "promise 5: excluded is not why",
		},
	})
}

func TestDeliberateFaultsAreCaughtOnKubernetes(t *testing.T) {
	const (
		broker = "../../internal/cluster/kubernetes/broker/"
		tenant = "../../internal/cluster/kubernetes/tenant/tenant.go"
	)
	catch(t, Kubernetes, []flaw{
		{
			"a lease is taken before it is allocated", tenant,
			"t.pod.Requests.Min(t.pod.Allocated)", "t.pod.Requests", "promise 1: .* its kubelet has allocated",
		}, {
			"a shrink without its version", tenant,
			"Write{Version: t.pod.Version, Requests: requests}", "Write{Requests: requests}", "(promise 1|raises its own requests)",
		}, {
			"the requests never fall", tenant,
			"requests != t.pod.Requests", "false", "promise 2: .* requests",
		}, {
			"a deferred resize stays", tenant,
			">= stallPatience", ">= time.Hour", "promise 3: the resize .* stays",
		}, {
			"a handover lacks the leases", tenant,
			`json:"taken,omitempty"`, `json:"-"`, "is launched twice",
		}, {
			"no fence", broker + "growth.go",
			"Fence{m.growth.fence, n.id, m.growth.claim}", "Claim{Name: m.growth.fence, Node: n.id}", "grows without a fence",
		}, {
			"no claim", broker + "growth.go",
			"Claim{g.claim, n.id, g.size}", "Claim{Name: g.claim, Node: n.id}", "because Bobbin has taken its room",
		}, {
			"a fence goes before the resize has landed", broker + "growth.go",
			" && !b.guards(blank)", "", "grows without a fence",
		}, {
			"a covered lease is withdrawn", broker + "lease.go",
			"range n.uncovered", "range n.live", "promise 1",
		},
	})
}

func catch(t *testing.T, on Manager, flaws []flaw) {
	for _, f := range flaws {
		t.Run(f.name, func(t *testing.T) {
			out, err := exec.CommandContext(t.Context(), "go", "test", mutant.Overlay(t, f.file, f.rule, f.fault), "-vet=off", "-run", "TestPromisesHold/"+string(on), ".").CombinedOutput()
			require.Error(t, err)
			assert.Regexp(t, `seed \d+: .*`+f.verdict, string(out))
		})
	}
}
