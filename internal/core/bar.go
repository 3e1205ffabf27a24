package core

import (
	"bytes"

	"github.com/bobbin-project/bobbin/internal/model/reason"
)

// bars is an agent's rule on what it admits, with the answers that it has given since the last census.
type bars struct {
	rule    func(template []byte) reason.Reason // It is nil if the agent admits everything.
	answers []barAnswer
}

type barAnswer struct {
	template []byte
	reason   reason.Reason
}

// against returns why the agent admits nothing that is made from the template, if that is so.
func (b *bars) against(template []byte) reason.Reason {
	if b.rule == nil {
		return reason.None
	}
	for _, answer := range b.answers {
		if bytes.Equal(answer.template, template) {
			return answer.reason
		}
	}
	why := b.rule(template)
	b.answers = append(b.answers, barAnswer{template, why})
	return why
}

// renew takes the rule of a new census, and reports whether that admits something which the last one barred.
func (b *bars) renew(rule func([]byte) reason.Reason) (lifted bool) {
	last := b.answers
	*b = bars{rule: rule}
	for _, answer := range last {
		lifted = lifted || answer.reason != reason.None && b.against(answer.template) == reason.None
	}
	return lifted
}

// drainUnschedulable replaces what runs on the agents that the cluster is taking out of use.
func (t tracker) drainUnschedulable() {
	for _, n := range t.fleet.nodes {
		if n.agent == nil || n.leaving() {
			continue
		}
		template := n.Launch.Template
		if n.Adopted && n.agent.bars.rule != nil { // Its own is not known.
			sp, _ := t.config.spec(n.Intent)
			template = sp.terms.Template
		}
		if n.agent.bars.against(template) == reason.Unschedulable {
			t.out.infof("%s has to leave %s, which the cluster has marked as unschedulable", n.ID, n.hostName())
			t.fleet.replace(n, CauseMaintenance, t.config.deadline(t.now, false))
		}
	}
}
