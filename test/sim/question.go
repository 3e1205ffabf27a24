package sim

import (
	"slices"

	"github.com/bobbin-project/bobbin/internal/core"
)

// ask has a question of the core answered, late at times.
func (s *scheduler) ask(q core.Question) {
	answer := s.w.answer(q)
	s.answers.send(func() { s.core.Answer(q, answer) })
}

func (w *world) answer(q core.Question) core.Answer {
	switch {
	case w.mishap(4):
	case q.Topic == core.HasOutput:
		if n := w.nodeAt(q.Subject); n != nil && n.awake() {
			return core.Answer{Verdict: core.VerdictOf(len(n.apps) > 0)}
		}
	case q.Topic == core.IsDead:
		return core.Answer{Verdict: core.VerdictOf(w.nodeAt(q.Subject) == nil)}
	case !w.rm.up():
	case q.Topic == core.IsExcluded:
		return core.Answer{Verdict: core.VerdictOf(w.rm.excludes(q.Subject))}
	case q.Topic == core.HasAttemptLeft:
		if i := slices.IndexFunc(w.rm.containers, func(c *container) bool { return c.am && c.app.id == q.Subject }); i >= 0 {
			c := w.rm.containers[i]
			return core.Answer{Verdict: core.VerdictOf(!c.app.once), Container: c.id}
		}
	}
	return core.Answer{Verdict: core.Unknown}
}
