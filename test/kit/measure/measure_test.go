package measure

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSample(t *testing.T) {
	assert.Equal(t, 3.0, Sample{9, 1, 3, 2, 4}.Median())
	assert.Equal(t, 2.5, Sample{4, 1, 3, 2}.Median())

	var hundred Sample
	for i := range 100 {
		hundred.Add(float64(100 - i))
	}
	assert.Equal(t, 99.0, hundred.Quantile(0.99))
}

func TestSidesTakeTurnsAtGoingFirst(t *testing.T) {
	var order string
	Alternate(func() { order += "a" }, func() { order += "b" })
	assert.Equal(t, "abbaabbaab", order)
}

func TestSidesGoOnUntilThereAreEnough(t *testing.T) {
	rounds := 0
	AlternateUntil(func() bool { return rounds == 7 }, func() { rounds++ })
	assert.Equal(t, 7, rounds)
	AlternateUntil(func() bool { return false }, func() { rounds++ })
	assert.Equal(t, 7+*MostRuns, rounds)
}

func TestEstimates(t *testing.T) {
	// Student's t for four degrees of freedom is 2.776, and the standard error is the root of a half.
	assert.Equal(t, "3 [1.037, 4.963] n=5", Sample{1, 2, 3, 4, 5}.Mean().String())
	assert.Equal(t, "3 [1.037, 4.963] n=5", Sample{2, 4, 6, 8, 10}.Minus(Sample{1, 2, 3, 4, 5}).String())
	assert.InDelta(t, 1, Sample{2, 1}.Ratio(Sample{1, 2}).Value, 1e-9, "twice and half as long cancel out")
	assert.Equal(t, "5.5 [2, 9] n=10", Sample{10, 1, 2, 3, 4, 5, 6, 7, 8, 9}.Middle().String())
	assert.Equal(t, "1 [-Inf, +Inf] n=1", Sample{1}.Mean().String())
}

func TestCostRisesWithWork(t *testing.T) {
	before, err := CostOf(os.Getpid())
	require.NoError(t, err)
	const megabytes = 64
	ballast := make([]byte, megabytes<<20)
	for now := before; now.CPU == before.CPU; now, _ = CostOf(os.Getpid()) {
		for i := 0; i < len(ballast); i += 1024 {
			ballast[i]++
		}
	}
	after, err := CostOf(os.Getpid())
	require.NoError(t, err)
	assert.Greater(t, after.PeakMB, before.MB+megabytes/2)
}
