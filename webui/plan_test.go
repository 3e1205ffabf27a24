//go:build e2e

package webui_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

func TestAStalePreviewIsShownAnewAndNothingIsDone(t *testing.T) {
	c := busyCluster()
	c.Nodes[0].Used, c.Nodes[0].Masters = apiv1.Size{}, 0
	c.Nodes[0].Loss = &apiv1.Loss{Containers: new(0), Masters: new(0)}
	c.Nodes[1].Loss = &apiv1.Loss{
		Containers: new(2), Masters: new(0),
		Running: apiv1.Applications{Count: 1, IDs: []string{app}}, Ended: apiv1.Applications{Count: 9, IDs: []string{"a", "b", "c"}},
	}
	s, page := open(t, c, "nodes")
	page.Tolerate(`/flex: .* 409`)

	page.Click("#flex")
	page.Click("[name=mode][value=remove]")
	page.WaitText("#preview[aria-busy=false]", "idle")
	s.with(func() { s.Nodes = s.Nodes[1:] })
	page.Click("#confirm")
	page.WaitText("#preview[aria-busy=false]", "so nothing was done")
	page.WaitText("#preview", "2 containers")
	page.Screenshots("dialog-stale")
	confirm(t, s, page, "shuffle output and logs of "+app+", logs of a, b and 7 more", `POST /profiles/large/flex {"by":-1}`)
}

func TestAPreviewCallsNoNodeIdleWhoseLoadIsUnknown(t *testing.T) {
	c := busyCluster()
	c.Status.Health[1].OK, c.Status.Unknown = false, true
	for i := range c.Nodes {
		c.Nodes[i].Used, c.Nodes[i].Masters = apiv1.Size{}, 0
	}
	c.Nodes[7].Loss = &apiv1.Loss{Unknown: "its load is unknown"}
	_, page := open(t, c, "nodes")

	page.Click("#flex")
	page.Click("[name=mode][value=remove]")
	page.Fill("[name=count]", "8") // The last of them has most to lose, so it is among the few that are listed.
	page.WaitText("#preview[aria-busy=false]", "its load is unknown")
	assert.NotContains(t, page.Text("#preview"), "idle")
	page.Click("#close")

	page.Click(`nav [href="#/"]`)
	page.Click("#pause")
	page.WaitText("#preview", "an unknown amount in use")
}

func TestARolloutShowsWhomItHitsAndWhatItUpgradesInPlace(t *testing.T) {
	s, page := open(t, busyCluster(), "nodes")
	page.Click("#restart")
	page.WaitText("#preview[aria-busy=false]", "Hits 1 running application")
	page.WaitText("#preview", app+" of ada")
	page.WaitText("#preview", "3 containers on 1 node, with its ApplicationMaster")
	page.WaitText("#preview", "could not start now")
	page.Screenshots("dialog-hit")
	page.Click("[name=inPlace]")
	confirm(t, s, page, "Upgrades 2 nodes in place", `POST /rollout {"inPlace":true,"batch":1}`)
}

func TestARolloutThatWasOverIsNotCalledCancelled(t *testing.T) {
	for state, notice := range map[string]string{"done": "was done already", "failed": "had failed already", "running": "is cancelled"} {
		t.Run(state, func(t *testing.T) {
			c := busyCluster()
			c.Status.Rollout = &apiv1.Rollout{State: "running"}
			s, page := open(t, c, "nodes")
			page.Click("#rollout button")
			page.WaitFor("dialog[open]")
			s.with(func() { s.Status.Rollout.State = state })
			confirm(t, s, page, "No more nodes", "DELETE /rollout")
			page.WaitText("#notice", notice)
		})
	}
}

func TestARolloutThatBobbinHasCancelledSaysWhy(t *testing.T) {
	c := busyCluster()
	c.Status.Rollout = &apiv1.Rollout{State: "cancelled", Total: 3, Replaced: 1, Message: "the store may be an old copy"}
	_, page := open(t, c, "nodes")
	page.WaitText("#rollout", "was cancelled")
	page.WaitText("#rollout", "old copy. 1 of 3 replaced")
}
