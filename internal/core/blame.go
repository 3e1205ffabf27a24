package core

import (
	"cmp"
	"time"

	"github.com/bobbin-project/bobbin/internal/core/limit"
	"github.com/bobbin-project/bobbin/internal/model/reason"
)

// queuesInterval is how often the RM is asked for its queues while it refuses an application.
const queuesInterval = 2 * time.Second

// blame replaces the reasons that are only symptoms. Room that YARN leaves unused has a limit
// behind it, and a cluster that looks full may have room on a node that is unhealthy. No decision
// follows from that: the round has made them all.
func (r *round) blame(rq *requester) {
	for i := range rq.waits {
		switch w := &rq.waits[i]; {
		case w.Reason == reason.Refused, w.Reason == reason.AMLimit, w.Reason == reason.OnItsWay && rq.ceiling.state != rising:
			r.queues = r.questions.ask(r.now, Question{Topic: Queues}, queuesInterval)
			w.Reason = cmp.Or(r.limitOn(w.cause).Reason, w.Reason)
		case (w.Reason == reason.ClusterFull || w.Reason == reason.NoNode) && r.unhealthyFor(w.cause.request) != nil:
			w.Reason = reason.Unhealthy
		}
	}
}

// limitOn returns the limit of YARN's that keeps a container waiting, as far as the RM's last queues show.
func (r *round) limitOn(c cause) limit.Limit {
	if r.queues.Verdict != Yes {
		return limit.Limit{}
	}
	if r.running == nil {
		apps := make([]limit.App, len(r.apps))
		for i, rq := range r.apps {
			apps[i] = limit.App{Queue: rq.Queue, Diagnostics: rq.Diagnostics, AM: len(rq.Requests) > 0 && rq.Requests[0].AM}
		}
		r.running = r.queues.Queues.Running(apps)
	}
	return r.queues.Queues.Find(limit.App{
		Queue: c.Queue, User: c.User, Diagnostics: c.Diagnostics, Inactive: c.Inactive,
		Label: c.request.Label, Size: c.request.Size, AM: c.request.AM,
	}, r.running)
}

// unhealthyFor returns a node that would have room for the request's next container if it were healthy, or nil.
func (r *round) unhealthyFor(request *Request) *node {
	for _, n := range r.fleet.unhealthy {
		room := n.Launch.Size.Add(n.Launch.growth(r.config.mayGrow(n), n.agent.spare))
		if n.Launch.Label == request.Label && room.Covers(request.Size) && (!request.Strict || request.Hosts[n.Launch.Host.Name] > 0) {
			return n
		}
	}
	return nil
}

// Delay is what keeps an application waiting.
type Delay struct {
	Reason reason.Reason
	Party  reason.Party
}

// delay is that of the first of its containers without room. If all have room, it is YARN's once the RM shows some of that.
func (rq *requester) delay() Delay {
	for _, w := range rq.waits {
		if w.Reason != reason.OnItsWay {
			return Delay{w.Reason, w.Reason.Party()}
		}
	}
	if len(rq.vacancies) > 0 {
		return Delay{reason.OnItsWay, reason.YARN}
	}
	return Delay{reason.OnItsWay, reason.Bobbin}
}

// Delays returns, by application, what has kept those waiting that the last plan has found so. The map never changes.
func (c *Core) Delays() map[string]Delay { return c.demand.delays }
