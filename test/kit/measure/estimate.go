package measure

import (
	"fmt"
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

const confidence = 0.95

// Estimate is a figure with its 95% confidence interval, which is infinite if there are too few results.
type Estimate struct {
	Value, Low, High float64
	N                int
}

// Mean estimates that of independent runs, by Student's t.
func (s Sample) Mean() Estimate {
	mean, low, high := stats.MeanCI(s, confidence)
	return Estimate{mean, low, high, len(s)}
}

// Middle estimates the median, by the ranks of the results. It is for many results with a long tail.
func (s Sample) Middle() Estimate {
	_, low, high := stats.QuantileCI(len(s), 0.5, confidence).SampleCI(stats.Sample{Xs: slices.Clone(s)})
	return Estimate{s.Median(), low, high, len(s)}
}

// Ratio estimates the geometric mean of each result over its partner.
func (s Sample) Ratio(partners Sample) Estimate {
	var logs Sample
	for i, result := range s {
		logs.Add(math.Log(result / partners[i]))
	}
	e := logs.Mean()
	return Estimate{math.Exp(e.Value), math.Exp(e.Low), math.Exp(e.High), e.N}
}

// Minus estimates the mean of each result less its partner.
func (s Sample) Minus(partners Sample) Estimate {
	var differences Sample
	for i, result := range s {
		differences.Add(result - partners[i])
	}
	return differences.Mean()
}

// Width is that of the interval.
func (e Estimate) Width() float64 { return e.High - e.Low }

func (e Estimate) String() string {
	return fmt.Sprintf("%.4g [%.4g, %.4g] n=%d", e.Value, e.Low, e.High, e.N)
}
