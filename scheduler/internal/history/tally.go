package history

import (
	"math"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// tally is MB and vcores, or those times seconds.
type tally struct {
	MB     float64 `json:"m,omitempty"`
	VCores float64 `json:"v,omitempty"`
}

func tallyOf(a resource.Amount) tally { return tally{float64(a.MemMB), a.CPUs()} }

func (t tally) plus(u tally) tally    { return tally{t.MB + u.MB, t.VCores + u.VCores} }
func (t tally) times(n float64) tally { return tally{t.MB * n, t.VCores * n} }
func (t tally) by(u tally) tally      { return tally{t.MB * u.MB, t.VCores * u.VCores} }
func (t tally) min(u tally) tally     { return tally{min(t.MB, u.MB), min(t.VCores, u.VCores)} }
func (t tally) max(u tally) tally     { return tally{max(t.MB, u.MB), max(t.VCores, u.VCores)} }

// beyond is t less u, but never below zero.
func (t tally) beyond(u tally) tally { return t.plus(u.times(-1)).max(tally{}) }

// over is t divided by u. A part of which u has nothing is that of otherwise.
func (t tally) over(u, otherwise tally) tally {
	if u.MB > 0 {
		otherwise.MB = t.MB / u.MB
	}
	if u.VCores > 0 {
		otherwise.VCores = t.VCores / u.VCores
	}
	return otherwise
}

// whole is all of something, as a share.
var whole = tally{1, 1}

func (t tally) size() apiv1.Size {
	return apiv1.Size{CPU: int64(math.Round(t.VCores)), Mem: int64(math.Round(t.MB))}
}

// rounded keeps three decimals, which is more than anything here is known to, and stores in fewer digits.
func (t tally) rounded() tally { return tally{math.Round(t.MB), thousandths(t.VCores)} }

func thousandths(n float64) float64 { return math.Round(n*1000) / 1000 }

// consumption is apiv1.Consumption in a form to compute with.
type consumption struct {
	Leased tally `json:"l,omitzero"`
	Used   tally `json:"u,omitzero"`
}

func (c consumption) plus(d consumption) consumption {
	return consumption{c.Leased.plus(d.Leased), c.Used.plus(d.Used)}
}

func (c consumption) times(n float64) consumption {
	return consumption{c.Leased.times(n), c.Used.times(n)}
}

func consumptionOf(c apiv1.Consumption) consumption {
	return consumption{tally{c.LeasedMBSeconds, c.LeasedVcoreSeconds}, tally{c.UsedMBSeconds, c.UsedVcoreSeconds}}
}

func (c consumption) export() apiv1.Consumption {
	leased, used := c.Leased.rounded(), c.Used.rounded()
	return apiv1.Consumption{LeasedMBSeconds: leased.MB, UsedMBSeconds: used.MB, LeasedVcoreSeconds: leased.VCores, UsedVcoreSeconds: used.VCores}
}

// A grid divides time into equal steps. All its times are in milliseconds.
type grid struct {
	start, width float64
	steps        int
}

// share gives add each step that lies between two times, with its share of that stretch.
func (g grid) share(from, to float64, add func(step int, share float64)) {
	if step := int((from - g.start) / g.width); from >= g.start && step < g.steps && to <= g.start+float64(step+1)*g.width {
		add(step, 1) // So it is for most of a million.
		return
	}
	to = max(to, from+1)
	first, last := math.Floor((from-g.start)/g.width), math.Ceil((to-g.start)/g.width)
	for step := int(max(first, 0)); step < int(min(last, float64(g.steps))); step++ {
		begin := g.start + float64(step)*g.width
		add(step, (min(to, begin+g.width)-max(from, begin))/(to-from))
	}
}
