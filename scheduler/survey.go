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
	for pause := surveyInterval; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		if !s.subscribed.Load() {
			continue
		}
		asked := time.Now()
		agents, err := s.agents(ctx)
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

func (s *scheduler) agents(ctx context.Context) (agents []*masterpb.Response_GetAgents_Agent, err error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	masters, err := s.masters(ctx)
	for _, master := range masters {
		var response *masterpb.Response
		if response, err = mesos.Operate(ctx, master, &masterpb.Call{Type: masterpb.Call_GET_AGENTS.Enum()}); err == nil {
			return response.GetGetAgents().GetAgents(), nil
		}
	}
	return nil, err
}
