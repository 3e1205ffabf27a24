package history

import (
	"cmp"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// The ways to group a report.
const (
	ByQueue       = "queue"
	ByUser        = "user"
	ByApplication = "application"
)

// Query asks for a report.
type Query struct {
	By           string
	Since, Until time.Time
	Steps        int // With 0 the rows have none.
	Limit        int // The rest of the rows become one.
}

// series is consumption in each step of a report, and last in its whole period. That is accounted
// for by itself, so that no figure depends on the number of steps.
type series []consumption

func (s series) add(other series) {
	for i, c := range other {
		s[i] = s[i].plus(c)
	}
}

func (s series) sum() consumption { return s[len(s)-1] }

// accounts is a report while it is made.
type accounts struct {
	*View
	Query
	period apiv1.Period
	grid   grid
	// held is what the cluster has granted in each step, and apps what all applications have had.
	held []level
	apps series
}

// period narrows a time to that which the history covers, and gives add each span that lies in it.
func (v *View) period(since, until time.Time, add func(span)) apiv1.Period {
	if len(v.spans) == 0 {
		return apiv1.Period{Since: until, Until: until}
	}
	p := apiv1.Period{Until: latest(earliest(until, v.spans[len(v.spans)-1].To), earliest(since, until))}
	p.Since = earliest(latest(since, v.spans[0].From), p.Until)
	for _, s := range v.spans {
		if within := earliest(s.To, p.Until).Sub(latest(s.From, p.Since)).Seconds(); within > 0 {
			p.GapSeconds += s.Gap * within / s.seconds()
			add(s)
		}
	}
	p.GapSeconds = thousandths(p.GapSeconds)
	return p
}

func (v *View) accounts(q Query) *accounts {
	var spans []span
	steps := max(q.Steps, 1)
	a := &accounts{View: v, Query: q, held: make([]level, steps+1), apps: make(series, steps+1)}
	a.period = v.period(q.Since, q.Until, func(s span) { spans = append(spans, s) })
	if length := millis(a.period.Until) - millis(a.period.Since); length > 0 {
		a.grid = grid{millis(a.period.Since), length / float64(steps), steps}
	} else {
		a.grid = grid{width: 1}
	}
	for _, s := range spans {
		a.grid.share(millis(s.From), millis(s.To), func(i int, share float64) {
			a.held[i], a.held[steps] = a.held[i].plus(s.Sum, share), a.held[steps].plus(s.Sum, share)
		})
	}
	return a
}

// within reports whether the application has run in the period.
func (a *accounts) within(r *row) bool {
	return r.started < a.grid.start+a.grid.width*float64(a.grid.steps) && r.started+r.length >= a.grid.start
}

// book adds what an application has had within the period to a series, and returns its sum.
func (a *accounts) book(r *row, into series) (sum consumption) {
	r.steps(func(from, to float64, c consumption) {
		a.grid.share(from, to, func(i int, share float64) {
			part := c.times(share)
			sum, into[i] = sum.plus(part), into[i].plus(part)
		})
	})
	into[len(into)-1] = into.sum().plus(sum)
	return sum
}

// each gives the applications of the period to the functions that begin returns, one for each part.
func (a *accounts) each(parts int, begin func() func(*row)) error {
	return a.scan(a.period.Since, parts, func() visitor {
		take := begin()
		return func(_ *bolt.Tx, r *row, _ *app) bool {
			if a.within(r) {
				take(r)
			}
			return true
		}
	})
}

// factor is what the applications' leases are scaled by, so that they are no more than the cluster has granted.
// They are only estimated from the RM's counts, which know nothing of short stretches of time.
func (a *accounts) factor(step int) tally {
	return a.held[step].Leased.plus(a.held[step].Fixed).over(a.apps[step].Leased, whole).min(whole)
}

// Usage returns a report.
func (v *View) Usage(q Query) (apiv1.Report, error) {
	a := v.accounts(q)
	rows := a.groups
	if q.By == ByApplication {
		rows = a.largest
	}
	items, cut, err := rows()
	report := apiv1.Report{By: q.By, Period: a.period, Items: items}
	if cut {
		others := a.scaled(a.apps).sum()
		for _, item := range items {
			c := consumptionOf(item.Consumption)
			others = consumption{others.Leased.beyond(c.Leased), others.Used.beyond(c.Used)}
		}
		report.Items = append(report.Items, apiv1.Usage{Name: "(others)", Kind: "others", Consumption: others.export()})
	}
	nobodys, total := a.rest()
	report.Items, report.Total = append(report.Items, nobodys...), total
	return report, err
}

func mostFirst(a, b apiv1.Usage) int {
	return cmp.Or(cmp.Compare(b.LeasedMBSeconds, a.LeasedMBSeconds), cmp.Compare(b.UsedMBSeconds, a.UsedMBSeconds), cmp.Compare(a.Name, b.Name))
}

// groups returns the rows of queues or users, and whether it has left some out.
func (a *accounts) groups() (items []apiv1.Usage, cut bool, err error) {
	var parts []map[string]series
	err = a.each(usualParts(), func() func(*row) {
		part := map[string]series{}
		parts = append(parts, part)
		return func(r *row) {
			name := r.queue
			if a.By == ByUser {
				name = r.user
			}
			own := part[string(name)]
			if own == nil {
				own = make(series, len(a.apps))
				part[string(name)] = own
			}
			a.book(r, own)
		}
	})
	groups := map[string]series{}
	for _, part := range parts {
		for name, own := range part {
			a.apps.add(own)
			own.add(groups[name])
			groups[name] = own
		}
	}
	items = []apiv1.Usage{}
	for name, own := range groups {
		if own.sum() != (consumption{}) {
			items = append(items, a.row(name, a.By, a.scaled(own)))
		}
	}
	slices.SortFunc(items, mostFirst)
	return items[:min(len(items), a.Limit)], len(items) > a.Limit, err
}

// ranking keeps only the applications that may be among the first so many.
type ranking struct {
	limit int
	items []apiv1.Usage
	least apiv1.Usage // Each that is kept has more.
	cut   bool
	sum   series
}

func (k *ranking) offer(r *row, c consumption) {
	if c.Leased.MB > k.least.LeasedMBSeconds || c.Leased.MB == k.least.LeasedMBSeconds && c.Used.MB > k.least.UsedMBSeconds {
		if k.items = append(k.items, usageOf(r, c)); len(k.items) > 2*k.limit {
			k.trim()
		}
	}
}

func (k *ranking) trim() {
	if slices.SortFunc(k.items, mostFirst); len(k.items) > k.limit {
		k.items, k.least, k.cut = k.items[:k.limit], k.items[k.limit], true
	}
}

// largest is like groups, for applications.
func (a *accounts) largest() (items []apiv1.Usage, cut bool, err error) {
	var parts []*ranking
	err = a.each(usualParts(), func() func(*row) {
		k := &ranking{limit: a.Limit, sum: make(series, len(a.apps))}
		parts = append(parts, k)
		return func(r *row) { k.offer(r, a.book(r, k.sum)) }
	})
	all := ranking{limit: a.Limit, items: []apiv1.Usage{}}
	for _, k := range parts {
		all.items, all.cut = append(all.items, k.items...), all.cut || k.cut
		a.apps.add(k.sum)
	}
	all.trim()
	items, cut = all.items, all.cut
	factor := a.overall()
	for i := range items {
		c := consumptionOf(items[i].Consumption)
		items[i].Consumption = consumption{c.Leased.by(factor), c.Used}.export()
	}
	return items, cut, err
}

// overall is factor for the whole period.
func (a *accounts) overall() tally { return a.factor(len(a.apps) - 1) }

func usageOf(r *row, c consumption) apiv1.Usage {
	return apiv1.Usage{Name: string(r.id), Kind: ByApplication, Title: r.name(), User: string(r.user), Queue: string(r.queue), Consumption: c.export()}
}

// EachUsage gives take all rows of a report but the total, however many there are. Applications come in no order.
func (v *View) EachUsage(q Query, take func(apiv1.Period, apiv1.Usage)) error {
	if q.Steps, q.Limit = 0, rowTable.most; q.By == ByApplication {
		q.Limit = 1 // The first scan is only for the sums.
	}
	a := v.accounts(q)
	var items []apiv1.Usage
	var err error
	if q.By != ByApplication {
		items, _, err = a.groups()
	} else if _, _, err = a.largest(); err == nil {
		factor, spare := a.overall(), make(series, len(a.apps))
		err = a.each(1, func() func(*row) {
			return func(r *row) {
				if c := a.book(r, spare); c != (consumption{}) {
					take(a.period, usageOf(r, consumption{c.Leased.by(factor), c.Used}))
				}
			}
		})
	}
	if err != nil {
		return err
	}
	nobodys, _ := a.rest()
	for _, item := range append(items, nobodys...) {
		take(a.period, item)
	}
	return nil
}

func (a *accounts) scaled(s series) series {
	scaled := slices.Clone(s)
	for i := range scaled {
		scaled[i].Leased = scaled[i].Leased.by(a.factor(i))
	}
	return scaled
}

// rest returns the rows that make up the difference between the applications and what the cluster has granted, and the total.
func (a *accounts) rest() (rows []apiv1.Usage, total apiv1.Usage) {
	apps := a.scaled(a.apps)
	leases, fixed, overhead, services, all := make(series, len(apps)), make(series, len(apps)), make(series, len(apps)), make(series, len(apps)), make(series, len(apps))
	for i, held := range a.held {
		room := held.Leased.plus(held.Fixed)
		idle := room.beyond(apps[i].Leased)
		fixed[i].Leased = held.Idle.max(idle.beyond(held.Leased)).min(idle)
		leases[i].Leased, overhead[i].Leased, services[i].Leased = idle.beyond(fixed[i].Leased), held.Overhead, held.Services
		all[i] = consumption{room.plus(held.Overhead).plus(held.Services), apps[i].Used}
	}
	rows = []apiv1.Usage{a.row("(idle leases)", "idle", leases), a.row("(overhead of nodes)", "overhead", overhead)}
	for _, rare := range []apiv1.Usage{a.row("(idle fixed sizes)", "idle", fixed), a.row("(services)", "overhead", services)} {
		if rare.Consumption != (apiv1.Consumption{}) {
			rows = append(rows, rare)
		}
	}
	return rows, a.row("(total)", "total", all)
}

func (a *accounts) row(name, kind string, s series) apiv1.Usage {
	row := apiv1.Usage{Name: name, Kind: kind, Consumption: s.sum().export()}
	for _, c := range s[:a.Steps] {
		row.Steps = append(row.Steps, c.export())
	}
	return row
}
