// Package savings estimates what Bobbin would save at a site that does not run it yet, from the
// applications that the site's ResourceManager remembers.
package savings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	// leasedOverUsed is the most that the benchmarks have measured on Mesos, and a little under what they have on Kubernetes.
	leasedOverUsed = 1.1
	// usualMemory is how many ended applications an RM keeps by default.
	usualMemory = 1000
)

// Estimate is the savings of a site without Bobbin.
type Estimate struct {
	apiv1.Savings
	Applications int `json:"applications"`
	// Size is that of the site's NodeManagers now, and Today is what they come to over the period.
	Size  apiv1.Size `json:"size"`
	Today apiv1.Held `json:"today"`
}

// Site is what an RM has said.
type Site struct {
	Now   time.Time
	Apps  []yarnproto.EndedApp // One that still runs has no end.
	Nodes []yarnproto.Node
}

// Read asks an RM. It changes nothing there.
func Read(ctx context.Context, rm *yarnproto.Client) (Site, error) {
	ended, errEnded := rm.EndedApps(ctx, time.Time{})
	if errEnded != nil {
		return Site{}, errEnded
	}
	running, errRunning := rm.Apps(ctx)
	nodes, errNodes := rm.Nodes(ctx, "RUNNING")
	for _, app := range running {
		ended = append(ended, yarnproto.EndedApp{App: app})
	}
	return Site{time.Now(), ended, nodes}, cmp.Or(errRunning, errNodes)
}

// rate is MB and vcores at one time.
type rate struct{ mb, vcores float64 }

func (r rate) plus(other rate, times float64) rate {
	return rate{r.mb + other.mb*times, r.vcores + other.vcores*times}
}

func (r rate) size() apiv1.Size {
	return apiv1.Size{Mem: int64(math.Round(r.mb)), CPU: int64(math.Round(r.vcores))}
}
func (r rate) held() apiv1.Held {
	return apiv1.Held{MBSeconds: math.Round(r.mb), VcoreSeconds: math.Round(r.vcores)}
}

// Estimate covers what the RM remembers of a period. Each of the site's NodeManagers is taken to become a node with that overhead.
func (s Site) Estimate(since, until time.Time, overhead resource.Amount) (Estimate, error) {
	since, until = slices.MaxFunc([]time.Time{since, s.remembered()}, time.Time.Compare), slices.MinFunc([]time.Time{until, s.Now}, time.Time.Compare)
	used, peak, count := s.use(since, until)
	switch {
	case count == 0:
		return Estimate{}, errors.New("the ResourceManager remembers no application of that period: run this again when some have run")
	case used == rate{}:
		return Estimate{}, errors.New("the ResourceManager shows no use for any application: run this as a user of its yarn.admin.acl, or set HADOOP_USER_NAME to one")
	}
	var size rate
	for _, node := range s.Nodes {
		size = size.plus(rate{float64(node.Total.MemoryMB), float64(node.Total.VCores)}, 1)
	}
	seconds, own := until.Sub(since).Seconds(), rate{}.plus(rate{float64(overhead.MemMB), overhead.CPUs()}, float64(len(s.Nodes)))
	over := func(r rate) rate { return rate{}.plus(r.plus(own, 1), seconds) }
	return Estimate{
		Savings: apiv1.Savings{
			Period: apiv1.Period{Since: since, Until: until}, Peak: peak.plus(own, 1).size(),
			Held: over(rate{}).plus(used, leasedOverUsed).held(), Static: over(peak).held(),
			Assumptions: []string{
				fmt.Sprintf("The period is that of the %s that the ResourceManager remembers, and is taken for typical.", resource.Plural(count, "application")),
				"Each application used its resources evenly from its start to its end. Real peaks are higher, so a static cluster would have to be larger.",
				fmt.Sprintf("Bobbin leases %v times what containers use.", leasedOverUsed),
				fmt.Sprintf("On each side, %s run throughout, and each takes %s beside its containers.", resource.Plural(len(s.Nodes), "NodeManager"), overhead.Words("cpu", overhead)),
				"Something else in the cluster has a use for the room that Bobbin leaves free.",
			},
		},
		Applications: count, Size: size.plus(own, 1).size(), Today: over(size).held(),
	}, nil
}

// remembered is the time from which the RM's list is whole. It drops those that ended first, so
// one that may be full lacks some that ran before the first end in it.
func (s Site) remembered() time.Time {
	firstStart, firstEnd, ended := s.Now, s.Now, 0
	for _, app := range s.Apps {
		if app.Started.Before(firstStart) {
			firstStart = app.Started
		}
		if !app.Ended.IsZero() {
			if ended++; app.Ended.Before(firstEnd) {
				firstEnd = app.Ended
			}
		}
	}
	if ended >= usualMemory {
		return firstEnd
	}
	return firstStart
}

// use returns what the applications of a period have used in it, the most at one time, and their number.
func (s Site) use(since, until time.Time) (used, peak rate, count int) {
	type change struct {
		at   time.Time
		by   rate
		sign float64
	}
	var changes []change
	for _, app := range s.Apps {
		end := cmp.Or(app.Ended, s.Now)
		from, to := slices.MaxFunc([]time.Time{app.Started, since}, time.Time.Compare), slices.MinFunc([]time.Time{end, until}, time.Time.Compare)
		if to.After(from) {
			mean := rate{}.plus(rate{float64(app.MBSeconds), float64(app.VCoreSeconds)}, 1/end.Sub(app.Started).Seconds())
			used, count, changes = used.plus(mean, to.Sub(from).Seconds()), count+1, append(changes, change{from, mean, 1}, change{to, mean, -1})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.sign, b.sign)) })
	var now rate
	for _, c := range changes {
		now = now.plus(c.by, c.sign)
		peak = rate{max(peak.mb, now.mb), max(peak.vcores, now.vcores)}
	}
	return used, peak, count
}
