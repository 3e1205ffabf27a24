package resource

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a -rapid.seed on the command line is parsed later, and wins
	os.Exit(m.Run())
}

var amounts = rapid.Custom(func(t *rapid.T) Amount {
	return Amount{rapid.Int64Range(0, 4000).Draw(t, "cpu"), rapid.Int64Range(0, 4096).Draw(t, "mem"), counts(0).Draw(t, "other")}
})

func TestCPUsRoundAsInMesos(t *testing.T) {
	assert.Equal(t, "cpus=1.167 mem=1", Of(1.1666, 1).String())
	assert.Equal(t, Of(0.3, 0), Of(0.1, 0).Add(Of(0.2, 0)))
	assert.EqualValues(t, 1, Of(1.9, 0).YARN().VCores)
}

func TestTakeGivesWhatWasAskedFromWhatWasOffered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pool Pool
		for _, origin := range rapid.SliceOf(rapid.SampledFrom([]string{"*", "yarn", "yarn/etl"})).Draw(t, "origins") {
			pool = pool.With(Share{Origin: origin, Reserved: origin != "*", Revocable: rapid.Bool().Draw(t, "revocable"), Amount: amounts.Draw(t, "offered")})
		}
		want, grade := amounts.Draw(t, "want"), Grade{rapid.Bool().Draw(t, "cpus"), rapid.Bool().Draw(t, "mem")}

		taken, left, ok := pool.Take(grade.Stock(want))

		require.Equal(t, pool.Stock().For(grade).Covers(want), ok)
		require.Equal(t, pool, left.With(taken...), "each origin keeps its sum")
		require.Equal(t, left.Stock(), pool.Beyond(taken).Stock())
		if !ok {
			return
		}
		require.Equal(t, want, taken.Total())
		require.Equal(t, want, taken.Stock().For(grade), "all of it is of the grade")
		for _, l := range left {
			require.True(t, l.Amount.Covers(Amount{}))
			for _, s := range taken {
				if l.Reserved && !s.Reserved && l.Revocable == s.Revocable {
					require.Zero(t, l.Amount.Min(s.Amount), "unreserved is taken only when reserved is spent")
				}
			}
		}
	})
}

func TestBeyondLeavesTheFreePorts(t *testing.T) {
	all := Pool{{Origin: "*", Ports: []PortRange{{10, 20}}}, {Origin: "yarn", Ports: []PortRange{{30, 40}}}}
	free := all.Beyond(Pool{{Origin: "used", Ports: []PortRange{{12, 13}, {20, 35}}}})
	assert.Equal(t, []PortRange{{10, 11}, {14, 19}, {36, 40}}, free[0].Ports)
}

func TestEachPortIsTakenOnceReservedOnesFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pool := Pool{}.With(
			Share{Origin: "*", Ports: []PortRange{{10, 12}, {20, 20}}},
			Share{Origin: "yarn", Reserved: true, Ports: []PortRange{{30, 31}}})
		var ports []int
		for {
			port, ok := pool.PickPort(rapid.Uint32().Draw(t, "luck"))
			if !ok {
				break
			}
			var taken Share
			taken, pool, ok = pool.TakePort(port)
			require.True(t, ok)
			require.Equal(t, len(ports) < 2, taken.Reserved)
			ports = append(ports, port)
		}
		require.ElementsMatch(t, []int{10, 11, 12, 20, 30, 31}, ports)
	})
}
