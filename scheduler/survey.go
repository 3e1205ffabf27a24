package scheduler

import (
	"context"
	"time"

	"github.com/bobbin-project/bobbin/internal/mesos"
	"github.com/bobbin-project/bobbin/internal/mesos/masterpb"
	"github.com/bobbin-project/bobbin/scheduler/internal/framework"
)

const (
	surveyInterval = 2 * time.Second
	// surveyPerAgent stretches the interval, because the master's one thread builds the answer.
	surveyPerAgent = 10 * time.Millisecond
	surveyTimeout  = 30 * time.Second
)

// survey tells the core what the agents have, until ctx ends. The core can do without,
// so a master that refuses gets one line in the log.
func (s *scheduler) survey(ctx context.Context) {
	warned := false
	for pause := tick; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		if !s.subscribed.Load() {
			continue
		}
		asked := time.Now()
		response, err := s.operate(ctx, masterpb.Call_GET_AGENTS)
		agents := response.GetGetAgents().GetAgents()
		pause = surveyInterval + time.Duration(len(agents))*surveyPerAgent
		if err == nil {
			census := framework.Census(agents, s.config.FrameworkRole)
			s.events.put(func(r *round) { r.core.Survey(asked, census) })
		} else if !warned && s.subscribed.Load() && ctx.Err() == nil {
			warned = true
			s.log.Infof("the master does not list its agents, so only offers tell what they have: %v", err)
		}
	}
}

// operate asks each master's operator API in turn.
func (p *process) operate(ctx context.Context, call masterpb.Call_Type) (response *masterpb.Response, err error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	masters, err := p.masters(ctx)
	for _, master := range masters {
		if response, err = mesos.Operate(ctx, master, &masterpb.Call{Type: &call}); err == nil {
			break
		}
	}
	return response, err
}
