package scheduler

import (
	"context"
	"errors"
	"net"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/scheduler/internal/estimator"
)

const (
	// questionTimeout is short, so that a NodeManager that hangs holds up the other questions little.
	questionTimeout   = 5 * time.Second
	parallelQuestions = 32
)

// answerQuestions settles the questions of the core's plans, several at a time, until ctx ends.
func (s *scheduler) answerQuestions(ctx context.Context) {
	var group errgroup.Group
	group.SetLimit(parallelQuestions)
	s.questions.serve(ctx, func(ctx context.Context, q core.Question) {
		group.Go(func() error {
			answer, err := s.answer(ctx, q)
			if err != nil {
				answer.Verdict = core.Unknown
				if (q.Topic == core.HasOutput || q.Topic == core.HasAttemptLeft) && ctx.Err() == nil { // An RM that is away is reported elsewhere.
					s.log.Infof("cannot tell whether %s can be stopped without loss: %v", q.Subject, err)
				}
			}
			s.events.put(func(r *round) { r.core.Answer(q, answer) })
			return nil
		})
	})
	_ = group.Wait() // None of them fails.
}

func (s *scheduler) answer(ctx context.Context, q core.Question) (core.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	switch q.Topic {
	case core.HasOutput:
		apps, err := s.rm.NodeManagers().Apps(ctx, q.Subject)
		return core.Answer{Verdict: core.VerdictOf(len(apps) > 0)}, err
	case core.HasAttemptLeft:
		attempt, err := s.rm.Attempt(ctx, q.Subject)
		return core.Answer{Verdict: core.VerdictOf(!attempt.Last), Container: attempt.Container}, err
	case core.Blacklist:
		places, err := s.rm.Blacklist(ctx, q.Subject)
		return core.Answer{Verdict: core.VerdictOf(len(places) > 0), Places: places}, err
	case core.Queues:
		queues, err := s.rm.AllQueues(ctx)
		return core.Answer{Verdict: core.Yes, Queues: estimator.Limits(queues)}, err
	case core.IsDead:
		return core.Answer{Verdict: refuses(ctx, q.Subject)}, nil
	default:
		refused, err := s.rm.RefusesHost(ctx, q.Subject)
		return core.Answer{Verdict: core.VerdictOf(refused)}, err
	}
}

// refuses says whether the host of that address answers that nothing listens there.
func refuses(ctx context.Context, address string) core.Verdict {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	switch {
	case err == nil:
		conn.Close()
		return core.No
	case errors.Is(err, syscall.ECONNREFUSED):
		return core.Yes
	default:
		return core.Unknown
	}
}
