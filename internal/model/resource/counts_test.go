package resource

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var types = []string{"a", "licence", GPU}

func counts(least int64) *rapid.Generator[Counts] {
	return rapid.Map(rapid.MapOf(rapid.SampledFrom(types), rapid.Int64Range(least, 3)), CountsOf)
}

func TestCountsReckonTypeByType(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, d, covered := counts(-3).Draw(t, "c"), counts(-3).Draw(t, "d"), true
		for _, name := range types {
			x, y := c.Get(name), d.Get(name)
			beyond := Amount{Other: c}.Beyond(Amount{Other: d}).Other
			require.Equal(t, []int64{x + y, x - y, min(x, y), max(x, y), max(x-y, 0)},
				[]int64{c.Add(d).Get(name), c.Sub(d).Get(name), c.Min(d).Get(name), c.Max(d).Get(name), beyond.Get(name)})
			require.Equal(t, Count(name, x), c.Only([]string{name}))
			require.Zero(t, c.Without([]string{name}).Get(name))
			covered = covered && x >= y
		}
		require.Equal(t, covered, c.Covers(d))
		alike := map[Counts]bool{c: true, c.Add(d).Sub(d): true, CountsOf(maps.Collect(c.All())): true}
		require.Len(t, alike, 1, "equal counts are identical, however they were made")
	})
}

func TestOtherTypesAreStoredOnlyIfThereAreAny(t *testing.T) {
	for text, amount := range map[string]Amount{
		`{"milliCPU":1000,"memMB":2}`:                                       Of(1, 2),
		`{"milliCPU":1000,"memMB":2,"other":{"licence":3,"yarn.io/gpu":1}}`: Of(1, 2).With(Count(GPU, 1).Add(Count("licence", 3))),
	} {
		encoded, err := json.Marshal(amount)
		require.NoError(t, err)
		assert.Equal(t, text, string(encoded))
		var decoded Amount
		require.NoError(t, json.Unmarshal(encoded, &decoded))
		assert.Equal(t, amount, decoded)
	}
}
