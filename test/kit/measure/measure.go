// Package measure is what the benchmarks share: runs in alternation, their estimates and
// intervals, and what a process has cost.
package measure

import (
	"flag"
	"math"
	"slices"
)

// These are how often a benchmark repeats each of its sides.
var (
	Runs     = flag.Int("runs", 5, "how often to repeat each side of a benchmark")
	MostRuns = flag.Int("most-runs", 100, "how often at most, where a benchmark goes on until its intervals are narrow")
)

// Alternate runs each side Runs times. Every other round goes backwards, so that none
// always has the warmer machine.
func Alternate(sides ...func()) { AlternateUntil(func() bool { return true }, sides...) }

// AlternateUntil is like Alternate, but goes on until enough says so after a round, or for MostRuns.
func AlternateUntil(enough func() bool, sides ...func()) {
	sides = slices.Clone(sides)
	for round := 0; round < *Runs || round < *MostRuns && !enough(); round++ {
		for _, side := range sides {
			side()
		}
		slices.Reverse(sides)
	}
}

// Sample is the results of like runs.
type Sample []float64

// Add appends results.
func (s *Sample) Add(results ...float64) { *s = append(*s, results...) }

// Quantile returns the least result that the share q of all do not exceed.
func (s Sample) Quantile(q float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(s))[max(0, int(math.Ceil(q*float64(len(s))))-1)]
}

// Median returns the middle result, or the mean of the two.
func (s Sample) Median() float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}
