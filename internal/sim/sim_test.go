package sim

import (
	"flag"
	"os/exec"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/internal/mutant"
)

var (
	first = flag.Uint64("seed", 0, "the first seed")
	seeds = flag.Uint64("seeds", 2000, "how many seeds to run")
)

func TestPromisesHold(t *testing.T) {
	var ran atomic.Uint64
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for seed := *first; seed < *first+*seeds && ctx.Err() == nil; seed++ {
		group.Go(func() error {
			ran.Add(1)
			return Run(seed)
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatalf("%v\nRepeat it with: go test ./internal/sim -run Promises -seeds 1 -seed SEED", err)
	}
	t.Logf("%d seeds passed", ran.Load())
}

func TestSeedDecidesEverything(t *testing.T) {
	for seed := range uint64(20) {
		trace := run(seed, true).trace
		assert.Equal(t, trace, run(seed, true).trace)
		assert.NotEqual(t, trace, run(seed+1, true).trace)
	}
}

func TestDeliberateFaultsAreCaught(t *testing.T) {
	for _, f := range []struct{ name, file, rule, fault, verdict string }{
		{
			"release before shrink", "../ledger/nodemanager.go",
			"return le.phase == closing && le.heard", "return le.phase == closing", "promise 1",
		}, {
			"launch before record", "../core/launch.go",
			"s.save(n)", "", "is launched before that is recorded",
		}, {
			"a dropped rescind", "../core/offer.go",
			"return o.ID == offerID", "return false", "although it was rescinded",
		}, {
			"no eviction", "../core/launch.go",
			"l.preempt(n, sp); ", "", "long after the last fault",
		}, {
			"held for ever", "../core/hold.go",
			"r.now.Sub(r.started) < estimatorsStart", "true", "long after the last fault",
		},
	} {
		t.Run(f.name, func(t *testing.T) {
			out, err := exec.CommandContext(t.Context(), "go", "test", mutant.Overlay(t, f.file, f.rule, f.fault), "-vet=off", "-run", "TestPromisesHold", ".").CombinedOutput()
			require.Error(t, err)
			assert.Regexp(t, `seed \d+: .*`+f.verdict, string(out))
		})
	}
}
