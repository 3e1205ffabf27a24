package history

import (
	"time"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// Savings compares what was held in a period with a cluster that had its peak's size throughout.
func (v *View) Savings(since, until time.Time) apiv1.Savings {
	a := v.accounts(Query{Since: since, Until: until})
	var most level
	v.period(since, until, func(s span) { most = most.with(s.Peak, tally.max) })
	sum, peak := a.held[0], most.Used.min(most.Leased.plus(most.Fixed)).plus(most.Overhead).plus(most.Services)
	export := func(t tally) apiv1.Held {
		return apiv1.Held{MBSeconds: t.rounded().MB, VcoreSeconds: t.rounded().VCores}
	}
	return apiv1.Savings{
		Period: a.period, Peak: peak.size(),
		Held:   export(sum.Leased.plus(sum.Fixed).plus(sum.Overhead).plus(sum.Services)),
		Static: export(peak.times(a.period.Until.Sub(a.period.Since).Seconds())),
		Assumptions: []string{
			"The static cluster is just large enough for the most that containers had on Bobbin's nodes at once, with no room to spare.",
			"It has the overhead of the most nodes and services that Bobbin ran at once.",
			"Static NodeManagers that ran beside Bobbin count on neither side.",
		},
	}
}
