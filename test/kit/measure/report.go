package measure

import "fmt"

// Show prints a line of the report. The testing package would cut a benchmark's log short.
func Show[T Estimate | float64](what string, figure T) {
	fmt.Printf("  %-60s %v\n", what, figure)
}

// AtMost prints a figure beside its target. A miss is a finding, and fails nothing.
func AtMost(what string, figure, target float64) {
	judge(what, fmt.Sprintf("%.4g", figure), "most", target, verdict(figure <= target, figure > target))
}

// AtMost is like the function of that name, but decides only if the whole interval is on one side of the target.
func (e Estimate) AtMost(what string, target float64) {
	judge(what, e.String(), "most", target, verdict(e.High <= target, e.Low > target))
}

// AtLeast is AtMost for a figure that should be high.
func (e Estimate) AtLeast(what string, target float64) {
	judge(what, e.String(), "least", target, verdict(e.Low >= target, e.High < target))
}

func verdict(met, missed bool) string {
	switch {
	case met:
		return "met"
	case missed:
		return "MISSED"
	}
	return "UNDECIDED"
}

func judge(what, figure, bound string, target float64, verdict string) {
	fmt.Printf("  %-60s %s: %s, at %s %g\n", what, figure, verdict, bound, target)
}
