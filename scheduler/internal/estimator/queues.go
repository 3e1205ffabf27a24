package estimator

import (
	"strings"

	"github.com/bobbin-project/bobbin/internal/core/limit"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

// Limits puts the RM's queues into the core's terms. Each must come before its children.
func Limits(listed []yarnproto.Queue) limit.Queues {
	all := limit.Queues{ByName: map[string]*limit.Queue{}}
	for _, q := range listed {
		dot := strings.LastIndex(q.Path, ".")
		queue := &limit.Queue{
			Path: q.Path, Parent: all.ByName[q.Path[:max(dot, 0)]], MostApps: q.MostApps,
			Containers: sharesOf(q.Containers), AMs: sharesOf(q.Masters), Users: map[string]limit.User{},
		}
		for name, user := range q.Users {
			queue.Users[name] = limit.User{Containers: shareOf(user.Containers), AMs: shareOf(user.Masters), Inactive: user.Inactive}
		}
		if all.Fair, all.ByName[q.Path] = q.Fair, queue; len(q.Users) > 0 {
			all.ByName[q.Path[dot+1:]] = queue
		}
	}
	return all
}

func sharesOf(byLabel map[string]yarnproto.Share) map[string]limit.Share {
	shares := map[string]limit.Share{}
	for label, share := range byLabel {
		shares[label] = shareOf(share)
	}
	return shares
}

func shareOf(s yarnproto.Share) limit.Share {
	return limit.Share{Used: resource.FromYARN(s.Used), Most: resource.FromYARN(s.Most)}
}
